// Package operations_test runs the manager, with the chart's rights, on a real API server with stand-in pods.
package operations_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"majordomo/test/controlplane"
	"majordomo/test/fakenode"
	"majordomo/test/machine"
)

type cluster struct {
	*testing.T
	kubeconfig, cacheDir string
	metrics, managerLog  string
}

// start runs a control plane that also has the named kinds of route, a fake node and the manager.
func start(t *testing.T, routes ...string) cluster {
	plane := controlplane.Start(t)
	dir := t.TempDir()
	c := cluster{T: t, kubeconfig: plane.Kubeconfig(t), cacheDir: dir, managerLog: filepath.Join(dir, "log")}
	for _, plural := range routes {
		c.installRoutes(plural)
	}
	c.kubectl("create", "namespace", "manager")
	c.apply(c.run("", machine.Tool(t, "helm"), "template", "test", machine.Repository("deploy", "chart"), "--namespace=manager", "--kube-version=1.34.0",
		"--show-only=templates/rbac.yaml", "--set=jenkins.enabled=false,operator.watchAllNamespaces=true,operator.image=manager"))

	user, err := plane.AddUser(envtest.User{Name: "system:serviceaccount:manager:jenkins-operator"}, nil)
	c.check(err)
	kubeconfig, err := user.KubeConfig()
	c.check(err)
	c.check(os.WriteFile(filepath.Join(dir, "kubeconfig"), kubeconfig, 0o600))
	c.run("", "go", "build", "-o", dir, "majordomo/cmd/manager")
	c.metrics = freeAddress(t) // only now, or another package's test could take it first
	manager := exec.CommandContext(t.Context(), filepath.Join(dir, "manager"), "--kubeconfig="+filepath.Join(dir, "kubeconfig"),
		"--supervisor-image=manager", "--agent-namespaces=default:builds,other:elsewhere", "--leader-elect=false", "--health-probe-bind-address=0", "--metrics-bind-address="+c.metrics)
	log, err := os.Create(c.managerLog)
	c.check(err)
	manager.Env, manager.Stderr = []string{"WATCH_NAMESPACE=", "POD_NAMESPACE=manager"}, log
	c.check(manager.Start())

	node := make(chan error)
	go func() { node <- fakenode.Run(t.Context(), plane.Config) }()
	t.Cleanup(func() {
		_ = manager.Wait() // the test's context has killed it
		log.Close()
		if err := <-node; err != nil || t.Failed() {
			t.Errorf("the node: %v; the manager's log:\n%s", err, c.log())
		}
	})
	return c
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

func (c cluster) in(t *testing.T) cluster {
	c.T = t
	return c
}

func (c cluster) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c cluster) log() string {
	text, _ := os.ReadFile(c.managerLog)
	return string(text)
}

func (c cluster) try(input, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(c.Context(), 10*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.Stdin = append(os.Environ(), "KUBECONFIG="+c.kubeconfig, "KUBECACHEDIR="+c.cacheDir), strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (c cluster) run(input, program string, args ...string) string {
	c.Helper()
	output, err := c.try(input, program, args...)
	if err != nil {
		c.Fatalf("%s %v: %v\n%s", program, args, err, output)
	}
	return output
}

func (c cluster) kubectl(args ...string) string {
	c.Helper()
	return c.run("", machine.Tool(c, "kubectl"), args...)
}

func (c cluster) apply(manifest string) {
	c.Helper()
	c.run(manifest, machine.Tool(c, "kubectl"), "apply", "--server-side", "--force-conflicts", "--validate=false", "--filename=-")
}

func (c cluster) jenkins(name, spec string) {
	c.Helper()
	c.apply(fmt.Sprintf("apiVersion: jenkins.io/v1alpha2\nkind: Jenkins\nmetadata: {name: %s}\nspec: {%s}", name, spec))
}

func (c cluster) installRoutes(plural string) {
	file := filepath.Join(cmp.Or(machine.Setting("ROUTE_CRDS"), "testdata"), plural+".yaml")
	c.kubectl("create", "--filename="+file)
	// kubectl wait fails on a CRD that has no conditions yet.
	c.await("--filename="+file, `{.status.conditions[?(@.type=="Established")].status}`, "True")
}

// eventually waits until read gives a text with each of the words, and without each that begins with "!".
func (c cluster) eventually(read func() string, words ...string) string {
	c.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		text, wrong := read(), ""
		for _, word := range words {
			if bare, unwanted := strings.CutPrefix(word, "!"); strings.Contains(text, bare) == unwanted {
				wrong = word
			}
		}
		if wrong == "" {
			return text
		} else if time.Now().After(deadline) {
			c.Fatalf("wanted %q in:\n%s", wrong, text)
		}
	}
}

// await is eventually for a JSONPath of an object, or for the error of reading it.
func (c cluster) await(object, path string, words ...string) string {
	c.Helper()
	return c.eventually(func() string {
		output, _ := c.try("", machine.Tool(c, "kubectl"), "get", object, "--output=jsonpath="+path)
		return output
	}, words...)
}

func (c cluster) awaitStatus(name string, words ...string) {
	c.Helper()
	generation := c.kubectl("get", "jenkins", name, "--output=jsonpath={.metadata.generation}")
	c.await("jenkins/"+name, "seen={.status.observedGeneration}; {.status.url} {range .status.conditions[*]}{.type}={.status}/{.reason} {.message}; {end}",
		append(words, "seen="+generation+";")...)
}

func (c cluster) scrape() string {
	response, err := http.Get("http://" + c.metrics + "/metrics")
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return string(text)
}
