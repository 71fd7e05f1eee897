package plugins

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"
)

const maxManifestBytes = 4 << 20

// Release is one version of a plugin, as the update centre or its own manifest describes it.
type Release struct {
	Name         string       `json:"name"`
	Version      string       `json:"version"`
	RequiredCore string       `json:"requiredCore"`
	Dependencies []Dependency `json:"dependencies"`
	URL          string       `json:"url"`
	SHA1         string       `json:"sha1,omitempty"`
	SHA256       string       `json:"sha256,omitempty"`
	SHA512       string       `json:"sha512,omitempty"`
	Labels       []string     `json:"labels,omitempty"`
	// CompatibleSince is the oldest release whose saved settings this one still reads.
	CompatibleSince string `json:"compatibleSinceVersion,omitempty"`

	checksum string // SHA-256 in hex, once known
	from     Origin
}

// Dependency asks for a plugin of at least some version. An optional one holds only if that plugin is installed.
type Dependency struct {
	Name     string `json:"name"`
	Optional bool   `json:"optional"`
	Version  string `json:"version"`
}

func archivePath(name, version string) string {
	return name + "/" + url.PathEscape(version) + "/" + name + ".hpi"
}

// ReadArchive describes the plugin in an .hpi or .jpi file.
func ReadArchive(path string) (*Release, error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	manifest, err := readManifest(&archive.Reader)
	if err != nil {
		return nil, err
	}
	// A private build appends a note to its version: "1.0-SNAPSHOT (private-1a2b)".
	version, _, _ := strings.Cut(manifest["plugin-version"], " ")
	release := &Release{
		Name:         manifest["short-name"],
		Version:      version,
		RequiredCore: cmp.Or(manifest["jenkins-version"], manifest["hudson-version"]),
	}
	if !namePattern.MatchString(release.Name) || !versionPattern.MatchString(release.Version) {
		return nil, errors.New("its manifest has no valid Short-Name and Plugin-Version")
	}
	for entry := range strings.SplitSeq(manifest["plugin-dependencies"], ",") {
		entry, properties, _ := strings.Cut(strings.TrimSpace(entry), ";")
		if name, version, ok := strings.Cut(entry, ":"); ok {
			release.Dependencies = append(release.Dependencies, Dependency{name, strings.Contains(properties, "resolution:=optional"), version})
		}
	}
	return release, nil
}

// readManifest returns the main section of a Java archive's manifest, by lower-case key.
func readManifest(archive *zip.Reader) (map[string]string, error) {
	content, err := readEntry(archive, "META-INF/MANIFEST.MF", maxManifestBytes)
	if err != nil {
		return nil, err
	}
	text := strings.ReplaceAll(string(content), "\r\n", "\n")
	text, _, _ = strings.Cut(text, "\n\n")
	manifest := map[string]string{}
	for line := range strings.Lines(strings.ReplaceAll(text, "\n ", "")) {
		key, value, _ := strings.Cut(line, ":")
		manifest[strings.ToLower(key)] = strings.TrimSpace(value)
	}
	return manifest, nil
}

func readEntry(archive *zip.Reader, name string, limit int64) ([]byte, error) {
	entry, err := archive.Open(name)
	if err != nil {
		return nil, err
	}
	defer entry.Close()
	return io.ReadAll(limited(entry, limit, name))
}

// limited fails, where io.LimitReader would end quietly, once r has given more than limit bytes.
func limited(r io.Reader, limit int64, what string) io.Reader {
	left := limit
	return readerFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		if left -= int64(n); left < 0 {
			return 0, tooLarge(what, limit)
		}
		return n, err
	})
}

var errTooLarge = errors.New("larger than the limit")

func tooLarge(what string, limit int64) error {
	return fmt.Errorf("%s is %w of %d MiB", what, errTooLarge, limit>>20)
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
