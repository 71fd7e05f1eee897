package plugins

import (
	"archive/zip"
	"cmp"
	"errors"
	"io"
	"math"
	"net/url"
	"os"
	"strings"
)

// Limits of what an archive holds.
const (
	maxManifestBytes = 4 << 20
	maxListingBytes  = 16 << 20
	maxUnpackedBytes = 4 << 30
)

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
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	archive, err := listArchive(file)
	if err != nil {
		return nil, err
	}
	manifest, err := readManifest(archive)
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

// listArchive refuses an archive that would fill the memory with its list, or the disk with its files.
func listArchive(file *os.File) (*zip.Reader, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	content := &budgetedFile{file, maxListingBytes, tooLarge("its list of files", maxListingBytes)}
	archive, err := zip.NewReader(content, info.Size())
	if err != nil {
		return nil, err
	}
	content.left = math.MaxInt64
	var unpacked uint64
	for _, entry := range archive.File { // No reader gives more of an entry than this states.
		if unpacked += min(entry.UncompressedSize64, maxUnpackedBytes+1); unpacked > maxUnpackedBytes {
			return nil, tooLarge("its content", maxUnpackedBytes)
		}
	}
	return archive, nil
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
