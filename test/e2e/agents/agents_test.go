//go:build unix

// Package agents_test runs pools in a real cluster, for a real Jenkins that the manager runs.
package agents_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/api/v1alpha2"
	"majordomo/internal/agents/kubernetes"
	"majordomo/internal/cli/agentcmd"
	"majordomo/test/cpln"
	"majordomo/test/harness"
	"majordomo/test/localjenkins"
	"majordomo/test/machine"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	announce = `echo agent=$NODE_NAME.`
	// held runs until release is called.
	held = "set +x; " + announce + "; while [ ! -e /tmp/go ]; do sleep 0.2; done"
	// smallPod starts a JVM with little work.
	smallPod = `template: {spec: {containers: [{name: agent, env: [{name: JENKINS_JAVA_OPTS, value: "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}]}]}}`
)

type world struct {
	*testing.T
	ns      *harness.Namespace
	jenkins harness.Jenkins
	service *cpln.Server
}

// One Jenkins serves all the steps, since a boot costs more than all of them.
func TestPoolsOfAManagedJenkins(t *testing.T) {
	harness.NeedJenkins(t)
	folder, ns := t.TempDir(), harness.New(t)
	jar := filepath.Join(folder, "agent.jar")
	entryScript := filepath.Join(machine.Require(t, "JENKINS_IMAGE_SCRIPTS"), "jenkins-agent")
	service := cpln.New(cpln.Options{Run: cpln.InboundAgent(entryScript, machine.Java(t), jar, folder)})
	t.Cleanup(service.Close)
	harness.ManagerValues = []string{"operator.env[0].name=CPLN_ENDPOINT", "operator.env[0].value=" + ns.Serve(service)}
	harness.NeedManager(t)
	ns.Restrict()
	ns.Apply(fmt.Sprintf(`
{apiVersion: jenkins.io/v1alpha2, kind: Jenkins, metadata: {name: ci}, spec: {master: {containers: [{name: jenkins-master,
  resources: {requests: {cpu: 100m}}, env: [{name: JENKINS_JAVA_OPTS, value: "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}]}]}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: cpln}, stringData: {key: %s}}
---
{apiVersion: jenkins.io/v1alpha2, kind: AgentPool, metadata: {name: linux}, spec: {jenkins: {name: ci}, labels: [linux, large], pod: {%s}}}
---
{apiVersion: jenkins.io/v1alpha2, kind: AgentPool, metadata: {name: west}, spec: {jenkins: {name: ci},
  labels: [cpln], allowJobsWithoutLabels: true, reuse: true, max: 1, idleTimeout: 10s,
  controlPlane: {org: acme, gvc: west, apiKey: {secretKeyRef: {name: cpln, key: key}},
    jenkinsURL: "http://jenkins-operator-http-ci.%s.svc.cluster.local:8080/", env: {JENKINS_AGENT_WORKDIR: %q}}}}
`, cpln.AdminKey, smallPod, ns.Name, folder))
	ns.WaitCondition("jenkins.jenkins.io/ci", "Ready", "True")
	ns.WaitCondition("agentpools.jenkins.io/linux", "Ready", "True")
	ns.WaitCondition("agentpools.jenkins.io/west", "Ready", "True")
	jenkins := ns.Jenkins("ci")
	if err := os.WriteFile(jar, []byte(jenkins.WaitPath("/jnlpJars/agent.jar")), 0o644); err != nil {
		t.Fatal(err)
	}

	for _, step := range []struct {
		name string
		run  func(world)
	}{
		{"builds run in the right pool, beside the Kubernetes plugin", buildsRunInTheRightPool},
		{"a build ends when its pod does", buildEndsWithItsPod},
		{"a Pipeline outlasts its Jenkins pod and its pool", pipelineOutlastsJenkinsAndPool},
		{"agents run serves pods too", standaloneServesPods},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.run(world{t, ns.With(t), ns.With(t).Jenkins("ci"), service}) }) {
			return
		}
	}
}

func (w world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w world) pipeline(job, script string) {
	w.Helper()
	w.must(w.jenkins.CreatePipeline(w.Context(), job, script))
	_, _, err := w.jenkins.PostForm(w.Context(), "/job/"+job+"/build?delay=0sec", nil)
	w.must(err)
}

var announced = regexp.MustCompile(`(?m)^agent=(\S+)\.`)

// wantPools waits until a job's build has announced one agent for each pool, and returns the last.
func (w world) wantPools(job string, pools ...string) string {
	w.Helper()
	var found [][]string
	w.ns.Eventually("the agents of "+job, func() error {
		console, _ := w.jenkins.Get(w.Context(), "/job/"+job+"/1/consoleText")
		if found = announced.FindAllStringSubmatch(console, -1); len(found) < len(pools) && !strings.Contains(console, "Finished:") {
			return fmt.Errorf("its log is:\n%s", console)
		}
		return nil
	})
	for i, pool := range pools {
		if i >= len(found) || !strings.HasPrefix(found[i][1], pool+"-") {
			w.Fatalf("%s ran on %s, want the pools %s:\n%s", job, found, pools, w.jenkins.WaitPath("/job/"+job+"/1/consoleText"))
		}
	}
	return found[len(pools)-1][1]
}

func (w world) ends(job, result, inLog string) {
	w.Helper()
	ctx, cancel := context.WithTimeout(w.Context(), harness.Patience)
	defer cancel()
	build, err := w.jenkins.Wait(ctx, job, 1)
	if err != nil || build.Result != result || !strings.Contains(build.Console, inLog) {
		w.Fatalf("%s ended as %q (%v), want %s with %q:\n%s", job, build.Result, err, result, inLog, build.Console)
	}
}

func (w world) awaitNoAgents() {
	w.Helper()
	w.ns.Eventually("the end of all agents", func() error {
		var pods corev1.PodList
		var secrets corev1.SecretList
		for _, list := range []client.ObjectList{&pods, &secrets} {
			w.must(w.ns.Client.List(w.Context(), list, client.InNamespace(w.ns.Name), client.HasLabels{kubernetes.OwnerLabel}))
		}
		workloads := append(w.service.Names(cpln.GVCPath+"/workload"), w.service.Names(cpln.OrgPath+"/secret")...)
		if len(pods.Items)+len(secrets.Items)+len(workloads) > 0 {
			return fmt.Errorf("%d pods, %d Secrets and %s are left", len(pods.Items), len(secrets.Items), workloads)
		}
		return nil
	})
}

func buildsRunInTheRightPool(w world) {
	w.pipeline("blocks", fmt.Sprintf(`node('linux && large') { sh '%s' }
node { sh '%[1]s' }
node('cpln || windows') { sh '%[1]s' }
podTemplate { node(POD_LABEL) { sh '%[1]s' } }`, announce))
	w.wantPools("blocks", "linux", "west", "west", "blocks")
	w.ends("blocks", "SUCCESS", "")
	w.must(localjenkins.CreateFreestyle(w.Context(), w.jenkins.Client, "freestyle", "linux", announce))
	w.jenkins.Succeed("freestyle")
	w.wantPools("freestyle", "linux")
	w.awaitNoAgents()
}

func buildEndsWithItsPod(w world) {
	w.pipeline("doomed", fmt.Sprintf(`node('linux') { sh '%s' }`, held))
	agent := w.wantPools("doomed", "linux")
	w.ns.Eventually("a busy agent in the status", func() error {
		var pool v1alpha2.AgentPool
		if err := w.ns.Client.Get(w.Context(), w.ns.Key("linux"), &pool); err != nil || pool.Status.Busy != 1 {
			return fmt.Errorf("the status is %+v: %w", pool.Status, err)
		}
		return nil
	})
	w.ns.Kubectl("delete", "pod", agent, "--wait=false")
	deletedAt := time.Now()
	w.ends("doomed", "ABORTED", "is lost: its pod")
	w.Logf("the build ended %s after its pod", time.Since(deletedAt).Round(100*time.Millisecond))
	w.awaitNoAgents()
}

func pipelineOutlastsJenkinsAndPool(w world) {
	w.pipeline("survivor", fmt.Sprintf(`node('linux') { sh '%s' }`, held))
	agent := w.wantPools("survivor", "linux")
	w.ns.Kubectl("delete", "agentpool", "linux", "--wait=false")
	w.ns.WaitCondition("agentpools.jenkins.io/linux", "CanGrow", "False", "Draining")
	w.ns.Kubectl("delete", "pod", "jenkins-ci")
	w.jenkins.WaitPath("/job/survivor/1/api/json")
	w.ns.WaitCondition("agentpools.jenkins.io/linux", "Ready", "True")
	w.ns.Kubectl("exec", agent, "--", "touch", "/tmp/go")
	w.ends("survivor", "SUCCESS", "Resuming build")
	w.ns.Kubectl("wait", "--for=delete", "agentpool/linux", "--timeout", harness.Patience.String())
	w.awaitNoAgents()
}

func standaloneServesPods(w world) {
	w.Setenv("JENKINS_TOKEN", w.jenkins.Secret)
	cmd := agentcmd.Command()
	cmd.SetArgs([]string{"run", "-f", "-", "-n", w.ns.Name})
	cmd.SetErr(w.Output())
	cmd.SetIn(strings.NewReader(fmt.Sprintf(`{apiVersion: jenkins.io/v1alpha2, kind: AgentPool, metadata: {name: outside}, spec: {
  jenkins: {url: %q, user: %q, token: {env: JENKINS_TOKEN}}, labels: [outside], reuse: true, max: 1, idleTimeout: 10s, pod: {%s}}}`,
		w.jenkins.URL, w.jenkins.User, smallPod)))
	ctx, stop := context.WithCancel(w.Context())
	stopped := make(chan error, 1)
	go func() { stopped <- cmd.ExecuteContext(ctx) }()
	defer func() { stop(); w.must(<-stopped) }()

	w.pipeline("outside", fmt.Sprintf(`node('outside && !linux') { sh '%s' }`, announce))
	w.must(localjenkins.CreateFreestyle(w.Context(), w.jenkins.Client, "outside-freestyle", "outside", announce))
	w.jenkins.Succeed("outside-freestyle")
	w.wantPools("outside", "outside")
	w.awaitNoAgents()
}
