// Package jenkins tests the Jenkins resource on a real cluster, with a real Jenkins.
package jenkins

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"majordomo/test/harness"
	"majordomo/test/jenkinsapi"
)

func TestMain(m *testing.M) { harness.Main(m) }

func start(t *testing.T) *harness.Namespace {
	t.Helper()
	harness.NeedJenkins(t)
	harness.NeedManager(t)
	ns := harness.New(t)
	ns.Restrict()
	return ns
}

// put applies a ConfigMap or a Secret with exactly these values.
func put(ns *harness.Namespace, kind, name string, data map[string]string) {
	field := map[string]string{"ConfigMap": "data", "Secret": "stringData"}[kind]
	encoded, _ := json.Marshal(map[string]any{"apiVersion": "v1", "kind": kind, "metadata": map[string]string{"name": name}, field: data})
	ns.Apply(string(encoded))
}

func patch(ns *harness.Namespace, name, spec string) {
	ns.Kubectl("patch", "jenkins", name, "--type=merge", "--patch", "spec: "+spec)
}

func field(ns *harness.Namespace, object, path string) string {
	return ns.Kubectl("get", object, "--output=jsonpath={"+path+"}")
}

// await waits until a Groovy expression has the wanted value.
func await(ns *harness.Namespace, jenkins harness.Jenkins, expression, want string) {
	ns.Eventually(expression, func() error {
		if got := jenkins.Groovy("print(" + expression + ")"); got != want {
			return fmt.Errorf("got %q, want %q", got, want)
		}
		return nil
	})
}

// jvmID changes when the JVM restarts.
func jvmID(jenkins harness.Jenkins) string { return jenkins.Groovy("print(Jenkins.SESSION_HASH)") }

func mustContain(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, part := range wanted {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// step is a subtest that later ones build on, so its failure ends the test.
func step(t *testing.T, ns *harness.Namespace, name string, run func(*testing.T, *harness.Namespace)) {
	t.Helper()
	if !t.Run(name, func(t *testing.T) { run(t, ns.With(t)) }) {
		t.FailNow()
	}
}

func finished(t *testing.T, jenkins harness.Jenkins, job string, number int) jenkinsapi.Build {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	jenkins.WaitPath(fmt.Sprintf("%s/%d/api/json", jenkinsapi.JobPath(job), number))
	build, err := jenkins.Wait(ctx, job, number)
	if err != nil {
		t.Fatal(err)
	}
	return build
}

func evict(t *testing.T, ns *harness.Namespace, name string) {
	t.Helper()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: ns.Name, Name: name}}
	if err := ns.Client.SubResource("eviction").Create(t.Context(), pod, &policyv1.Eviction{}); err != nil {
		t.Fatal(err)
	}
}

func awaitNewPod(ns *harness.Namespace, name, oldUID string) {
	ns.Eventually("a new pod", func() error {
		pod, err := ns.Get("pod/jenkins-" + name)
		if err == nil && string(pod.GetUID()) == oldUID {
			return errors.New("the old pod is still there")
		}
		return err
	})
	ns.WaitCondition("jenkins/"+name, "Ready", "True")
}
