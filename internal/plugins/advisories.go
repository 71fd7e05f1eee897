package plugins

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// CoreName is the Name of a Finding about Jenkins itself.
const CoreName = "core"

// Finding is a security warning that affects a release.
type Finding struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	ID      string `json:"id"`
	Message string `json:"message"`
	URL     string `json:"url"`
	// FixedIn is the oldest known later release without this warning, if any. FirstFix is set if
	// all releases were known.
	FixedIn  string `json:"fixedIn,omitempty"`
	FirstFix bool   `json:"firstFix,omitempty"`
	// LastAffected is the end of the affected range, where the warning states one.
	LastAffected string `json:"lastAffected,omitempty"`
	// Ignored is set if the request lists the warning's id as an exception.
	Ignored bool `json:"ignored,omitempty"`
}

func (f Finding) String() string {
	text := fmt.Sprintf("%s %s: %s (%s, %s)", f.Name, f.Version, f.ID, f.Message, f.URL)
	if f.FixedIn != "" {
		text += ", fixed in " + f.FixedIn
	}
	return text
}

// Advisories are an update centre's security warnings. They are safe for concurrent use.
type Advisories struct {
	byName map[string][]*warning
}

type warning struct {
	Type     string          `json:"type"`
	Name     string          `json:"name"`
	ID       string          `json:"id"`
	Message  string          `json:"message"`
	URL      string          `json:"url"`
	Versions []*versionRange `json:"versions"`
}

type versionRange struct {
	Pattern     string `json:"pattern"`
	LastVersion string `json:"lastVersion"`

	compile  sync.Once
	compiled *regexp2.Regexp
}

func newAdvisories(warnings []*warning) *Advisories {
	a := &Advisories{byName: map[string][]*warning{}}
	for _, w := range warnings {
		switch {
		case w == nil:
		case w.Type == CoreName:
			a.byName[CoreName] = append(a.byName[CoreName], w)
		case w.Type == "plugin":
			a.byName[w.Name] = append(a.byName[w.Name], w)
		}
	}
	return a
}

// Check returns the warnings that affect a release of a plugin, or of CoreName.
func (a *Advisories) Check(name, version string, ignored []string) []Finding {
	var findings []Finding
	for _, w := range a.byName[name] {
		if matched, affected := w.match(version); affected {
			findings = append(findings, Finding{
				Name: name, Version: version, ID: w.ID, Message: w.Message, URL: w.URL, LastAffected: matched,
				Ignored: slices.ContainsFunc(ignored, func(id string) bool { return strings.EqualFold(id, w.ID) }),
			})
		}
	}
	return findings
}

// Unexcepted returns the findings that are not ignored.
func Unexcepted(findings []Finding) []Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return f.Ignored })
}

func (w *warning) match(version string) (lastAffected string, affected bool) {
	i := slices.IndexFunc(w.Versions, func(r *versionRange) bool { return r == nil || r.matches(version) })
	if i < 0 || w.Versions[i] == nil {
		return "", i >= 0 || len(w.Versions) == 0
	}
	// The pattern for weekly releases of the core may match long-term ones too.
	for _, r := range w.Versions {
		if r != nil && strings.HasPrefix(r.LastVersion, "LTS ") && strings.Count(version, ".") == 2 {
			return strings.TrimPrefix(r.LastVersion, "LTS "), true
		}
	}
	return w.Versions[i].LastVersion, true
}

// matches follows Jenkins in taking a pattern that cannot be evaluated to match everything.
func (r *versionRange) matches(version string) bool {
	r.compile.Do(func() {
		if compiled, err := regexp2.Compile(`\A(?:` + cmp.Or(r.Pattern, ".*") + `)\z`); err == nil {
			compiled.MatchTimeout = 5 * time.Second
			r.compiled = compiled
		}
	})
	if r.compiled == nil {
		return true
	}
	matched, err := r.compiled.MatchString(version)
	return matched || err != nil
}

// firstFixed returns the oldest of the versions, given oldest first, that follows the finding's and is free of it.
func (a *Advisories) firstFixed(finding Finding, versions []string) string {
	current := ParseVersion(finding.Version)
	for _, version := range versions {
		stillAffected := func(f Finding) bool { return f.ID == finding.ID }
		if current.olderThan(ParseVersion(version)) && !slices.ContainsFunc(a.Check(finding.Name, version, nil), stillAffected) {
			return version
		}
	}
	return ""
}

// nextCore returns the core release after last, where it follows from the numbering: weekly
// releases count up, and a long-term line has three.
func nextCore(last string) []string {
	dot := strings.LastIndexByte(last, '.')
	count, err := strconv.Atoi(last[dot+1:])
	if err != nil || strings.Count(last, ".") == 2 && count >= 3 {
		return nil
	}
	return []string{last[:dot+1] + strconv.Itoa(count+1)}
}
