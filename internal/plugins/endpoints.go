package plugins

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	officialCentre       = "https://updates.jenkins.io"
	officialIncrementals = "https://repo.jenkins-ci.org/incrementals"
	tierFile             = "update-center.json"
	historyFile          = "plugin-versions.json"
)

// endpoints knows where each file may be. A location is a URL or a local path. With a mirror
// set, every location that is not given outright is derived from the mirror's.
type endpoints struct {
	tier         string
	mirrored     bool
	history      []string
	downloads    []string // each is followed by NAME/VERSION/NAME.hpi
	explicit     bool     // a variable names the download location
	experimental string
	incrementals string
}

// checkLocations names only the variable, since a malformed value cannot be redacted.
func checkLocations(getenv func(string) string) error {
	for _, name := range []string{
		"JENKINS_UC", "JENKINS_PLUGIN_INFO", "JENKINS_UC_DOWNLOAD", "JENKINS_UC_DOWNLOAD_URL",
		"JENKINS_UC_EXPERIMENTAL", "JENKINS_INCREMENTALS_REPO_MIRROR",
	} {
		if value := strings.TrimSpace(getenv(name)); value != "" && !isLocation(value) {
			return refuse(InvalidRequest, "%s is neither a valid URL nor an existing path: start it with https://, http:// or file:///, "+
				"put a login in JENKINS_UC_CREDENTIALS, and write any other @ as %%40", name)
		}
	}
	return nil
}

func isLocation(value string) bool {
	if !isRemote(value) {
		path := strings.TrimPrefix(value, "file://")
		_, err := os.Stat(path)
		return err == nil || filepath.IsAbs(path) && !strings.Contains(path, "@")
	}
	address, err := url.Parse(value)
	// An @ after the host means that a / ? or # in a password has ended the host early.
	return err == nil && address.Hostname() != "" && !strings.Contains(address.EscapedPath()+address.RawQuery+address.EscapedFragment(), "@")
}

func newEndpoints(getenv func(string) string, metadataOnly bool) endpoints {
	// The stock image sets some variables to the official addresses, which is no choice of the user's.
	setting := func(name, official string) string {
		if value := strings.TrimRight(strings.TrimSpace(getenv(name)), "/"); value != official {
			return strings.TrimPrefix(value, "file://")
		}
		return ""
	}
	centre := setting("JENKINS_UC", officialCentre)
	e := endpoints{tier: metadataLocation(cmp.Or(centre, officialCentre)), mirrored: centre != ""}

	e.history = []string{beside(e.tier, historyFile), beside(e.tier, "current/"+historyFile)}
	e.downloads = []string{beside(e.tier, "download/plugins")}
	if isRemote(e.tier) {
		e.history = append(e.history, beside(e.tier, "../current/"+historyFile))
		for _, layout := range []string{"/download/plugins", "plugins", "../plugins", "../../plugins"} {
			e.downloads = append(e.downloads, beside(e.tier, layout))
		}
	} else if _, err := os.Stat(e.downloads[0]); err != nil && metadataOnly {
		e.downloads = nil
	}
	e.history, e.downloads = distinct(e.history), distinct(e.downloads)
	if !e.mirrored {
		e.downloads = e.downloads[:1]
	}

	if location := setting("JENKINS_PLUGIN_INFO", ""); location != "" {
		e.history = []string{location}
	}
	if base := setting("JENKINS_UC_DOWNLOAD", officialCentre+"/download"); base != "" {
		e.downloads, e.explicit = []string{base + "/plugins"}, true
	}
	if base := setting("JENKINS_UC_DOWNLOAD_URL", ""); base != "" {
		e.downloads, e.explicit = []string{base}, true
	}
	e.experimental = metadataLocation(cmp.Or(setting("JENKINS_UC_EXPERIMENTAL", officialCentre+"/experimental"), beside(e.tier, "experimental")))
	e.incrementals = setting("JENKINS_INCREMENTALS_REPO_MIRROR", officialIncrementals)
	if e.incrementals == "" && !e.mirrored {
		e.incrementals = officialIncrementals
	}
	return e
}

func isRemote(location string) bool {
	scheme, _, _ := strings.Cut(location, "://")
	return strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https")
}

// metadataLocation accepts the address of the file, or of the folder that holds it.
func metadataLocation(location string) string {
	if !isRemote(location) {
		if info, err := os.Stat(location); err == nil && info.IsDir() {
			return filepath.Join(location, tierFile)
		}
		return location
	}
	address, err := url.Parse(location)
	if err != nil || strings.HasSuffix(address.Path, ".json") || strings.HasSuffix(address.Path, ".gz") {
		return location
	}
	return address.JoinPath(tierFile).String()
}

func beside(location, relative string) string {
	address, err := url.Parse(location)
	if !isRemote(location) || err != nil {
		return filepath.Join(filepath.Dir(location), relative)
	}
	return address.ResolveReference(&url.URL{Path: relative}).String()
}

func distinct(locations []string) []string {
	var kept []string
	for _, location := range locations {
		if !slices.Contains(kept, location) {
			kept = append(kept, location)
		}
	}
	return kept
}

// forCore asks the update centre for the releases that suit a core. Static mirrors ignore it.
func forCore(location, core string) string {
	if core == "" || !isRemote(location) || strings.Contains(location, "?") {
		return location
	}
	return location + "?version=" + url.QueryEscape(core)
}

// archive lists where a release may be, in the order to try.
func (e endpoints) archive(name, version, listedURL string) []string {
	var locations []string
	for _, base := range e.downloads {
		locations = append(locations, base+"/"+archivePath(name, version))
	}
	switch {
	case e.explicit || !isRemote(listedURL):
	case len(locations) == 0 || sameHost(listedURL, e.tier):
		locations = distinct(slices.Insert(locations, 0, listedURL))
	}
	return locations
}

func sameHost(a, b string) bool {
	left, leftErr := url.Parse(a)
	right, rightErr := url.Parse(b)
	return leftErr == nil && rightErr == nil && left.Scheme == right.Scheme && strings.EqualFold(left.Host, right.Host)
}

// own returns the address of a plugin that has one of its own, or "".
func (e endpoints) own(want Want) (string, error) {
	match := incrementalPattern.FindStringSubmatch(want.Version)
	if want.URL != "" || match == nil {
		return want.URL, nil
	}
	if e.incrementals == "" {
		return "", refuse(InvalidRequest, "plugin %s is an incremental build, and a mirror is set: set JENKINS_INCREMENTALS_REPO_MIRROR too", want.Name)
	}
	group, version := strings.ReplaceAll(match[1], ".", "/"), match[2]
	return strings.Join([]string{e.incrementals, group, want.Name, version, want.Name + "-" + version + ".hpi"}, "/"), nil
}

// redact drops the parts of a URL that may hold secrets.
func redact(location string) string {
	if !isRemote(location) {
		return location
	}
	address, err := url.Parse(location)
	if err != nil {
		return "a malformed URL"
	}
	address.User, address.RawQuery = nil, ""
	return address.String()
}
