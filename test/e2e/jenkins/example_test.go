package jenkins

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"

	"majordomo/internal/podaccess"
	"majordomo/test/harness"
	"majordomo/test/jenkinsapi"
)

const pipelines = `
def pipeline = { String name, String text -> pipelineJob(name) { definition { cps { sandbox(); script(text) } } } }
pipeline('hello', '''podTemplate { node(POD_LABEL) {
  sh 'echo uid=$(id -u); for port in 8077 8078 8079; do nc -w 2 $ADDRESS $port </dev/null && echo open=$port || echo closed=$port; done'
} }''')
pipeline('account', "podTemplate(serviceAccount: 'jenkins-operator-example') { node(POD_LABEL) { sh 'true' } }")
pipeline('secret', "podTemplate(volumes: [secretVolume(secretName: 'jenkins-operator-credentials-example', mountPath: '/s')]) { node(POD_LABEL) { sh 'true' } }")
pipeline('claim', "podTemplate(volumes: [persistentVolumeClaim(claimName: 'jenkins-operator-history-example', mountPath: '/h')]) { node(POD_LABEL) { sh 'true' } }")
`

// TestExample follows one Jenkins from its first apply, since each start costs as much as all the checks.
func TestExample(t *testing.T) {
	ns := start(t)
	injectSidecar(t, ns)
	git := ns.Git(map[string]string{"cicd/jobs/all.jenkins": pipelines})
	stopPolling := pollAnonymously(t, ns)
	ns.Apply(`
apiVersion: jenkins.io/v1alpha2
kind: Jenkins
metadata: {name: example}
spec:
  master: {image: "jenkins/jenkins:lts"}
  seedJobs:
  - {id: jobs, targets: "cicd/jobs/*.jenkins", repositoryBranch: master, repositoryUrl: "` + git.URL + `"}`)
	ns.WaitCondition("jenkins/example", "Ready", "True")
	jenkins, pod := ns.Jenkins("example"), field(ns, "pod/jenkins-example", ".metadata.uid")
	jvm := jvmID(jenkins)

	step(t, ns, "an anonymous client never gets in", func(t *testing.T, _ *harness.Namespace) {
		stopPolling(t)
		if _, err := jenkins.Get(t.Context(), "/cli/"); jenkinsapi.Status(err) != http.StatusNotFound {
			t.Errorf("an administrator finds /cli: %v", err)
		}
		mustContain(t, jenkins.Groovy("print([Jenkins.get().numExecutors, Jenkins.get().mode, Jenkins.get().views*.name.sort()])"),
			"[0, EXCLUSIVE, [all, non-seed-jobs, seed-jobs]]")
	})
	step(t, ns, "the Secret logs in through a port-forward", func(t *testing.T, ns *harness.Namespace) {
		forwarded := podaccess.Pod{Config: ns.Config, Namespace: ns.Name, Name: "jenkins-example"}.HTTPClient()
		for _, key := range []string{"password", "token"} {
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://127.0.0.1:8080/api/json", http.NoBody)
			request.SetBasicAuth(ns.Secret(credentials, "user"), ns.Secret(credentials, key))
			response, err := forwarded.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			if _ = response.Body.Close(); response.StatusCode != http.StatusOK {
				t.Errorf("the %s gives %s", key, response.Status)
			}
		}
	})
	step(t, ns, "a generated Pipeline runs on a pod, which reaches only the probes", func(t *testing.T, ns *harness.Namespace) {
		ns.WaitCondition("jenkins/example", "Seeded", "True")
		jenkins.Groovy(fmt.Sprintf(`Jenkins.get().getItem('hello').addProperty(new ParametersDefinitionProperty(new StringParameterDefinition('ADDRESS', '%s')))
			Jenkins.get().getItem('hello').scheduleBuild2(0)`, field(ns, "pod/jenkins-example", ".status.podIP")))
		build := finished(t, jenkins, "hello", 1)
		mustContain(t, build.Console, "uid=1000", "\nclosed=8077", "\nclosed=8078", "\nopen=8079", "Finished: SUCCESS")
	})
	step(t, ns, "a build pod gets nothing of the controller's", func(t *testing.T, _ *harness.Namespace) {
		for job, refused := range map[string]string{
			"account": "service account jenkins-operator-example", "secret": "Secret " + credentials, "claim": "claim jenkins-operator-history-example",
		} {
			build := jenkins.Build(job)
			mustContain(t, build.Console, "may not use the controller's "+refused)
			if build.Result == "SUCCESS" {
				t.Errorf("%s succeeded", job)
			}
		}
	})
	step(t, ns, "a settled resource causes no writes", func(t *testing.T, ns *harness.Namespace) {
		ns.Eventually("five seconds without a write", func() error {
			if writes := ns.Writes(time.Now().Add(-5 * time.Second)); len(writes) > 0 {
				return fmt.Errorf("%v", writes)
			}
			return nil
		})
		mustContain(t, field(ns, "pod/jenkins-example", ".spec.containers[*].name"), "injected")
		if generation := field(ns, "jenkins/example", ".metadata.generation"); generation != "1" {
			t.Errorf("the generation is %s", generation)
		}
	})

	step(t, ns, "configuration applies live", func(t *testing.T, ns *harness.Namespace) { liveConfiguration(t, ns, jenkins) })
	step(t, ns, "bad input is named, and clears", func(t *testing.T, ns *harness.Namespace) { badInput(t, ns) })
	step(t, ns, "seed jobs take each credential", func(t *testing.T, ns *harness.Namespace) { seedCredentials(t, ns, jenkins) })
	if field(ns, "pod/jenkins-example", ".metadata.uid") != pod || jvmID(jenkins) != jvm {
		t.Fatal("Jenkins was restarted")
	}
	step(t, ns, "another realm locks nobody of ours out", func(t *testing.T, ns *harness.Namespace) { otherRealm(t, ns, jenkins) })
}

const credentials = "jenkins-operator-credentials-example"

// pollAnonymously asks for closed pages from the pod's first moment, at its own address.
func pollAnonymously(t *testing.T, ns *harness.Namespace) (stop func(*testing.T)) {
	ctx, cancel := context.WithCancel(t.Context())
	var done sync.WaitGroup
	seen := map[string]bool{}
	done.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(300 * time.Millisecond) {
			var pod corev1.Pod
			if ns.Client.Get(ctx, ns.Key("jenkins-example"), &pod) != nil || pod.Status.PodIP == "" {
				continue
			}
			anonymous := jenkinsapi.Client{URL: "http://" + pod.Status.PodIP + ":8080"}
			for _, path := range []string{"/cli/", "/script", "/api/json"} {
				if _, err := anonymous.Get(ctx, path); err == nil {
					seen["200 "+path] = true
				} else if status := jenkinsapi.Status(err); status != 0 {
					seen[fmt.Sprint(status)] = true
				}
			}
			if seen["403"] {
				return
			}
		}
	})
	t.Cleanup(func() { cancel(); done.Wait() })
	return func(t *testing.T) {
		done.Wait()
		for answer := range seen {
			if strings.HasPrefix(answer, "200") {
				t.Errorf("an anonymous client got %s", answer)
			}
		}
		if !seen["503"] {
			t.Errorf("the polling missed the boot: it saw only %v", seen)
		}
	}
}

// injectSidecar mutates the controller's pod as a service mesh would.
func injectSidecar(t *testing.T, ns *harness.Namespace) {
	const container = `"image": "localhost/busybox:local", "resources": {}, "securityContext": {"runAsNonRoot": true, "allowPrivilegeEscalation": false,
		"capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"}}`
	var called atomic.Bool
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		called.Store(true)
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch), Patch: []byte(`[
			{"op": "add", "path": "/spec/containers/0/env/-", "value": {"name": "INJECTED", "value": "1"}},
			{"op": "add", "path": "/spec/containers/0", "value": {"name": "injected", "command": ["sh", "-c", "trap exit TERM; sleep 9999 & wait"], ` + container + `}},
			{"op": "add", "path": "/spec/initContainers/-", "value": {"name": "injected-init", "command": ["true"], ` + container + `}},
			{"op": "add", "path": "/spec/volumes/-", "value": {"name": "injected", "emptyDir": {}}},
			{"op": "add", "path": "/metadata/labels/injected", "value": "true"}]`)}
		_ = json.NewEncoder(w).Encode(review)
	}))
	t.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	ns.Apply(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
- name: inject.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {url: "%[2]s", caBundle: %[3]s}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
  objectSelector: {matchLabels: {app: jenkins-operator}}
  rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods]}]`, ns.Name, server.URL, base64.StdEncoding.EncodeToString(ca)))
	t.Cleanup(func() { _, _ = ns.TryKubectl("delete", "mutatingwebhookconfiguration", ns.Name) })
	ns.Eventually("the API server to call the webhook", func() error {
		_, _ = ns.TryKubectl("run", "probe", "--image=none", "--labels=app=jenkins-operator", "--dry-run=server")
		if !called.Load() {
			return errors.New("it has not")
		}
		return nil
	})
}
