package podguard

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func podOf(t *testing.T, text string) *corev1.Pod {
	t.Helper()
	var pod corev1.Pod
	if err := yaml.UnmarshalStrict([]byte(text), &pod); err != nil {
		t.Fatal(err)
	}
	return &pod
}

func TestEveryWayToAControllersThingsIsFound(t *testing.T) {
	for text, want := range map[string]string{
		`spec: {serviceAccountName: builds, volumes: [{secret: {secretName: mine}}, {persistentVolumeClaim: {claimName: cache}}]}`: "",
		`spec: {serviceAccount: jenkins-operator-other}`:                                            "service account jenkins-operator-other",
		`spec: {volumes: [{projected: {sources: [{secret: {name: casc}}]}}]}`:                       "Secret casc",
		`spec: {volumes: [{csi: {nodePublishSecretRef: {name: casc}}}]}`:                            "Secret casc",
		`spec: {initContainers: [{envFrom: [{secretRef: {name: jenkins-operator-keys-a}}]}]}`:       "Secret jenkins-operator-keys-a",
		`spec: {containers: [{env: [{valueFrom: {secretKeyRef: {name: casc}}}]}]}`:                  "Secret casc",
		`spec: {volumes: [{persistentVolumeClaim: {claimName: home}}]}`:                             "claim home",
		`spec: {volumes: [{ephemeral: {volumeClaimTemplate: {spec: {dataSource: {name: home}}}}}]}`: "claim home",
		`metadata: {labels: {app: jenkins-operator, jenkins-cr: a}}`:                                "labels app=jenkins-operator and jenkins-cr",
	} {
		if got := strings.Join(Check(podOf(t, text), Protected{Secrets: []string{"casc"}, Claims: []string{"home"}}), ", "); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestRestrictFillsInOnlyWhatIsUnsaid(t *testing.T) {
	const restricted = `runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}`
	got := podOf(t, `spec: {containers: [{}, {securityContext: {runAsUser: 0}}, {securityContext: {privileged: true}}]}`)
	Restrict(&got.Spec, false)
	want := podOf(t, `spec: {securityContext: {runAsUser: 1000, fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch}, containers: [
  {securityContext: {`+restricted+`}}, {securityContext: {runAsUser: 0}}, {securityContext: {privileged: true, runAsUser: 0}}]}`)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}

	assigned := podOf(t, `spec: {containers: [{}]}`)
	if Restrict(&assigned.Spec, true); assigned.Spec.SecurityContext.RunAsUser != nil || assigned.Spec.SecurityContext.FSGroup != nil {
		t.Error("a user was forced where the platform assigns one")
	}
}
