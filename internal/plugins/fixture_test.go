package plugins_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"majordomo/internal/plugins"
	"majordomo/test/updatecenter"
)

const core = "2.500"

// A site is an update centre and one installation that uses it.
type site struct {
	*updatecenter.Center
	t       *testing.T
	env     map[string]string
	options plugins.Options
}

// release reads "name:version [core=VERSION] [dependency:version[?]]...".
func release(text string) updatecenter.Plugin {
	fields := strings.Fields(text)
	var plugin updatecenter.Plugin
	plugin.Name, plugin.Version, _ = strings.Cut(fields[0], ":")
	for _, field := range fields[1:] {
		if required, ok := strings.CutPrefix(field, "core="); ok {
			plugin.RequiredCore = required
		} else {
			plugin.Needs = append(plugin.Needs, field)
		}
	}
	return plugin
}

func newSite(t *testing.T, releases ...string) *site {
	t.Helper()
	s := &site{Center: updatecenter.Start(t, "/mirror/jenkins"), t: t}
	s.publish(releases...)
	s.env = maps.Clone(s.Env())
	s.options = plugins.Options{Getenv: func(name string) string { return s.env[name] }, Core: core, CacheDir: t.TempDir()}
	return s
}

func (s *site) publish(releases ...string) {
	for _, text := range releases {
		s.Add(release(text))
	}
}

func (s *site) bake(releases ...string) {
	s.options.ImageDir = s.t.TempDir()
	for _, text := range releases {
		write(s.t, filepath.Join(s.options.ImageDir, release(text).Name+".jpi"), release(text).Archive())
	}
}

// installer returns a new one each time, as a restarted pod would have.
func (s *site) installer() *plugins.Installer {
	s.t.Helper()
	installer, err := plugins.New(s.options)
	if err != nil {
		s.t.Fatal(err)
	}
	return installer
}

func ask(t *testing.T, wants string) plugins.Request {
	t.Helper()
	parsed, err := plugins.ParseWants(strings.NewReader(strings.ReplaceAll(wants, " ", "\n")))
	if err != nil {
		t.Fatal(err)
	}
	return plugins.Request{Wants: parsed, Latest: true}
}

func (s *site) after(previous *plugins.Lock, wants string) plugins.Request {
	s.t.Helper()
	request := ask(s.t, wants)
	var err error
	if request.Previous, err = plugins.ParseLock(previous.String()); err != nil {
		s.t.Fatal(err)
	}
	return request
}

// expect resolves and fetches a request, and checks the set.
func (s *site) expect(request plugins.Request, want string) *plugins.Lock {
	s.t.Helper()
	installer := s.installer()
	resolution, err := installer.Resolve(s.t.Context(), request)
	if err != nil {
		s.t.Fatal(err)
	}
	if got := listing(resolution.Lock); got != want {
		s.t.Fatalf("resolved %s, want %s", got, want)
	}
	if err := installer.Fetch(s.t.Context(), resolution.Lock); err != nil {
		s.t.Fatal(err)
	}
	return resolution.Lock
}

// failure resolves and fetches a request, and returns the first error.
func (s *site) failure(request plugins.Request) error {
	installer := s.installer()
	resolution, err := installer.Resolve(s.t.Context(), request)
	if err != nil {
		return err
	}
	return installer.Fetch(s.t.Context(), resolution.Lock)
}

const outage plugins.Reason = ""

func checkError(t *testing.T, err error, want plugins.Reason, phrases ...string) {
	t.Helper()
	if reason, _ := plugins.Refusal(err); err == nil || reason != want {
		t.Fatalf("got reason %q, want %q; error: %v", reason, want, err)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("the error lacks %q:\n%v", phrase, err)
		}
	}
}

func listing(lock *plugins.Lock) string {
	var names []string
	for _, plugin := range lock.Plugins {
		names = append(names, plugin.String())
	}
	return strings.Join(names, " ")
}

func write(t *testing.T, path string, content []byte) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, content, 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}
