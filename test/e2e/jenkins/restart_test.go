package jenkins

import (
	"fmt"
	"strings"
	"testing"

	"majordomo/test/harness"
)

// TestRestarts follows one Jenkins, under a path prefix, through each kind of restart.
func TestRestarts(t *testing.T) {
	ns := start(t)
	put(ns, "Secret", "values", map[string]string{"TOKEN": "hunter2-hunter2"})
	put(ns, "ConfigMap", "files", map[string]string{"a.groovy": "def token = secrets.TOKEN\nthrow new IllegalStateException('cannot use ' + token)"})
	ns.Apply(`
apiVersion: jenkins.io/v1alpha2
kind: Jenkins
metadata: {name: ci}
spec:
  configurationAsCode: {configurations: [{name: files}]}
  groovyScripts: {configurations: [{name: files}], secret: {name: values}}
  master:
    plugins: [{name: github}, {name: github-branch-source}, {name: bitbucket}]
    env: [{name: JENKINS_OPTS, value: --prefix=/ci}]
    command: [bash, -c, "/var/jenkins/scripts/init.sh && /usr/local/bin/jenkins.sh; echo ended"]`)
	jenkins := ns.Jenkins("ci")
	jenkins.URL += "/ci"
	good := map[string]string{"a.yaml": "jenkins: {numExecutors: 1, mode: NORMAL, quietPeriod: 0}"}

	step(t, ns, "a failing script stops the first start until it is fixed", func(t *testing.T, ns *harness.Namespace) {
		t.Log(ns.WaitCondition("jenkins/ci", "Stalled", "True", "ConfigMap files, key a.groovy, line 2", "IllegalStateException: cannot use ****").Message)
		ns.WaitCondition("jenkins/ci", "Available", "False")
		if everything := ns.Kubectl("logs", "jenkins-ci") + ns.Kubectl("get", "jenkins,events,pods", "--output=yaml"); strings.Contains(everything, "hunter2") {
			t.Error("the secret has leaked")
		}
		put(ns, "ConfigMap", "files", good)
		ns.WaitCondition("jenkins/ci", "Ready", "True")
	})
	step(t, ns, "a seed job has its push triggers and its GitHub App", func(t *testing.T, ns *harness.Namespace) { gitHubSeed(t, ns, jenkins, "ci") })

	step(t, ns, "a Pipeline runs Job DSL only if that is allowed", func(t *testing.T, ns *harness.Namespace) {
		for job, script := range map[string]string{
			"dsl":     `node { jobDsl scriptText: 'println(6 * 7 + "!")' }`,
			"wrapped": `node { step([$class: 'ExecuteDslScripts', scriptText: 'println(6 * 7 + "!")']) }`,
		} {
			if err := jenkins.CreatePipeline(t.Context(), job, script); err != nil {
				t.Fatal(err)
			}
			console := jenkins.Build(job).Console
			if mustContain(t, console, "may not run Job DSL", "Finished: FAILURE"); strings.Contains(console, "42!") {
				t.Errorf("the script ran:\n%s", console)
			}
		}
		patch(ns, "ci", `{buildPods: {allowControllerAccess: true}}`)
		ns.WaitCondition("jenkins/ci", "Ready", "True")
		mustContain(t, jenkins.Succeed("dsl").Console, "42!")
	})

	step(t, ns, "a half-applied change is rolled back, once its build has ended", func(t *testing.T, ns *harness.Namespace) {
		pod, jvm := field(ns, "pod/jenkins-ci", ".metadata.uid"), jvmID(jenkins)
		jenkins.Groovy(`def job = Jenkins.get().createProject(FreeStyleProject, 'slow')
			job.buildersList.add(new hudson.tasks.Shell('until [ -e /tmp/go ]; do sleep 1; done'))
			job.scheduleBuild2(0).waitForStart()
			job.scheduleBuild2(0)`)
		put(ns, "ConfigMap", "files", map[string]string{"a.yaml": "jenkins: {systemMessage: half}", "b.groovy": "assert 1 == 2"})
		t.Log(ns.WaitCondition("jenkins/ci", "Stalled", "True", "key b.groovy, line 1").Message)
		ns.Eventually("the build to show in status", func() error {
			if waiting := field(ns, "jenkins/ci", ".status.waitingFor"); waiting != `["slow #1"]` {
				return fmt.Errorf("it waits for %s", waiting)
			}
			return nil
		})
		ns.Kubectl("exec", "jenkins-ci", "--", "touch", "/tmp/go")
		ns.WaitCondition("jenkins/ci", "Available", "False")
		ns.WaitCondition("jenkins/ci", "Available", "True")
		ns.WaitCondition("jenkins/ci", "Ready", "False", "key b.groovy")
		await(ns, jenkins, "[Jenkins.get().systemMessage, Jenkins.get().getItem('slow').builds*.result]", "[null, [SUCCESS, SUCCESS]]")
		if field(ns, "pod/jenkins-ci", ".metadata.uid") != pod || jvmID(jenkins) == jvm {
			t.Error("only the JVM should have restarted")
		}
		put(ns, "ConfigMap", "files", good)
		ns.WaitCondition("jenkins/ci", "Ready", "True")
	})

	step(t, ns, "a Pipeline in mid-sh outlives an image that does not start, and its rollback", func(t *testing.T, ns *harness.Namespace) {
		if err := jenkins.CreatePipeline(t.Context(), "long", `podTemplate { node(POD_LABEL) { sh 'echo waiting; until [ -e /tmp/go ]; do sleep 1; done' } }`); err != nil {
			t.Fatal(err)
		}
		jenkins.Groovy("Jenkins.get().getItem('long').scheduleBuild2(0).waitForStart()")
		await(ns, jenkins, "Jenkins.get().getItem('long').lastBuild.log.contains('\\nwaiting')", "true")
		pod := field(ns, "pod/jenkins-ci", ".metadata.uid")

		patch(ns, "ci", `{master: {image: "localhost/busybox:local"}}`)
		t.Log(ns.WaitCondition("jenkins/ci", "Stalled", "True", "last good revision").Message)
		ns.WaitCondition("jenkins/ci", "Available", "True")
		if field(ns, "pod/jenkins-ci", ".metadata.uid") == pod {
			t.Fatal("the pod was not replaced")
		}
		ns.Kubectl("exec", ns.Kubectl("get", "pods", "--selector=jenkins=slave", "--output=name"), "--", "touch", "/tmp/go")
		mustContain(t, finished(t, jenkins, "long", 1).Console, "Resuming build", "Finished: SUCCESS")

		pod = field(ns, "pod/jenkins-ci", ".metadata.uid")
		patch(ns, "ci", `{master: {image: null}}`)
		ns.WaitCondition("jenkins/ci", "Ready", "True")
		if field(ns, "pod/jenkins-ci", ".metadata.uid") != pod {
			t.Error("going back to the good image replaced the pod again")
		}
	})

	step(t, ns, "suspending keeps history and Services", func(t *testing.T, ns *harness.Namespace) {
		patch(ns, "ci", `{suspend: true}`)
		ns.WaitCondition("jenkins/ci", "Ready", "False", "Suspended")
		ns.Kubectl("wait", "--for=delete", "pod/jenkins-ci", "--timeout=5m")
		ns.Kubectl("get", "service/jenkins-operator-http-ci")
		patch(ns, "ci", `{suspend: false}`)
		ns.WaitCondition("jenkins/ci", "Ready", "True")
		await(ns, jenkins, "['slow', 'long'].collect { Jenkins.get().getItem(it).builds*.result }", "[[SUCCESS, SUCCESS], [SUCCESS]]")
	})
}
