package deploy_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"majordomo/test/machine"
)

// install leaves out the CRDs, which the control plane has, and which are slow to apply.
func install(namespace string, args ...string) []string {
	return append([]string{"upgrade", "--install", "ci", "chart", "--skip-crds", "--namespace=" + namespace, "--set=jenkins.namespace=" + namespace}, args...)
}

func (s shell) get(namespace, object, path string) string {
	s.Helper()
	return s.must("kubectl", "get", "-n", namespace, object, "-o", "jsonpath={"+path+"}")
}

func TestInstallUpgradeUninstall(t *testing.T) {
	s := online(t, "life")
	s.must("kubectl", "label", "namespace", "life", "pod-security.kubernetes.io/warn=restricted")
	notes := s.must("helm", install("life", "--skip-crds=false", "--set=webhook.enabled=true")...)
	if !strings.Contains(notes, "majordomo -n life open jenkins") {
		t.Errorf("the notes lack the next step:\n%s", notes)
	}
	// The manager writes its authority into the configuration, and can widen nothing there.
	patch := func(fields string, args ...string) []string {
		return append(args, "patch", "validatingwebhookconfiguration/ci-webhook", "--as=system:serviceaccount:life:jenkins-operator",
			"-p", `{"webhooks": [{`+fields+`}]}`)
	}
	const ours = `"name": "vjenkins.kb.io", `
	for _, fields := range []string{
		ours + `"rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["secrets"], "operations": ["CREATE"]}]`,
		ours + `"namespaceSelector": null`,
		ours + `"clientConfig": {"service": {"name": "other"}}`,
		`"name": "second.kb.io", "sideEffects": "None", "admissionReviewVersions": ["v1"], "clientConfig": {"url": "https://127.0.0.1"}`,
	} {
		s.eventuallyRefused("the manager may set the caBundle", "kubectl", patch(fields, "--dry-run=server")...)
	}
	s.must("kubectl", patch(ours+`"clientConfig": {"caBundle": "Y2E="}`)...)
	s.must("helm", install("life", "--set=webhook.enabled=true")...)
	if s.get("life", "validatingwebhookconfiguration/ci-webhook", ".webhooks[0].clientConfig.caBundle") != "Y2E=" {
		t.Error("an upgrade removed the manager's authority")
	}
	for _, object := range []string{"jenkins/jenkins", "deployment/ci-jenkins-operator"} {
		if generation := s.get("life", object, ".metadata.generation"); generation != "1" {
			t.Errorf("an upgrade with the same values changed %s: generation %s", object, generation)
		}
	}
	// With that bundle a call fails before it dials, so this shows which resources go to the webhook.
	s.must("helm", install("life", "--set=webhook.enabled=true,jenkins.validateSecurityWarnings=true")...)
	other := s.file("{apiVersion: jenkins.io/v1alpha2, kind: Jenkins, metadata: {name: other}, spec: {validateSecurityWarnings: true}}")
	s.eventuallyRefused("vjenkins.kb.io", "kubectl", "create", "-n", "life", "-f", other, "--dry-run=server")
	s.must("kubectl", "create", "-n", "default", "-f", other, "--dry-run=server")
	s.must("kubectl", "create", "-n", "life", "-f", s.file("{apiVersion: jenkins.io/v1alpha2, kind: Jenkins, metadata: {name: unchecked}}"))

	deployment := s.file(s.must("kubectl", "get", "-n", "life", "deployment/ci-jenkins-operator", "-o", "yaml"))
	s.must("helm", "uninstall", "ci", "--namespace=life")
	s.must("kubectl", "create", "-f", deployment, "--dry-run=server", "--warnings-as-errors")
	if deleted := s.get("life", "pvc/jenkins-backup", ".metadata.deletionTimestamp"); deleted != "" {
		t.Error("the uninstall deleted the claim")
	}
	s.must("helm", install("life")...)
}

func TestTheManagersRights(t *testing.T) {
	s := online(t, "manager", "team", "builds")
	s.must("helm", "install", "rights", "chart", "--skip-crds", "--namespace=manager", "--values=testdata/every-key.yaml", "--set=webhook.enabled=false")
	for question, want := range map[string]bool{
		"-n team patch jenkins --subresource=status":   true,
		"-n team get pods --subresource=portforward":   true,
		"-n team bind clusterroles/view":               true,
		"-n team bind roles/deployer":                  true,
		"-n builds create pods":                        true,
		"-n manager update leases/c674355f.jenkins.io": true,
		"-n team update jenkins":                       false,
		"-n team update configmaps":                    false, // it stops the Jenkins Operator during an upgrade
		"-n team delete persistentvolumeclaims":        false,
		"-n team bind clusterroles/admin":              false,
		"-n builds create rolebindings":                false,
		"-n manager get secrets":                       false,
		"--all-namespaces list jenkins":                false,
	} {
		ask := strings.Fields("auth can-i --as=system:serviceaccount:manager:jenkins-operator " + question)
		if want {
			s.eventually("kubectl", ask...)
		} else if answer, _ := s.try("kubectl", ask...); !strings.HasPrefix(answer, "no") {
			t.Errorf("%s: got %q", question, answer)
		}
	}
}

func TestTheOwnerOfOneNamespaceCanInstall(t *testing.T) {
	s := online(t, "owned")
	s.must("kubectl", "-n", "owned", "create", "-f", s.file(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role,
  metadata: {name: owner}, rules: [{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]}`))
	s.must("kubectl", "-n", "owned", "create", "rolebinding", "owner", "--role=owner", "--user=owner")
	s.eventually("kubectl", "auth", "can-i", "--as=owner", "-n", "owned", "list", "secrets")
	s.refused(install("owned", "--kube-as-user=owner"), "--set skipCRDCheck=true")
	s.must("helm", install("owned", "--kube-as-user=owner", "--set=skipCRDCheck=true")...)
}

func TestOldCRDsStopAnUpgradeUntilTheNamedCommandHasRun(t *testing.T) {
	s := online(t, "old")
	s.must("helm", install("old")...)
	patch := func(operation string) {
		s.must("kubectl", "patch", "crd/jenkins.jenkins.io", "--type=json", "-p",
			fmt.Sprintf("[{"+operation+"}]", "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties"))
	}
	patch(`"op": "add", "path": "%s/fromANewerRelease", "value": {"type": "string"}`)
	s.must("helm", install("old")...)

	patch(`"op": "remove", "path": "%s/seedJobs/items/properties/pollSCM"`)
	s.refused(install("old", "--set=jenkins.image=new:1"), "Jenkins.spec.seedJobs.pollSCM is missing",
		"| kubectl apply --server-side --force-conflicts -f -")
	if generation := s.get("old", "jenkins/jenkins", ".metadata.generation"); generation != "1" {
		t.Error("the refused upgrade changed the resource")
	}
	s.must("kubectl", "apply", "--server-side", "--force-conflicts", "-f", s.file(s.must("helm", "show", "crds", "chart")))
	s.must("helm", install("old", "--set=jenkins.image=new:1")...)
}

func TestPlainManifestsApplyAgainAndAgain(t *testing.T) {
	s := online(t, "plain")
	for range 2 {
		s.must("kubectl", "apply", "--server-side", "-n", "plain", "-f", "all-in-one.yaml")
		s.must("kubectl", "apply", "--server-side", "-n", "default", "-f", "all-in-one-webhook.yaml")
	}
	s.eventually("kubectl", "auth", "can-i", "--as=system:serviceaccount:plain:jenkins-operator", "-n", "plain", "list", "jenkins")
}

func TestRealValuesFilesInstallAfterTheNamedFix(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(machine.Shared(t, "data", "manifests"), "values-*.yaml"))
	if len(files) == 0 {
		t.Fatal("no values files")
	}
	pinnedOperator := regexp.MustCompile(`(?m)^  image: .*operator:v0.*\n`)
	unquotedVersion := regexp.MustCompile(`(?m)version: (\d+\.\d+)$`)
	for i, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			namespace := fmt.Sprint("real-", i)
			s := online(t, namespace)
			text := readFile(t, file)
			fixes := []string{"Remove operator.image"}
			for _, match := range unquotedVersion.FindAllStringSubmatch(text, -1) {
				fixes = append(fixes, "read it as the number "+strings.TrimRight(match[1], "0")+",")
			}
			s.refused(install(namespace, "--values", file), fixes...)

			fixed := s.file(unquotedVersion.ReplaceAllString(pinnedOperator.ReplaceAllString(text, ""), `version: "$1"`))
			for range 2 {
				s.must("helm", install(namespace, "--values", fixed)...)
			}
			objects := s.file(s.must("helm", "get", "manifest", "ci", "--namespace="+namespace))
			for range 2 {
				s.must("kubectl", "apply", "--server-side", "--validate=strict", "-f", objects)
			}
		})
	}
}
