package takeover

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/api/v1alpha2"
	"majordomo/test/cluster"
	"majordomo/test/harness"
	"majordomo/test/machine"
)

// leave creates objects as the Jenkins Operator would have: under its name, and owned by the resource.
// The pods are busybox, which answers the probes and has one job with one build.
func (s site) leave(manifests string) {
	s.t.Helper()
	for decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(manifests), 4096); ; {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return
		}
		s.check(err)
		status, hasStatus := object.Object["status"]
		for _, field := range []string{"status", "metadata.uid", "metadata.resourceVersion", "metadata.managedFields", "metadata.ownerReferences",
			"spec.clusterIP", "spec.clusterIPs", "spec.nodeName", "spec.volumeName"} {
			unstructured.RemoveNestedField(object.Object, strings.Split(field, ".")...)
		}
		object.SetNamespace(s.Name)
		if object.GetKind() != "Jenkins" {
			object.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(s.resource(), v1alpha2.GroupVersion.WithKind("Jenkins"))})
		}
		if object.GetKind() == "Pod" {
			containers, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "containers")
			for _, container := range containers.([]any) {
				standInFor(container.(map[string]any))
			}
		}
		s.check(s.Client.Create(s.t.Context(), object, client.FieldOwner("manager")))
		if object.GetKind() == "Jenkins" && hasStatus {
			object.Object["status"] = status
			s.check(s.Client.Status().Update(s.t.Context(), object, client.FieldOwner("manager")))
		}
	}
}

func standInFor(container map[string]any) {
	work := "sleep 9999"
	if container["name"] == "jenkins-master" {
		work = `mkdir -p $JENKINS_HOME/jobs/app/builds/1; cd $JENKINS_HOME/jobs/app
			echo '<flow-definition/>' >config.xml; echo 2 >nextBuildNumber
			echo '<build><result>SUCCESS</result></build>' >builds/1/build.xml; echo 'Finished: SUCCESS' >builds/1/log
			httpd -f -p 8080`
	}
	container["image"], container["command"] = cluster.Busybox, []any{"sh", "-c", "trap exit TERM; {\n" + work + "\n} & wait"}
	for _, field := range []string{"livenessProbe", "readinessProbe", "resources"} {
		delete(container, field)
	}
}

// TestAdoptsWhatWasStored starts from the objects that the Jenkins Operator's real manager left in a cluster.
func TestAdoptsWhatWasStored(t *testing.T) {
	t.Parallel()
	read := func(name string) string {
		text, err := os.ReadFile(machine.Shared(t, "data", "upstream-stored", name))
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	applied, _, _ := strings.Cut(read("applied.yaml"), "apiVersion: jenkins.io")
	s := newSite(t, "example")
	harness.NeedStandIn(t)
	s.applyCRDs()
	s.Apply(applied)
	// A build from source records no version.
	s.leave(strings.NewReplacer("jenkins-stand-in:1", "jenkins-stand-in:local", "  operatorVersion: v0.9.0-beta2\n", "").Replace(read("jenkins.yaml")))
	pod, others, _ := strings.Cut(read("created.yaml"), "\n---\n")
	s.leave(others)
	s.leave(pod)
	s.WaitCondition("pod/jenkins-example", "Ready", "True")
	old, before := s.pod(), s.resource()
	const service, agent = "service/jenkins-operator-http-example", "deployment/seed-job-agent-example"
	identities := func() string {
		return s.Kubectl("get", service, agent, "rolebinding/jenkins-operator-example", "secret/jenkins-operator-credentials-example",
			"--output=jsonpath={range .items[*]}{.metadata.uid} {.metadata.generation} {.spec.clusterIP} {.data}{end}")
	}
	found := identities()
	s.installManager(harness.ManagerImage(t))

	s.step("all stays as it is, and backups go on", func(s site) {
		s.WaitCondition(s.object(), "Ready", "True", "Jenkins Operator's pod")
		status := s.awaitBackupAfter(before.Status.LastBackup)
		if status.RestoredBackup != before.Status.RestoredBackup || !status.UserConfigurationCompletedTime.Equal(before.Status.UserConfigurationCompletedTime) {
			s.t.Errorf("the status is %+v", status)
		}
		if now := identities(); now != found || s.resource().Generation != before.Generation {
			s.t.Errorf("these changed:\n%s\n%s", found, now)
		}
		s.mustKeepPod(old.UID)
	})
	s.step("what needs no supervisor changes live", func(s site) {
		s.patch("{service: {type: NodePort}, master: {labels: {team: a}}, backup: {interval: 1}}")
		s.WaitCondition(s.object(), "Ready", "True")
		s.awaitBackupAfter(s.resource().Status.LastBackup + 1)
		if kind := s.Kubectl("get", service, "--output=jsonpath={.spec.type}"); kind != "NodePort" || s.pod().Labels["team"] != "a" {
			s.t.Errorf("the Service is a %s, and the pod's labels are %v", kind, s.pod().Labels)
		}
		s.mustKeepPod(old.UID)
	})
	s.step("an invalid spec stops no backup", func(s site) {
		s.patch("{roles: [{kind: ClusterRole, name: admin}]}")
		s.WaitCondition(s.object(), "Stalled", "True", "RoleNotAllowed")
		s.awaitBackupAfter(s.resource().Status.LastBackup + 1)
		s.mustKeepPod(old.UID)
	})
	s.step("a changed port replaces the old one, and the pod", func(s site) {
		s.patch(fmt.Sprintf(`{roles: null, seedJobs: null, service: {port: 80}, master: {basePlugins: null, plugins: null, containers: [
			{name: jenkins-master, image: %q, resources: {requests: {cpu: 10m}}}, {name: backup, image: %q, imagePullPolicy: Never, command: [sleep, 1h]}]}}`,
			harness.NeedStandIn(s.t), cluster.Busybox))
		s.awaitNewPod(old.UID)
		if ports := s.Kubectl("get", service, "--output=jsonpath={.spec.ports[*].port}"); ports != "80" {
			s.t.Errorf("the Service has ports %s", ports)
		}
		s.awaitGone(agent)
		s.awaitGone("configmap/jenkins-operator-scripts-example")
	})
}

// leftBehind is a running Jenkins with the given spec and status, in YAML's flow style without the braces.
func leftBehind(name, image, spec, status string) string {
	return fmt.Sprintf(`
apiVersion: jenkins.io/v1alpha2
kind: Jenkins
metadata: {name: %[1]s}
spec: {master: {image: %[2]q, resources: {requests: {cpu: 10m}}}, %[3]s}
status: {operatorVersion: v0.8.1, provisionStartTime: "2024-01-01T00:00:00Z", %[4]s}
---
apiVersion: v1
kind: Pod
metadata: {name: jenkins-%[1]s, labels: {app: jenkins-operator, jenkins-cr: %[1]s}}
spec:
  restartPolicy: Never
  containers: [{name: jenkins-master, env: [{name: JENKINS_HOME, value: /tmp/home}]}]
---
apiVersion: v1
kind: Secret
metadata: {name: jenkins-operator-credentials-%[1]s}
stringData: {user: jenkins-operator, password: kept}`, name, image, spec, status)
}

func TestAdoptsUnusualPods(t *testing.T) {
	t.Parallel()
	s := newSite(t, "plain")
	standIn := harness.NeedStandIn(t)
	const finished = `userConfigurationCompletedTime: "2024-01-01T00:01:00Z"`
	s.applyCRDs()
	s.leave(leftBehind("plain", standIn, "", finished))
	s.named("unrestored").leave(leftBehind("unrestored", standIn, `
  backup: {containerName: jenkins-master, makeBackupBeforePodDeletion: true, action: {exec: {command: [sh, -c, 'test ! -d /tmp/home']}}},
  restore: {containerName: jenkins-master, action: {exec: {command: [sh, -c, 'echo $0 >/tmp/restored']}}}`, "lastBackup: 7, pendingBackup: 7"))
	s.WaitCondition("pod/jenkins-plain", "Ready", "True")
	plain, unrestored := s.pod(), s.named("unrestored").pod()
	s.installManager(harness.ManagerImage(t))

	s.step("one that was not yet restored is replaced, and never backed up", func(s site) {
		s = s.named("unrestored")
		if status := s.awaitRestored(unrestored); status.RestoredBackup != 7 || status.LastBackup != 8 {
			s.t.Errorf("the status is %+v", status)
		}
		if restored := s.Kubectl("exec", "jenkins-unrestored", "--", "cat", "/tmp/restored"); restored != "7" {
			s.t.Errorf("backup %s was restored", restored)
		}
	})
	s.step("one without a backup is kept while its history has nowhere to go", func(s site) {
		s.WaitCondition(s.object(), "Ready", "True")
		s.WaitCondition(s.object(), "BackedUp", "False", "AdoptedWithoutBackup", "majordomo restart plain")
		s.patch("{history: {s3: {bucket: b, endpoint: http://127.0.0.1:1}}}")
		s.WaitCondition(s.object(), "Stalled", "True", "HistoryUnsafe", "spec.history.volume")
		s.patch("{history: null}")
		s.WaitCondition(s.object(), "Ready", "True")
		s.mustKeepPod(plain.UID)
	})
	s.step("a new password replaces it, and its history comes along", func(s site) {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: "jenkins-operator-credentials-plain"}}
		s.check(s.Client.Patch(s.t.Context(), secret, client.RawPatch("application/merge-patch+json", []byte(`{"stringData": {"password": "new"}}`))))
		s.awaitNewPod(plain.UID)
		s.mustHaveBuilds("app", 1)
		_, err := s.Jenkins(s.name).As("jenkins-operator", "new").Get(s.t.Context(), "/api/json")
		s.check(err)
	})
}
