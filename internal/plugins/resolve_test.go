package plugins_test

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"majordomo/internal/plugins"
	"majordomo/test/updatecenter"
)

func TestChoices(t *testing.T) {
	for name, c := range map[string]struct {
		releases   []string
		wants, set string
		oldest     bool
		warning    updatecenter.Warning
	}{
		"newest of each":            {releases: []string{"a:1 b:1", "a:2 b:1", "b:1", "b:2"}, wants: "a", set: "a:2 b:2"},
		"a pin holds":               {releases: []string{"a:1 b:1", "a:2 b:1", "b:1", "b:2"}, wants: "a:1", set: "a:1 b:2"},
		"0.20 is not 0.2":           {releases: []string{"a:0.2", "a:0.20", "a:0.3"}, wants: "a:0.20", set: "a:0.20"},
		"a pin wins over none":      {releases: []string{"a:1", "a:2"}, wants: "a a:1 a:LATEST", set: "a:1"},
		"the core limits":           {releases: []string{"a:1", "a:2 core=2.501"}, wants: "a", set: "a:1"},
		"a dependency's core":       {releases: []string{"a:1 b:1", "a:2 b:2", "b:1", "b:2 core=2.501"}, wants: "a", set: "a:1 b:1"},
		"optional installs nothing": {releases: []string{"a:1 b:1? gone:1?", "b:1"}, wants: "a", set: "a:1"},
		"optional constrains":       {releases: []string{"a:1 b:1", "b:1", "b:2 c:1?", "b:3 c:2?", "c:1", "c:2"}, wants: "a c:1", set: "a:1 b:2 c:1"},
		"a hole is avoided":         {releases: []string{"a:1", "a:2 gone:1"}, wants: "a", set: "a:1"},
		"a cycle is avoided":        {releases: []string{"a:1 b:1", "b:1", "b:2 a:1?"}, wants: "a", set: "a:1 b:1"},
		"highest minimum":           {releases: []string{"a:1 b:1 c:1", "b:1", "b:2", "b:3", "c:1 b:2", "c:2"}, wants: "a", oldest: true, set: "a:1 b:2 c:1"},
		"a warning is avoided": {
			releases: []string{"a:1 b:1", "b:1", "b:2", "b:3"}, wants: "a", set: "a:1 b:2",
			warning: updatecenter.Warning{ID: "W", Name: "b", Pattern: "3"},
		},
		"oldest without a warning": {
			releases: []string{"a:1 b:1", "b:1", "b:2", "b:3"}, wants: "a", oldest: true, set: "a:1 b:2",
			warning: updatecenter.Warning{ID: "W", Name: "b", Pattern: "1"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, c.releases...)
			s.Warn(c.warning)
			request := ask(t, c.wants)
			request.Latest = !c.oldest
			s.expect(request, c.set)
		})
	}
}

func TestRefusals(t *testing.T) {
	releases := []string{
		"top:1 middle:1", "middle:1 base:3", "direct:1 base:2", "base:1", "base:2", "base:3", "base:4",
		"modern:1", "modern:2 core=2.600", "future:1 core=2.600", "orphan:1 gone:1", "ring:1 rung:1", "rung:1 ring:1",
		"picky:1 stuck:2?", "user:1 stuck:1", "stuck:1", "git:0.20", "gitea:1", "ancient:1 core=2.100", "jaxb:2.2",
	}
	for wants, c := range map[string]struct {
		reason  plugins.Reason
		phrases []string
	}{
		"top base:1": {plugins.Conflict, []string{
			"no set of plugins fits Jenkins 2.500:\n  top 1 needs middle 1 or newer\n  middle 1 needs base 3 or newer\n  base is pinned to 1\nTo fix it, pin base:3,",
		}},
		"top direct base:1": {plugins.Conflict, []string{":\n  direct 1 needs base 2 or newer\n  base is pinned to 1\n", "pin base:3"}},
		"modern:2":          {plugins.Conflict, []string{"modern 2 (pinned) needs Jenkins 2.600", "pin modern:1, or use Jenkins 2.600"}},
		"future":            {plugins.Conflict, []string{"future 1 needs Jenkins 2.600"}},
		"orphan":            {plugins.UnknownPlugin, []string{"orphan 1 needs gone 1", "gone is not in the update centre"}},
		"ring":              {plugins.Conflict, []string{"ring 1 -> rung 1 -> ring 1"}},
		"picky user":        {plugins.Conflict, []string{"picky 1 needs stuck 2 or newer, if that is installed", "user 1 needs stuck 1"}},
		"ancient jaxb":      {plugins.Conflict, []string{"ancient 1 needs jaxb 2.3.0", "it was part of Jenkins 2.100"}},
		"gti Base:1":        {plugins.UnknownPlugin, []string{"gti is not in the update centre; the nearest names are git", "nearest names are base"}},
		"git:0.2":           {plugins.UnknownPlugin, []string{"no known release 0.2", "if you meant 0.20, put it in quotes"}},
		"base:1 base:2":     {plugins.InvalidRequest, []string{"both 1 and 2"}},
	} {
		t.Run(wants, func(t *testing.T) {
			s := newSite(t, releases...)
			checkError(t, s.failure(ask(t, wants)), c.reason, c.phrases...)
			if n := s.Requests(".hpi"); n != 0 {
				t.Errorf("%d downloads for a refused request", n)
			}
		})
	}
}

func TestTheFullIndexIsReadOnlyIfNeeded(t *testing.T) {
	s := newSite(t, "a:1 b:1", "a:2 b:1", "b:1")
	s.expect(ask(t, "a"), "a:2 b:1")
	if n := s.Requests("plugin-versions.json"); n != 0 {
		t.Errorf("the full index was read %d times", n)
	}
}

func TestALockMovesAsLittleAsPossible(t *testing.T) {
	s := newSite(t, "a:1 b:1 c:1", "b:1 d:1", "c:1", "d:1", "e:1")
	lock := s.expect(ask(t, "a e:1"), "a:1 b:1 c:1 d:1 e:1")
	s.publish("a:2 b:1 c:1", "b:2 d:1", "b:3 d:1", "b:4 d:2", "c:2", "d:2", "e:2", "new:1", "new:2 b:2")

	requests := s.Requests("")
	s.expect(s.after(lock, "e:1 a:latest"), "a:1 b:1 c:1 d:1 e:1")
	s.expect(s.after(lock, "a"), "a:1 b:1 c:1 d:1")
	if n := s.Requests("") - requests; n != 0 {
		t.Errorf("%d requests for a repeat and a removal", n)
	}
	s.expect(s.after(lock, "a e:1 new"), "a:1 b:3 c:1 d:1 e:1 new:2")
	s.expect(s.after(lock, "a e"), "a:1 b:1 c:1 d:1 e:2")
	s.expect(ask(t, "a e:1"), "a:2 b:4 c:2 d:2 e:1")

	s.Withdraw("c", "1")
	s.expect(s.after(lock, "a e:2"), "a:1 b:1 c:1 d:1 e:2")
	s.options.CacheDir, s.options.Core = t.TempDir(), "2.501"
	s.expect(s.after(lock, "a e:1"), "a:1 b:1 c:2 d:1 e:1")
}

func TestSecurityGate(t *testing.T) {
	s := newSite(t, "a:1 b:1", "a:2 b:1 bad:1", "b:1", "bad:1", "only:1 bad:1")
	warning := updatecenter.Warning{ID: "SECURITY-1", Name: "bad", Pattern: ".*"}
	s.Warn(warning, updatecenter.Warning{ID: "SECURITY-2", Name: "core", Pattern: `2\.500`})
	gated := func(request plugins.Request, ignored ...string) plugins.Request {
		request.RefuseAffected, request.IgnoredWarnings = true, ignored
		return request
	}

	s.expect(gated(ask(t, "a")), "a:1 b:1")
	checkError(t, s.failure(gated(ask(t, "only"))), plugins.SecurityWarning, "only 1 needs bad 1", "SECURITY-1", warning.Link())
	if n := s.Requests("bad.hpi"); n != 0 {
		t.Errorf("the affected dependency was downloaded %d times", n)
	}
	s.expect(gated(ask(t, "only"), "security-1"), "bad:1 only:1")

	open := s.expect(ask(t, "a"), "a:2 b:1 bad:1")
	findings, err := s.installer().Audit(t.Context(), open, []string{"SECURITY-2"})
	if err != nil || len(findings) != 2 || !findings[0].Ignored || findings[0].Name != "core" || findings[1].ID != "SECURITY-1" || findings[1].Ignored {
		t.Errorf("findings %+v, error %v", findings, err)
	}
	closed := s.expect(gated(s.after(open, "a")), "a:1 b:1")

	// A later warning must not stop an unchanged Jenkins from starting.
	s.Warn(updatecenter.Warning{ID: "SECURITY-3", Name: "b", Pattern: ".*"})
	s.expect(gated(s.after(closed, "a")), "a:1 b:1")
}

func TestPluginsOfTheImage(t *testing.T) {
	s := newSite(t, "a:2 b:1", "b:2", "b:3", "c:1 b:2")
	s.bake("a:1 b:1", "b:1", "private:1")
	lock := s.expect(ask(t, "a"), "a:1 b:1 private:1")
	skip := ask(t, "a:2")
	skip.Skip = true
	skipped := s.expect(skip, "a:1 b:1 private:1")
	skip.Wants = append(skip.Wants, plugins.Want{Name: "c"})
	checkError(t, s.failure(skip), plugins.UnknownPlugin, "the image lacks c")
	complete := s.options.ImageDir
	s.bake("a:1 b:1", "c:1")
	checkError(t, s.failure(skip), plugins.Conflict, "a 1 needs b 1", "the image has no such release of b")
	s.options.ImageDir = complete
	if n := s.Requests(""); n != 0 {
		t.Errorf("%d requests though the image has it all", n)
	}

	s.expect(s.after(lock, "a c"), "a:1 b:3 c:1 private:1")
	s.bake("a:1.5 b:1", "b:1")
	s.expect(s.after(lock, "a"), "a:1.5 b:1")

	write(t, filepath.Join(s.options.ImageDir, "b.jpi.override"), release("b:1").Archive())
	checkError(t, s.failure(ask(t, "b:2")), plugins.Conflict, "b.jpi.override")

	delete(s.env, "JENKINS_UC")
	if _, err := s.installer().Audit(t.Context(), skipped, nil); err == nil || !strings.Contains(err.Error(), "from the image alone") {
		t.Errorf("audit of an image-only set without a mirror: %v", err)
	}
}

func TestDetachedPluginsOfTheWAR(t *testing.T) {
	s := newSite(t, "old:1 core=2.300", "recent:1", "instance-identity:4")
	s.options.Core = ""
	s.options.WAR = write(t, filepath.Join(t.TempDir(), "jenkins.war"), updatecenter.WAR("2.450", release("instance-identity:3.1")))
	if lock := s.expect(ask(t, "recent"), "recent:1"); lock.Core != "2.450" {
		t.Errorf("core %s, want the WAR's", lock.Core)
	}
	s.expect(ask(t, "old"), "instance-identity:4 old:1")

	s.SetDown(true)
	s.bake("old:1 core=2.300")
	lock := s.expect(ask(t, "old"), "instance-identity:3.1 old:1")
	s.options.CacheDir = t.TempDir()
	s.expect(s.after(lock, "old"), "instance-identity:3.1 old:1")
}

func TestPluginsWithTheirOwnAddress(t *testing.T) {
	s := newSite(t, "b:1", "own:9")
	served := release("own:1 b:1")
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/files/own.hpi") || strings.HasSuffix(r.URL.Path, "/maven/org/x/own/1/own-1.hpi") {
			_, _ = w.Write(served.Archive())
			return true
		}
		return false
	})
	want := "own:1:" + s.URL + "/files/own.hpi?token=hush"
	lock := s.expect(ask(t, want), "b:1 own:1")
	checkError(t, s.failure(ask(t, "other::"+s.URL+"/files/own.hpi")), plugins.BadArchive, "holds the plugin own, not other")
	checkError(t, s.failure(ask(t, "own::"+s.URL+"/files/typo.hpi")), plugins.UnknownPlugin, "typo.hpi", "404")

	checkError(t, s.failure(ask(t, "own:incrementals;org.x;1")), plugins.InvalidRequest, "JENKINS_INCREMENTALS_REPO_MIRROR")
	s.env["JENKINS_INCREMENTALS_REPO_MIRROR"] = s.URL + "/maven"
	s.expect(ask(t, "own:incrementals;org.x;1"), "b:1 own:1")

	preview := newSite(t, "own:10-beta")
	s.env["JENKINS_UC_EXPERIMENTAL"] = preview.URL
	s.publish("own:10-beta")
	s.expect(ask(t, "own:experimental"), "own:10-beta")

	served.Payload = []byte("replaced")
	s.options.CacheDir = t.TempDir()
	err := s.failure(s.after(lock, want))
	if checkError(t, err, plugins.BadChecksum, "/files/own.hpi"); strings.Contains(err.Error(), "hush") {
		t.Errorf("the error shows the token: %v", err)
	}
}

func TestAMirrorWithoutTheFullIndex(t *testing.T) {
	s := newSite(t, "a:1 b:1", "a:2", "b:1")
	s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		missing := strings.HasSuffix(r.URL.Path, "plugin-versions.json")
		if missing {
			http.NotFound(w, r)
		}
		return missing
	})
	s.expect(ask(t, "a:1"), "a:1 b:1")
	checkError(t, s.failure(ask(t, "a:1.5")), plugins.UnknownPlugin, "no known release 1.5", "JENKINS_PLUGIN_INFO")
}
