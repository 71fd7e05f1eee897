// Package conformance_test holds the stand-in to what a real Jenkins does: one suite runs against both.
package conformance_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"majordomo/internal/bridge"
	"majordomo/internal/bundle"
	"majordomo/test/jenkinsapi"
)

func TestStandIn(t *testing.T)     { conform(t, standIn(t)) }
func TestRealJenkins(t *testing.T) { conform(t, realJenkins(t)) }

// conform is one life of a Jenkins, since a start is slow. Each step builds on those before it.
func conform(t *testing.T, s *subject) {
	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"start", s.start},
		{"the bridge needs its token", s.bridgeNeedsItsToken},
		{"nothing is served until it opens", s.servesOnlyOnceOpened},
		{"it is hardened", s.isHardened},
		{"CasC applies live, and the last file wins", s.appliesCasC},
		{"bad files are refused with their place", s.refusesBadFiles},
		{"state waits for a change", s.stateWaits},
		{"builds are reported and kept", s.reportsBuilds},
		{"seed jobs are made, built and removed", s.keepsSeeds},
		{"a drain waits for builds", s.drains},
		{"a new password replaces the old", s.changesPassword},
		{"history outlives SIGTERM", s.restarts},
	} {
		if !t.Run(step.name, step.run) {
			return
		}
	}
}

func (s *subject) bridgeNeedsItsToken(t *testing.T) {
	stranger := s.bridge
	stranger.Settings.Token = "wrong"
	if err := stranger.Open(t.Context()); err == nil || !strings.Contains(err.Error(), "403") {
		t.Errorf("with a wrong token: %v", err)
	}
}

func (s *subject) servesOnlyOnceOpened(t *testing.T) {
	base := &bundle.Base{CreateUser: true, CSRF: true, ServiceURL: s.nobody.URL, KubernetesURL: s.nobody.URL, Namespace: "test"}
	check(t, s.bridge.Apply(deadline(t), bridge.Plan{Base: base, Account: &s.account}))
	expectStatus(t, s.nobody, http.StatusServiceUnavailable, "/login", "/health/", "/whoAmI/api/json", "/api/json")
	if state := s.state(t); state.Serving || state.Version == "" {
		t.Errorf("before it opens: %+v", state)
	}
	check(t, s.bridge.Open(t.Context()))
	s.waitState(t, "serving", func(state bridge.State) bool { return state.Serving })
	expectStatus(t, s.nobody, http.StatusOK, "/login", "/health/", "/whoAmI/api/json")
}

func (s *subject) isHardened(t *testing.T) {
	expectStatus(t, s.nobody, http.StatusForbidden, "/", "/api/json", "/script", "/cli/")
	expectStatus(t, s.admin, http.StatusNotFound, "/cli/")
	expectStatus(t, s.as(s.account.Password), http.StatusOK, "/api/json")
	expectStatus(t, s.as("wrong"), http.StatusUnauthorized, "/api/json")
	if executors := s.root(t).NumExecutors; executors != 0 {
		t.Errorf("the controller has %d executors", executors)
	}
}

func (s *subject) appliesCasC(t *testing.T) {
	const value = `a\b ''' """ $x ${y} ^${w} é`
	// CasC substitutes inside a secret's value too, which is why the supervisor escapes it.
	check(t, os.WriteFile(filepath.Join(s.secrets, "KEY"), []byte(strings.ReplaceAll(value, "${", "^${")+"${z}\n"), 0o600))
	check(t, s.bridge.Apply(deadline(t), bridge.Plan{CasC: &bridge.CasC{
		Variables: []bridge.Variable{{Key: "KEY"}},
		Files: []bridge.File{
			file(t, "1.yaml", "jenkins: {systemMessage: first, numExecutors: 2}"),
			file(t, "2.yaml", "jenkins: {systemMessage: '${KEY} ${ABSENT:-default} ^${KEY}'}"),
			file(t, "3.yaml", "jobs:\n- script: pipelineJob('made')"),
		},
	}}))
	if got, want := s.root(t), (root{Description: value + " default ${KEY}", NumExecutors: 2}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	expectStatus(t, s.admin, http.StatusOK, "/job/made/api/json")
}

func (s *subject) refusesBadFiles(t *testing.T) {
	before := s.root(t)
	casc := func(text string, variables ...bridge.Variable) bridge.Plan {
		files := []bridge.File{file(t, "good.yaml", "jenkins: {systemMessage: changed}"), file(t, "bad.yaml", text)}
		return bridge.Plan{CasC: &bridge.CasC{Files: files, Variables: variables}}
	}
	script := file(t, "bad.groovy", "def a = 1\nthrow new IllegalStateException('broken')")
	for _, test := range []struct {
		plan   bridge.Plan
		reason string
		dirty  bool
		says   []string
	}{
		{casc("jenkins:\n  systemMessage: a\n  b: c: d\n"), bridge.CasCFailed, false, []string{"bad.yaml, line 3"}},
		{casc("jenkinz: {}"), bridge.CasCFailed, false, []string{"bad.yaml", "jenkinz"}},
		{casc("jenkins: {systemMessage: '${ABSENT}'}", bridge.Variable{Key: "ABSENT", Source: "bad.yaml", Line: 1}),
			bridge.VariableMissing, false, []string{"bad.yaml, line 1", "${ABSENT}"}},
		{bridge.Plan{Groovy: &bridge.Groovy{Files: []bridge.File{script}, SecretsPath: s.secrets}},
			bridge.GroovyFailed, true, []string{"bad.groovy, line 2", "IllegalStateException: broken"}},
	} {
		err := s.bridge.Apply(deadline(t), test.plan)
		failure, refused := errors.AsType[*bridge.Failure](err)
		if !refused || failure.Reason != test.reason || failure.Dirty != test.dirty ||
			slices.ContainsFunc(test.says, func(text string) bool { return !strings.Contains(err.Error(), text) }) {
			t.Errorf("got %v (%#v), want %s, dirty %v, saying %q", err, failure, test.reason, test.dirty, test.says)
		}
	}
	if after := s.root(t); after != before {
		t.Errorf("refused files changed %+v to %+v", before, after)
	}
}

func (s *subject) stateWaits(t *testing.T) {
	before := s.state(t)
	woken := make(chan bridge.State, 1)
	ctx := deadline(t)
	go func() {
		state, _ := s.bridge.State(ctx, before.Counter, time.Hour) // a failure gives a counter of 0
		woken <- state
	}()
	check(t, s.bridge.Apply(ctx, bridge.Plan{}))
	if after := <-woken; after.Counter <= before.Counter {
		t.Errorf("the counter went from %d to %d", before.Counter, after.Counter)
	}
}

func (s *subject) reportsBuilds(t *testing.T) {
	s.createJob(t, "shell", "echo printed-$((6*7))")
	build, err := s.admin.Run(deadline(t), "shell")
	check(t, err)
	if build.Number != 1 || build.Result != "SUCCESS" || !strings.Contains(build.Console, "printed-42") {
		t.Errorf("got %+v", build)
	}
	s.waitState(t, "the job and its build among the changes and on disk", func(state bridge.State) bool {
		return slices.Contains(state.Changed, "jobs/shell") && slices.Contains(state.Changed, "jobs/shell/builds/1") &&
			!slices.ContainsFunc([]string{"config.xml", "nextBuildNumber", "builds/1/build.xml", "builds/1/log"}, func(name string) bool {
				_, err := os.Stat(filepath.Join(s.home, "jobs", "shell", name))
				return err != nil
			})
	})
}

func (s *subject) keepsSeeds(t *testing.T) {
	apply := func(seeds ...bridge.Seed) {
		check(t, s.bridge.Apply(deadline(t), bridge.Plan{Seeds: &bridge.Seeds{Jobs: seeds}}))
	}
	waitBuild := func(number int, result string) []bridge.SeedBuild {
		return s.waitState(t, fmt.Sprint("seed build ", number, " as ", result), func(state bridge.State) bool {
			return len(state.Seeds) == 2 && state.Seeds[0].Number == number && state.Seeds[0].Result == result
		}).Seeds
	}
	seed := bridge.Seed{ID: "a", Name: "a-seed", XML: shellJob("true")}
	agentless := bridge.Seed{ID: "b", Name: "b-seed", XML: "<project><assignedNode>absent</assignedNode><canRoam>false</canRoam></project>"}
	apply(seed, agentless)
	if waiting := waitBuild(1, "SUCCESS")[1]; waiting.Name != "b-seed" || waiting.Result != "" {
		t.Errorf("a seed job with no agent: %+v", waiting)
	}

	seed.XML, seed.Update, seed.Build = shellJob("echo cause; exit 1"), true, true
	apply(seed, agentless)
	if log := waitBuild(2, "FAILURE")[0].Log; !slices.Contains(log, "cause") {
		t.Errorf("the failed seed's log is %q", log)
	}

	apply()
	expectStatus(t, s.admin, http.StatusNotFound, "/job/a-seed/api/json", "/job/b-seed/api/json")
}

func (s *subject) drains(t *testing.T) {
	hold := t.TempDir()
	s.createJob(t, "slow", fmt.Sprintf("while [ -d '%s' ]; do sleep 0.1; done", hold))
	ctx := deadline(t)
	_, err := s.admin.Start(ctx, "slow")
	check(t, err)
	drain, err := s.bridge.Drain(ctx)
	check(t, err)
	if drain.Ready || !slices.Equal(drain.WaitingFor, []string{"slow #1"}) || !s.root(t).QuietingDown {
		t.Errorf("while a build runs: %+v, %+v", drain, s.root(t))
	}

	_, _, err = s.admin.PostForm(ctx, "/job/shell/build?delay=0sec", nil)
	check(t, errors.Join(err, os.Remove(hold)))
	s.waitState(t, "the end of the drain", func(bridge.State) bool {
		drain, _ := s.bridge.Drain(ctx) // a failure is not ready
		return drain.Ready
	})
	expectStatus(t, s.admin, http.StatusNotFound, "/job/shell/2/api/json")

	check(t, s.bridge.CancelDrain(ctx))
	_, err = s.admin.Wait(ctx, "shell", 2)
	check(t, err)
}

func (s *subject) changesPassword(t *testing.T) {
	old := s.as(s.account.Password)
	s.account.Password += "-new"
	check(t, s.bridge.Apply(deadline(t), bridge.Plan{Account: &s.account}))
	expectStatus(t, s.as(s.account.Password), http.StatusOK, "/api/json")
	expectStatus(t, old, http.StatusUnauthorized, "/api/json")
}

func (s *subject) restarts(t *testing.T) {
	if status := s.stop(t); status != 143 {
		t.Errorf("SIGTERM gave the status %d", status)
	}
	s.start(t)
	s.servesOnlyOnceOpened(t)
	s.isHardened(t)
	build, err := s.admin.Wait(deadline(t), "shell", 1)
	check(t, err)
	var job struct{ NextBuildNumber int }
	check(t, s.admin.GetJSON(t.Context(), "/job/shell/api/json", &job))
	if !strings.Contains(build.Console, "printed-42") || job.NextBuildNumber != 3 {
		t.Errorf("after a restart: %+v, %+v", build, job)
	}
}

type root struct {
	Description  string
	NumExecutors int
	QuietingDown bool
}

func (s *subject) root(t *testing.T) (got root) {
	check(t, s.admin.GetJSON(t.Context(), "/api/json", &got))
	return got
}

func (s *subject) as(secret string) jenkinsapi.Client {
	client := s.admin
	client.Secret = secret
	return client
}

func (s *subject) createJob(t *testing.T, name, command string) {
	_, _, err := s.admin.Post(t.Context(), "/createItem?name="+name, "application/xml", shellJob(command))
	check(t, err)
}

func shellJob(command string) string {
	return "<project><assignedNode>built-in</assignedNode><builders><hudson.tasks.Shell><command>" +
		command + "</command></hudson.tasks.Shell></builders></project>"
}

func file(t *testing.T, name, text string) bridge.File {
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return bridge.File{Path: path, Source: name, Check: true}
}

func expectStatus(t *testing.T, client jenkinsapi.Client, want int, paths ...string) {
	t.Helper()
	for _, path := range paths {
		if _, err := client.Get(t.Context(), path); jenkinsapi.Status(err) != want {
			t.Errorf("GET %s as %q: got %v, want HTTP %d", path, client.User, err, want)
		}
	}
}
