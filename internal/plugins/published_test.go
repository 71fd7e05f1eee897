package plugins

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"majordomo/test/machine"
)

// These tests read metadata that the Jenkins project published and signed.
const (
	august    = "update-center-2026-08-21.json.gz"
	april     = "update-center-2026-04-22-lts.json.gz"
	tier2020  = "update-center-2020-06.json.gz"
	index2020 = "plugin-versions-2020-06.json.gz"
)

var basePlugins = strings.Fields("configuration-as-code git job-dsl kubernetes kubernetes-credentials-provider workflow-aggregator")

func publishedFile(t testing.TB, name string) string {
	return machine.Shared(t, "data", "update-center", name)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func publishedJSON(t testing.TB, name string) []byte {
	content := must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(publishedFile(t, name))))))))
	return content[bytes.IndexByte(content, '{') : bytes.LastIndexByte(content, '}')+1]
}

func published(t testing.TB, tier, core string) *Installer {
	env, day := map[string]string{"JENKINS_UC": tier}, "2026-08-22"
	if !filepath.IsAbs(tier) {
		env["JENKINS_UC"] = publishedFile(t, tier)
	}
	if tier == tier2020 {
		env["JENKINS_PLUGIN_INFO"], env[RootCAVariable] = publishedFile(t, index2020), publishedFile(t, "jenkins-update-center-root-ca.crt")
		day = "2020-06-10"
	}
	return must(New(Options{
		Getenv: func(name string) string { return env[name] }, Core: core, CacheDir: t.TempDir(),
		Now: func() time.Time { return must(time.Parse(time.DateOnly, day)) },
	}))
}

func requestFor(names ...string) Request {
	return Request{Latest: true, Wants: must(ParseWants(strings.NewReader(strings.Join(names, "\n"))))}
}

func TestPublishedSignatures(t *testing.T) {
	edited := filepath.Join(t.TempDir(), "edited.json")
	content := bytes.ReplaceAll(publishedJSON(t, august), []byte("https://updates.jenkins.io/download/"), []byte("https://mirror.example/jenkins/"))
	if err := os.WriteFile(edited, content, 0o644); err != nil {
		t.Fatal(err)
	}
	_, err := published(t, edited, "").Advisories(t.Context())
	if reason, _ := Refusal(err); reason != BadSignature || !strings.Contains(err.Error(), edited) {
		t.Errorf("rewritten URLs gave %v", err)
	}
	late := published(t, august, "")
	late.options.Now = func() time.Time { return time.Date(2027, 1, 15, 0, 0, 0, 0, time.UTC) }
	if _, err := late.Advisories(t.Context()); !isRefusal(err) || !strings.Contains(err.Error(), "expired") {
		t.Errorf("an expired certificate gave %v", err)
	}
}

func TestPublishedBasePlugins(t *testing.T) {
	resolution := must(published(t, august, "2.578").Resolve(t.Context(), requestFor(basePlugins...)))
	if n := len(resolution.Lock.Plugins); n != 70 {
		t.Errorf("%d plugins, want 70", n)
	}
	listing, tooNew := must(published(t, august, "").openCatalog(t.Context(), publishedFile(t, august))), 0
	for _, plugin := range resolution.Lock.Plugins {
		if (&problem{core: ParseVersion("2.541.1")}).needsNewerCore(must(listing.offer(plugin.Name))) {
			tooNew++
		}
	}
	if tooNew != 5 {
		t.Errorf("%d plugins need a core above 2.541.1, want 5", tooNew)
	}
	_, err := published(t, august, "2.541.1").Resolve(t.Context(), requestFor("workflow-job"))
	if !isRefusal(err) || !strings.Contains(err.Error(), "needs Jenkins 2.556") {
		t.Errorf("workflow-job on 2.541.1 gave %v", err)
	}
	for tier, core := range map[string]string{august: "2.578", april: "2.555.1"} {
		_, err := published(t, tier, core).Resolve(t.Context(), requestFor(append(basePlugins, "configuration-as-code:2037.v8e5349845172")...))
		conflict := regexp.MustCompile(`(?s)needs configuration-as-code 20.*pinned to 2037.*pin configuration-as-code:`)
		if reason, _ := Refusal(err); reason != Conflict || !conflict.MatchString(err.Error()) {
			t.Errorf("%s: the old pin gave %v", tier, err)
		}
		_, err = published(t, tier, core).Resolve(t.Context(), requestFor("credentials", "configuration-as-code:2037.v8e5349845172"))
		if err == nil || !regexp.MustCompile(`credentials \S+ needs configuration-as-code 2053.vb_0da_47381a_25`).MatchString(err.Error()) {
			t.Errorf("%s: the old pin beside credentials gave %v", tier, err)
		}
	}
}

func TestPublishedWarnings(t *testing.T) {
	advisories := must(published(t, august, "").Advisories(t.Context()))
	for release, want := range map[string]int{"core:2.541.1": 4, "core:2.555.1": 2, "core:2.568.2": 0, "ghprb:1.42.2": 2} {
		name, version, _ := strings.Cut(release, ":")
		if got := advisories.Check(name, version, nil); len(got) != want {
			t.Errorf("%s has %d warnings, want %d", release, len(got), want)
		}
	}
	for version, want := range map[string]bool{"2.61": true, "2.61.1": false} {
		got := slices.ContainsFunc(advisories.Check("workflow-cps", version, nil), func(f Finding) bool { return f.ID == "SECURITY-1266-workflow-cps" })
		if got != want {
			t.Errorf("workflow-cps %s affected: %v", version, got)
		}
	}
	for name, warnings := range advisories.byName {
		for _, w := range warnings {
			for _, r := range w.Versions {
				if r.matches("1"); r.compiled == nil {
					t.Errorf("%s: the pattern %s does not compile", name, r.Pattern)
				}
			}
		}
	}

	findings := must(published(t, tier2020, "2.222.4").Review(t.Context(), requestFor("workflow-cps:2.61")))
	if !slices.ContainsFunc(findings, func(f Finding) bool {
		return f.ID == "SECURITY-1266-workflow-cps" && f.FixedIn == "2.61.1" && f.FirstFix
	}) {
		t.Errorf("the first fix is not named: %v", findings)
	}
	findings = must(published(t, august, "").Audit(t.Context(), &Lock{Core: "2.555.1"}, nil))
	if findings[0].FixedIn != "2.555.3" || findings[1].FixedIn != "2.568.2" {
		t.Errorf("core fixes: %v", findings)
	}
	if findings, err := published(t, august, "2.541.1").Review(t.Context(), requestFor("ghprb")); len(findings) != 4+2 || !isRefusal(err) {
		t.Errorf("a request with no solution gave %v, error %v", findings, err)
	}
}

// loadRules is Jenkins' check at start-up, written from its own tables and apart from the solver.
type loadRules struct {
	releases map[string]map[string]*Release
	splits   [][]string
	exempt   []string
}

func newLoadRules(t *testing.T, tier string) loadRules {
	var rules loadRules
	var current struct{ Plugins map[string]*Release }
	index := struct {
		Plugins map[string]map[string]*Release
	}{map[string]map[string]*Release{}}
	must(0, json.Unmarshal(publishedJSON(t, tier), &current))
	if tier == tier2020 {
		must(0, json.Unmarshal(publishedJSON(t, index2020), &index))
	}
	rules.releases = index.Plugins
	for name, release := range current.Plugins {
		if rules.releases[name] == nil {
			rules.releases[name] = map[string]*Release{}
		}
		rules.releases[name][release.Version] = release
	}
	for line := range strings.Lines(string(must(os.ReadFile(publishedFile(t, "split-plugins.txt"))))) {
		if fields := strings.Fields(line); len(fields) == 3 && line[0] != '#' {
			rules.splits = append(rules.splits, fields)
		}
	}
	rules.exempt = strings.Split(string(must(os.ReadFile(publishedFile(t, "split-plugin-cycles.txt")))), "\n")
	return rules
}

func older(a, b string) bool { return ParseVersion(a).Compare(ParseVersion(b)) < 0 }

func (rules loadRules) check(lock *Lock, wants []Want) error {
	set, needs := map[string]*Release{}, map[*Release][]Dependency{}
	for _, plugin := range lock.Plugins {
		set[plugin.Name] = rules.releases[plugin.Name][plugin.Version]
	}
	for _, want := range wants {
		if got := set[want.Name]; got == nil || want.Version != "" && got.Version != want.Version {
			return fmt.Errorf("%s is not in the set", want)
		}
	}
	for name, release := range set {
		if older(lock.Core, release.RequiredCore) {
			return fmt.Errorf("%s needs core %s", name, release.RequiredCore)
		}
		needs[release] = slices.Clone(release.Dependencies)
		for _, split := range rules.splits {
			if older(split[1], lock.Core) && !older(split[1], release.RequiredCore) && name != split[0] && !slices.Contains(rules.exempt, name+" "+split[0]) {
				needs[release] = append(needs[release], Dependency{split[0], true, split[2]})
			}
		}
		for _, d := range needs[release] {
			if got := set[d.Name]; got == nil && !d.Optional || got != nil && older(got.Version, d.Version) {
				return fmt.Errorf("%s %s needs %v", name, release.Version, d)
			}
		}
	}
	if !acyclic(set, func(release *Release) []Dependency { return needs[release] }) {
		return fmt.Errorf("the set has a cycle")
	}
	return nil
}

// compareWithFullSearch checks that stopping at an early stage changed nothing.
func compareWithFullSearch(t *testing.T, r *resolver) error {
	full := must(solve(t.Context(), r.stage(allPast).problem))
	for _, plugin := range r.lock.Plugins {
		if full[plugin.Name] == nil || full[plugin.Name].Version != plugin.Version {
			return fmt.Errorf("got %s, but a full search gives %v", plugin, full[plugin.Name])
		}
	}
	return nil
}

func TestRandomRequestsOnPublishedMetadata(t *testing.T) {
	for tier, cores := range map[string][]string{tier2020: {"2.222.4", "2.176.4", "2.107.3", "2.60.3"}, august: {"2.578", "2.568.2"}} {
		rules, installer := newLoadRules(t, tier), published(t, tier, cores[0])
		listing := must(installer.openCatalog(t.Context(), installer.endpoints.tier))
		must(0, listing.loadHistory(t.Context()))
		defer listing.close()
		// Drawing from dependencies too favours the plugins that others constrain.
		names := slices.Sorted(maps.Keys(listing.tier.plugins))
		for _, name := range slices.Clone(names) {
			for _, d := range must(listing.offer(name)).Dependencies {
				if rules.releases[d.Name] != nil {
					names = append(names, d.Name)
				}
			}
		}
		solved, refused := 0, 0
		for seed := uint64(0); solved < 500; seed++ {
			random := rand.New(rand.NewPCG(seed, 2))
			request := Request{Latest: random.IntN(4) > 0, RefuseAffected: random.IntN(8) == 0}
			for range 1 + random.IntN(8) {
				want := Want{Name: names[random.IntN(len(names))]}
				if versions := slices.Sorted(maps.Keys(rules.releases[want.Name])); random.IntN(4) == 0 {
					want.Version = versions[random.IntN(len(versions))]
				}
				if !slices.ContainsFunc(request.Wants, func(w Want) bool { return w.Name == want.Name }) {
					request.Wants = append(request.Wants, want)
				}
			}
			installer.core = cores[random.IntN(len(cores))]
			r := must(installer.newResolver(request))
			r.catalog = listing
			lock, err := r.resolve(t.Context())
			if err == nil {
				solved, err = solved+1, rules.check(lock, request.Wants)
				if seed%3 == 0 && err == nil {
					err = compareWithFullSearch(t, r)
				}
			} else if refused++; strings.Contains(err.Error(), "To fix it") && !strings.Contains(err.Error(), "contradict") && refused < 1000 {
				continue
			}
			if err != nil {
				t.Fatalf("%s, seed %d, core %s, %v: %v", tier, seed, installer.core, request.Wants, err)
			}
		}
		t.Logf("%s: %d solved, %d refused", tier, solved, refused)
	}
}
