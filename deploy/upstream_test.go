package deploy_test

import (
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"majordomo/test/controlplane"
	"majordomo/test/machine"
)

// UPSTREAM_CHART is the folder chart/jenkins-operator of the Jenkins Operator's repository.
func TestUpgradeFromTheJenkinsOperatorsChart(t *testing.T) {
	theirs := filepath.Join(machine.Require(t, "UPSTREAM_CHART"), "jenkins-operator-0.8.1.tgz")
	s := shell{t, controlplane.Start(t, func(e *envtest.Environment) { e.CRDDirectoryPaths = nil }).Kubeconfig(t)}
	s.must("helm", "install", "ci", theirs, "--namespace=default")
	// Their manager writes its defaults into the resource.
	s.must("kubectl", "patch", "jenkins/jenkins", "--field-manager=manager", "--type=json", "-p",
		`[{"op": "add", "path": "/spec/master/containers/0/command", "value": ["bash"]}]`)
	objects := []string{"jenkins/jenkins", "pvc/jenkins-backup", "deployment/ci-jenkins-operator", "serviceaccount/jenkins-operator"}
	uids := func() string {
		return s.must("kubectl", append([]string{"get", "-o", "jsonpath={.items[*].metadata.uid}"}, objects...)...)
	}
	before := uids()

	upgrade := []string{"upgrade", "ci", "chart", "--namespace=default"}
	s.refused(append(upgrade, "--reuse-values"), "--reset-then-reuse-values", "helm show crds")
	s.must("kubectl", "apply", "--server-side", "--force-conflicts", "-f", s.file(s.must("helm", "show", "crds", "chart")))
	s.eventually("kubectl", "patch", "jenkins/jenkins", "--dry-run=server", "--warnings-as-errors", "--type=merge", "-p", `{"spec": {"suspend": true}}`)

	// Their charts up to 0.8.0 bring such a Deployment with the webhook.
	s.must("kubectl", "create", "-f", s.file(`{apiVersion: apps/v1, kind: Deployment,
  metadata: {name: ci-cert-manager, labels: {app.kubernetes.io/name: cert-manager}, annotations: {meta.helm.sh/release-name: ci}},
  spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}}`))
	s.refused(append(upgrade, "--set=jenkins.backup.pvc.enabled=false"), "would delete the claim jenkins-backup", "set cert-manager.enabled=false")
	upgrade = append(upgrade, "--set=cert-manager.enabled=false")
	s.refused(append(upgrade, "--set=jenkins.namespace=kube-public"), "watches namespace default")
	if strings.HasPrefix(s.must("helm", "version", "--short"), "v3") {
		s.must("helm", upgrade...)
	} else {
		s.must("helm", append(upgrade, "--force-conflicts")...)
	}
	s.must("helm", upgrade...)

	if uids() != before {
		t.Errorf("one of %v was replaced", objects)
	}
	spec := s.get("default", "jenkins/jenkins", ".spec.master.containers[*].name}/{.spec.backup}/{.spec.master.volumes}/{.spec.history.volume.claimName")
	if spec != "jenkins-master///jenkins-backup" {
		t.Errorf("the sidecar did not give way to snapshots on its claim: %s", spec)
	}
}
