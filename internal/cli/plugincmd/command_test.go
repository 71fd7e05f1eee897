package plugincmd

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"majordomo/internal/cli/command"
	"majordomo/internal/plugins"
	"majordomo/test/updatecenter"
)

func startCentre(t *testing.T) *updatecenter.Center {
	centre := updatecenter.Start(t, "/jenkins")
	for _, name := range strings.Fields("configuration-as-code git job-dsl kubernetes kubernetes-credentials-provider workflow-aggregator") {
		centre.Add(updatecenter.Plugin{Name: name, Version: "1"})
	}
	for _, version := range []string{"0.2", "0.20", "0.21", "0.22"} {
		centre.Add(updatecenter.Plugin{Name: "lib", Version: version})
	}
	centre.Add(updatecenter.Plugin{Name: "app", Version: "1", Needs: []string{"lib:0.20"}},
		updatecenter.Plugin{Name: "app", Version: "2", RequiredCore: "2.560", Needs: []string{"lib:0.20"}})
	centre.Warn(updatecenter.Warning{ID: "SECURITY-7", Name: "lib", Pattern: `0\.20?`})
	for name, value := range centre.Env() {
		t.Setenv(name, value)
	}
	t.Setenv("JENKINS_VERSION", "")
	t.Setenv("CACHE_DIR", "")
	t.Chdir(t.TempDir())
	return centre
}

// expect runs a command line and checks its status, and its output and error against a pattern.
func expect(t *testing.T, line, stdin string, status int, pattern string) string {
	t.Helper()
	cmd := Command()
	var stdout, stderr bytes.Buffer
	cmd.SetArgs(strings.Fields(line))
	cmd.SetIn(strings.NewReader(stdin))
	cmd.SetOut(&stdout)
	cmd.SetErr(&stderr)
	cmd.SilenceUsage = true
	err := cmd.ExecuteContext(t.Context())
	all := stdout.String() + "|" + stderr.String()
	if command.ExitStatus(err) != status || !regexp.MustCompile("(?s)"+pattern).MatchString(all) {
		t.Errorf("%s: status %d, want %d and %q in:\n%s", line, command.ExitStatus(err), status, pattern, all)
	}
	return stdout.String()
}

const resource = `apiVersion: v1
kind: ConfigMap
metadata: {name: other}
---
apiVersion: jenkins.io/v1alpha2
kind: Jenkins
metadata: {name: ci}
spec:
  master:
    containers: [{name: jenkins-master, image: "jenkins/jenkins:2.541.1-lts"}]
    plugins:
      - {name: app}
      - {name: lib, version: "0.20"}
`

func TestLockReadsEachKindOfInput(t *testing.T) {
	startCentre(t)
	expect(t, "lock --core 2.500 app", "", 0, `^app:1\nlib:0.22\n\|$`)
	expect(t, "lock --core 2.500 --latest=false app", "", 0, `^app:1\nlib:0.21\n\|$`)
	expect(t, "lock app", "", 0, `^app:2\n.*is assumed: 2.568.2`)
	expect(t, "lock --core 2.500 -f -", "\ufeffapp\r\nlib:0.20 # held back\r\n", 0, `^app:1\nlib:0.20\n\|note: .* 1 security warning`)
	expect(t, "lock --core 2.500 -f -", "plugins:\n  - artifactId: lib\n    source: {version: 0.20}\n", 0, `^lib:0.20\n`)
	expect(t, "lock -f -", resource, 0, `^app:1\nconfiguration-as-code:1\n.*lib:0.20\nworkflow-aggregator:1\n`)
	expect(t, "lock -f -", strings.ReplaceAll(resource, `"0.20"`, "0.20"), 1, `^\|.*:13.*plugins\[1\].version.*quotes`)
	expect(t, "lock -f -", resource+"---\n"+resource, 2, "--name")
	expect(t, "lock -f - --name absent", resource, 1, "no Jenkins resource absent")
	expect(t, "lock --core 2.500 app lib:0.2", "", 1, `^\|.*pin lib:0.21`)
	expect(t, "lock --core lts app", "", 1, "not a Jenkins version")
	expect(t, "lock --core 2.500 -f -", "# old line ends\rapp\r", 0, `^app:1\n`)
	expect(t, "audit -f -", "", 1, "lists no plugins")
	expect(t, "lock", "", 2, "name some plugins")
	expect(t, "lock a/b", "", 2, "not a plugin name")

	var lock plugins.Lock
	if err := json.Unmarshal([]byte(expect(t, "lock --core 2.500 -o json lib", "", 0, "")), &lock); err != nil || len(lock.Plugins[0].SHA256) != 64 {
		t.Errorf("JSON gave %+v, error %v", lock, err)
	}
}

func TestInputsThatAreRefused(t *testing.T) {
	expect(t, "lock -f -", "plugins: ["+strings.Repeat("a,", 1<<19)+"]", 1, "may take 1 MiB at most")
	expect(t, "lock --lock - app", "", 2, "--lock takes a file")
}

func TestALockFile(t *testing.T) {
	centre := startCentre(t)
	expect(t, "lock --core 2.500 --lock plugins.lock app", "", 0, `lib:0.22`)
	centre.Add(updatecenter.Plugin{Name: "lib", Version: "0.23"})
	expect(t, "lock --lock plugins.lock app git", "", 0, `^app:1\ngit:1\nlib:0.22\n`)
	expect(t, "outdated -f plugins.lock", "", 0, `NOTES\nlib +0.22 +0.23 +0.23 *\n\|`)

	expect(t, "lock -f plugins.lock --download out", "", 0, `lib:0.22`)
	requests := centre.Requests("")
	expect(t, "lock -f plugins.lock --download out", "", 0, `lib:0.22`)
	if entries, _ := os.ReadDir("out"); len(entries) != 3 || centre.Requests("") != requests {
		t.Errorf("the folder holds %v, and a repeat made %d requests", entries, centre.Requests("")-requests)
	}
	expect(t, "lock --core 2.500 lib --download out", "", 0, `also holds app.jpi, git.jpi`)

	expect(t, "lock --lock plugins.lock --refresh", "", 0, `^app:1\ngit:1\nlib:0.23\n`)
	expect(t, "outdated --lock plugins.lock", "", 0, `up to date`)
	expect(t, "audit --lock absent.lock app", "", 1, `absent.lock`)
}

func TestAudit(t *testing.T) {
	centre := startCentre(t)
	expect(t, "audit --core 2.500 app", "", 0, `No security warnings`)
	expect(t, "audit --core 2.500 app lib:0.20", "", 1, `lib +0.20 +SECURITY-7 +0.21 .*https://advisories.example/SECURITY-7`)
	expect(t, "audit --core 2.500 app lib:0.20 --refuse-affected -o json", "", 1, `"fixedIn": "0.21"`)
	expect(t, "audit --core 2.500 app lib:0.20 --ignore SECURITY-7", "", 0, `SECURITY-7 \(ignored\)`)
	expect(t, "audit --core 2.500 app lib:0.2", "", 1, `SECURITY-7.*only the listed plugins were audited`)
	expect(t, "lock --core 2.500 lib:0.20 --refuse-affected", "", 1, `SECURITY-7.*pin lib:0.21`)
	centre.Warn(updatecenter.Warning{ID: "core-2_501", Name: "core", Pattern: `2\.500`})
	expect(t, "audit --core 2.500", "", 1, `core +2.500 +core-2_501`)
}

func TestAMirrorServesAloneWithItsSignature(t *testing.T) {
	centre := startCentre(t)
	expect(t, "mirror --core 2.500 app lib:0.21 --to copy", "", 0, `^app:1\nlib:0.21\n`)
	centre.SetDown(true)
	server := httptest.NewServer(http.StripPrefix("/some/path", http.FileServer(http.Dir("copy"))))
	defer server.Close()
	for _, location := range []string{server.URL + "/some/path", "copy", filepath.Join("copy", "update-center.json")} {
		out := t.TempDir()
		expect(t, "lock --core 2.500 app lib:0.21 --download "+out+" --update-center "+location, "", 0, `^app:1\nlib:0.21\n`)
		if release, err := plugins.ReadArchive(filepath.Join(out, "lib.jpi")); err != nil || release.Version != "0.21" {
			t.Errorf("%s gave %v, error %v", location, release, err)
		}
	}
	t.Setenv(plugins.RootCAVariable, "")
	expect(t, "lock --core 2.500 app --update-center copy", "", 1, `signature of copy/update-center.json is refused`)
	expect(t, "lock --core 2.500 app --update-center copy --skip-signature", "", 0, `^app:1\n`)
}

func TestALockAloneIsAuditedAsItStands(t *testing.T) {
	startCentre(t)
	for _, skip := range []bool{false, true} {
		lock := &plugins.Lock{Core: "2.500", Latest: true, Skip: skip, Image: "digest", Wants: []plugins.Want{{Name: "git"}}, Plugins: []plugins.Locked{
			{Name: "git", Version: "1", SHA256: strings.Repeat("1", 64), From: plugins.FromImage},
			{Name: "lib", Version: "0.20", SHA256: strings.Repeat("2", 64), From: plugins.FromImage},
		}}
		if err := lock.Save("plugins.lock"); err != nil {
			t.Fatal(err)
		}
		expect(t, "audit -f plugins.lock", "", 1, `lib +0.20 +SECURITY-7 +0.21`)
		expect(t, "audit --lock plugins.lock --ignore SECURITY-7", "", 0, `SECURITY-7 \(ignored\)`)
	}
}
