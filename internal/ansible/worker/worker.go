// Package worker runs playbooks on real ansible-core. One Python process does the imports, and
// forks for each run.
package worker

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/go-logr/logr"
)

//go:embed python/*.py python/warm/*.py python/callback/*.py python/collections
var source embed.FS

// Options apply to every run of a Worker.
type Options struct {
	// Python has ansible-core installed. By default it is the one behind ansible-playbook.
	Python string
	// Ordinary starts ansible-playbook afresh for each run.
	Ordinary bool
	// Project holds the roles folder that playbooks look in last.
	Project string
	// Arguments are added to ansible-playbook's, split as a shell would.
	Arguments string
	// Environment is added to that of this process.
	Environment []string
	Log         logr.Logger
}

// A Worker is safe for concurrent use. It replaces its process if that dies.
type Worker struct {
	options   Options
	directory string
	// mark starts each event in a run's output. It is random, so no resource's text can forge one.
	mark string

	mutex   sync.Mutex
	process *process
}

type process struct {
	socket string
	input  io.Closer
	ended  chan struct{}
}

// Start returns once the worker is ready for runs.
func Start(ctx context.Context, options Options) (*Worker, error) {
	directory, err := os.MkdirTemp("", "ansible-")
	if err != nil {
		return nil, fmt.Errorf("%w; mount a writable volume at /tmp", err)
	}
	options.Python = cmp.Or(options.Python, findPython())
	w := &Worker{options: options, directory: directory, mark: "\x1e" + rand.Text()}
	if _, err := w.running(ctx); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Close ends all runs, and removes the worker's files.
func (w *Worker) Close() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.process != nil {
		w.process.input.Close()
		<-w.process.ended
	}
	_ = os.RemoveAll(w.directory)
}

func findPython() string {
	if environment := os.Getenv("VIRTUAL_ENV"); environment != "" {
		if _, err := os.Stat(filepath.Join(environment, "bin", "ansible-playbook")); err == nil {
			return filepath.Join(environment, "bin", "python3")
		}
	}
	path, _ := exec.LookPath("ansible-playbook")
	script, _ := os.ReadFile(path)
	line, _, _ := bytes.Cut(script, []byte("\n"))
	if words := strings.Fields(strings.TrimPrefix(string(line), "#!")); len(words) > 0 && strings.HasPrefix(filepath.Base(words[0]), "python") {
		return words[0]
	}
	return "python3"
}

func (w *Worker) running(ctx context.Context) (*process, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.process != nil {
		select {
		case <-w.process.ended:
			w.options.Log.Info("The Ansible worker ended; starting another")
		default:
			return w.process, nil
		}
	}
	started, err := w.launch(ctx)
	if err != nil {
		return nil, fmt.Errorf("starting Ansible with %s: %w", w.options.Python, err)
	}
	w.process = started
	return started, nil
}

func (w *Worker) launch(ctx context.Context) (*process, error) {
	home := filepath.Join(w.directory, "worker")
	python, _ := fs.Sub(source, "python")
	if err := errors.Join(os.RemoveAll(home), os.CopyFS(home, python)); err != nil {
		return nil, err
	}
	p := &process{socket: filepath.Join(home, "socket"), ended: make(chan struct{})}
	mode := "warm"
	if w.options.Ordinary {
		mode = "ordinary"
	}
	command := exec.Command(w.options.Python, filepath.Join(home, "serve.py"), p.socket, mode)
	command.Dir, command.Env = home, w.environment(home)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for the operator, which lets runs finish
	output, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	command.Stdout, command.Stderr = writer, writer
	if p.input, err = command.StdinPipe(); err == nil {
		err = command.Start()
	}
	writer.Close()
	if err != nil {
		output.Close()
		return nil, fmt.Errorf("%w; %s", err, installHint)
	}
	go func() {
		_ = command.Wait()
		close(p.ended)
	}()
	defer context.AfterFunc(ctx, func() { _ = command.Process.Kill() })()

	events := newStream(output, w.mark, io.Discard)
	ready, err := events.next()
	if err != nil {
		output.Close()
		<-p.ended
		return nil, fmt.Errorf("%s; %s", lastLine(ready.Text), installHint)
	}
	w.options.Log.Info("Ansible is ready", "engine", ready.Message, "python", w.options.Python)
	go func() {
		defer output.Close()
		for lines := bufio.NewScanner(io.MultiReader(strings.NewReader(ready.Text), events.reader)); lines.Scan(); {
			w.options.Log.Info("Ansible worker: " + lines.Text())
		}
	}()
	return p, nil
}

const installHint = "install Ansible with `pip install ansible-core kubernetes`, or name a Python that has it with --python"

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return cmp.Or(text[strings.LastIndexByte(text, '\n')+1:], "it ended without a word")
}

// environment relies on the last of two equal names winning.
func (w *Worker) environment(home string) []string {
	environment := []string{
		"ANSIBLE_STDOUT_CALLBACK=default", "ANSIBLE_HOST_KEY_CHECKING=False", "ANSIBLE_RETRY_FILES_ENABLED=False",
		// Python asks for a user's name, which an arbitrary UID lacks.
		"USER=ansible",
	}
	environment = append(append(environment, os.Environ()...), w.options.Environment...)
	return append(environment,
		"MAJORDOMO_EVENT_MARK="+w.mark,
		"ANSIBLE_LOCAL_TEMP="+filepath.Join(home, "tmp"),
		// Only a run has credentials, and those lead through the proxy.
		"KUBECONFIG="+os.DevNull, "K8S_AUTH_KUBECONFIG="+os.DevNull,
		// Turbo mode's server would carry one run's credentials into the next.
		"ENABLE_TURBO_MODE=0",
	)
}
