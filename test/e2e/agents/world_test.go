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
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/internal/agents/kubernetes"
	"majordomo/internal/cli/agentcmd"
	"majordomo/test/cpln"
	"majordomo/test/harness"
	"majordomo/test/jenkinsapi"
	"majordomo/test/machine"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	announce = jenkinsapi.Announce
	// held runs, in silence, until release is called.
	held     = "set +x; " + announce + "; while [ ! -e $WORKSPACE/../../$JOB_NAME.go ]; do sleep 0.5; done"
	smallPod = `pod: {template: {spec: {containers: [{name: agent, resources: {requests: {cpu: 10m}}}]}}}`
)

// A setup is one back end under one provisioner. Its name is that of its pool, and its label.
type setup string

func (s setup) managed() bool { return strings.HasPrefix(string(s), "managed") }

func (s setup) pods() bool { return strings.HasSuffix(string(s), "pods") }

type world struct {
	*testing.T
	ns      *harness.Namespace
	jenkins harness.Jenkins
	service *cpln.Server
	folder  string
	setups  []setup
	// standalone replaces the running agents run with one for these pools.
	standalone func(pools string)
}

func newWorld(t *testing.T, setups []setup) world {
	harness.NeedJenkins(t)
	w := world{T: t, folder: t.TempDir(), ns: harness.New(t), setups: setups}
	jar := filepath.Join(w.folder, "agent.jar")
	entryScript := filepath.Join(machine.Require(t, "JENKINS_IMAGE_SCRIPTS"), "jenkins-agent")
	w.service = cpln.New(cpln.Options{Run: cpln.InboundAgent(entryScript, machine.Java(t), jar, w.folder)})
	t.Cleanup(w.service.Close)
	endpoint := w.ns.Serve(w.service)
	harness.ManagerValues = []string{"operator.env[0].name=CPLN_ENDPOINT", "operator.env[0].value=" + endpoint}
	harness.NeedManager(t)
	w.ns.Restrict()
	w.ns.Apply(fmt.Sprintf(`
{apiVersion: jenkins.io/v1alpha2, kind: Jenkins, metadata: {name: ci}, spec: {master: {containers: [{name: jenkins-master,
  resources: {requests: {cpu: 100m}}}]}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: cpln}, stringData: {key: %s}}`, cpln.AdminKey))
	w.ns.WaitCondition("jenkins.jenkins.io/ci", "Ready", "True")
	w.jenkins = w.ns.Jenkins("ci")
	w.must(os.WriteFile(jar, []byte(w.jenkins.WaitPath("/jnlpJars/agent.jar")), 0o644))

	t.Setenv("CPLN_ENDPOINT", endpoint)
	t.Setenv("CPLN_TOKEN", cpln.AdminKey)
	t.Setenv("JENKINS_TOKEN", w.jenkins.Secret)
	stop := func() {}
	t.Cleanup(func() { stop() })
	w.standalone = func(pools string) {
		stop()
		stop = runStandalone(t, w.ns.Name, pools)
	}
	return w
}

func runStandalone(t *testing.T, namespace, pools string) (stop func()) {
	cmd := agentcmd.Command()
	cmd.SetArgs([]string{"run", "-f", "-", "-n", namespace})
	cmd.SetErr(t.Output())
	cmd.SetIn(strings.NewReader(pools))
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := cmd.ExecuteContext(ctx); err != nil {
			t.Error(err)
		}
	})
	return func() { cancel(); running.Wait() }
}

// run ends the whole test if a step fails, since each builds on the last.
func (w world) run(name string, step func(world)) {
	passed := w.Run(name, func(t *testing.T) {
		inner := w
		inner.T, inner.ns = t, w.ns.With(t)
		inner.jenkins = inner.ns.Jenkins("ci")
		step(inner)
	})
	if !passed {
		w.FailNow()
	}
}

func (w world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func poolText(name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: jenkins.io/v1alpha2, kind: AgentPool, metadata: {name: %s}, spec: {%s}}\n", name, spec)
}

// serve gives each setup a pool of one shared agent. Only one of them takes unlabelled jobs.
func (w world) serve(unlabelled setup) {
	var file string
	for _, s := range w.setups {
		jenkins, key := "name: ci", "secretKeyRef: {name: cpln, key: key}"
		if !s.managed() {
			jenkins, key = fmt.Sprintf("url: %q, user: %q, token: {env: JENKINS_TOKEN}", w.jenkins.URL, w.jenkins.User), "env: CPLN_TOKEN"
		}
		backend := smallPod
		if !s.pods() {
			backend = fmt.Sprintf(`controlPlane: {org: acme, gvc: west, apiKey: {%s}, jenkinsURL: %q, env: {JENKINS_AGENT_WORKDIR: %q}}`, key, w.jenkins.URL, w.folder)
		}
		pool := poolText(string(s), fmt.Sprintf("jenkins: {%s}, labels: [%s, any], allowJobsWithoutLabels: %t, executors: 3, max: 1, idleTimeout: 3s, %s",
			jenkins, s, s == unlabelled, backend))
		if s.managed() {
			w.ns.Apply(pool)
			w.ns.WaitCondition("agentpools.jenkins.io/"+string(s), "Ready", "True")
		} else {
			file += pool
		}
	}
	w.standalone(file)
}

func (w world) pipeline(job, script string) {
	w.Helper()
	w.must(w.jenkins.CreatePipeline(w.Context(), job, script))
	w.must(w.jenkins.Enqueue(w.Context(), job))
}

func (w world) freestyle(job, label, shell string) {
	w.Helper()
	w.must(w.jenkins.CreateFreestyle(w.Context(), job, label, shell))
	w.must(w.jenkins.Enqueue(w.Context(), job))
}

func (w world) release(job, agent string) {
	w.Helper()
	w.ns.Eventually("a connection to "+agent, func() error {
		if output := w.jenkins.Groovy(fmt.Sprintf(`Jenkins.get().getNode('%s').rootPath.child('%s.go').touch(0)`, agent, job)); output != "" {
			return fmt.Errorf("%.200s", output)
		}
		return nil
	})
}

// wantPool waits until a job's build has announced this many agents, all of one pool, and returns the last.
func (w world) wantPool(job string, pool setup, count int) string {
	w.Helper()
	ctx, cancel := context.WithTimeout(w.Context(), harness.Patience)
	defer cancel()
	names, err := w.jenkins.AwaitAgents(ctx, job, count)
	w.must(err)
	for _, name := range names {
		if !strings.HasPrefix(name, string(pool)+"-") {
			w.Fatalf("%s ran on %s, not only in the pool %s", job, names, pool)
		}
	}
	return names[count-1]
}

// ends takes its result as a regular expression.
func (w world) ends(job, result, inLog string) {
	w.Helper()
	ctx, cancel := context.WithTimeout(w.Context(), harness.Patience)
	defer cancel()
	build, err := w.jenkins.Wait(ctx, job, 1)
	if err != nil || !regexp.MustCompile(result).MatchString(build.Result) || !strings.Contains(build.Console, inLog) {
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
