//go:build linux

package main

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"majordomo/internal/plugins"
	"majordomo/test/updatecenter"
)

var basePlugins = strings.Fields("configuration-as-code git job-dsl kubernetes kubernetes-credentials-provider workflow-aggregator")

type listed struct {
	plugins.Release
	Size       int `json:"size"`
	Popularity int `json:"popularity"`
}

// A centre is a published update-center.json, made complete: its graph, warnings and archive
// sizes are real, while archives and older releases are generated.
type centre struct {
	dir     string
	raw     map[string]any
	plugins map[string]*listed
}

// writeCentre also writes core.txt, and the requests 70.txt, 300.txt and each one's -pinned form.
func writeCentre(metadata, dir string, releases int) error {
	c := &centre{dir: dir}
	core, err := c.read(metadata)
	if err != nil {
		return err
	}
	large := slices.Clone(basePlugins)
	for _, name := range slices.SortedFunc(maps.Keys(c.plugins), c.byPopularity) {
		if len(c.closure(large)) >= 300 {
			break
		}
		if c.closure([]string{name}) != nil && !slices.Contains(large, name) {
			large = append(large, name)
		}
	}
	for name := range c.closure(large) {
		err = errors.Join(err, c.writeArchive(name, c.plugins[name].Version))
	}
	// An older pin of a plugin that nothing needs makes both tools read the full index.
	const pinned = "workflow-aggregator"
	history := c.history(releases)
	newest := *c.plugins[pinned]
	err = errors.Join(err, c.writeArchive(pinned, olderVersion(0)))
	history[pinned][olderVersion(0)]["sha256"] = c.plugins[pinned].SHA256
	c.listing(pinned)["sha256"] = newest.SHA256
	for file, names := range map[string][]string{"70": basePlugins, "300": large} {
		text := strings.Join(names, "\n") + "\n"
		err = errors.Join(err, c.write(file+".txt", []byte(text)),
			c.write(file+"-pinned.txt", []byte(strings.Replace(text, pinned+"\n", pinned+":"+olderVersion(0)+"\n", 1))))
	}
	return errors.Join(err, c.write("core.txt", []byte(core)), c.write("root.pem", updatecenter.RootPEM()),
		c.write("update-center.json", slices.Concat([]byte("updateCenter.post(\n"), updatecenter.Sign(c.raw), []byte("\n);"))),
		c.write("experimental/update-center.json", []byte(`updateCenter.post({"plugins":{}});`)),
		c.write("plugin-versions.json", updatecenter.Sign(map[string]any{"plugins": history, "updateCenterVersion": "1"})))
}

func (c *centre) read(metadata string) (core string, err error) {
	file, err := os.Open(metadata)
	if err != nil {
		return "", err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return "", err
	}
	content, err := io.ReadAll(unzipped)
	if err != nil {
		return "", err
	}
	content = content[max(0, bytes.IndexByte(content, '{')) : bytes.LastIndexByte(content, '}')+1]
	var typed struct {
		Core    plugins.Release
		Plugins map[string]*listed
	}
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	err = errors.Join(json.Unmarshal(content, &typed), decoder.Decode(&c.raw))
	c.plugins = typed.Plugins
	return typed.Core.Version, err
}

func (c *centre) byPopularity(a, b string) int {
	if difference := c.plugins[b].Popularity - c.plugins[a].Popularity; difference != 0 {
		return difference
	}
	return strings.Compare(a, b)
}

// closure returns nil if a required plugin is not listed.
func (c *centre) closure(names []string) map[string]bool {
	set := map[string]bool{}
	for queue := slices.Clone(names); len(queue) > 0; queue = queue[1:] {
		if c.plugins[queue[0]] == nil {
			return nil
		}
		for _, dependency := range c.plugins[queue[0]].Dependencies {
			if !dependency.Optional && !set[queue[0]] {
				queue = append(queue, dependency.Name)
			}
		}
		set[queue[0]] = true
	}
	return set
}

func (c *centre) listing(name string) map[string]any {
	return c.raw["plugins"].(map[string]any)[name].(map[string]any)
}

func olderVersion(i int) string { return fmt.Sprintf("0.0.0.%d.v0123456789ab", i+1) }

func (c *centre) history(releases int) map[string]map[string]map[string]any {
	history := map[string]map[string]map[string]any{}
	for name, plugin := range c.plugins {
		history[name] = map[string]map[string]any{}
		versions := []string{plugin.Version}
		for i := range max(1, releases/len(c.plugins)) {
			versions = append(versions, olderVersion(i))
		}
		for _, version := range versions {
			entry := map[string]any{"version": version, "url": strings.Replace(plugin.URL, "/"+plugin.Version+"/", "/"+version+"/", 1)}
			for _, key := range strings.Fields("name buildDate dependencies releaseTimestamp requiredCore sha1 sha256") {
				entry[key] = c.listing(name)[key]
			}
			history[name][version] = entry
		}
	}
	return history
}

func (c *centre) writeArchive(name, version string) error {
	plugin := c.plugins[name]
	synthetic := updatecenter.Plugin{Name: name, Version: version, RequiredCore: plugin.RequiredCore, Payload: make([]byte, plugin.Size)}
	rand.Read(synthetic.Payload)
	for _, dependency := range plugin.Dependencies {
		synthetic.Needs = append(synthetic.Needs, dependency.Name+":"+dependency.Version+map[bool]string{true: "?"}[dependency.Optional])
	}
	content := synthetic.Archive()
	sum := sha256.Sum256(content)
	plugin.SHA256 = base64.StdEncoding.EncodeToString(sum[:])
	c.listing(name)["sha256"] = plugin.SHA256
	return c.write(filepath.Join("download", "plugins", name, version, name+".hpi"), content)
}

func (c *centre) write(name string, content []byte) error {
	path := filepath.Join(c.dir, name)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644))
}
