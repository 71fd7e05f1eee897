package agents

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"majordomo/api/v1alpha2"
)

func TestValidate(t *testing.T) {
	const (
		managed = "jenkins: {name: a}, "
		remote  = "jenkins: {url: 'https://ci.example.org', user: u, token: {env: T}}, "
	)
	workloads := func(settings string) string {
		return managed + "controlPlane: {org: acme, gvc: west, apiKey: {secretKeyRef: {name: k, key: k}}, jenkinsURL: 'https://ci.example.org', " + settings + "}"
	}
	pods := func(spec string) string { return managed + "pod: {template: {spec: {" + spec + "}}}" }
	tags := func(count int) (text string) {
		for i := range count {
			text += fmt.Sprintf("t%d: a, ", i)
		}
		return text
	}
	for _, c := range []struct{ spec, field, fix string }{
		{spec: managed + "pod: {}"},
		{spec: remote + "pod: {}, executors: 0"},
		{spec: workloads("cpu: 0.5, memory: 1G")},
		{spec: workloads("cpu: 50m, memory: 1Gi, tags: {cpln/relaxMemoryToCpuRatio: 'true'}")},
		{workloads("cpu: 49m"), "controlPlane.cpu", "at least 50m"},
		{workloads("memory: '1e999999999'"), "controlPlane.memory", "at most 1Ti"},
		{workloads("cpu: 200"), "controlPlane.cpu", "write 200m"},
		{workloads("memory: 127Mi"), "controlPlane.memory", "at least 128Mi"},
		{workloads("memory: 512"), "controlPlane.memory", "with the unit"},
		{workloads("memory: 2Gi"), "controlPlane.memory", "raise cpu to 256m, or lower memory to 1600Mi"},
		{workloads("volumeSet: {name: cache}"), "volumeSet.path", "such as /cache"},
		{workloads("volumeSet: {name: cache, path: /tmp/}"), "volumeSet.path", "reserves"},
		{workloads("identity: '-- Choose one --'"), "controlPlane.identity", "agents check lists"},
		{workloads("env: {JENKINS_SECRET: x}"), "env[JENKINS_SECRET]", "remove it"},
		{workloads("tags: {cpln/protected: 'true'}"), "tags[cpln/protected]", "never be removed"},
		{workloads("") + ", pod: {}", "spec.pod", "one back end"},
		{managed, "spec.pod", "add pod"},
		{strings.Replace(workloads(""), "secretKeyRef: {name: k, key: k}", "file: /etc/token", 1), "apiKey", "use secretKeyRef"},
		{strings.Replace(workloads(""), "name: k,", "name: jenkins-operator-keys-a,", 1), "apiKey.secretKeyRef.name", "your own"},
		{strings.Replace(workloads(""), managed, remote, 1), "apiKey.secretKeyRef", "use file or env"},
		{strings.Replace(remote, "https://", "https://u:hunter2@", 1) + "pod: {}", "jenkins.url", "remove the user and password"},
		{strings.Replace(remote, "https://", "", 1) + "pod: {}", "jenkins.url", "https://"},
		{managed + "pod: {}, labels: ['a b']", "labels[0]", "one plain word"},
		{managed + "pod: {}, labels: [a&&b]", "labels[0]", "expressions belong in jobs"},
		{managed + "pod: {}, warm: 51", "spec.warm", "raise max"},
		{managed + "pod: {}, max: 0", "spec.max", "set executors to 0"},
		{managed + "pod: {}, executors: 2, reuse: false", "spec.reuse", "executors to 1"},
		{managed + "pod: {}, idleTimeout: 0s", "spec.idleTimeout", "at least 1s"},
		{pods("container: []"), "pod.template", `unknown field "spec.container"`},
		{spec: pods("containers: [{name: agent, env: [{name: COMMIT, value: '12e45678'}], resources: {limits: {memory: '2e9'}}}]")},
		{pods("containers: [{name: agent, resources: {limits: {cpu: '1e-999999999'}}}]"), "pod.template", "out of range"},
		{pods("volumes: [{name: v, emptyDir: {sizeLimit: '1" + strings.Repeat("0", 100_000) + "'}}]"), "pod.template", "out of range"},
		{strings.Replace(workloads(""), "name: k,", "name: other/hunter2,", 1), "apiKey.secretKeyRef.name", "in this namespace"},
		{spec: managed + "pod: {}, executors: 100, max: 10000, warm: 10000, labels: [" + strings.Repeat("a, ", maxLabels) + "]"},
		{managed + "pod: {}, labels: [" + strings.Repeat("a b, ", 10*maxLabels) + "]", "spec.labels", "at most 100"},
		{managed + "pod: {}, executors: 2000000000", "spec.executors", "1 to 100"},
		{managed + "pod: {}, max: 2000000000", "spec.max", "1 to 10000"},
		{spec: workloads("env: {A: " + strings.Repeat("a", 4096) + "}")},
		{workloads("env: {A: " + strings.Repeat("a", 100_000) + "}"), "env[A]", "at most 4096"},
		{spec: workloads("tags: {" + tags(maxTags) + "}")},
		{workloads("tags: {" + tags(10*maxTags) + "}"), "controlPlane.tags", "at most 45"},
		{pods("restartPolicy: Always"), "restartPolicy", "remove"},
		{pods("containers: [{name: tools}, {name: jnlp}]"), "containers[0].image", "name one"},
		{pods("serviceAccountName: jenkins-operator-a"), "pod.template", "service account jenkins-operator-a"},
		{pods("volumes: [{name: v, secret: {secretName: jenkins-operator-keys-a}}]"), "pod.template", "Secret jenkins-operator-keys-a"},
	} {
		pool := &v1alpha2.AgentPool{}
		if err := yaml.UnmarshalStrict([]byte("{metadata: {name: p}, spec: {"+c.spec+"}}"), pool); err != nil {
			t.Fatal(err)
		}
		errs := Validate(pool)
		if c.field == "" && len(errs) == 0 {
			continue
		}
		if c.field == "" || len(errs) != 1 || !strings.HasSuffix(errs[0].Field, c.field) || !strings.Contains(errs[0].Detail, c.fix) || strings.Contains(errs[0].Error(), "hunter2") {
			t.Errorf("%.300s\ngave %v\nwant %s: %s", c.spec, errs, c.field, c.fix)
		}
	}
}

func TestAnyPoolNameGivesAFitAgentName(t *testing.T) {
	fit := regexp.MustCompile(`^[a-z][-a-z0-9]{0,47}[a-z0-9]$`)
	rapid.Check(t, func(t *rapid.T) {
		if name := newAgentName(rapid.String().Draw(t, "pool")); !fit.MatchString(name) {
			t.Fatalf("%q is no name for a workload", name)
		}
	})
}

func FuzzAValidTemplateHasAnAgentAndNothingOfAController(f *testing.F) {
	f.Add(`{"spec":{"containers":[{"name":"tools","image":"a"},{"name":"jnlp","resources":{"limits":{"cpu":"1e3"}}}]}}`)
	f.Add(`{"spec":{"serviceAccountName":"jenkins-operator","volumes":[{"emptyDir":{"sizeLimit":"1e-9999"}}]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		// The API server and the manifest reader both hand over JSON without repeated keys.
		var plain any
		if json.Unmarshal([]byte(text), &plain) != nil {
			return
		}
		raw, _ := json.Marshal(plain)
		pool := &v1alpha2.AgentPool{}
		pool.Name, pool.Spec.Jenkins.Name, pool.Spec.Pod = "p", "a", &v1alpha2.PodAgents{Template: &runtime.RawExtension{Raw: raw}}
		if len(Validate(pool)) > 0 {
			return
		}
		template, err := PodTemplate(pool.Spec.Pod)
		if err != nil {
			t.Fatal(err)
		}
		setsSecret := slices.ContainsFunc(AgentContainer(&template.Spec).Env, func(env corev1.EnvVar) bool { return env.Name == "JENKINS_SECRET" })
		if setsSecret || strings.HasPrefix(template.Spec.ServiceAccountName, "jenkins-operator") {
			t.Fatalf("accepted %s", raw)
		}
	})
}
