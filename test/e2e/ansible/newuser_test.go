// Package ansible follows a new user of `majordomo ansible` on the local cluster.
package ansible

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/internal/ansible/packaging"
	"majordomo/test/ansible/rig"
	"majordomo/test/cluster"
	"majordomo/test/harness"
	"majordomo/test/images"
	"majordomo/test/machine"
)

func TestMain(m *testing.M) {
	flag.Parse()
	// Inside the cluster, pip has no route to an index.
	if ctx := context.Background(); os.Getenv("MAJORDOMO_INSIDE") == "" && !testing.Short() && cluster.Check(ctx) == nil {
		if _, _, err := images.StageAnsible(ctx); err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
	}
	harness.Main(m)
}

const (
	operatorImage = "localhost/memcached-operator:test"
	resource      = "memcacheds.cache.example.com/example-memcached"
)

type user struct {
	*testing.T
	*harness.Namespace
	project     string
	environment []string
}

func TestNewUser(t *testing.T) {
	u := newUser(t)
	u.run("majordomo", "ansible", "init", ".", "--api-version", "cache.example.com/v1alpha1", "--kind", "Memcached")
	u.run("majordomo", "ansible", "add", "--api-version", "other.example.com/v1", "--kind", "Proxy", "--generate-playbook")
	u.run("cp", machine.Repository("test/e2e/ansible/testdata/old-dialect.yml"), "roles/memcached/tasks/main.yml")
	u.run("sh", "-c", `echo '  - {apiGroups: [""], resources: [pods/exec], verbs: [get, create]}' >>deploy/role.yaml`)
	u.run("majordomo", "ansible", "build", operatorImage, "--base", u.baseArchive())
	u.run("ctr", "-n", "k8s.io", "images", "import", "image.tar")
	u.Restrict()
	u.arbitraryUser()
	u.run("make", "deploy", "IMG="+operatorImage)

	u.Kubectl("wait", "--for=condition=Established", "crd/memcacheds.cache.example.com")
	u.Kubectl("apply", "-f", filepath.Join(u.project, "deploy/crds/cache_v1alpha1_memcached_cr.yaml"))
	first := u.serving(3, nil)
	u.Kubectl("patch", resource, "--type=merge", "-p", `{"spec":{"size":2}}`)
	u.serving(2, nil)
	u.Kubectl("delete", "deployment", "example-memcached-memcached")
	u.serving(2, first)
	u.WaitCondition(resource, "Successful", "True")
	u.Kubectl("delete", resource)
	u.serving(0, nil)

	// The scaffold's own test, of the role that was left as it was generated.
	u.run("rm", "tests/memcached.yml")
	u.run("make", "test")
	if log := u.Kubectl("logs", "deployment/memcached-operator"); !strings.Contains(log, ", warm,") || strings.Contains(log, `"level":"error"`) {
		t.Errorf("the operator's log:\n%s", log)
	}
}

func newUser(t *testing.T) user {
	local := harness.Cluster(t)
	memcached, err := images.MemcachedImage(t.Context())
	if errors.Is(err, images.ErrNoAnsible) {
		t.Skip(err)
	}
	u := user{T: t, Namespace: harness.New(t), project: filepath.Join(t.TempDir(), "memcached-operator")}
	u.check(err)
	u.check(local.Import(t.Context(), map[string]v1.Image{images.Memcached: memcached}))
	programs, err := images.Compile(t.Context(), runtime.GOARCH, "./cmd/majordomo")
	u.check(errors.Join(err, os.Mkdir(u.project, 0o755)))

	t.Setenv("PATH", strings.Join([]string{programs, filepath.Dir(machine.Tool(t, "kubectl")), os.Getenv("PATH")}, ":"))
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	u.environment = append(rig.Need(t, "current").Variables(), "KUBECONFIG="+kubeconfig)
	u.run("cp", local.Kubeconfig(), kubeconfig)
	u.run("kubectl", "config", "set-context", "--current", "--namespace", u.Namespace.Name)
	return u
}

func (u user) check(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u user) run(program string, arguments ...string) {
	u.Helper()
	command := exec.CommandContext(u.Context(), program, arguments...)
	command.Dir, command.Env = u.project, append(os.Environ(), u.environment...)
	if output, err := command.CombinedOutput(); err != nil {
		u.Fatalf("%s %s: %v\n%s", program, strings.Join(arguments, " "), err, output)
	}
}

func (u user) baseArchive() string {
	base, err := images.AnsibleBase(u.Context())
	u.check(err)
	path := filepath.Join(u.TempDir(), "base.tar")
	u.check(packaging.Save(path, packaging.BaseName(), base))
	return path
}

// arbitraryUser runs the operator as OpenShift would, under an ID that the image has never heard of.
func (u user) arbitraryUser() {
	u.run("sed", "-i", "s/^\\( *\\)runAsNonRoot: true/&\\n\\1runAsUser: 1000770000/", "deploy/operator.yaml")
}

// serving waits until there are so many pods, none of them an old one, and each answers as memcached.
func (u user) serving(count int, old map[types.UID]bool) (current map[types.UID]bool) {
	u.Helper()
	u.Eventually(fmt.Sprint(count, " memcached pods"), func() error {
		var pods corev1.PodList
		if err := u.Client.List(u.Context(), &pods, client.InNamespace(u.Namespace.Name), client.MatchingLabels{"app": "memcached"}); err != nil || len(pods.Items) != count {
			return errors.Join(err, fmt.Errorf("there are %d", len(pods.Items)))
		}
		current = map[types.UID]bool{}
		for _, pod := range pods.Items {
			if current[pod.UID] = true; old[pod.UID] || pod.Status.Phase != corev1.PodRunning {
				return fmt.Errorf("%s is old, or %s", pod.Name, pod.Status.Phase)
			}
			if err := askVersion(pod.Status.PodIP); err != nil {
				return err
			}
		}
		return nil
	})
	return current
}

func askVersion(address string) error {
	connection, err := net.DialTimeout("tcp", address+":11211", time.Second) // the pod may be going
	if err != nil {
		return err
	}
	defer connection.Close()
	_ = connection.SetDeadline(time.Now().Add(5 * time.Second))
	fmt.Fprint(connection, "version\r\n")
	if answer, err := bufio.NewReader(connection).ReadString('\n'); !strings.HasPrefix(answer, "VERSION 1.") {
		return errors.Join(err, fmt.Errorf("it answered %q", answer))
	}
	return nil
}
