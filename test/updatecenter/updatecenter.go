// Package updatecenter is a Jenkins update centre for tests and benchmarks. It signs its metadata
// with a root of its own, and takes new releases and warnings while it runs.
package updatecenter

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"majordomo/internal/plugins"
)

// Center is an http.Handler. Under the path of URL it serves update-center.json,
// plugin-versions.json and download/plugins/NAME/VERSION/NAME.hpi.
type Center struct {
	// URL is the value for JENKINS_UC. Start sets it; set it yourself if you serve the handler.
	URL string

	mu        sync.Mutex
	releases  map[string]map[string]*entry
	warnings  []Warning
	rendered  map[string][]byte
	requests  []string
	down      bool
	intercept func(http.ResponseWriter, *http.Request) bool
}

type entry struct {
	plugins.Release
	content []byte
	file    string
}

// Warning is a security warning. Name is a plugin's, or "core". Pattern matches the affected versions.
type Warning struct {
	ID, Name, Pattern string
}

// Link is the address that the metadata gives for the warning.
func (w Warning) Link() string { return "https://advisories.example/" + w.ID }

// New returns an empty update centre that nothing serves yet.
func New() *Center { return &Center{releases: map[string]map[string]*entry{}} }

// Start serves a new update centre on loopback, under prefix, until the test ends.
func Start(t testing.TB, prefix string) *Center {
	t.Helper()
	center := New()
	server := httptest.NewServer(center)
	t.Cleanup(server.Close)
	center.URL = server.URL + prefix
	return center
}

// Env returns the variables with which a client uses and trusts this update centre.
func (c *Center) Env() map[string]string {
	return map[string]string{"JENKINS_UC": c.URL, plugins.RootCAVariable: string(RootPEM())}
}

// Add publishes synthetic plugins, which a real Jenkins can load.
func (c *Center) Add(synthetic ...Plugin) {
	for _, plugin := range synthetic {
		content := plugin.Archive()
		c.publish(&entry{Release: plugin.release(), content: content}, content)
	}
}

// AddDir publishes every .hpi file in a folder.
func (c *Center) AddDir(dir string) error {
	files, err := filepath.Glob(filepath.Join(dir, "*.[hj]pi"))
	if err != nil || len(files) == 0 {
		return fmt.Errorf("%s holds no plugins", dir)
	}
	for _, file := range files {
		if err := c.AddFile(file); err != nil {
			return err
		}
	}
	return nil
}

// AddFile publishes one .hpi file.
func (c *Center) AddFile(file string) error {
	release, err := plugins.ReadArchive(file)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	content, err := os.ReadFile(file)
	if err == nil {
		c.publish(&entry{Release: *release, file: file}, content)
	}
	return err
}

func (c *Center) publish(e *entry, content []byte) {
	sum1, sum256 := sha1.Sum(content), sha256.Sum256(content)
	e.SHA1, e.SHA256 = base64.StdEncoding.EncodeToString(sum1[:]), base64.StdEncoding.EncodeToString(sum256[:])
	// As on a real mirror, the metadata names a host that clients must not contact.
	e.URL = "https://updates.invalid/download/plugins/" + e.Name + "/" + e.Version + "/" + e.Name + ".hpi"
	c.change(func() {
		if c.releases[e.Name] == nil {
			c.releases[e.Name] = map[string]*entry{}
		}
		c.releases[e.Name][e.Version] = e
	})
}

// Withdraw removes a release.
func (c *Center) Withdraw(name, version string) {
	c.change(func() {
		if delete(c.releases[name], version); len(c.releases[name]) == 0 {
			delete(c.releases, name)
		}
	})
}

// Warn publishes security warnings.
func (c *Center) Warn(warnings ...Warning) {
	c.change(func() { c.warnings = append(c.warnings, warnings...) })
}

// SetDown makes every request fail with 503, or ends that.
func (c *Center) SetDown(down bool) { c.change(func() { c.down = down }) }

// Intercept sees each request first, and returns true if it has answered. Nil ends that.
func (c *Center) Intercept(handle func(http.ResponseWriter, *http.Request) bool) {
	c.change(func() { c.intercept = handle })
}

func (c *Center) change(apply func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	apply()
	c.rendered = nil
}

// Requests counts the requests so far whose path ends in suffix, such as ".hpi", or "" for all.
func (c *Center) Requests(suffix string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	count := 0
	for _, path := range c.requests {
		if strings.HasSuffix(path, suffix) {
			count++
		}
	}
	return count
}

func (c *Center) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	c.requests = append(c.requests, r.URL.Path)
	down, intercept := c.down, c.intercept
	c.mu.Unlock()
	if intercept != nil && intercept(w, r) {
		return
	}
	if down {
		http.Error(w, "down", http.StatusServiceUnavailable)
		return
	}
	path, ok := strings.CutPrefix(r.URL.Path, c.prefix()+"/")
	parts := strings.Split(path, "/")
	switch {
	case ok && (path == "update-center.json" || path == "plugin-versions.json"):
		http.ServeContent(w, r, path, time.Time{}, bytes.NewReader(c.Metadata(path, r.URL.Query().Get("version"))))
	case ok && len(parts) == 5 && parts[0]+"/"+parts[1] == "download/plugins" && parts[4] == parts[2]+".hpi":
		c.serveArchive(w, r, parts[2], parts[3])
	default:
		http.NotFound(w, r)
	}
}

func (c *Center) prefix() string {
	if parts := strings.SplitN(strings.TrimRight(c.URL, "/"), "/", 4); len(parts) == 4 {
		return "/" + parts[3]
	}
	return ""
}

func (c *Center) serveArchive(w http.ResponseWriter, r *http.Request, name, version string) {
	c.mu.Lock()
	e := c.releases[name][version]
	c.mu.Unlock()
	switch {
	case e == nil:
		http.NotFound(w, r)
	case e.file != "":
		http.ServeFile(w, r, e.file)
	default:
		http.ServeContent(w, r, name+".hpi", time.Time{}, bytes.NewReader(e.content))
	}
}

// Metadata returns the signed update-center.json for a core, or for any if core is "", or plugin-versions.json.
func (c *Center) Metadata(file, core string) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.rendered == nil {
		c.rendered = map[string][]byte{}
	}
	key := file + "?" + core
	if c.rendered[key] != nil {
		return c.rendered[key]
	}
	if file == "plugin-versions.json" {
		c.rendered[key] = Sign(c.history())
	} else {
		c.rendered[key] = slices.Concat([]byte("updateCenter.post(\n"), Sign(c.tier(core)), []byte("\n);"))
	}
	return c.rendered[key]
}

func (c *Center) history() map[string]any {
	listed := map[string]map[string]any{}
	for name, versions := range c.releases {
		listed[name] = map[string]any{}
		for version, e := range versions {
			listed[name][version] = e.listing()
		}
	}
	return map[string]any{"plugins": listed, "updateCenterVersion": "1"}
}

func (c *Center) tier(core string) map[string]any {
	listed := map[string]any{}
	for name, versions := range c.releases {
		oldestFirst := slices.SortedFunc(maps.Keys(versions), compareVersions)
		for _, version := range oldestFirst {
			if e := versions[version]; core == "" || compareVersions(e.RequiredCore, core) <= 0 {
				listed[name] = e.listing()
			}
		}
	}
	warnings := []any{}
	for _, w := range c.warnings {
		kind := "plugin"
		if w.Name == plugins.CoreName {
			kind = plugins.CoreName
		}
		warnings = append(warnings, map[string]any{
			"id": w.ID, "name": w.Name, "type": kind, "message": "Test vulnerability", "url": w.Link(),
			"versions": []any{map[string]any{"pattern": w.Pattern}},
		})
	}
	return map[string]any{
		"id": "default", "updateCenterVersion": "1", "plugins": listed, "warnings": warnings, "deprecations": map[string]any{},
		"core": map[string]any{"name": "core", "version": Core}, "generationTimestamp": time.Now().UTC().Format(time.RFC3339),
	}
}

func compareVersions(a, b string) int {
	return plugins.ParseVersion(a).Compare(plugins.ParseVersion(b))
}

func (e *entry) listing() map[string]any {
	return map[string]any{
		"name": e.Name, "version": e.Version, "requiredCore": e.RequiredCore, "url": e.URL, "sha1": e.SHA1, "sha256": e.SHA256,
		"dependencies": append([]plugins.Dependency{}, e.Dependencies...), "gav": "test:" + e.Name + ":" + e.Version,
	}
}
