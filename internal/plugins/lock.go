package plugins

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	lockHeader  = "# majordomo plugin lock "
	lockVersion = "1"
)

var checksumPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// Lock is a resolved set of plugins, with the request that it answers.
// Its text form is also a valid plugins.txt.
type Lock struct {
	Core  string `json:"core"`
	Wants []Want `json:"wants"`
	// Latest, Skip, RefuseAffected and IgnoredWarnings repeat the Request.
	Latest          bool     `json:"latest"`
	Skip            bool     `json:"skip,omitempty"`
	RefuseAffected  bool     `json:"refuseAffected,omitempty"`
	IgnoredWarnings []string `json:"ignoredWarnings,omitempty"`
	// Image is a digest of the plugins that the image held, if it held any.
	Image string `json:"image,omitempty"`
	// Plugins is sorted by name.
	Plugins []Locked `json:"plugins"`
}

// Locked is one release in a Lock.
type Locked struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	SHA256  string `json:"sha256"`
	// From is set for a release that came with the image and needs no download.
	From Origin `json:"from,omitempty"`
	// listedURL is the update centre's address for the release. The text form keeps it only
	// if it is not of the usual layout, so that a lock works with any mirror.
	listedURL string
}

// Origin is a place in the image that holds plugins.
type Origin string

// The origins.
const (
	FromImage Origin = "image"
	FromWAR   Origin = "war"
)

func (p Locked) String() string { return p.Name + ":" + p.Version }

// Plugin looks a plugin up by name. A nil Lock holds none.
func (l *Lock) Plugin(name string) (Locked, bool) {
	if l == nil {
		return Locked{}, false
	}
	i, found := slices.BinarySearchFunc(l.Plugins, name, func(p Locked, name string) int { return strings.Compare(p.Name, name) })
	if !found {
		return Locked{}, false
	}
	return l.Plugins[i], true
}

// SameSet reports whether both locks install the same files, so that Jenkins needs no restart.
func (l *Lock) SameSet(other *Lock) bool {
	return l.Includes(other) && len(l.Plugins) == len(other.Plugins)
}

// Includes reports whether the lock installs every file that other does.
func (l *Lock) Includes(other *Lock) bool {
	return l != nil && other != nil && !slices.ContainsFunc(other.Plugins, func(plugin Locked) bool {
		own, _ := l.Plugin(plugin.Name)
		return own.SHA256 != plugin.SHA256
	})
}

// Request returns the request that the lock answers, with the lock as its Previous.
func (l *Lock) Request() Request {
	return Request{
		Wants: l.Wants, Latest: l.Latest, Previous: l, Skip: l.Skip,
		RefuseAffected: l.RefuseAffected, IgnoredWarnings: l.IgnoredWarnings,
	}
}

func (l *Lock) want(name string) Want {
	if l != nil {
		if i := slices.IndexFunc(l.Wants, func(w Want) bool { return w.Name == name }); i >= 0 {
			return l.Wants[i]
		}
	}
	return Want{}
}

// question is the text of all that a lock depends on. Two locks with one question are interchangeable.
func (l *Lock) question() string {
	var text strings.Builder
	line := func(when bool, key string, values ...string) {
		if when {
			fmt.Fprintln(&text, "#", strings.Join(append([]string{key}, values...), " "))
		}
	}
	line(true, "core", l.Core)
	line(l.Image != "", "image", l.Image)
	line(!l.Latest, "oldest-dependencies")
	line(l.Skip, "image-only")
	line(l.RefuseAffected, "refuse-affected-except", l.IgnoredWarnings...)
	for _, want := range l.Wants {
		line(true, "want", want.String())
	}
	return text.String()
}

// String returns the text form, which ParseLock reads.
func (l *Lock) String() string {
	var text strings.Builder
	text.WriteString(lockHeader + lockVersion + "\n" + l.question())
	for _, plugin := range l.Plugins {
		fmt.Fprintf(&text, "%s # sha256=%s", plugin, plugin.SHA256)
		if plugin.From != "" {
			text.WriteString(" from=" + string(plugin.From))
		}
		if plugin.listedURL != "" && !strings.HasSuffix(plugin.listedURL, "/plugins/"+archivePath(plugin.Name, plugin.Version)) {
			text.WriteString(" url=" + strings.ReplaceAll(plugin.listedURL, " ", "%20"))
		}
		text.WriteByte('\n')
	}
	fmt.Fprintf(&text, "# total %d\n", len(l.Plugins))
	return text.String()
}

// ErrNotLock is returned by ParseLock for text that does not start as a lock does.
var ErrNotLock = refuse(InvalidRequest, "not a plugin lock: the first line must be %q", lockHeader+lockVersion)

// ParseLock reads a lock's text form.
func ParseLock(text string) (*Lock, error) {
	lines := scanLines(strings.NewReader(strings.TrimLeft(text, " \t\r\n")))
	lines.Scan()
	version, isLock := strings.CutPrefix(strings.TrimSpace(lines.Text()), lockHeader)
	if !isLock {
		return nil, ErrNotLock
	}
	if version != lockVersion {
		return nil, refuse(InvalidRequest, "the plugin lock has format %.20q and this program reads format %s: upgrade it", version, lockVersion)
	}
	lock, total := &Lock{Latest: true}, ""
	for number := 2; lines.Scan(); number++ {
		entry, comment, _ := strings.Cut(lines.Text(), "#")
		fields := strings.Fields(comment)
		var err error
		switch {
		case strings.TrimSpace(entry) != "":
			err = lock.parsePlugin(entry, fields)
		case len(fields) == 2 && fields[0] == "total":
			total = fields[1]
		case len(fields) > 0:
			err = lock.parseSetting(fields[0], fields[1:])
		}
		if err != nil {
			return nil, refuse(InvalidRequest, "plugin lock, line %d: %v", number, err)
		}
	}
	slices.SortFunc(lock.Plugins, func(a, b Locked) int { return strings.Compare(a.Name, b.Name) })
	if err := errors.Join(lines.Err(), lock.checkWhole(total)); err != nil {
		return nil, refuse(InvalidRequest, "the plugin lock was cut short or edited: %v; restore it, or delete it and lock again", err)
	}
	return lock, nil
}

// parseSetting passes over other comments, which people and later releases may add.
func (l *Lock) parseSetting(key string, values []string) error {
	switch {
	case key == "core" && len(values) == 1:
		l.Core = values[0]
	case key == "image" && len(values) == 1:
		l.Image = values[0]
	case key == "oldest-dependencies":
		l.Latest = false
	case key == "image-only":
		l.Skip = true
	case key == "refuse-affected-except":
		l.RefuseAffected, l.IgnoredWarnings = true, append([]string(nil), values...)
	case key == "want" && len(values) == 1:
		want, err := ParseWant(values[0])
		l.Wants = append(l.Wants, want)
		return err
	}
	return nil
}

func (l *Lock) parsePlugin(entry string, attributes []string) error {
	want, err := ParseWant(entry)
	if err != nil {
		return err
	}
	plugin := Locked{Name: want.Name, Version: want.Version}
	for _, attribute := range attributes {
		switch key, value, _ := strings.Cut(attribute, "="); key {
		case "sha256":
			plugin.SHA256 = strings.ToLower(value)
		case "from":
			plugin.From = Origin(value)
		case "url":
			plugin.listedURL = value
		}
	}
	if !want.Pinned() || !checksumPattern.MatchString(plugin.SHA256) {
		return fmt.Errorf("%s must read name:version # sha256=<64 hex digits>", plugin.Name)
	}
	l.Plugins = append(l.Plugins, plugin)
	return nil
}

func (l *Lock) checkWhole(total string) error {
	if l.Core == "" {
		return errors.New("it names no core")
	}
	if total != fmt.Sprint(len(l.Plugins)) {
		return fmt.Errorf("it lists %d plugins, and its last line does not say so", len(l.Plugins))
	}
	for i := 1; i < len(l.Plugins); i++ {
		if l.Plugins[i].Name == l.Plugins[i-1].Name {
			return fmt.Errorf("it lists %s twice", l.Plugins[i].Name)
		}
	}
	for _, want := range l.Wants {
		plugin, found := l.Plugin(want.Name)
		if !found || !l.Skip && want.Pinned() && want.URL == "" && plugin.Version != want.Version {
			return fmt.Errorf("it lacks %s", want.Name+" "+want.Version)
		}
	}
	return nil
}
