//go:build linux

package soak

import (
	"errors"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/prometheus/procfs"

	"majordomo/internal/bundle"
)

// node follows the processes of the Jenkins. It needs no API server for that.
type node struct {
	namespace string

	mutex  sync.Mutex
	latest sighting
	// full counts the faults that fill each pod's home.
	full map[string]int
}

type sighting struct {
	// pod is the UID of the pod that had the latest supervisor.
	pod string
	// supervisor and jvm are process IDs, or 0.
	supervisor, jvm int
	// killed lasts from a fault that ends the supervisor until the next one starts.
	killed   bool
	diskFull bool
}

func newNode(s *soak) *node {
	first, err := procfs.NewProc(1)
	s.check(err)
	if command, _ := first.CmdLine(); !slices.Contains(command, "_init") {
		s.t.Fatalf("the soak kills processes, and so runs only among the local cluster's; process 1 is %q", command)
	}
	return &node{namespace: s.Name, full: map[string]int{}}
}

func (n *node) look() sighting {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	seen := &n.latest
	if _, alive := parent(seen.supervisor); !alive {
		seen.supervisor = 0
		for _, pid := range find("supervisor", bundle.NamespaceEnv+"="+n.namespace) {
			if pod := variable(pid, bundle.PodUIDEnv); pod != "" && seen.supervisor == 0 {
				*seen = sighting{pod: pod, supervisor: pid}
			}
		}
	}
	if of, alive := parent(seen.jvm); !alive || of != seen.supervisor {
		seen.jvm = firstChild(seen.supervisor)
	}
	seen.diskFull = n.full[seen.pod] > 0
	return *seen
}

func (n *node) signalSupervisor(sent syscall.Signal) (pid int, err error) {
	pid = n.look().supervisor
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if err = signal(sent, pid); err == nil && n.latest.supervisor == pid {
		n.latest.killed = true
	}
	return pid, err
}

func parent(pid int) (of int, alive bool) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0, false
	}
	stat, err := process.Stat()
	return stat.PPID, err == nil && stat.State != "Z"
}

func firstChild(of int) int {
	for _, process := range processes() {
		if owner, alive := parent(process.PID); alive && owner == of && of != 0 {
			return process.PID
		}
	}
	return 0
}

// processes lists only the local cluster's, since the test runs in its PID namespace.
func processes() procfs.Procs {
	all, _ := procfs.AllProcs() // newNode has read /proc
	slices.SortFunc(all, func(a, b procfs.Proc) int { return a.PID - b.PID })
	return all
}

// find returns the processes of a program that have a setting, NAME=VALUE, in their environment.
func find(program, setting string) (pids []int) {
	name, value, _ := strings.Cut(setting, "=")
	for _, process := range processes() {
		if command, _ := process.CmdLine(); len(command) > 0 && path.Base(command[0]) == path.Base(program) && variable(process.PID, name) == value {
			pids = append(pids, process.PID)
		}
	}
	return pids
}

// variable is empty for a process that has ended.
func variable(pid int, name string) string {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return ""
	}
	settings, _ := process.Environ()
	for _, setting := range settings {
		if value, found := strings.CutPrefix(setting, name+"="); found {
			return value
		}
	}
	return ""
}

func signal(sent syscall.Signal, pids ...int) (err error) {
	if len(pids) == 0 || slices.Contains(pids, 0) {
		return errNoTarget
	}
	for _, pid := range pids {
		err = errors.Join(err, syscall.Kill(pid, sent))
	}
	return err
}
