package harness

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/api/v1alpha2"
	"majordomo/test/cluster"
	"majordomo/test/gitserver"
	"majordomo/test/machine"
)

// Namespace is a test's own part of the cluster. Its methods end the test when they fail.
type Namespace struct {
	Name string
	// Client and Config are an administrator's, for the whole cluster.
	Client client.Client
	Config *rest.Config

	t testing.TB
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// New makes a namespace. When the test ends it is deleted, after a report of its state if the test failed.
func New(t testing.TB) *Namespace {
	t.Helper()
	n := &Namespace{t: t}
	var err error
	n.Config, err = clientcmd.BuildConfigFromFlags("", Cluster(t).Kubeconfig())
	n.check(err)
	n.Config.QPS = -1
	kinds := runtime.NewScheme()
	n.check(scheme.AddToScheme(kinds))
	n.check(v1alpha2.AddToScheme(kinds))
	n.Client, err = client.New(n.Config, client.Options{Scheme: kinds})
	n.check(err)

	prefix := fmt.Sprintf("%.20s-", notInName.ReplaceAllString(strings.ToLower(strings.TrimPrefix(t.Name(), "Test")), ""))
	object := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: prefix}}
	n.check(n.Client.Create(t.Context(), object))
	n.Name = object.Name
	t.Cleanup(func() { n.remove(object) })
	n.Eventually("the default service account", func() error {
		return n.Client.Get(t.Context(), n.Key("default"), &corev1.ServiceAccount{})
	})
	return n
}

// With returns the same namespace for use in a subtest, so that a failure ends only that subtest.
func (n *Namespace) With(t testing.TB) *Namespace {
	copied := *n
	copied.t = t
	return &copied
}

// remove kills the pods at once, so that their JVMs do not slow the next test.
func (n *Namespace) remove(object *corev1.Namespace) {
	if n.t.Failed() {
		n.t.Log(diagnose(n.Name))
	}
	ctx := context.Background()
	n.check(n.Client.Delete(ctx, object))
	n.check(n.Client.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(n.Name), client.GracePeriodSeconds(1)))
}

// Restrict makes the API server refuse pods below the restricted Pod Security level.
func (n *Namespace) Restrict() {
	n.t.Helper()
	n.Kubectl("label", "namespace", n.Name, "pod-security.kubernetes.io/enforce=restricted")
}

// Key names an object in the namespace.
func (n *Namespace) Key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: n.Name, Name: name}
}

// Apply is `kubectl apply` of YAML documents.
func (n *Namespace) Apply(manifests string) {
	n.t.Helper()
	n.check(n.TryApply(manifests))
}

// TryApply is Apply for what may be refused.
func (n *Namespace) TryApply(manifests string) error {
	_, err := kubectl(n.t.Context(), manifests, "--namespace", n.Name, "apply", "-f", "-")
	return err
}

// Kubectl runs kubectl in the namespace and returns its output, trimmed.
func (n *Namespace) Kubectl(args ...string) string {
	n.t.Helper()
	output, err := n.TryKubectl(args...)
	n.check(err)
	return output
}

// TryKubectl is Kubectl for what may fail. It is too costly to poll with: use Client there.
func (n *Namespace) TryKubectl(args ...string) (string, error) {
	return kubectl(n.t.Context(), "", append([]string{"--namespace", n.Name}, args...)...)
}

// Secret returns the value of a key, once it exists.
func (n *Namespace) Secret(name, key string) string {
	n.t.Helper()
	var secret corev1.Secret
	n.Eventually("the Secret "+name, func() error {
		if err := n.Client.Get(n.t.Context(), n.Key(name), &secret); err != nil {
			return err
		}
		if _, found := secret.Data[key]; !found {
			return fmt.Errorf("it has no key %s", key)
		}
		return nil
	})
	return string(secret.Data[key])
}

// Git serves a repository with one commit of files, by their paths, where pods can reach it.
func (n *Namespace) Git(files map[string]string) *gitserver.Server {
	n.t.Helper()
	server := gitserver.Start(n.t, cluster.NodeIP)
	server.Commit(files)
	return server
}

// Serve answers HTTP where pods can reach it, until the test ends, and returns the URL.
func (n *Namespace) Serve(handler http.Handler) string {
	n.t.Helper()
	listener, err := net.Listen("tcp", cluster.NodeIP+":0")
	n.check(err)
	server := &http.Server{Handler: handler}
	go server.Serve(listener) //nolint:errcheck // it fails when the test ends
	n.t.Cleanup(func() { server.Close() })
	return "http://" + listener.Addr().String()
}

func (n *Namespace) check(err error) {
	n.t.Helper()
	if err != nil {
		n.t.Fatal(err)
	}
}

func kubectl(ctx context.Context, input string, args ...string) (string, error) {
	path, err := machine.FindTool("kubectl")
	if err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(string(output)), err
}
