package supervisor

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"majordomo/internal/bundle"
	"majordomo/internal/plugins"
)

func TestWhichLockAResolutionStartsFrom(t *testing.T) {
	lockOf := func(releases ...string) *plugins.Lock {
		lock := &plugins.Lock{Core: "2.500"}
		for _, release := range releases {
			name, version, _ := strings.Cut(release, ":")
			lock.Plugins = append(lock.Plugins, plugins.Locked{Name: name, Version: version, SHA256: strings.Repeat(version, 64)})
		}
		return lock
	}
	recorded, running, moved := lockOf("a:1", "b:1"), lockOf("a:2"), lockOf("a:3")
	state := bundle.State{Good: bundle.Revision{ID: "good"}, Lock: recorded.String()}
	for name, c := range map[string]struct {
		revision, refresh, own string
		inUse                  string
		current                *configuration
		want                   *plugins.Lock
		untried                bool
	}{
		"a restart":                                        {revision: "good", want: recorded},
		"a restart, with a lock from Git":                  {revision: "good", own: moved.String(), want: recorded},
		"a change in a new pod":                            {want: recorded},
		"a change while running":                           {current: &configuration{lock: running}, want: running},
		"a refresh":                                        {refresh: "now"},
		"a lock from Git that is in use":                   {own: lockOf("a:1").String(), want: recorded},
		"the same lock from Git, which the spec overrides": {own: moved.String(), inUse: moved.String(), want: recorded},
		"the same lock from Git, while running":            {own: moved.String(), inUse: moved.String(), current: &configuration{lock: running}, want: running},
		"the same lock from Git, and a refresh":            {own: moved.String(), inUse: moved.String(), refresh: "now", want: moved, untried: true},
		"a new lock from Git":                              {own: moved.String(), want: moved, untried: true},
	} {
		next := &configuration{revision: c.revision, Bundle: &bundle.Bundle{Plugins: bundle.Plugins{Refresh: c.refresh, Lock: c.own}}}
		got, untried, err := previousLock(state, c.current, next, c.inUse)
		if err != nil || untried != c.untried || got != c.want && !got.SameSet(c.want) {
			t.Errorf("%s: got %v, untried %v, error %v", name, got, untried, err)
		}
	}
}

func TestAnUncheckedSetHasNoWarningsOfTheLast(t *testing.T) {
	// An image-only set asks nobody. If it did, it would reach only this proxy.
	proxy := httptest.NewServer(http.NotFoundHandler())
	defer proxy.Close()
	installer, err := plugins.New(plugins.Options{Getenv: func(name string) string { return map[string]string{"HTTPS_PROXY": proxy.URL}[name] }})
	if err != nil {
		t.Fatal(err)
	}
	s := &supervisor{report: &reporter{report: bundle.Report{Warnings: []bundle.Warning{{ID: "SECURITY-1"}}}}}
	err = s.auditOnce(t.Context(), &configuration{Bundle: &bundle.Bundle{}, installer: installer, lock: &plugins.Lock{Skip: true}})
	if err != nil || s.report.report.Warnings != nil {
		t.Errorf("warnings %v, error %v", s.report.report.Warnings, err)
	}
}
