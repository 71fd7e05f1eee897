package main

import (
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"majordomo/test/cluster"
	"majordomo/test/jenkinsapi"
	"majordomo/test/machine"
)

// user runs the demo with a state folder and a kubeconfig of its own, and with no real Jenkins to be had.
type user struct {
	program string
	env     []string
}

const usersKubeconfig = `{apiVersion: v1, kind: Config, current-context: mine, contexts: [{name: mine, context: {cluster: none}}]}`

func newUser(t *testing.T) user {
	folder := t.TempDir()
	emptyRegistry := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(emptyRegistry.Close)
	kubeconfig := filepath.Join(folder, "kubeconfig")
	u := user{program: filepath.Join(folder, "program"), env: append(os.Environ(), stateVariable+"="+folder, "KUBECONFIG="+kubeconfig,
		"JENKINS_WAR=", "JENKINS_PLUGINS=", "JENKINS_IMAGE="+emptyRegistry.Listener.Addr().String()+"/jenkins:lts")}
	if output, err := exec.Command("go", "build", "-o", u.program, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	if err := os.WriteFile(kubeconfig, []byte(usersKubeconfig), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if output, err := u.run("down"); err != nil {
			t.Error(output)
		}
		if now, _ := os.ReadFile(kubeconfig); string(now) != usersKubeconfig {
			t.Errorf("the user's kubeconfig became:\n%s", now)
		}
	})
	return u
}

func (u user) run(args ...string) (string, error) {
	cmd := exec.Command(u.program, args...)
	cmd.Env = u.env
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (u user) expectRefusal(t *testing.T, want string, args ...string) {
	t.Helper()
	if output, err := u.run(args...); err == nil || !strings.Contains(output, want) {
		t.Errorf("%v: got %v, want a failure that says %q:\n%s", args, err, want, output)
	}
}

var summary = regexp.MustCompile(`URL +(http://127\.0\.0\.1:\d+)/\s+User +(\S+)\s+Password +(\S+)`)

func TestDemoFallsBackToTheStandIn(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out the local cluster")
	}
	if err := cluster.Check(t.Context()); err != nil {
		t.Skip(err)
	}
	machine.Tool(t, "helm")
	u := newUser(t)
	u.expectRefusal(t, `no context "other"; its contexts are ["mine"]`, "-context=other", "up")

	output, err := u.run("up")
	login := summary.FindStringSubmatch(output)
	if err != nil || login == nil || !strings.Contains(output, "No real Jenkins can be had") || !strings.Contains(output, "THE STAND-IN is ready") {
		t.Fatalf("%v\n%s", err, output)
	}
	jenkins := jenkinsapi.Client{URL: login[1], User: login[2], Secret: login[3], Transport: &http.Transport{DisableKeepAlives: true}}
	if console, err := jenkins.Get(t.Context(), "/job/hello/1/consoleText"); err != nil || !strings.Contains(console, "Finished: SUCCESS") {
		t.Errorf("with the printed login: %v\n%s", err, console)
	}
	u.expectRefusal(t, "run `make demo-down` first", "-context=mine", "up")

	if output, err := u.run("down"); err != nil {
		t.Fatal(output)
	}
	if connection, err := net.Dial("tcp", strings.TrimPrefix(jenkins.URL, "http://")); err == nil {
		connection.Close()
		t.Error("the port is still open")
	}
	if output, _ := u.run("down"); !strings.Contains(output, "No demo is running") {
		t.Errorf("a second time: %s", output)
	}
}
