package supervisor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"majordomo/internal/bridge"
	"majordomo/internal/bundle"
)

type choices struct{ url, password, casc, cascValue, script, scriptValue, seed string }

func (c choices) configuration() *configuration {
	value := func(key, text string) map[string][]byte { return map[string][]byte{key: []byte(text)} }
	return &configuration{
		Bundle: &bundle.Bundle{
			Base:   bundle.Base{CreateUser: true, RootURL: c.url},
			CasC:   bundle.Files{Secrets: []string{"casc"}, Files: []bundle.File{{Key: "1", Text: "a: " + c.casc}, {Key: "2", Text: "b: fixed"}}},
			Groovy: bundle.Files{Secrets: []string{"groovy"}, Files: []bundle.File{{Key: "1", Text: c.script}, {Key: "2", Text: "fixed"}}},
			Seeds:  []bundle.Seed{{ID: "1", XML: c.seed}, {ID: "2"}},
		},
		secrets:     map[string]map[string][]byte{"casc": value("K", c.cascValue), "groovy": value("K", c.scriptValue)},
		credentials: value(bundle.PasswordKey, c.password),
	}
}

func TestAPlanDoesAllThatChangedAndNoMore(t *testing.T) {
	draw := rapid.Custom(func(t *rapid.T) choices {
		pick := func() string { return rapid.SampledFrom([]string{"x", "x", "x", "y"}).Draw(t, "choice") }
		return choices{pick(), pick(), pick(), pick(), pick(), pick(), pick()}
	})
	rapid.Check(t, func(t *rapid.T) {
		a, b := draw.Draw(t, "applied"), draw.Draw(t, "next")
		plan := makePlan(a.configuration(), a.configuration(), b.configuration(), true)
		count := func(when bool, n int) int { return map[bool]int{true: n}[when] }
		base := a.url != b.url
		want := [...]int{
			count(base, 1), count(base || a.password != b.password, 1), count(base || a.casc != b.casc || a.cascValue != b.cascValue, 2),
			max(count(base || a.scriptValue != b.scriptValue, 2), count(a.script != b.script, 1)), count(a.seed != b.seed, 1),
		}
		got := [...]int{count(plan.Base != nil, 1), count(plan.Account != nil, 1), 0, 0, 0}
		if plan.CasC != nil {
			got[2] = len(plan.CasC.Files)
		}
		if plan.Groovy != nil {
			got[3] = len(plan.Groovy.Files)
		}
		if plan.Seeds != nil {
			got[4] = count(plan.Seeds.Jobs[0].Build, 1) + count(plan.Seeds.Jobs[1].Build, 1)
		}
		if got != want || (a == b && plan != bridge.Plan{}) {
			t.Fatalf("base, account, CasC files, scripts, seed builds: got %v, want %v", got, want)
		}
	})
}

func TestACheckpointTakesBackSettingsButNotHistory(t *testing.T) {
	home := t.TempDir()
	write := func(text string, names ...string) {
		for _, name := range names {
			if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	write("old", "config.xml", "queue.xml")
	saved, err := takeCheckpoint(home)
	write("new", "config.xml", "queue.xml", "added.xml")
	if err != nil || saved.restore(home) != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"config.xml": "old", "queue.xml": "new", "added.xml": ""} {
		if got, _ := os.ReadFile(filepath.Join(home, name)); string(got) != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
}

func TestOnlyAFileWithoutContentIsSkipped(t *testing.T) {
	for text, applied := range map[string]bool{
		"": false, "# a\r\n---\r\n\r\n  # b": false, "--- # a": false,
		"# a\njenkins: {}": true, "--- {jenkins: {}}": true, "- jenkins: {}": true,
	} {
		config := &configuration{Bundle: &bundle.Bundle{CasC: bundle.Files{Files: []bundle.File{{Text: text}}}}}
		if got := planCasC(nil, config, false) != nil; got != applied {
			t.Errorf("%q: applied = %v", text, got)
		}
	}
}

func FuzzASkippedFileHasNoContent(f *testing.F) {
	f.Add("# a\n--- # b\n")
	f.Fuzz(func(t *testing.T, text string) {
		if !blankYAML.MatchString(text) {
			return
		}
		for line := range strings.Lines(text) {
			if code, _, _ := strings.Cut(line, "#"); strings.Trim(code, "- \t\f\r\n") != "" {
				t.Fatalf("%q is skipped, with %q in it", text, code)
			}
		}
	})
}
