package plugins

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxWants     = 5000
	experimental = "experimental"
	incrementals = "incrementals;"
)

// Names and versions become file names and parts of URLs.
var (
	namePattern        = shortPattern{regexp.MustCompile(`^\w[\w.-]*$`)}
	versionPattern     = shortPattern{regexp.MustCompile(`^\w[\w.+~-]*$`)}
	incrementalPattern = regexp.MustCompile(`^incrementals;(\w+(?:[.-]\w+)*);(\w[\w.+~-]*)$`)
)

// A shortPattern counts the length itself: to compile {0,199} would slow the start of every command.
type shortPattern struct{ pattern *regexp.Regexp }

func (p shortPattern) MatchString(text string) bool {
	return len(text) <= 200 && p.pattern.MatchString(text)
}

// Want is a plugin that a user asks for.
type Want struct {
	Name string `json:"name"`
	// Version is a release, "experimental" or "incrementals;GROUP;VERSION". Empty or "latest" leaves it unpinned.
	Version string `json:"version,omitempty"`
	// URL, if set, is where the plugin comes from, whatever the update centre lists.
	URL string `json:"url,omitempty"`
}

// ParseWant reads name[:version[:url]].
func ParseWant(text string) (Want, error) {
	if isRemote(strings.TrimSpace(text)) { // Not quoted, since it may hold a login.
		return Want{}, refuse(InvalidRequest, "a download URL needs the plugin's name before it: write name:URL")
	}
	name, rest, _ := strings.Cut(text, ":")
	version, address, _ := strings.Cut(rest, ":")
	if strings.HasPrefix(address, "//") {
		version, address = "", rest
	}
	want := Want{strings.TrimSpace(name), strings.TrimSpace(version), strings.TrimSpace(address)}
	return want, want.Validate()
}

// ParseWants reads a plugins.txt: one plugin on each line, with comments after #.
func ParseWants(r io.Reader) ([]Want, error) {
	var wants []Want
	lines := scanLines(r)
	for number := 1; lines.Scan(); number++ {
		line, _, _ := strings.Cut(lines.Text(), "#")
		if strings.TrimSpace(line) == "" {
			continue
		}
		want, err := ParseWant(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		if wants = append(wants, want); len(wants) > maxWants {
			return nil, errTooManyWants
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, refuse(InvalidRequest, "a line is longer than %d KiB: write one plugin on each", bufio.MaxScanTokenSize>>10)
	}
	return wants, lines.Err()
}

var errTooManyWants = refuse(InvalidRequest, "more than %d plugins are listed, which is the limit", maxWants)

func scanLines(r io.Reader) *bufio.Scanner {
	return bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
}

// Validate checks the spelling of each field.
func (w Want) Validate() error {
	if !namePattern.MatchString(w.Name) {
		return refuse(InvalidRequest, "%.80q is not a plugin name: write name or name:version, with letters, digits, '.', '-' and '_'", w.Name)
	}
	if w.Version != "" && !versionPattern.MatchString(w.Version) && !incrementalPattern.MatchString(w.Version) {
		return refuse(InvalidRequest, "plugin %s: %.80q is not a version: name one release, such as 1.2.3, or latest", w.Name, w.Version)
	}
	if w.URL == "" {
		return nil
	}
	if address, err := url.Parse(w.URL); err != nil || !isRemote(w.URL) || address.Host == "" || strings.Contains(w.URL, " ") {
		return refuse(InvalidRequest, "plugin %s: the download URL must be a full http or https URL", w.Name)
	}
	return nil
}

// Pinned reports whether Version names one release.
func (w Want) Pinned() bool {
	return w.Version != "" && !strings.EqualFold(w.Version, "latest") &&
		w.Version != experimental && !strings.HasPrefix(w.Version, incrementals)
}

// String returns name[:version[:url]].
func (w Want) String() string {
	switch {
	case w.URL != "":
		return w.Name + ":" + w.Version + ":" + w.URL
	case w.Version != "":
		return w.Name + ":" + w.Version
	}
	return w.Name
}

// outside reports whether the plugin comes from elsewhere than the update centre's own list.
func (w Want) outside() bool { return w.URL != "" || w.Version != "" && !w.Pinned() }

// normalize sorts wants and merges those of one name, where a pin wins over none.
func normalize(wants []Want) ([]Want, error) {
	if len(wants) > maxWants {
		return nil, errTooManyWants
	}
	byName := map[string]Want{}
	for _, want := range wants {
		if err := want.Validate(); err != nil {
			return nil, err
		}
		if strings.EqualFold(want.Version, "latest") {
			want.Version = ""
		}
		earlier := byName[want.Name]
		if differ(earlier.Version, want.Version) {
			return nil, refuse(InvalidRequest, "plugin %s is listed as both %s and %s: keep one", want.Name, earlier.Version, want.Version)
		}
		if differ(earlier.URL, want.URL) {
			return nil, refuse(InvalidRequest, "plugin %s is listed with two download URLs: keep one", want.Name)
		}
		byName[want.Name] = Want{want.Name, cmp.Or(want.Version, earlier.Version), cmp.Or(want.URL, earlier.URL)}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b Want) int { return strings.Compare(a.Name, b.Name) }), nil
}

func differ(a, b string) bool { return a != "" && b != "" && a != b }
