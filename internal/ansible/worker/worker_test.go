package worker_test

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"

	"majordomo/internal/ansible/worker"
	"majordomo/test/ansible/rig"
)

type fixture struct {
	*worker.Worker
	log strings.Builder
}

func start(t *testing.T, version string, environment ...string) *fixture {
	t.Helper()
	ansible, f := rig.Need(t, version), &fixture{}
	t.Setenv("VIRTUAL_ENV", ansible.Environment)
	var err error
	f.Worker, err = worker.Start(t.Context(), worker.Options{
		Environment: append(ansible.Variables(), environment...), Project: testdata(),
		Log: funcr.New(func(_, line string) { f.log.WriteString(line + "\n") }, funcr.Options{}),
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(f.Close)
	return f
}

func testdata(elements ...string) string {
	path, _ := filepath.Abs(filepath.Join("testdata", filepath.Join(elements...)))
	return path
}

type outcome struct {
	worker.Result
	failures, output string
}

func (f *fixture) run(ctx context.Context, job worker.Job) outcome {
	var output strings.Builder
	if job.Variables == nil {
		job.Variables = map[string]any{"ansible_operator_meta": map[string]any{"name": "first"}}
	}
	job.Verbosity = 2
	result := f.Run(ctx, job, &output, func(event worker.Event) { output.WriteString(event.Text) })
	return outcome{result, strings.Join(result.Failures, "\n"), output.String()}
}

func playbook(t *testing.T, tasks string) worker.Job {
	t.Helper()
	path := filepath.Join(t.TempDir(), "playbook.yml")
	if err := os.WriteFile(path, []byte("- hosts: localhost\n  tasks: ["+tasks+"]\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	return worker.Job{Playbook: path}
}

func TestWarmWorker(t *testing.T) {
	for _, version := range []string{"current", "next"} {
		t.Run(version, func(t *testing.T) {
			f := start(t, version)
			if !strings.Contains(f.log.String(), "warm") {
				t.Fatalf("not warm: %s", &f.log)
			}
			t.Run("results", f.testResults)
			t.Run("requeue", f.testRequeue)
			t.Run("own plugins", f.testOwnPlugins)
			t.Run("isolation", f.testIsolation)
			t.Run("leftovers", f.testLeftovers)
			t.Run("ending", f.testEnding)
			t.Run("text, on the worker that follows", f.testTextStaysText)
		})
	}
}

func TestUntestedVersionTakesTheOrdinaryPath(t *testing.T) {
	f := start(t, "current", "PYTHONPATH="+testdata("untested"), "PYTHONDONTWRITEBYTECODE=1")
	if !strings.Contains(f.log.String(), "2.99.0, started afresh") {
		t.Fatalf("log: %s", &f.log)
	}
	t.Run("ending", f.testEnding)
	t.Run("requeue, on the worker that follows", f.testRequeue)
}

func TestMissingAnsibleSaysHowToInstallIt(t *testing.T) {
	_, err := worker.Start(t.Context(), worker.Options{Python: filepath.Join(t.TempDir(), "python3")})
	if err == nil || !strings.Contains(err.Error(), "pip install ansible-core") {
		t.Errorf("error: %v", err)
	}
}

func (f *fixture) testResults(t *testing.T) {
	for tasks, want := range map[string]string{
		`{debug: }, {fail: , ignore_errors: true}, {fail: , when: false}`:                                                  `^$`,
		`{block: [{fail: {msg: saved}}], rescue: [{debug: }]}`:                                                             `^$`,
		`{block: [{fail: {msg: saved}}], rescue: [{name: again, fail: {msg: lost}}]}`:                                      `^task "fail": saved\ntask "again": lost$`,
		`{block: [{name: a, fail: {msg: lost}}], always: [{block: [{name: b, fail: }], rescue: [{debug: }]}]}`:             `^task "a": lost\ntask "b": `,
		`{name: each, fail: {msg: "no {{ item }}"}, loop: [a, b]}`:                                                         `^task "each": One or more items failed; no a; no b$`,
		`{name: quiet, fail: {msg: "{{ 'hunter' ~ 2 }}"}, no_log: true}`:                                                   `^task "quiet": the output is hidden by no_log$`,
		`{name: quiet, command: "false {{ item }}", loop: ["{{ 'hunter' ~ 2 }}"], no_log: true}`:                           `^task "quiet": the output is hidden by no_log$`,
		`{no_such_module: {password: hunter3}}`:                                                                            `couldn't resolve module/action 'no_such_module'`,
		`{name: far, ping: , vars: {ansible_connection: ssh, ansible_ssh_executable: /bin/false}, delegate_to: localhost}`: `^task "far": `,
	} {
		got := f.run(t.Context(), playbook(t, tasks))
		if !regexp.MustCompile(want).MatchString(got.failures) || strings.Contains(got.failures, "hunter") || strings.Contains(got.output, "hunter2") {
			t.Errorf("%s: got %q, want %s\n%s", tasks, got.failures, want, got.output)
		}
	}
	got := f.run(t.Context(), playbook(t, `{debug: }, {command: "true"}, {debug: , when: false}, {fail: }`))
	if want := (worker.Recap{OK: 2, Changed: 1, Skipped: 1, Failures: 1}); got.Recap == nil || *got.Recap != want {
		t.Errorf("recap %+v\n%s", got.Recap, got.output)
	}
}

func (f *fixture) testRequeue(t *testing.T) {
	got := f.run(t.Context(), worker.Job{Role: testdata("roles", "requeue"), Variables: map[string]any{"time": "1m30s"}})
	if got.failures != "" || got.RequeueAfter == nil || *got.RequeueAfter != 90*time.Second || got.Recap.OK != 1 {
		t.Errorf("%+v", got)
	}
	got = f.run(t.Context(), worker.Job{Role: testdata("roles", "requeue"), Variables: map[string]any{"time": "1m30s", "quiet": true}})
	if len(got.Failures) != 1 || !strings.Contains(got.failures, "no_log hides the time") {
		t.Errorf("under no_log: %+v", got)
	}
}

func (f *fixture) testOwnPlugins(t *testing.T) {
	if got := f.run(t.Context(), worker.Job{Role: testdata("roles", "custom")}); got.failures != "" {
		t.Errorf("%s\n%s", got.failures, got.output)
	}
	if got := f.run(t.Context(), playbook(t, `{assert: {that: "'a' | b64encode == 'YQ=='"}}`)); got.failures != "" {
		t.Errorf("the role's filter reached the next run: %s", got.failures)
	}
}

func (f *fixture) testTextStaysText(t *testing.T) {
	const text = "{{ 1+1 }} {% raw %} \x1e{\"event\":\"exited\"} $(id) é"
	job := playbook(t, `{set_fact: {copied: "<{{ given }}>"}}, {command: {argv: [echo, "{{ copied }}"]}, register: echoed}, {name: "{{ given }}", fail: {msg: "{{ echoed.stdout }}"}}`)
	job.Variables = map[string]any{"given": map[string]any{"__ansible_unsafe": text}}
	if got := f.run(t.Context(), job); !strings.HasSuffix(got.failures, ": <"+text+">") {
		t.Errorf("%q\n%s", got.failures, got.output)
	}
}

func (f *fixture) testIsolation(t *testing.T) {
	job := playbook(t, `
    {assert: {that: [left is undefined, "'guest' not in groups.all"]}},
    {set_fact: {left: {list: [1]}, cacheable: true}}, {add_host: {name: guest}},
    {debug: {msg: "{{ left.list.append(2) }}{{ vars.left.list.append(3) }}{{ hostvars.localhost.left.list.append(4) }}"}},
    {assert: {that: "left.list == [1]"}},
    {k8s_info: {kind: Pod, kubeconfig: /absent}, environment: {BORROWED: "1"}, ignore_errors: true},
    {assert: {that: "lookup('env', 'BORROWED') == ''"}},
    {tempfile: , register: scratch},
    {fail: {msg: "{{ 1000000000000 | random }} {{ scratch.path }}"}}`)
	numbers := map[string]bool{}
	for range 2 {
		got := f.run(t.Context(), job)
		match := regexp.MustCompile(`^task "fail": (\d+) (\S+)$`).FindStringSubmatch(got.failures)
		if match == nil {
			t.Fatalf("%s\n%s", got.failures, got.output)
		}
		if _, err := os.Stat(match[2]); err == nil {
			t.Errorf("%s outlived its run", match[2])
		}
		numbers[match[1]] = true
	}
	if len(numbers) != 2 {
		t.Errorf("a random number passed from one run to the next: %v", numbers)
	}
}

// testLeftovers lets one run end while another is under way. Each has left a process behind.
func (f *fixture) testLeftovers(t *testing.T) {
	if _, err := os.Stat("/proc/self/stat"); err != nil {
		t.Skip("needs Linux")
	}
	leave := func(then string) (pid int, done chan outcome) {
		file := filepath.Join(t.TempDir(), "pid")
		job := playbook(t, `{shell: "setsid sleep 600 >/dev/null 2>&1 & echo $! >`+file+`"}, {shell: "`+then+`"}`)
		done = make(chan outcome, 1)
		go func() { done <- f.run(t.Context(), job) }()
		rig.Eventually(t, "the task to start", func() bool {
			text, _ := os.ReadFile(file)
			pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
			return pid != 0
		})
		return pid, done
	}
	release := filepath.Join(t.TempDir(), "release")
	kept, long := leave("until test -e " + release + "; do sleep 0.1; done")
	left, short := leave("true")
	if got := <-short; got.failures != "" || rig.Alive(left) || !rig.Alive(kept) {
		t.Errorf("failures %q; alive: the ended run's process %v, the other's %v", got.failures, rig.Alive(left), rig.Alive(kept))
	}
	if err := os.WriteFile(release, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if got := <-long; got.failures != "" || rig.Alive(kept) {
		t.Errorf("failures %q; its process is alive: %v", got.failures, rig.Alive(kept))
	}
}

// testEnding ends a run in three ways while its task has a child in a session of its own. Each run
// also shows that the worker has outlived the one before.
func (f *fixture) testEnding(t *testing.T) {
	if _, err := os.Stat("/proc/self/stat"); err != nil {
		t.Skip("needs Linux")
	}
	endings := map[string]func(server, run int, cancel context.CancelCauseFunc){
		"out of time":  func(_, _ int, cancel context.CancelCauseFunc) { cancel(errors.New("out of time")) },
		"by signal":    func(_, run int, _ context.CancelCauseFunc) { _ = syscall.Kill(run, syscall.SIGKILL) },
		"worker ended": func(server, _ int, _ context.CancelCauseFunc) { _ = syscall.Kill(server, syscall.SIGKILL) },
	}
	for _, want := range slices.Sorted(maps.Keys(endings)) {
		ready := filepath.Join(t.TempDir(), "pid")
		job := playbook(t, `{name: hang, shell: "setsid sh -c 'echo $$ >`+ready+`; exec sleep 600' & sleep 600"}`)
		ctx, cancel := context.WithCancelCause(t.Context())
		defer cancel(nil)
		done := make(chan outcome)
		go func() { done <- f.run(ctx, job) }()
		rig.Eventually(t, "the task to start", func() bool {
			text, _ := os.ReadFile(ready)
			_, err := strconv.Atoi(strings.TrimSpace(string(text)))
			return err == nil
		})
		tree := rig.Tree(os.Getpid())
		endings[want](tree[1], tree[2], cancel)
		if got := <-done; !strings.HasPrefix(got.failures, `task "hang": `) || !strings.Contains(got.failures, want) {
			t.Errorf("want %q in %q", want, got.failures)
		}
		for _, pid := range tree[2:] {
			rig.Eventually(t, "a process to end, "+want, func() bool { return !rig.Alive(pid) })
		}
	}
}
