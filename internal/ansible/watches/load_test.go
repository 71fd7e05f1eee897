package watches

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func project(t testing.TB) string {
	t.Helper()
	folder := t.TempDir()
	for _, path := range []string{"roles/cache", "elsewhere/roles/far", "collections/ansible_collections/acme/ops/roles/db"} {
		if err := os.MkdirAll(filepath.Join(folder, path), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	write(t, folder, "site.yml", "")
	return folder
}

func write(t interface{ Fatal(...any) }, folder, name, text string) string {
	path := filepath.Join(folder, name)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

const head = "- group: cache.example.com\n  version: v1\n  kind: Cache\n"

func TestDefaultsAndSettings(t *testing.T) {
	folder := project(t)
	t.Setenv("PERIOD", "90s")
	text := "\ufeff---\n" + head + "  role: cache\n" + `- version: v1
  kind: Secret
  playbook: site.yml
  role: absent
  reconcilePeriod: ${PERIOD}
  runTimeout: 0
  manageStatus: no
  markUnsafe: False
  snakeCaseParameter: false
  vars: {big: 9007199254740993, price: "$5 and $UNSET", text: "{{ meta }}"}
  finalizer: {name: example.com/gone, role: cache}
`
	watches, warnings, err := Load(write(t, folder, "watches.yaml", strings.ReplaceAll(text, "\n", "\r\n")), folder)
	if err != nil {
		t.Fatal(err)
	}
	plain, set := watches[0], watches[1]
	if !plain.ManageStatus || !plain.MarkUnsafe || !plain.WatchDependentResources || plain.MaxRunnerArtifacts != 20 || plain.Role != filepath.Join(folder, "roles/cache") {
		t.Errorf("defaults: %+v", plain)
	}
	if set.ManageStatus || set.MarkUnsafe || !set.SnakeCaseParameters || time.Duration(set.ReconcilePeriod) != 90*time.Second ||
		set.Role != "" || set.Playbook != filepath.Join(folder, "site.yml") || set.Finalizer.Role != plain.Role {
		t.Errorf("settings: %+v", set)
	}
	if vars, _ := json.Marshal(set.Vars); string(vars) != `{"big":9007199254740993,"price":"$5 and $UNSET","text":"{{ meta }}"}` {
		t.Errorf("vars: %s", vars)
	}
	if len(warnings) != 1 || warnings[0].Line != 14 || !strings.Contains(warnings[0].Message, "snakeCaseParameters") {
		t.Errorf("warnings: %v", warnings)
	}
}

func TestRolesAreFound(t *testing.T) {
	folder := project(t)
	t.Setenv("ANSIBLE_ROLES_PATH", "/absent:"+filepath.Join(folder, "elsewhere"))
	t.Setenv("ANSIBLE_COLLECTIONS_PATH", filepath.Join(folder, "collections"))
	for name, want := range map[string]string{
		"/opt/ansible/roles/cache": "roles/cache",
		"far":                      "elsewhere/roles/far",
		"acme.ops.db":              "collections/ansible_collections/acme/ops/roles/db",
	} {
		if got, err := findRole(name, folder); got != filepath.Join(folder, want) {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
}

func TestBadFilesAreRefusedWithLineAndFix(t *testing.T) {
	folder := project(t)
	const good = head + "  role: cache\n"
	for text, want := range map[string][]string{
		"":                                    {"nothing is watched"},
		"kind: Cache\n":                       {":1:", `start each entry with "- "`},
		"- Cache\n":                           {":1:", "keys with values"},
		head + "\trole: cache\n":              {"indent with spaces"},
		head:                                  {":1:", "add role or playbook"},
		head + "  role: cash\n":               {":4:", "roles/cash", "correct the name"},
		head + "  playbook: roles\n":          {":4:", "no playbook"},
		good + good:                           {":7:", "line 1 already watches Cache"},
		good + "  reconcilePeriod: 60\n":      {":5:", "with a unit"},
		good + "  manageStatus: perhaps\n":    {":5:", "manageStatus"},
		good + "  finalizer: {name: a/b}\n":   {":5:", "add playbook, role or vars"},
		good + "  finalizer: {role: cache}\n": {":5:", "cache.example.com/finalizer"},
		good + "  selector: {matchExpressions: [{key: a, operator: Is}]}\n": {":5:", "NotIn"},
		"- {version: a.com/v1, kind: A, role: cache}\n":                     {":1:", "two halves"},
	} {
		_, _, err := Load(write(t, folder, "watches.yaml", text), folder)
		for _, part := range want {
			if err == nil || !strings.Contains(err.Error(), part) {
				t.Errorf("%q: want %q in: %v", text, part, err)
			}
		}
	}
}

func TestAnyFileGivesWatchesOrAnError(t *testing.T) {
	folder := project(t)
	lines := rapid.SampledFrom([]string{head, "  role: cache\n", "  vars: {a: [1, ~]}\n", "  vars: 3\n", "  finalizer:\n", "    name: a/b\n", "    vars: {a: 1}\n",
		"  blacklist: [{kind: Pod}]\n", "  selector: []\n", "  reconcilePeriod:\n", "  kind: ~\n", "- &a {}\n", "- *a\n", "---\n", "  Role: cache\n"})
	rapid.Check(t, func(t *rapid.T) {
		checkOutcome(t, folder, strings.Join(rapid.SliceOfN(lines, 0, 8).Draw(t, "lines"), ""))
	})
}

func FuzzAnyFileGivesWatchesOrAnError(f *testing.F) {
	folder := project(f)
	f.Add(head + "  role: cache\n  reconcilePeriod: 1m\n  vars: &a {a: [1, $UNSET]}\n  finalizer: {name: a/b, vars: *a}\n")
	f.Add("- {version: v1, kind: A, playbook: site.yml, maxRunnerArtifacts: 2, selector: {matchLabels: {a: b}}, blacklist: [{kind: Pod}]}")
	f.Fuzz(func(t *testing.T, text string) { checkOutcome(t, folder, text) })
}

func checkOutcome(t rapid.TB, folder, text string) {
	watches, _, err := Load(write(t, folder, "watches.yaml", text), folder)
	if (err == nil) == (len(watches) == 0) || err != nil && !strings.Contains(err.Error(), "watches.yaml") {
		t.Fatalf("%v, %v", watches, err)
	}
	for _, watch := range watches {
		_, err := os.Stat(watch.Role + watch.Playbook)
		if err != nil || watch.Kind == "" || watch.Version == "" || watch.ReconcilePeriod < 0 || watch.MaxRunnerArtifacts < 1 || !filepath.IsAbs(watch.Role+watch.Playbook) {
			t.Fatalf("accepted %+v", watch)
		}
	}
}

func TestLimits(t *testing.T) {
	folder := project(t)
	t.Setenv("LARGE", strings.Repeat("a", 100_000))
	aliases := "    a0: &a0 [a, a, a, a, a, a, a, a, a]\n"
	for i := range 12 {
		aliases += fmt.Sprintf("    a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	for name, c := range map[string]struct{ vars, want string }{
		"large":     {"    a: " + strings.Repeat("$LARGE", 10), ""},
		"too large": {"    a: " + strings.Repeat("a", 2*maxFileSize), "larger than 1 MiB"},
		"variables": {"    a: " + strings.Repeat("$LARGE", 10_000), "larger than 1 MiB"},
		"aliases":   {aliases, "aliases make"},
		"deep":      {"    a: " + strings.Repeat("[", 1000) + strings.Repeat("]", 1000), "nested more than"},
	} {
		_, _, err := Load(write(t, folder, "watches.yaml", head+"  role: cache\n  vars:\n"+c.vars), folder)
		if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s gave %.300v", name, err)
		}
	}
}
