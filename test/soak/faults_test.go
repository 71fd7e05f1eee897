package soak

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"majordomo/internal/bundle"
	"majordomo/test/harness"
)

var faults = map[string]func(*soak){
	"kill the manager": func(s *soak) {
		_, _ = s.TryKubectl("delete", "pods", "--all", "--namespace="+harness.ManagerNamespace, "--grace-period=1", "--wait=false")
	},
	"kill the JVM":   func(s *soak) { _, _ = s.TryKubectl("exec", "jenkins-a", "--", "sh", "-c", "kill -9 -1") },
	"delete the pod": func(s *soak) { _, _ = s.TryKubectl("delete", "pod", "jenkins-a", "--wait=false") },
	"kill the supervisor": func(s *soak) {
		s.blindly(func() { s.signalSupervisor(syscall.SIGKILL) })
	},
	"lose the node": func(s *soak) {
		s.blindly(func() {
			s.signalSupervisor(syscall.SIGSTOP)
			_, _ = s.TryKubectl("delete", "pod", "jenkins-a", "--force", "--wait=false")
			s.signalSupervisor(syscall.SIGKILL)
		})
	},
	"freeze the API server": func(s *soak) {
		signal("cmdline", "kube-apiserver\x00", syscall.SIGSTOP)
		defer signal("cmdline", "kube-apiserver\x00", syscall.SIGCONT)
		s.wait()
	},
	"cut the store off": func(s *soak) { s.failStore(&s.store.down) },
	"fill the store":    func(s *soak) { s.failStore(&s.store.full) },
	"edit CasC":         func(s *soak) { s.configure("") },
	"break Groovy":      func(s *soak) { s.configure("throw new IllegalStateException('broken')") },
	"change the pod":    func(s *soak) { s.patch(fmt.Sprintf(`{master: {env: [{name: A, value: "%d"}]}}`, s.random.Int())) },
	"break the pod": func(s *soak) {
		s.patch(`{master: {env: [{name: A, valueFrom: {secretKeyRef: {name: values, key: absent}}}]}}`)
	},
}

func (s *soak) strike(ctx context.Context) map[string]int {
	names, struck := slices.Sorted(maps.Keys(faults)), map[string]int{}
	for ctx.Err() == nil {
		name := names[s.random.IntN(len(names))]
		s.t.Log(time.Now().Format(time.TimeOnly), name)
		faults[name](s)
		struck[name]++
		s.wait()
		// The other faults strike a Jenkins that has not recovered yet.
		if s.random.IntN(3) > 0 {
			_, _ = s.TryKubectl("wait", "--for=condition=Available", "jenkins/a", "--timeout=2m")
			s.wait()
		}
	}
	return struck
}

func (s *soak) wait() { time.Sleep(time.Duration(s.random.Int64N(int64(2 * s.pause)))) }

func (s *soak) blindly(fault func()) {
	began := time.Now()
	fault()
	s.blind = append(s.blind, [2]time.Time{began, time.Now()})
}

func (s *soak) failStore(flag *atomic.Bool) {
	s.blindly(func() {
		flag.Store(true)
		defer flag.Store(false)
		s.wait()
	})
}

func (s *soak) patch(spec string) {
	s.Kubectl("patch", "jenkins", "a", "--type=merge", "--patch", "spec: "+spec)
}

func (s *soak) configure(script string) {
	s.edits++
	s.Apply(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: files}, data: {a.groovy: %q,
  a.yaml: 'jenkins: {numExecutors: 1, mode: NORMAL, quietPeriod: 0, systemMessage: "edit %d. ${VALUE}"}'}}`, script, s.edits))
}

// signalSupervisor finds it by its namespace, and tells it from its children by its command.
func (s *soak) signalSupervisor(sent syscall.Signal) {
	for _, pid := range processes("environ", bundle.NamespaceEnv+"="+s.Name+"\x00") {
		if slices.Contains(processes("cmdline", "/supervisor\x00run"), pid) {
			_ = syscall.Kill(pid, sent)
		}
	}
}

func signal(file, text string, sent syscall.Signal) {
	for _, pid := range processes(file, text) {
		_ = syscall.Kill(pid, sent)
	}
}

// processes sees only the local cluster's, since the test runs in its PID namespace.
func processes(file, text string) (pids []int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/" + file)
	for _, path := range paths {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(text)) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			pids = append(pids, pid)
		}
	}
	return pids
}

// store is a bucket in memory that can be cut off, or refuse to grow.
type store struct {
	url        string
	down, full atomic.Bool
}

func serveStore(s *soak) *store {
	backend, served := s3mem.New(), &store{}
	if err := backend.CreateBucket("soak"); err != nil {
		s.t.Fatal(err)
	}
	bucket := gofakes3.New(backend).Server()
	served.url = s.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case served.down.Load():
			panic(http.ErrAbortHandler)
		case served.full.Load() && r.Method == http.MethodPut:
			w.WriteHeader(http.StatusInsufficientStorage)
		default:
			bucket.ServeHTTP(w, r)
		}
	}))
	return served
}
