package deploy_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"majordomo/api/v1alpha2"
	"majordomo/internal/instance"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEveryKeyReachesTheResource(t *testing.T) {
	objects := render(t, readFile(t, "testdata/every-key.yaml"))
	var want any
	if err := yaml.Unmarshal([]byte(readFile(t, "testdata/every-key.jenkins.yaml")), &want); err != nil {
		t.Fatal(err)
	}
	decode[v1alpha2.Jenkins](t, objects, "Jenkins team/main")
	if diff := cmp.Diff(want, *decode[any](t, objects, "Jenkins team/main")); diff != "" {
		t.Error(diff)
	}
	files := decode[corev1.ConfigMap](t, objects, "ConfigMap team/both").Data
	if diff := cmp.Diff(map[string]string{"a.groovy": "println '{{ \\n }}'\n\n", "a.yaml": "a: ${B} <&>\n"}, files); diff != "" {
		t.Error(diff)
	}
	if class := decode[corev1.PersistentVolumeClaim](t, objects, "PersistentVolumeClaim team/jenkins-backup").Spec.StorageClassName; class == nil || *class != "" {
		t.Errorf(`className "-" gave %v`, class)
	}
	pod := decode[appsv1.Deployment](t, objects, "Deployment ops/boss").Spec.Template.Spec
	want = []string{
		"--supervisor-image=registry.example.com/manager:1", "--agent-image=agent:1", "--agent-namespaces=team:builds",
		"--bindable-roles=Role/deployer,ClusterRole/edit", "--validate-security-warnings", "--zap-log-level=debug",
	}
	if diff := cmp.Diff(want, pod.Containers[0].Args); diff != "" {
		t.Error(diff)
	}
}

func TestHistory(t *testing.T) {
	for name, test := range map[string]struct{ values, want string }{
		"default":          {"", "claim jenkins-backup"},
		"old stock image":  {"backup: {image: 'virtuslab/jenkins-operator-backup-pvc:v0.1.0'}", "claim jenkins-backup"},
		"own claim":        {"volumes: [{name: backup, persistentVolumeClaim: {claimName: mine}}]", "claim mine"},
		"other volumes":    {"volumes: [{name: cache, emptyDir: {}}]", "claim jenkins-backup, volume cache"},
		"no claim at all":  {"volumes: [], backup: {pvc: {enabled: false}}", "default store"},
		"object storage":   {"history: {s3: {bucket: b}}", "bucket b"},
		"off":              {"backup: {enabled: false}", "disabled"},
		"own image":        {"backup: {image: 's3-backup:1'}", "sidecar, volume backup"},
		"own command":      {"backup: {backupCommand: [/mine.sh]}", "sidecar, volume backup"},
		"not a claim":      {"volumes: [{name: backup, nfs: {server: s, path: /}}]", "sidecar, volume backup"},
		"below the root":   {"backup: {env: [{name: BACKUP_DIR, value: /backup/a}]}", "sidecar, volume backup"},
		"forced sidecar":   {"backup: {method: sidecar}", "sidecar, volume backup"},
		"forced snapshots": {"backup: {method: snapshots, image: 's3-backup:1'}", "claim jenkins-backup"},
	} {
		t.Run(name, func(t *testing.T) {
			spec := renderSpec(t, "jenkins: {"+test.values+"}")
			var got string
			switch history := spec.History; {
			case spec.Backup.ContainerName != "" && len(spec.Master.Containers) == 2 && history == nil:
				got = "sidecar"
			case history == nil:
				got = "default store"
			case history.Disabled:
				got = "disabled"
			case history.Volume != nil:
				got = "claim " + history.Volume.ClaimName
			case history.S3 != nil:
				got = "bucket " + history.S3.Bucket
			}
			for _, volume := range spec.Master.Volumes {
				got += ", volume " + volume.Name
			}
			if got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestAnAdoptedSidecarKeepsItsInterval(t *testing.T) {
	if backup := renderSpec(t, "jenkins: {backup: {interval: 3600}}").Backup; backup.Interval != 3600 || backup.ContainerName != "" {
		t.Errorf("spec.backup is %+v", backup)
	}
}

func TestRightsFollowTheWatchedNamespaces(t *testing.T) {
	for values, want := range map[string]string{
		"":                          "Role default",
		"jenkins: {enabled: false}": "Role ops",
		"{jenkins: {enabled: false}, operator: {watchNamespace: a}}":                   "Role a",
		"operator: {watchNamespace: unused, watchNamespaces: [a, b, default]}":         "Role a, Role b, Role default",
		"operator: {watchAllNamespaces: true}":                                         "ClusterRole ",
		"{jenkins: {namespace: ''}, operator: {allowOwnNamespace: true}}":              "ClusterRole ",
		"{jenkins: {enabled: false, namespace: ''}, operator: {watchNamespaces: [a]}}": "Role a",
	} {
		var got []string
		for key, document := range render(t, values) {
			if document.Name == "jenkins-operator" && strings.HasSuffix(document.Kind, "Role") {
				got = append(got, strings.TrimSuffix(key, "/jenkins-operator"))
			}
		}
		slices.Sort(got)
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q, want %q", values, got, want)
		}
	}
}

func TestCertManagerSuppliesTheMountedCertificate(t *testing.T) {
	objects := render(t, "webhook: {enabled: true, certificate: {certManager: true, duration: 100h}}")
	certificate := (*decode[map[string]any](t, objects, "Certificate ops/jenkins-webhook-certificate"))["spec"].(map[string]any)
	volumes := decode[appsv1.Deployment](t, objects, "Deployment ops/ci-jenkins-operator").Spec.Template.Spec.Volumes
	if certificate["duration"] != "100h" || certificate["secretName"] != volumes[1].Secret.SecretName {
		t.Errorf("certificate %v, volumes %v", certificate, volumes)
	}
	if objects["ClusterRole /ci-webhook"] != nil {
		t.Error("the manager may edit the webhook, though cert-manager does that")
	}
}

func TestBadValuesAreNamed(t *testing.T) {
	s := offline(t)
	for values, words := range map[string][]string{
		"jenkins: {imagePulPolicy: Always}":                     {"imagePulPolicy"},
		"opertor: {}":                                           {"opertor"},
		"jenkins: {seedJobs: [{id: a, repositoryURL: b}]}":      {"seedJobs", "repositoryURL"},
		"jenkins: {spec: {master: {afinity: {}}}}":              {"afinity"},
		"operator: {replicaCount: two}":                         {"replicaCount"},
		"jenkins: {env: {A: b}}":                                {"env"},
		"jenkins: {expose: {kind: Ingress}}":                    {"expose", "host"},
		"operator: {bindableRoles: [edit]}":                     {"bindableRoles"},
		"jenkins: {namespace: ''}":                              {"jenkins.namespace", "operator.allowOwnNamespace=true"},
		"jenkins: {backup: {recoveryOnce: 3}}":                  {"recoveryOnce", "jenkins.backup.method=sidecar"},
		"jenkins: {configuration: {secretData: {A: hunter-2}}}": {"secretData.A", "base64"},
		"{jenkins: {plugins: [{name: git, version: 0.20}]}, operator: {image: 'quay.io/jenkins-kubernetes-operator/operator:v0.8.1'}}": {
			"jenkins.plugins[0].version", "Put it in quotes", "Remove operator.image",
		},
	} {
		s.refused(s.templateArgs(values), words...)
	}
}

func TestTheWebhookNeedsAPolicyBesideAJenkins(t *testing.T) {
	s := offline(t)
	args := append(s.templateArgs("{webhook: {enabled: true}, jenkins: {namespace: ops}}"), "--kube-version=1.29.4")
	s.refused(args, "webhook.certificate.certManager=true")
	if strings.Contains(s.must("helm", append(args, "--set=jenkins.namespace=team")...), "ValidatingAdmissionPolicy") {
		t.Error("Kubernetes 1.29 has no such kind")
	}
}

func TestEmptyValuesMayBeWrittenAnyWay(t *testing.T) {
	want := renderSpec(t, "")
	got := renderSpec(t, `jenkins: {hostAliases: {}, plugins: {}, labels: [], env: null, serviceAccount: null, expose: {},
  configuration: {configurationAsCode: {}, groovyScripts: null, secretData: null}}`)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheChartsCRDsAreCurrent(t *testing.T) {
	files, err := os.ReadDir("crds")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		if readFile(t, "crds/"+file.Name()) != readFile(t, "chart/crds/"+file.Name()) {
			t.Errorf("chart/crds/%s is out of date: run make generate", file.Name())
		}
	}
}

func TestTheManualsValuesRender(t *testing.T) {
	_, monitoring, _ := strings.Cut(readFile(t, "../docs/monitoring.md"), "```yaml\n")
	monitoring, _, _ = strings.Cut(monitoring, "```")
	decode[any](t, render(t, monitoring), "PodMonitor ops/ci-jenkins-operator-monitoring")

	_, example, _ := strings.Cut(readFile(t, "../docs/install.md"), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	jenkins := decode[v1alpha2.Jenkins](t, render(t, example), "Jenkins ci/jenkins")
	if _, errs := instance.New(jenkins, instance.Platform{}); len(errs) > 0 || jenkins.Spec.DrainTimeout == nil {
		t.Errorf("%v, from %+v", errs, jenkins.Spec)
	}
}
