package supervisor

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// reaper starts every child and waits for all of them: PID 1 also inherits the container's orphans.
type reaper struct {
	mutex    sync.Mutex
	children map[int]*process
}

// process is a child, and the leader of a session that holds all that it starts.
type process struct {
	pid    int
	done   chan struct{}
	status syscall.WaitStatus // set before done is closed
}

func startReaper() *reaper {
	r := &reaper{children: map[int]*process{}}
	ended := make(chan os.Signal, 1)
	signal.Notify(ended, syscall.SIGCHLD)
	go func() {
		for range ended {
			r.reap()
		}
	}()
	return r
}

func (r *reaper) reap() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for {
		var status syscall.WaitStatus
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return
		}
		if child := r.children[pid]; child != nil {
			child.status = status
			close(child.done)
			delete(r.children, pid)
		}
	}
}

func (r *reaper) start(command, env []string, stdout, stderr *os.File) (*process, error) {
	path, err := exec.LookPath(command[0])
	if err != nil {
		return nil, err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	pid, err := syscall.ForkExec(path, command, &syscall.ProcAttr{
		Env: env, Files: []uintptr{os.Stdin.Fd(), stdout.Fd(), stderr.Fd()}, Sys: &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	r.children[pid] = &process{pid: pid, done: make(chan struct{})}
	return r.children[pid], nil
}

// terminate asks the process to end, waits, and then kills what is left of its session.
func (p *process) terminate(patience time.Duration) {
	// The group, since a shell in front of the JVM does not pass the signal on, and ends first.
	deadline := time.Now().Add(patience)
	if patience > 0 {
		_ = syscall.Kill(-p.pid, syscall.SIGTERM)
	}
	for time.Now().Before(deadline) && syscall.Kill(-p.pid, 0) == nil {
		time.Sleep(20 * time.Millisecond)
	}
	// Bounded, since an orphan that another PID 1 never reaps stays in the session.
	for range 250 {
		if !p.killSession() {
			break
		}
		time.Sleep(20 * time.Millisecond)
	}
	<-p.done
}

// killSession reports whether there was anything to kill.
func (p *process) killSession() (found bool) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if session, err := unix.Getsid(pid); err == nil && session == p.pid {
				found = syscall.Kill(pid, syscall.SIGKILL) == nil || found
			}
		}
	}
	return found
}

func (p *process) wasKilled() bool {
	return p.status.Signal() == syscall.SIGKILL || p.status.ExitStatus() == 128+int(syscall.SIGKILL)
}

// outcome says how the process ended.
func (p *process) outcome() string {
	switch {
	case p.wasKilled():
		return "was killed, probably for lack of memory"
	case p.status.Signaled():
		return "ended on signal " + p.status.Signal().String()
	default:
		return "exited with status " + strconv.Itoa(p.status.ExitStatus())
	}
}
