package jenkins

import (
	"fmt"
	"testing"

	"majordomo/test/harness"
)

// These tests are about what surrounds Jenkins, so they run the stand-in, which starts at once.

func standIn(t *testing.T, spec string) *harness.Namespace {
	t.Helper()
	image := harness.NeedStandIn(t)
	harness.NeedManager(t)
	ns := harness.New(t)
	ns.Restrict()
	ns.Apply(standInResource(image, "a"))
	if spec != "" {
		patch(ns, "a", spec)
	}
	return ns
}

func standInResource(image, name string) string {
	return fmt.Sprintf(`{apiVersion: jenkins.io/v1alpha2, kind: Jenkins, metadata: {name: %s},
  spec: {master: {image: "%s", resources: {requests: {cpu: 10m}}}}}`, name, image)
}

func awaitField(ns *harness.Namespace, object, path, want string) {
	ns.Eventually(object+" "+path, func() error {
		got, err := ns.TryKubectl("get", object, "--ignore-not-found", "--output=jsonpath={"+path+"}")
		if err == nil && got != want {
			return fmt.Errorf("got %q, want %q", got, want)
		}
		return err
	})
}

func TestStandInRolesStayBelowTheManagers(t *testing.T) {
	t.Parallel()
	ns := standIn(t, `{roles: [{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}, {apiGroup: "", kind: Role, name: reader}]}`)
	ns.WaitCondition("jenkins/a", "Stalled", "True", "Role reader does not exist")
	ns.Kubectl("create", "role", "reader", "--verb=get", "--resource=services")
	ns.Kubectl("create", "role", "binder", "--verb=create", "--resource=rolebindings")
	ns.WaitCondition("jenkins/a", "Ready", "True")
	bindings := func(want string) { awaitField(ns, "rolebindings", ".items[*].metadata.name", want) }
	bindings("jenkins-operator-a jenkins-operator-a-cr-view jenkins-operator-a-r-reader")

	managers := ns.Kubectl("get", "clusterrolebindings", "--output=jsonpath={.items[?(@.subjects[0].namespace=='"+harness.ManagerNamespace+"')].roleRef.name}")
	for _, role := range []string{"kind: Role, name: binder", "kind: ClusterRole, name: " + managers} {
		patch(ns, "a", `{roles: [{apiGroup: rbac.authorization.k8s.io, `+role+`}]}`)
		ns.WaitCondition("jenkins/a", "Stalled", "True", "RoleNotAllowed", "spec.roles[0]", "--bindable-roles")
	}
	bindings("jenkins-operator-a jenkins-operator-a-cr-view jenkins-operator-a-r-reader")
	patch(ns, "a", `{roles: null}`)
	bindings("jenkins-operator-a")
}

func TestStandInIsKeptBesideBrokenNeighbours(t *testing.T) {
	t.Parallel()
	ns := standIn(t, "")
	ns.Kubectl("create", "serviceaccount", "jenkins-operator-taken")
	ns.Apply(standInResource("localhost/absent:1", "unpullable") + "\n---\n" + standInResource(harness.NeedStandIn(t), "taken"))
	patch(ns, "unpullable", `{master: {imagePullPolicy: Never}}`)
	ns.WaitCondition("jenkins/unpullable", "Stalled", "True", "ImagePullFailed", "localhost/absent:1")
	ns.WaitCondition("jenkins/taken", "Stalled", "True", "NameTaken", "ServiceAccount jenkins-operator-taken")
	ns.WaitCondition("jenkins/a", "Ready", "True")

	// What others change of ours comes back; what they add stays.
	const service = "service/jenkins-operator-http-a"
	ns.Kubectl("patch", service, "--patch", `{"metadata": {"annotations": {"theirs": "kept"}}, "spec": {"selector": {"jenkins-cr": "other"}}}`)
	awaitField(ns, service, ".spec.selector.jenkins-cr}{.metadata.annotations.theirs", "akept")
	patch(ns, "a", `{service: {port: 80, type: NodePort}}`)
	awaitField(ns, service, ".spec.ports[*].port}{.spec.type", "80NodePort")

	// A broken spec does not keep the last good pod from returning.
	pod := field(ns, "pod/jenkins-a", ".metadata.uid")
	patch(ns, "a", `{master: {plugins: [{name: git, version: 0.20}]}}`)
	ns.WaitCondition("jenkins/a", "Stalled", "True", "spec.master.plugins[0].version", "quotes")
	ns.Kubectl("delete", "pod", "jenkins-a")
	ns.Kubectl("wait", "--for=create", "pod/jenkins-a", "--timeout=5m")
	ns.Kubectl("wait", "--for=condition=Ready", "pod/jenkins-a", "--timeout=5m")
	patch(ns, "a", `{master: {plugins: null}}`)
	awaitNewPod(ns, "a", pod)

	patch(ns, "unpullable", `{master: {image: "`+harness.NeedStandIn(t)+`"}}`)
	ns.WaitCondition("jenkins/unpullable", "Ready", "True")
}

func TestStandInPodSettingsArriveOrRollBack(t *testing.T) {
	t.Parallel()
	ns := standIn(t, "")
	ns.WaitCondition("jenkins/a", "Ready", "True")
	pod := field(ns, "pod/jenkins-a", ".metadata.uid")
	patch(ns, "a", `{master: {ports: [{name: ssh, containerPort: 2222}], initContainers: [{name: prepare, image: "localhost/busybox:local", command: ["true"], resources: {requests: {cpu: 1m}}}],
  affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: absent, operator: DoesNotExist}]}]}}}}}`)
	awaitNewPod(ns, "a", pod)
	mustContain(t, field(ns, "pod/jenkins-a", ".spec"), `"containerPort":2222`, `"name":"prepare"`, `"key":"absent"`)

	patch(ns, "a", `{master: {env: [{name: A, valueFrom: {secretKeyRef: {name: absent, key: a}}}]}}`)
	ns.WaitCondition("jenkins/a", "Stalled", "True", "Secret absent does not exist", "spec.master.env[0].valueFrom.secretKeyRef.name")
	put(ns, "Secret", "absent", map[string]string{"other": "value"})
	ns.WaitCondition("jenkins/a", "Stalled", "True", "ContainerFailed", "key a", "last good revision")
	ns.WaitCondition("jenkins/a", "Available", "True")
	ns.WaitCondition("jenkins/a", "Ready", "False", "ContainerFailed")
	awaitField(ns, "events", `.items[?(@.reason=="PodCreation")].reason`, "PodCreation PodCreation PodCreation PodCreation")

	ns.Kubectl("create", "quota", "small", "--hard=requests.cpu=100m")
	awaitField(ns, "resourcequota/small", ".status.hard.requests\\.cpu", "100m")
	patch(ns, "a", `{master: {env: null, resources: {requests: {cpu: 200m}}}}`)
	ns.WaitCondition("jenkins/a", "Stalled", "True", "PodRefused", "exceeded quota", "present pod is kept")
	ns.WaitCondition("jenkins/a", "Available", "True")
}

func TestStandInTakesANewPasswordAndSurvivesCrashes(t *testing.T) {
	t.Parallel()
	ns := standIn(t, "")
	ns.WaitCondition("jenkins/a", "Ready", "True")
	pod := field(ns, "pod/jenkins-a", ".metadata.uid")
	ns.Kubectl("patch", "secret", "jenkins-operator-credentials-a", "--patch", `{"stringData": {"password": "a-new-password"}}`)
	jenkins := ns.Jenkins("a").As("jenkins-operator", "a-new-password")
	jenkins.WaitPath("/api/json")

	// The JVM comes back although its Secret has gone. The kill spares PID 1, which is the supervisor.
	put(ns, "Secret", "values", map[string]string{"A": "b"})
	put(ns, "ConfigMap", "files", map[string]string{"a.yaml": "jenkins: {systemMessage: hello}"})
	patch(ns, "a", `{configurationAsCode: {configurations: [{name: files}], secret: {name: values}}}`)
	ns.WaitCondition("jenkins/a", "Ready", "True")
	ns.Kubectl("delete", "secret", "values")
	ns.WaitCondition("jenkins/a", "Stalled", "True", "Secret values")
	ns.Kubectl("exec", "jenkins-a", "--", "sh", "-c", "kill -9 -1")
	jenkins.WaitPath("/api/json")
	ns.WaitCondition("jenkins/a", "Available", "True")
	put(ns, "Secret", "values", map[string]string{"A": "b"})
	ns.WaitCondition("jenkins/a", "Ready", "True")
	_, _ = ns.TryKubectl("exec", "jenkins-a", "--", "sh", "-c", "kill 1")
	awaitField(ns, "pod/jenkins-a", ".status.containerStatuses[0].restartCount}{.status.containerStatuses[0].ready", "1true")
	ns.WaitCondition("jenkins/a", "Ready", "True")
	jenkins.WaitPath("/api/json")
	if field(ns, "pod/jenkins-a", ".metadata.uid") != pod {
		t.Error("the pod was replaced")
	}
}

// It takes the whole cluster's default class away, so it does not run in parallel.
func TestStandInStartsWithoutAStorageClass(t *testing.T) {
	image := harness.NeedStandIn(t)
	harness.NeedManager(t)
	ns := harness.New(t)
	setDefault := func(value string) {
		ns.Kubectl("annotate", "storageclass", "--all", "--overwrite", "storageclass.kubernetes.io/is-default-class="+value)
	}
	setDefault("false")
	defer setDefault("true")
	ns.Apply(standInResource(image, "a"))
	ns.WaitCondition("jenkins/a", "Ready", "True")
	ns.WaitCondition("jenkins/a", "BackedUp", "False", "NoStorageClass", "spec.history.s3")

	// Following that advice keeps what was built meanwhile.
	jenkins, pod := ns.Jenkins("a"), field(ns, "pod/jenkins-a", ".metadata.uid")
	jenkins.WaitPath("/api/json")
	if err := jenkins.CreatePipeline(t.Context(), "early", "echo 'built'"); err != nil {
		t.Fatal(err)
	}
	jenkins.Succeed("early")
	ns.Apply(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: mine},
  spec: {storageClassName: local, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`)
	patch(ns, "a", `{history: {volume: {claimName: mine}}}`)
	awaitNewPod(ns, "a", pod)
	jenkins.WaitPath("/job/early/1/consoleText")
}
