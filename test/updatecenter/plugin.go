package updatecenter

import (
	"archive/zip"
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"majordomo/internal/plugins"
)

// Core is the Jenkins version that the update centre offers.
const Core = "2.568.2"

// Plugin is a synthetic plugin, with a manifest and no code.
type Plugin struct {
	Name, Version string
	// RequiredCore defaults to one that implies no detached plugin.
	RequiredCore string
	// Needs lists "name:version", with a final "?" for an optional dependency.
	Needs []string
	// Manifest holds further lines, such as "Plugin-Class: Missing", with which the plugin fails to load.
	Manifest []string
	// Payload is stored in the archive, to give it a size.
	Payload []byte
}

func (p Plugin) release() plugins.Release {
	release := plugins.Release{Name: p.Name, Version: p.Version, RequiredCore: cmp.Or(p.RequiredCore, "2.400")}
	for _, need := range p.Needs {
		need, optional := strings.CutSuffix(need, "?")
		name, version, _ := strings.Cut(need, ":")
		release.Dependencies = append(release.Dependencies, plugins.Dependency{Name: name, Version: version, Optional: optional})
	}
	return release
}

// Archive returns the plugin's .hpi file.
func (p Plugin) Archive() []byte {
	lines := []string{"Short-Name: " + p.Name, "Long-Name: " + p.Name, "Plugin-Version: " + p.Version, "Jenkins-Version: " + p.release().RequiredCore}
	if len(p.Needs) > 0 {
		lines = append(lines, "Plugin-Dependencies: "+strings.ReplaceAll(strings.Join(p.Needs, ","), "?", ";resolution:=optional"))
	}
	return Jar(append(lines, p.Manifest...), map[string][]byte{"payload": p.Payload})
}

// WAR returns a file that tells a core version and bundles detached plugins as jenkins.war does.
func WAR(core string, detached ...Plugin) []byte {
	files := map[string][]byte{}
	for _, plugin := range detached {
		files["WEB-INF/detached-plugins/"+plugin.Name+".hpi"] = plugin.Archive()
	}
	return Jar([]string{"Jenkins-Version: " + core}, files)
}

// Jar returns a Java archive, with its manifest's lines folded as Java folds them.
func Jar(manifest []string, files map[string][]byte) []byte {
	var folded []byte
	for _, line := range append([]string{"Manifest-Version: 1.0"}, manifest...) {
		folded = append(folded, bytes.Join(slices.Collect(slices.Chunk([]byte(line), 70)), []byte("\r\n "))...)
		folded = append(folded, "\r\n"...)
	}
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	add := func(name string, data []byte) {
		must(must(archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate})).Write(data))
	}
	add("META-INF/MANIFEST.MF", append(folded, "\r\n"...))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		add(name, files[name])
	}
	must(0, archive.Close())
	return content.Bytes()
}

// must is for work in memory, which fails only through a mistake in this package.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
