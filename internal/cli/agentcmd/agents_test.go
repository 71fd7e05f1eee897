package agentcmd

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"majordomo/api/v1alpha2"
	"majordomo/internal/agents"
	"majordomo/internal/cli/command"
	"majordomo/internal/manifest"
	"majordomo/test/cpln"
	"majordomo/test/machine"
)

func majordomo(t *testing.T, input string, args ...string) (stdout, stderr string, err error) {
	t.Helper()
	var out, errOut strings.Builder
	cmd := Command()
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	cmd.SetArgs(args)
	cmd.SetIn(strings.NewReader(input))
	cmd.SetOut(&out)
	cmd.SetErr(&errOut)
	err = cmd.ExecuteContext(t.Context())
	return out.String(), errOut.String(), err
}

// serve starts the stand-in, and a Jenkins that has the hook and nothing else.
func serve(t *testing.T) (service *cpln.Server, jenkinsURL string) {
	service = cpln.New(cpln.Options{})
	service.Put(cpln.GVCPath+"/volumeset/cache", `{"spec":{"fileSystemType":"shared"}}`)
	service.Put(cpln.GVCPath+"/identity/builder", `{}`)
	api := httptest.NewServer(service)
	jenkins := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"version":99,"result":{"ready":true}}`)
	}))
	t.Cleanup(api.Close)
	t.Cleanup(jenkins.Close)
	t.Setenv("CPLN_ENDPOINT", api.URL)
	t.Setenv("JENKINS_TOKEN", "token")
	return service, jenkins.URL
}

func TestImportKeepsBehaviour(t *testing.T) {
	stdout, stderr, err := majordomo(t, "", "import", "-f", "testdata/config.xml", "--jenkins-name", "example", "-o", "json")
	var list v1alpha2.AgentPoolList
	if err := errors.Join(err, json.Unmarshal([]byte(stdout), &list)); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, resource := range list.Items {
		p, workloads := agents.NewPool("", &resource), resource.Spec.ControlPlane
		got = append(got, fmt.Sprint(p.Name, p.Labels, p.Unlabelled, p.SingleUse, p.Executors, p.Max, p.Priority, p.IdleTimeout, p.Cooldown,
			workloads.CPU, workloads.Memory, workloads.VolumeSet, []string{workloads.Identity, workloads.APIKey.SecretKeyRef.Name}))
	}
	want := []string{
		"builder[cpln linux-build] false false 1 1000 1 5m0s 30s 1 2Gi &{cache /cache} [ cpln-burst]",
		"shared-small[small] true false 5 1 0 3m0s 0s 200m 512Mi <nil> [ cpln-shared-agents]",
		"shared-tiny[tiny] true false 5 1 0 3m0s 0s 200m 512Mi <nil> [ cpln-shared-agents]",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if strings.Contains(stdout+stderr, "AQAAAB") || !strings.Contains(stderr, "in the Secret cpln-burst") {
		t.Errorf("the key should be left out, and its place named:\n%s", stderr)
	}
}

func TestImportedPoolsNeedOnlyThePluginsKey(t *testing.T) {
	_, jenkinsURL := serve(t)
	t.Setenv("CPLN_BURST_TOKEN", cpln.PluginKey)
	t.Setenv("CPLN_SHARED_AGENTS_TOKEN", cpln.PluginKey)
	pools, _, err := majordomo(t, "", "import", "-f", "testdata/config.xml", "--jenkins-url", jenkinsURL)
	if err != nil {
		t.Fatal(err)
	}
	if report, _, err := majordomo(t, pools, "check", "-f", "-"); err != nil {
		t.Errorf("%v\n%s", err, report)
	}
}

func TestImportOfOtherInputs(t *testing.T) {
	const casc = "\ufeffjenkins:\r\n  clouds:\r\n  - kubernetes: {name: k, templates: [{}]}\r\n  - cloud: {name: c, org: acme, gvc: west, jenkinsControllerUrl: 'http://ci', %s}\r\n"
	for input, want := range map[string]string{
		fmt.Sprintf(casc, "cpu: 300"):     "cpu: 300m",
		fmt.Sprintf(casc, "cpu: 300m"):    `cpu is "300m"; write a whole number`,
		fmt.Sprintf(casc, "memory: 4096"): "raise cpu to 512m",
		"<hudson><clouds/></hudson>":      "has no cloud of the Control Plane plugin",
		"<hudson>\n<clouds>":              "line 2",
	} {
		if stdout, _, err := majordomo(t, input, "import", "-f", "-"); !strings.Contains(fmt.Sprint(stdout, err), want) {
			t.Errorf("%q gave %s, %v", input, stdout, err)
		}
	}
}

func TestCheck(t *testing.T) {
	service, jenkinsURL := serve(t)
	folder := t.TempDir()
	check := func(key, settings string) (string, error) {
		pool := fmt.Sprintf(`{apiVersion: jenkins.io/v1alpha2, kind: AgentPool, metadata: {name: a}, spec: {
  jenkins: {url: %q, user: admin, token: {env: JENKINS_TOKEN}},
  controlPlane: {apiKey: {file: key}, jenkinsURL: "https://ci.example.org", %s}}}`, jenkinsURL, settings)
		path := filepath.Join(folder, "pool.yaml")
		if err := errors.Join(os.WriteFile(path, []byte(pool), 0o600), os.WriteFile(filepath.Join(folder, "key"), []byte(key), 0o600)); err != nil {
			t.Fatal(err)
		}
		stdout, _, err := majordomo(t, "", "check", "-f", path)
		return stdout, err
	}
	report, err := check("\ufeff"+cpln.AdminKey+"\r\n", "org: acme, gvc: west")
	want := `pool a
  settings     ok
  Jenkins      ok
  back end     ok
  orgs         acme
  GVCs         west (aws-us-west-2)
  volume sets  cache (shared)
  identities   builder
`
	if err != nil || report != want {
		t.Errorf("%v\n%s", err, report)
	}
	for _, c := range []struct{ key, settings, want string }{
		{cpln.AdminKey, "org: acme", "GVCs         west"},
		{cpln.AdminKey, "org: acme, gvc: east", "correct controlPlane.gvc"},
		{cpln.PluginKey, "org: acme, gvc: west", "agentSecret to Inline"},
		{"mistyped", "org: acme, gvc: west", "refused the API key"},
		{"two\nlines", "org: acme, gvc: west", "pool.yaml:3: spec.controlPlane.apiKey: it holds more than a key"},
	} {
		if report, err := check(c.key, c.settings); !errors.Is(err, command.ErrFinding) || !strings.Contains(report, c.want) || strings.Contains(report, c.key) {
			t.Errorf("%+v gave %v\n%s", c, err, report)
		}
	}
	if writes := service.Requests(http.MethodPost, ""); len(writes) > 0 {
		t.Errorf("check wrote %v", writes)
	}
}

func TestRunRefusesBadInputBeforeAnyRequest(t *testing.T) {
	_, jenkinsURL := serve(t)
	pool := fmt.Sprintf(`{apiVersion: jenkins.io/v1alpha2, kind: AgentPool, metadata: {name: a}, spec: {jenkins: {url: %q, user: a, token: {env: JENKINS_TOKEN}},
  controlPlane: {org: acme, gvc: west, apiKey: {env: UNSET_KEY}, jenkinsURL: "https://ci.example.org"}}}`, jenkinsURL)
	for input, want := range map[string]string{
		pool:                    "the variable UNSET_KEY is empty",
		pool + "\n---\n" + pool: "has the same name",
		"{kind: Secret}":        "there is no AgentPool",
		strings.Replace(pool, "url: ", "name: ", 1): "spec.jenkins.url",
	} {
		if _, _, err := majordomo(t, input, "run", "-f", "-"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngave %v", input, err)
		}
	}
}

func TestExamplesAreValid(t *testing.T) {
	paths, _ := filepath.Glob(machine.Repository("examples", "agents", "*.yaml"))
	if len(paths) == 0 {
		t.Fatal("there are no examples")
	}
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		documents, err := manifest.Read(path, strings.NewReader(string(content)))
		if err != nil {
			t.Fatal(err)
		}
		var pool v1alpha2.AgentPool
		if err := append(documents[0].Decode(&pool), documents[0].Locate(agents.Validate(&pool))...).Err(); err != nil {
			t.Error(err)
		}
	}
}

const standalonePool = `{apiVersion: jenkins.io/v1alpha2, kind: AgentPool, metadata: {name: a}, spec: {
  jenkins: {url: "http://127.0.0.1:1", user: a, token: {env: JENKINS_TOKEN}},
  controlPlane: {org: acme, gvc: west, apiKey: {env: CPLN_TOKEN}, jenkinsURL: "https://ci.example.org"}}}`

func TestPastedSecretIsNotRepeated(t *testing.T) {
	serve(t)
	t.Setenv("CPLN_TOKEN", cpln.AdminKey)
	for _, place := range []string{"{env: CPLN_TOKEN}", "CPLN_TOKEN", "{env: JENKINS_TOKEN}", "JENKINS_TOKEN"} {
		for _, verb := range []string{"run", "check"} {
			stdout, stderr, err := majordomo(t, strings.Replace(standalonePool, place, "11pasted", 1), verb, "-f", "-")
			if output := fmt.Sprint(stdout, stderr, err); err == nil || strings.Contains(output, "11pasted") || !strings.Contains(output, "env") {
				t.Errorf("%s, with the secret in place of %s, gave %s", verb, place, output)
			}
		}
	}
}

// A copy of a file that shared the original's ID would remove its agents, or end its builds.
func TestPoolThatLooksElsewhereOwnsOtherAgents(t *testing.T) {
	id := func(before, after string) string {
		documents, err := manifest.Read("pool", strings.NewReader(strings.Replace(standalonePool, before, after, 1)))
		if err != nil {
			t.Fatal(err)
		}
		backend, _ := declare(documents[0], "").workloads()
		return backend.PoolID
	}
	original := id("", "")
	for before, after := range map[string]string{"1:1": "1:2", "ci.example": "test.example", "acme": "other", "west": "east", "name: a": "name: b"} {
		if id(before, after) == original {
			t.Errorf("%s in place of %s keeps the ID", after, before)
		}
	}
	for before, after := range map[string]string{"1:1": "1:1/", "ci.example": "CI.example", "user: a": "user: b", "spec: {": "spec: {max: 3,"} {
		if id(before, after) != original {
			t.Errorf("%s in place of %s abandons the agents", after, before)
		}
	}
}
