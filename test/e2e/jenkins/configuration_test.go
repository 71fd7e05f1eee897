package jenkins

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"majordomo/test/harness"
	"majordomo/test/jenkinsapi"
)

// awkward breaks whatever pastes it into Groovy, YAML or CasC's own substitution.
const awkward = `a\\b \n ''' """ $x ${y} ^${z} <é>`

func liveConfiguration(t *testing.T, ns *harness.Namespace, jenkins harness.Jenkins) {
	put(ns, "ConfigMap", "files", map[string]string{
		"10-first.yaml": "\uFEFFjenkins:\r\n  systemMessage: overridden\r\n  quietPeriod: 1\r\n",
		"2-second.YML":  "jenkins:\n  systemMessage: |-\n    ${FIRST} ${SECOND} c:\\dir\\new ''' $1\n# " + strings.Repeat("x", 100<<10),
		"empty.yaml":    "# nothing yet\n",
		"set.groovy":    "System.setProperty('seen', secrets['RAW']); return",
	})
	put(ns, "Secret", "one", map[string]string{"FIRST": "overridden", "SECOND": awkward, "RAW": awkward + "\n"})
	put(ns, "Secret", "two", map[string]string{"FIRST": "first"})
	patch(ns, "example", `{configurationAsCode: {configurations: [{name: files}], secret: {name: one}, secrets: [{name: two}]},
  groovyScripts: {configurations: [{name: files}], secret: {name: one}}}`)
	ns.WaitCondition("jenkins/example", "Ready", "True")
	if got, want := jenkins.Groovy("print(Jenkins.get().systemMessage)"), "first "+awkward+` c:\dir\new ''' $1`; got != want {
		t.Errorf("CasC set %q, want %q", got, want)
	}
	await(ns, jenkins, "System.getProperty('seen').getBytes('UTF-8').encodeBase64()", base64.StdEncoding.EncodeToString([]byte(awkward+"\n")))

	put(ns, "Secret", "two", map[string]string{"FIRST": "rotated"})
	await(ns, jenkins, "Jenkins.get().systemMessage.take(7)", "rotated")
	put(ns, "ConfigMap", "files", map[string]string{"a.yaml": "jenkins: {quietPeriod: 0}"})
	await(ns, jenkins, "Jenkins.get().quietPeriod", "0")

	patch(ns, "example", `{master: {labels: {team: a}, annotations: {note: b}}, service: {annotations: {note: c}}}`)
	ns.WaitCondition("jenkins/example", "Ready", "True")
	mustContain(t, field(ns, "pod/jenkins-example", ".metadata.labels"), `"team":"a"`)
	patch(ns, "example", `{master: {labels: null, annotations: null}, service: null}`)
	ns.WaitCondition("jenkins/example", "Ready", "True")
	if left := field(ns, "pod/jenkins-example", ".metadata.labels.team") + field(ns, "service/jenkins-operator-http-example", ".metadata.annotations.note"); left != "" {
		t.Errorf("removed metadata stayed: %s", left)
	}
}

// badInput covers what is found before Jenkins changes, and so needs no restart.
func badInput(t *testing.T, ns *harness.Namespace) {
	for _, bad := range []struct {
		key, text string
		says      []string
	}{
		{"a.yaml", "jenkins:\n  quietPeriod: 0\n  systemMessage: ${ABSENT}\n", []string{"VariableMissing", "ConfigMap files, key a.yaml, line 3", "${ABSENT}"}},
		{"a.yaml", "jenkins:\n  quietPeriod: 0\n  systemMesage: ${RAW}\n", []string{"CasCFailed", "ConfigMap files, key a.yaml, line 3", "systemMesage"}},
		{"a.yaml", "jenkins:\n  quietPeriod: 0\n systemMessage: x\n", []string{"CasCFailed", "ConfigMap files, key a.yaml, line 3"}},
		{"a.yaml", "# typo\njenkns:\n  quietPeriod: 0\n", []string{"CasCFailed", "ConfigMap files, key a.yaml, line 2", "jenkns"}},
		{"b.groovy", "println 1\nif (\n", []string{"GroovyScriptExecutionFailed", "ConfigMap files, key b.groovy, line "}},
	} {
		put(ns, "ConfigMap", "files", map[string]string{bad.key: bad.text})
		t.Log(ns.WaitCondition("jenkins/example", "Stalled", "True", bad.says...).Message)
		ns.WaitCondition("jenkins/example", "UserConfigured", "False")
		ns.WaitCondition("jenkins/example", "Available", "True")
		put(ns, "ConfigMap", "files", map[string]string{"a.yaml": "jenkins: {quietPeriod: 0}"})
		ns.WaitCondition("jenkins/example", "Ready", "True")
	}

	patch(ns, "example", `{groovyScripts: {configurations: [{name: later}]}}`)
	ns.WaitCondition("jenkins/example", "Stalled", "True", "ConfigMap later does not exist", "spec.groovyScripts.configurations[0].name")
	put(ns, "ConfigMap", "later", map[string]string{"a.groovy": "println 'hello'"})
	ns.WaitCondition("jenkins/example", "Ready", "True")

	patch(ns, "example", `{master: {image: "localhost/absent:1", imagePullPolicy: Never}}`)
	t.Log(ns.WaitCondition("jenkins/example", "Stalled", "True", "ImagePullFailed", "localhost/absent:1").Message)
	patch(ns, "example", `{master: {image: "jenkins/jenkins:lts", imagePullPolicy: null, securityContext: {runAsUser: 0}}}`)
	t.Log(ns.WaitCondition("jenkins/example", "Stalled", "True", "PodRefused", "PodSecurity").Message)
	patch(ns, "example", `{master: {securityContext: null}}`)
	ns.WaitCondition("jenkins/example", "Ready", "True")
}

func otherRealm(t *testing.T, ns *harness.Namespace, jenkins harness.Jenkins) {
	// The legacy realm asks the servlet container, which knows nobody: like a directory without our user.
	const realm = `
jenkins:
  systemMessage: %s
  securityRealm: legacy
  authorizationStrategy:
    globalMatrix:
      entries:
      - user: {name: anonymous, permissions: [Overall/Read]}
      - user: {name: somebody, permissions: [Overall/Administer]}
`
	anonymous := jenkins.As("", "")
	setMessage := func(message string) {
		put(ns, "ConfigMap", "files", map[string]string{"a.yaml": fmt.Sprintf(realm, message)})
		ns.Eventually("the message "+message, func() error {
			page, err := anonymous.Get(t.Context(), "/")
			if err == nil && !strings.Contains(page, message) {
				return fmt.Errorf("the front page lacks %s", message)
			}
			return err
		})
	}
	patch(ns, "example", `{master: {plugins: [{name: matrix-auth}]}}`)
	ns.WaitCondition("jenkins/example", "Ready", "True")
	setMessage("switched-realm")
	if _, err := jenkins.Get(t.Context(), "/script"); err == nil || jenkinsapi.Status(err) < http.StatusBadRequest {
		t.Fatalf("our user is still an administrator: %v", err)
	}
	setMessage("before-the-restart")

	pod := field(ns, "pod/jenkins-example", ".metadata.uid")
	evict(t, ns, "jenkins-example")
	awaitNewPod(ns, "example", pod)
	setMessage("after-the-restart")
}
