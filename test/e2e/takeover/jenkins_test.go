package takeover

import (
	"archive/zip"
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"majordomo/test/harness"
	"majordomo/test/machine"
)

// gate holds each build of a job until the test lets it pass.
type gate struct{ reached, open sync.Map }

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.reached.Store(r.URL.Path, true)
	if _, open := g.open.Load(r.URL.Path); !open {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}

func (s site) startGated(g *gate, jenkins harness.Jenkins) (finish func()) {
	s.t.Helper()
	g.reached.Clear() // a recovery makes numbers come again
	g.open.Clear()
	number, err := jenkins.Start(s.t.Context(), "gated")
	s.check(err)
	path := fmt.Sprint("/", number)
	s.Eventually("the build to reach the gate", func() error {
		if _, reached := g.reached.Load(path); !reached {
			console, err := jenkins.Get(s.t.Context(), "/job/gated"+path+"/consoleText")
			return fmt.Errorf("%v: %s", err, console) //nolint:errorlint // it may be nil
		}
		return nil
	})
	return func() { g.open.Store(path, true) }
}

// servePlugins gives the Jenkins Operator's pod the real plugins, and returns the base plugins as YAML.
func (s site) servePlugins() string {
	folder := machine.Require(s.t, "JENKINS_PLUGINS")
	paths, err := filepath.Glob(filepath.Join(folder, "*.hpi"))
	s.check(err)
	var names, base []string
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".hpi")
		if !strings.HasPrefix(name, "github") {
			names = append(names, name)
		}
		if slices.Contains([]string{"configuration-as-code", "git", "job-dsl", "kubernetes", "kubernetes-credentials-provider", "workflow-aggregator", "workflow-job"}, name) {
			base = append(base, fmt.Sprintf("{name: %s, version: %q}", name, s.pluginVersion(path)))
		}
	}
	s.Kubectl("create", "configmap", "installer", fmt.Sprintf(`--from-literal=script=#!/bin/sh -e
		mkdir -p "$REF/plugins"; cd "$REF/plugins"
		for name in %s; do test -e $name.jpi || wget -qO $name.jpi %s/$name.hpi; done`, strings.Join(names, " "), s.Serve(http.FileServerFS(os.DirFS(folder)))))
	return strings.Join(base, ", ")
}

func (s site) awaitBuild(jenkins harness.Jenkins, job string, number int) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), harness.Patience)
	defer cancel()
	if build, err := jenkins.Wait(ctx, job, number); build.Result != "SUCCESS" {
		s.t.Fatalf("%s #%d ended as %q: %v\n%s", job, number, build.Result, err, build.Console)
	}
}

func (s site) pluginVersion(path string) string {
	s.t.Helper()
	plugin, err := zip.OpenReader(path)
	s.check(err)
	defer plugin.Close()
	manifest, err := fs.ReadFile(plugin, "META-INF/MANIFEST.MF")
	s.check(err)
	return string(regexp.MustCompile(`(?m)^Plugin-Version: (\S+)`).FindSubmatch(manifest)[1])
}

// mustShow waits until a page has each of the texts.
func (s site) mustShow(jenkins harness.Jenkins, path string, texts ...string) {
	s.t.Helper()
	s.Eventually(fmt.Sprint(path, " to show ", texts), func() error {
		page := jenkins.WaitPath(path)
		if slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(page, text) }) {
			return fmt.Errorf("it is %s", page)
		}
		return nil
	})
}
