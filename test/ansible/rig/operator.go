package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"majordomo/test/machine"
)

// Compile builds ansible-operator from the work tree, once.
var Compile = sync.OnceValues(func() (string, error) {
	program := machine.Repository("bin", runtime.GOOS, "ansible-operator")
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", program, "./cmd/ansible-operator")
	build.Dir = machine.Repository()
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("compiling ansible-operator: %w\n%s", err, output)
	}
	return program, nil
})

// Options say how to start an operator.
type Options struct {
	// Upstream is the path of upstream's program. If it is empty, ours runs.
	Upstream            string
	Ansible             Ansible
	Project, Kubeconfig string
	Arguments, Env      []string
}

// An Operator is a running `ansible-operator run`.
type Operator struct {
	// Directory holds its log, its temporary files and, for ours, the artifacts.
	Directory string
	command   *exec.Cmd
}

// Start starts an operator that listens on loopback only.
func Start(ctx context.Context, o Options) (*Operator, error) {
	directory, err := os.MkdirTemp("", "op-")
	if err != nil {
		return nil, err
	}
	program, arguments := o.Upstream, []string{"run", "--metrics-bind-address=0", "--health-probe-bind-address=0"}
	if program == "" {
		if program, err = Compile(); err != nil {
			return nil, err
		}
		arguments = append(arguments, "--proxy-port=0", "--user-metrics-port=0", "--graceful-shutdown-timeout=1s", "--artifacts-dir="+filepath.Join(directory, "runner"))
	}
	log, err := os.Create(filepath.Join(directory, "log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command := exec.CommandContext(ctx, program, append(arguments, o.Arguments...)...)
	command.Dir, command.Stdout, command.Stderr = o.Project, log, log
	command.Env = slices.Concat(os.Environ(), o.Ansible.Variables(), []string{"KUBECONFIG=" + o.Kubeconfig, "TMPDIR=" + directory, "HOME=" + directory}, o.Env)
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	return &Operator{directory, command}, command.Start()
}

// PID is the ID of its process.
func (o *Operator) PID() int { return o.command.Process.Pid }

// Log returns all that it has printed.
func (o *Operator) Log() string {
	text, _ := os.ReadFile(filepath.Join(o.Directory, "log"))
	return string(text)
}

// Stop ends it and removes its files.
func (o *Operator) Stop() {
	_ = o.command.Cancel()
	_ = o.command.Wait()
	_ = os.RemoveAll(o.Directory)
}
