package cli

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"majordomo/test/controlplane"
	"majordomo/test/machine"
)

func TestMain(m *testing.M) {
	run := func() { os.Exit(Main()) }
	testscript.Main(m, map[string]func(){"majordomo": run, "kubectl-majordomo": run, "kubectl_complete-majordomo": run})
}

// exits runs majordomo, and checks its exit status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec("majordomo", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

func runScripts(t *testing.T, dir string, setup func(*testscript.Env) error) {
	testscript.Run(t, testscript.Params{
		Dir: dir, Setup: setup, UpdateScripts: os.Getenv("UPDATE_SCRIPTS") != "",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

func TestFileCommands(t *testing.T) { runScripts(t, "testdata/files", nil) }

// Each script has a namespace of its own name. No manager runs, so the scripts write status themselves.
func TestClusterCommands(t *testing.T) {
	tools := filepath.Dir(machine.Tool(t, "kubectl"))
	plane := controlplane.Start(t)
	runScripts(t, "testdata/cluster", func(env *testscript.Env) error {
		kubeconfig := filepath.Join(env.WorkDir, "kubeconfig")
		env.Setenv("KUBECONFIG", kubeconfig)
		env.Setenv("HOME", env.WorkDir)
		env.Setenv("PATH", env.Getenv("PATH")+string(os.PathListSeparator)+tools)
		namespace := strings.TrimPrefix(filepath.Base(env.WorkDir), "script-")
		kubectl := func(args ...string) error {
			return exec.CommandContext(t.Context(), filepath.Join(tools, "kubectl"), append(args, "--kubeconfig", kubeconfig, "--cache-dir", env.WorkDir)...).Run()
		}
		return errors.Join(os.WriteFile(kubeconfig, plane.KubeConfig, 0o600),
			kubectl("config", "set-context", "--current", "--namespace", namespace), kubectl("create", "namespace", namespace))
	})
}

func TestEveryCommandHasExamples(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if cmd.Runnable() && !cmd.HasSubCommands() && !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(newRoot())
}

func TestCheckingStopsAfterTooManyProblems(t *testing.T) {
	cmd := validateCommand()
	var out strings.Builder
	cmd.SetOut(&out)
	cmd.SetErr(io.Discard)
	cmd.SetIn(strings.NewReader("{kind: List, items: [" + strings.Repeat("1,", maxProblems+10) + "]}"))
	cmd.SetArgs([]string{"-"})
	if err := cmd.Execute(); err == nil || !strings.Contains(out.String(), "checking stopped") || strings.Count(out.String(), "found 1") != maxProblems {
		t.Errorf("got error %v after %d lines", err, strings.Count(out.String(), "\n"))
	}
}
