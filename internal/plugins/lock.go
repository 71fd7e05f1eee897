package plugins

import (
	"regexp"
	"slices"
	"strings"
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
