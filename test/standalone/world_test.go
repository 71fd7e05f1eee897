//go:build unix

// Package standalone_test runs `majordomo agents` against a real Jenkins, with real agents that the
// Control Plane stand-in starts.
package standalone_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"majordomo/internal/cli/agentcmd"
	"majordomo/test/cpln"
	"majordomo/test/images"
	"majordomo/test/jenkinsapi"
	"majordomo/test/localjenkins"
	"majordomo/test/machine"
)

const (
	workloads = cpln.GVCPath + "/workload"
	patience  = 4 * time.Minute
)

// noise matches console annotations, and the frames of Jetty in stack traces.
var noise = regexp.MustCompile(`\x1b\[8m.*?\x1b\[0m|\tat Jenkins Main.*\n`)

type world struct {
	*testing.T
	jenkins *localjenkins.Jenkins
	service *cpln.Server
	folder  string
	log     *transcript
}

type transcript struct {
	sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.Lock()
	defer t.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.Lock()
	defer t.Unlock()
	return t.text.String()
}

func newWorld(t *testing.T) world {
	parts, err := images.FindParts()
	if errors.Is(err, images.ErrNoParts) {
		t.Skip(err)
	}
	entryScript := filepath.Join(machine.Require(t, "JENKINS_IMAGE_SCRIPTS"), "jenkins-agent")
	w := world{T: t, folder: t.TempDir(), log: &transcript{}}
	w.must(err)
	w.jenkins, err = localjenkins.New(parts, filepath.Join(w.folder, "home"), append(localjenkins.Pipeline, "configuration-as-code")...)
	w.must(err)
	t.Cleanup(func() {
		w.jenkins.Stop()
		if t.Failed() {
			t.Logf("majordomo:\n%s", w.log)
			consoles, _ := filepath.Glob(filepath.Join(w.jenkins.Home, "jobs/*/builds/1/log"))
			for _, path := range append(consoles, w.jenkins.LogFile()) {
				log, _ := os.ReadFile(path)
				log = noise.ReplaceAll(log, nil)
				t.Logf("%s:\n%s", path, log[max(len(log)-8000, 0):])
			}
		}
	})
	w.must(w.jenkins.Start(w.patient()))
	jar, err := w.jenkins.AgentJar(w.patient())
	w.must(err)

	w.service = cpln.New(cpln.Options{Run: cpln.InboundAgent(entryScript, w.jenkins.Java(), jar, w.folder)})
	t.Cleanup(w.service.Close)
	server := httptest.NewServer(w.service)
	t.Cleanup(server.Close)
	t.Setenv("CPLN_ENDPOINT", server.URL)
	t.Setenv("CPLN_TOKEN", cpln.AdminKey)
	t.Setenv("JENKINS_TOKEN", w.jenkins.Secret)
	return w
}

func (w world) run(name string, test func(w world)) {
	w.Run(name, func(t *testing.T) {
		inner := w
		inner.T = t
		test(inner)
	})
}

func (w world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w world) patient() context.Context {
	ctx, cancel := context.WithTimeout(w.Context(), patience)
	w.Cleanup(cancel)
	return ctx
}

func (w world) eventually(what string, holds func() bool) {
	w.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatalf("never saw that %s", what)
		}
	}
}

// poolFile writes one pool for each name, with the given lines of its spec.
func (w world) poolFile(specs map[string]string) string {
	var text strings.Builder
	for name, spec := range specs {
		fmt.Fprintf(&text, `---
apiVersion: jenkins.io/v1alpha2
kind: AgentPool
metadata: {name: %[1]s}
spec: {%[2]s,
  jenkins: {url: %[3]q, user: admin, token: {env: JENKINS_TOKEN}},
  controlPlane: {org: acme, gvc: west, apiKey: {env: CPLN_TOKEN}, jenkinsURL: %[3]q, env: {JENKINS_AGENT_WORKDIR: %[4]q}}}
`, name, spec, w.jenkins.URL, w.folder)
	}
	path := filepath.Join(w.folder, "pools.yaml")
	w.must(os.WriteFile(path, []byte(text.String()), 0o644))
	return path
}

func majordomo(ctx context.Context, output io.Writer, args ...string) error {
	cmd := agentcmd.Command()
	cmd.SetArgs(args)
	cmd.SetOut(output)
	cmd.SetErr(output)
	return cmd.ExecuteContext(ctx)
}

func (w world) provision(file string) (stop func()) {
	ctx, cancel := context.WithCancel(w.Context())
	done := make(chan error, 1)
	go func() { done <- majordomo(ctx, w.log, "run", "-f", file) }()
	stop = sync.OnceFunc(func() {
		cancel()
		w.must(<-done)
	})
	w.Cleanup(stop)
	return stop
}

func (w world) groovy(script string) string {
	w.Helper()
	output, err := w.jenkins.Script(w.patient(), script)
	w.must(err)
	return output
}

func (w world) nodes() []string {
	var answer struct {
		Computer []struct{ DisplayName string }
	}
	w.must(w.jenkins.GetJSON(w.patient(), "/computer/api/json?tree=computer[displayName]", &answer))
	var names []string
	for _, computer := range answer.Computer[1:] {
		names = append(names, computer.DisplayName)
	}
	return names
}

func (w world) awaitGone(agent string) {
	w.Helper()
	w.eventually(agent+" is gone", func() bool {
		return w.service.Get(workloads+"/"+agent)+w.service.Get(cpln.OrgPath+"/secret/"+agent) == "" && !slices.Contains(w.nodes(), agent)
	})
}

const announce = jenkinsapi.Announce

// held is a shell command that runs, in silence, until release is called.
func (w world) held(job string) string {
	return fmt.Sprintf("set +x; %s; while [ ! -e %s/%s.go ]; do sleep 0.2; done", announce, w.folder, job)
}

func (w world) release(job string) {
	w.must(os.WriteFile(filepath.Join(w.folder, job+".go"), nil, 0o644))
}

func (w world) freestyle(job, label, shell string) {
	w.Helper()
	w.must(w.jenkins.CreateFreestyle(w.patient(), job, label, shell))
	w.must(w.jenkins.Enqueue(w.patient(), job))
}

func (w world) pipeline(job, script string) {
	w.Helper()
	w.must(w.jenkins.CreatePipeline(w.patient(), job, script))
	w.must(w.jenkins.Enqueue(w.patient(), job))
}

// agents waits until the job's build has announced this many agents.
func (w world) agents(job string, count int) []string {
	w.Helper()
	names, err := w.jenkins.AwaitAgents(w.patient(), job, count)
	w.must(err)
	return names
}

func (w world) agent(job, pool string) string {
	w.Helper()
	name := w.agents(job, 1)[0]
	if !strings.HasPrefix(name, pool+"-") {
		w.Fatalf("%s runs on %s, not in the pool %s", job, name, pool)
	}
	return name
}

func (w world) ends(job, result string) jenkinsapi.Build {
	w.Helper()
	build, err := w.jenkins.Wait(w.patient(), job, 1)
	w.must(err)
	if build.Result != result {
		w.Fatalf("%s ended as %s, not %s:\n%s", job, build.Result, result, build.Console)
	}
	return build
}
