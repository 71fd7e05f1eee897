package plugins

import (
	"archive/zip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var archiveName = regexp.MustCompile(`^(.+)\.[hj]pi(\.override)?$`)

// A war is what jenkins.war says about plugins.
type war struct {
	path string
	core string
	// detached maps the name of each bundled plugin to its entry.
	detached     map[string]string
	signingRoots []byte
}

func readWAR(file string) (war, error) {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return war{}, err
	}
	defer archive.Close()
	manifest, err := readManifest(&archive.Reader)
	if err != nil {
		return war{}, err
	}
	w := war{path: file, detached: map[string]string{}}
	w.core, _, _ = strings.Cut(manifest["jenkins-version"], " ")
	for _, entry := range archive.File {
		folder, name := path.Split(entry.Name)
		if match := archiveName.FindStringSubmatch(name); folder == "WEB-INF/detached-plugins/" && match != nil {
			w.detached[match[1]] = entry.Name
		}
		if folder == "WEB-INF/update-center-rootCAs/" && name != "" {
			root, err := readEntry(&archive.Reader, entry.Name, 1<<20)
			if err != nil {
				return war{}, err
			}
			w.signingRoots = append(append(w.signingRoots, root...), '\n')
		}
	}
	return w, nil
}

func (w war) bundles(name string) bool { return w.detached[name] != "" }

// extract copies a bundled plugin into the cache.
func (w war) extract(name string, into *cache) (*Release, error) {
	archive, err := zip.OpenReader(w.path)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	entry, err := archive.Open(w.detached[name])
	if err != nil {
		return nil, err
	}
	defer entry.Close()
	var release *Release
	_, err = into.add(entry, func(path, checksum string) (err error) {
		if release, err = describe(path, checksum, name, w.detached[name]+" in "+w.path); err == nil {
			release.from = FromWAR
		}
		return err
	})
	return release, err
}

// describe reads an archive that should hold the named plugin, or any plugin if name is empty.
func describe(path, checksum, name, source string) (*Release, error) {
	release, err := ReadArchive(path)
	if err != nil {
		return nil, refuse(BadArchive, "%s is not a whole plugin archive: %v", source, err)
	}
	if name != "" && release.Name != name {
		return nil, refuse(BadArchive, "%s holds the plugin %s, not %s: correct the name or the URL", source, release.Name, name)
	}
	release.checksum = checksum
	return release, nil
}

// imagePlugins are the plugins that the image copies into every home, by name.
type imagePlugins map[string]imagePlugin

type imagePlugin struct {
	*Release
	path string
	// forced is set for NAME.jpi.override, which the image copies over any other release.
	forced bool
}

func readImagePlugins(dir string, sums *cache) (imagePlugins, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	image := imagePlugins{}
	// In order of name, .jpi follows .hpi and .override follows both, which is their precedence.
	for _, entry := range entries {
		match := archiveName.FindStringSubmatch(entry.Name())
		if match == nil || entry.IsDir() {
			continue
		}
		file := filepath.Join(dir, entry.Name())
		checksum, err := sums.sum(file)
		if err != nil {
			return nil, err
		}
		release, err := describe(file, checksum, "", file)
		if err != nil {
			return nil, err
		}
		release.from = FromImage
		image[release.Name] = imagePlugin{release, file, match[2] != ""}
	}
	return image, nil
}

func (image imagePlugins) digest() string {
	if len(image) == 0 {
		return ""
	}
	digest := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(image)) {
		digest.Write([]byte(image[name].checksum))
	}
	return fmt.Sprintf("%.8x", digest.Sum(nil))
}

// holding returns the path of the image's copy of a release, or "".
func (image imagePlugins) holding(plugin Locked) string {
	if held, ok := image[plugin.Name]; ok && held.checksum == plugin.SHA256 {
		return held.path
	}
	return ""
}
