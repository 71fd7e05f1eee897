// Package cli_test runs the command line against a manager and a running pod.
package cli_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"majordomo/internal/cli"
	"majordomo/test/harness"
)

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "majordomo" {
		os.Exit(cli.Main())
	}
	harness.Main(m)
}

type user struct {
	*testing.T
	namespace string
}

func (u user) command(args ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		u.Fatal(err)
	}
	cmd := exec.CommandContext(u.Context(), self, append(args, "-n", u.namespace)...)
	cmd.Args[0] = "majordomo"
	return cmd
}

// expect runs majordomo, and checks its exit status and a part of its output.
func (u user) expect(status int, text, stdin string, args ...string) string {
	u.Helper()
	cmd := u.command(args...)
	cmd.Stdin = strings.NewReader(stdin)
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status || !strings.Contains(string(output), text) {
		u.Fatalf("majordomo %v: status %d, want %d and %q:\n%s", args, cmd.ProcessState.ExitCode(), status, text, output)
	}
	return string(output)
}

const resource = `---
apiVersion: jenkins.io/v1alpha2
kind: Jenkins
metadata: {name: example}
spec:
  master:
    image: %s
    resources: {requests: {cpu: 10m}}
    env: [{name: JENKINS_OPTS, value: --prefix=/ci}, {name: ROUND, value: %q}]
  groovyScripts: {configurations: [{name: scripts}]}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: scripts}, data: {a.groovy: %q}}
`

func TestADayWithTheCommandLine(t *testing.T) {
	harness.NeedManager(t)
	image, ns := harness.NeedStandIn(t), harness.New(t)
	u, patience := user{t, ns.Name}, harness.Patience.String()
	podUID := func() string { return ns.Kubectl("get", "pod/jenkins-example", "-o", "jsonpath={.metadata.uid}") }

	first := fmt.Sprintf(resource, image, "1", "println 1")
	ns.Apply(first)
	u.expect(0, "is ready", "", "status", "--wait", patience)
	u.expect(0, "no change", first, "diff", "-f", "-")
	if log := u.expect(0, "", "", "logs", "--tail", "2"); strings.Count(log, "\n") != 2 {
		t.Errorf("--tail 2 printed:\n%s", log)
	}
	u.expect(1, "majordomo status example", "", "logs", "--previous")
	ns.Kubectl("create", "role", "reader", "--verb=get", "--resource=jenkins,pods")
	ns.Kubectl("create", "rolebinding", "reader", "--role=reader", "--user=reader")
	u.expect(1, "ask the cluster's administrator", "", "open", "example", "--no-browser", "--as", "reader")

	var login struct{ User, Password string }
	if err := json.Unmarshal([]byte(u.expect(0, "password", "", "credentials", "-o", "json")), &login); err != nil {
		t.Fatal(err)
	}
	address := u.open()
	logsIn := func() error {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, address+"api/json", nil)
		request.SetBasicAuth(login.User, login.Password)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s: %s", request.URL, response.Status)
		}
		return nil
	}
	ns.Eventually("the login works through the forwarded port", logsIn)

	uid := podUID()
	u.expect(0, "has restarted", "", "restart", "example", "--wait", patience)
	if podUID() == uid {
		t.Error("restart kept the pod")
	}
	ns.Eventually("the same port reaches the new pod", logsIn)

	// What diff foretells is what the manager does.
	uid = podUID()
	failing := fmt.Sprintf(resource, image, "1", "throw new IllegalStateException('on purpose')")
	u.expect(1, "applies live", failing, "diff", "-f", "-")
	ns.Apply(failing)
	ns.WaitCondition("jenkins/example", "Stalled", "True")
	u.expect(1, "on purpose", "", "status", "example")
	if podUID() != uid {
		t.Error("a live change replaced the pod")
	}
	second := fmt.Sprintf(resource, image, "2", "println 2")
	u.expect(1, "needs a new pod", second, "diff", "-f", "-")
	ns.Apply(second)
	ns.WaitCondition("jenkins/example", "Ready", "True")
	if podUID() == uid {
		t.Error("a change of the environment kept the pod")
	}
}

// open forwards a port until the test ends, and then expects a clean exit.
func (u user) open() string {
	cmd := u.command("open", "--no-browser", "--port", "0")
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		u.Fatal(err)
	}
	u.Cleanup(func() {
		if _ = cmd.Wait(); !cmd.ProcessState.Success() {
			u.Errorf("after an interrupt, open ended with %s", cmd.ProcessState)
		}
	})
	address, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		u.Fatal(err)
	}
	return strings.TrimSpace(address)
}
