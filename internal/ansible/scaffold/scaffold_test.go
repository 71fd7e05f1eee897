package scaffold

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"majordomo/internal/ansible/watches"
	"majordomo/test/machine"
)

func kind(t *testing.T, name string) Kind {
	t.Helper()
	k, err := NewKind("cache.example.com/v1alpha1", name, "")
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func start(t *testing.T) (folder string, names []string) {
	t.Helper()
	folder = filepath.Join(t.TempDir(), "memcached-operator")
	names, err := Init(folder, "localhost/majordomo/ansible-operator:dev", kind(t, "Memcached"))
	if err != nil {
		t.Fatal(err)
	}
	return folder, names
}

func TestTheExampleIsTheScaffoldWithAnotherRole(t *testing.T) {
	folder, names := start(t)
	for _, name := range names {
		if !strings.HasPrefix(name, "roles/") && read(t, folder, name) != read(t, machine.Repository("examples", "memcached", name)) {
			t.Errorf("examples/memcached/%s differs from what init writes", name)
		}
	}
}

func TestAddKeepsTheFilesAsPeopleSavedThem(t *testing.T) {
	const entry = "- {group: a.com, version: v1, kind: A, role: memcached}"
	for _, text := range []string{entry, "\ufeff---\r\n" + entry + "\r\n", "  " + entry + " # mine\n", entry + "\n# +kubebuilder:scaffold:watch\n"} {
		folder, _ := start(t)
		file := filepath.Join(folder, "watches.yaml")
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		added := kind(t, "No")
		added.Playbook = true
		if _, granted, err := Add(folder, added); err != nil || !granted {
			t.Fatalf("%q: %v, %v", text, granted, err)
		}
		loaded, _, err := watches.Load(file, folder)
		before, after, _ := strings.Cut(text, "# +kubebuilder")
		if got := read(t, file); err != nil || len(loaded) != 2 || loaded[1].Kind != "No" || !strings.HasPrefix(got, before) || !strings.HasSuffix(got, after) {
			t.Errorf("%q became %q: %v", text, got, err)
		}
		if !strings.Contains(read(t, folder, roleFile), "nos/status") {
			t.Error("the role has no rule for the kind")
		}
	}
}

func TestNothingIsOverwritten(t *testing.T) {
	folder, _ := start(t)
	before := read(t, folder, "watches.yaml")
	other := kind(t, "Memcached")
	other.Group = "other.example.com"
	_, again := Init(folder, "base", kind(t, "Redis"))
	_, _, same := Add(folder, kind(t, "Memcached"))
	_, _, sameRole := Add(folder, other)
	for want, err := range map[string]error{"ansible add": again, "already watches": same, "main.yml exists": sameRole} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q in %v", want, err)
		}
	}
	if _, err := os.Stat(filepath.Join(folder, "roles", "redis")); err == nil || read(t, folder, "watches.yaml") != before {
		t.Error("a refused command changed the project")
	}
}

func TestNames(t *testing.T) {
	for name, plural := range map[string]string{"Redis": "redises", "Proxy": "proxies", "Gateway": "gateways"} {
		if got := kind(t, name).Plural; got != plural {
			t.Errorf("%s: %s", name, got)
		}
	}
	for _, bad := range [][2]string{{"v1", "A"}, {"cache/v1", "A"}, {"a.com/1", "A"}, {"a.com/v1", "memcached"}, {"a.com/v1", "A/../B"}} {
		if _, err := NewKind(bad[0], bad[1], ""); err == nil {
			t.Errorf("%v was accepted", bad)
		}
	}
}
