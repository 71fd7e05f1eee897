// Package takeover tests the move from the Jenkins Operator, and its way of backing up, on a real cluster.
// Each test installs a manager for its own namespace, at the moment that it chooses.
package takeover

import (
	"errors"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"majordomo/api/v1alpha2"
	"majordomo/test/harness"
	"majordomo/test/images"
	"majordomo/test/machine"
)

func TestMain(m *testing.M) {
	// These tests mostly wait for pods, so the number of cores is no reason to hold one back.
	if err := flag.Set("test.parallel", "8"); err != nil {
		panic(err)
	}
	harness.Main(m)
}

// site is one Jenkins resource in a test's namespace.
type site struct {
	*harness.Namespace
	t    *testing.T
	name string
}

func newSite(t *testing.T, name string) site {
	t.Helper()
	harness.RemoveManager(t)
	return site{harness.New(t), t, name}
}

func (s site) named(name string) site { return site{s.Namespace, s.t, name} }

// step is a subtest that later ones build on, so its failure ends the test.
func (s site) step(name string, run func(site)) {
	s.t.Helper()
	if !s.t.Run(name, func(t *testing.T) { run(site{s.With(t), t, s.name}) }) {
		s.t.FailNow()
	}
}

func (s site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s site) helm(values string, args ...string) {
	s.t.Helper()
	helm := exec.CommandContext(s.t.Context(), machine.Tool(s.t, "helm"), append(args, "--namespace="+s.Name, "--skip-crds", "--values=-")...)
	helm.Stdin = strings.NewReader(values)
	if output, err := helm.CombinedOutput(); err != nil {
		s.t.Fatalf("helm %v: %v\n%s", args, err, output)
	}
}

func (s site) applyCRDs() { s.applyCRDsOf(machine.Repository("deploy", "chart")) }

func (s site) applyCRDsOf(chart string) {
	s.t.Helper()
	s.Kubectl("apply", "--server-side", "--force-conflicts", "-f", filepath.Join(chart, "crds"))
	s.Eventually("the CRD", func() error { return s.Client.List(s.t.Context(), &v1alpha2.JenkinsList{}) })
}

func (s site) installManager(image string) {
	s.t.Helper()
	s.helm(fmt.Sprintf(`{operator: {image: %q}, jenkins: {enabled: false, backup: {pvc: {enabled: false}}}}`, image),
		"upgrade", "--install", "ci", machine.Repository("deploy", "chart"))
}

func (s site) importSidecar() {
	s.t.Helper()
	built, err := images.BuildUpstreamSidecar(s.t.Context(), machine.Require(s.t, "UPSTREAM_BACKUP_SCRIPTS"))
	s.check(err)
	s.check(harness.Cluster(s.t).Import(s.t.Context(), map[string]v1.Image{images.UpstreamSidecar: built}))
}

func (s site) object() string { return "jenkins/" + s.name }

func (s site) patch(spec string) {
	s.t.Helper()
	s.Kubectl("patch", s.object(), "--type=merge", "--patch", "spec: "+spec)
}

func (s site) restart(token string) {
	s.t.Helper()
	s.Kubectl("annotate", "--overwrite", s.object(), v1alpha2.RestartAnnotation+"="+token)
}

func (s site) resource() *v1alpha2.Jenkins {
	s.t.Helper()
	var resource v1alpha2.Jenkins
	s.check(s.Client.Get(s.t.Context(), s.Key(s.name), &resource))
	return &resource
}

func (s site) awaitStatus(what string, holds func(v1alpha2.JenkinsStatus) bool) (status v1alpha2.JenkinsStatus) {
	s.t.Helper()
	s.Eventually(what, func() error {
		if status = s.resource().Status; !holds(status) {
			return fmt.Errorf("the status is %+v", status)
		}
		return nil
	})
	return status
}

func (s site) pod() *corev1.Pod {
	s.t.Helper()
	var pod corev1.Pod
	s.Eventually("the pod", func() error { return s.Client.Get(s.t.Context(), s.Key("jenkins-"+s.name), &pod) })
	return &pod
}

func (s site) mustKeepPod(uid types.UID) {
	s.t.Helper()
	if pod := s.pod(); pod.UID != uid || pod.DeletionTimestamp != nil {
		s.t.Fatal("the pod was replaced")
	}
}

// awaitNewPod waits until a pod other than the old one serves.
func (s site) awaitNewPod(old types.UID) *corev1.Pod {
	s.t.Helper()
	var pod *corev1.Pod
	s.awaitStatus("a new pod to serve", func(status v1alpha2.JenkinsStatus) bool {
		pod = s.pod()
		return pod.UID != old && pod.CreationTimestamp.Equal(status.ProvisionStartTime) &&
			status.BaseConfigurationCompletedTime != nil && status.UserConfigurationCompletedTime != nil
	})
	return pod
}

func (s site) awaitGone(object string) {
	s.t.Helper()
	s.Eventually(object+" to go", func() error {
		if _, err := s.Get(object); err == nil {
			return errors.New("it is there")
		}
		return nil
	})
}

func (s site) inSidecar(script string) string {
	s.t.Helper()
	return s.Kubectl("exec", "jenkins-"+s.name, "--container=backup", "--", "sh", "-ec", script)
}

// mustHaveBuilds checks that builds 1 to last of a job succeeded, and that no later one exists.
func (s site) mustHaveBuilds(job string, last int) {
	s.t.Helper()
	jenkins := s.Jenkins(s.name)
	if page := jenkins.WaitPath("/job/" + job + "/api/json"); !strings.Contains(page, fmt.Sprintf(`"nextBuildNumber":%d`, last+1)) {
		s.t.Fatalf("the next build of %s is not #%d: %s", job, last+1, page)
	}
	for number := 1; number <= last; number++ {
		if console, err := jenkins.Get(s.t.Context(), fmt.Sprintf("/job/%s/%d/consoleText", job, number)); !strings.Contains(console, "Finished: SUCCESS") {
			s.t.Fatalf("%s #%d: %v\n%s", job, number, err, console)
		}
	}
}
