//go:build linux

package soak

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/internal/agents/kubernetes"
	"majordomo/test/harness"
)

// A fault's strike returns what ends it, or nil if it is over at once.
type fault struct {
	name   string
	strike func(*soak) (end func(), err error)
	traits trait
}

type trait int

const (
	// long faults need a real Jenkins, or more time to heal than the short run has.
	long trait = 1 << iota
	// exclusive faults end before the next, which may need the API server.
	exclusive
	// mistakes are changes that stall the resource.
	mistake
)

var errNoTarget = errors.New("there is none just now")

var faults = []fault{
	{"kill the manager", (*soak).killManager, long},
	{"delete the manager's pod", (*soak).deleteManager, 0},
	{"kill the supervisor", (*soak).killSupervisor, 0},
	{"kill the JVM", (*soak).killJVM, 0},
	{"delete the pod", (*soak).deletePod, 0},
	{"lose the node", (*soak).loseNode, 0},
	{"kill the agents", (*soak).killAgents, long},
	{"delete the agents' pods", (*soak).deleteAgents, long},
	{"kill the API server", (*soak).killAPIServer, long | exclusive},
	{"freeze the API server", (*soak).freezeAPIServer, exclusive},
	{"cut the store off", func(s *soak) (func(), error) { return raise(&s.servers.storeDown) }, 0},
	{"fill the store", func(s *soak) (func(), error) { return raise(&s.servers.storeFull) }, 0},
	{"cut the update centre off", (*soak).cutCentreOff, 0},
	{"fill the disk", func(s *soak) (func(), error) { return s.node.fillHome() }, 0},
	{"change CasC", goodChange(func(w *wishes) { w.edit++ }), 0},
	{"change the Secret", goodChange(func(w *wishes) { w.secret++ }), 0},
	{"change the plugins", goodChange(func(w *wishes) { w.plugin++ }), 0},
	{"change the pod", goodChange(func(w *wishes) { w.pod++ }), 0},
	{"break CasC", badChange(func(w *wishes) *string { return &w.badCasC }, `noSuchKey: "${VALUE}",`), long | mistake},
	{"break Groovy", badChange(func(w *wishes) *string { return &w.badScript },
		`throw new IllegalStateException('broken by ' + secrets['VALUE'] + '')`), mistake},
	{"want an unknown plugin", badChange(func(w *wishes) *string { return &w.badPlugin }, "unheard-of"), mistake},
	{"want a plugin that does not load", badChange(func(w *wishes) *string { return &w.badPlugin }, brokenPlugin), long | mistake},
	{"break the pod", badChange(func(w *wishes) *string { return &w.badVariable },
		`{name: BAD, valueFrom: {secretKeyRef: {name: values, key: absent}}},`), mistake},
}

func goodChange(edit func(*wishes)) func(*soak) (func(), error) {
	return func(s *soak) (func(), error) {
		s.change(edit)
		return nil, nil
	}
}

func badChange(field func(*wishes) *string, text string) func(*soak) (func(), error) {
	return func(s *soak) (func(), error) {
		s.change(func(w *wishes) { *field(w) = text })
		return func() { s.change(func(w *wishes) { *field(w) = "" }) }, nil
	}
}

func raise(outages *atomic.Int32) (func(), error) {
	outages.Add(1)
	return func() { outages.Add(-1) }, nil
}

// cutCentreOff also wants a new plugin, or nothing would miss the update centre.
func (s *soak) cutCentreOff() (func(), error) {
	defer s.change(func(w *wishes) { w.plugin++ })
	return raise(&s.servers.centreDown)
}

func (s *soak) killManager() (func(), error) {
	return nil, signal(syscall.SIGKILL, find("/manager", "POD_NAMESPACE="+harness.ManagerNamespace)...)
}

func (s *soak) deleteManager() (func(), error) {
	return nil, s.Client.DeleteAllOf(s.t.Context(), &corev1.Pod{}, client.InNamespace(harness.ManagerNamespace))
}

func (s *soak) killSupervisor() (func(), error) {
	_, err := s.node.signalSupervisor(syscall.SIGKILL)
	return nil, err
}

func (s *soak) killJVM() (func(), error) { return nil, signal(syscall.SIGKILL, s.node.look().jvm) }

func (s *soak) deletePod() (func(), error) { return nil, s.Client.Delete(s.t.Context(), s.pod()) }

func (s *soak) pod() *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: "jenkins-a"}}
}

// loseNode takes the pod and its home, and lets the supervisor save nothing.
func (s *soak) loseNode() (func(), error) {
	pid, err := s.node.signalSupervisor(syscall.SIGSTOP)
	if err != nil {
		return nil, err
	}
	s.record() // The next pod may come before the next look.
	return nil, errors.Join(s.Client.Delete(s.t.Context(), s.pod(), client.GracePeriodSeconds(0)), signal(syscall.SIGKILL, pid))
}

// agents waits a little for one that runs.
func (s *soak) agents() (running []corev1.Pod) {
	ctx, cancel := context.WithTimeout(s.t.Context(), 30*time.Second)
	defer cancel()
	for {
		var pods corev1.PodList
		err := s.Client.List(ctx, &pods, client.InNamespace(s.Name), client.HasLabels{kubernetes.OwnerLabel}, client.MatchingFields{"status.phase": "Running"})
		if err == nil && len(pods.Items) > 0 || !sleep(ctx, time.Second) {
			return pods.Items
		}
	}
}

func (s *soak) killAgents() (func(), error) {
	var pids []int
	for _, agent := range s.agents() {
		pids = append(pids, find("java", "HOSTNAME="+agent.Name)...)
	}
	return nil, signal(syscall.SIGKILL, pids...)
}

func (s *soak) deleteAgents() (func(), error) {
	if len(s.agents()) == 0 {
		return nil, errNoTarget
	}
	return nil, s.Client.DeleteAllOf(s.t.Context(), &corev1.Pod{}, client.InNamespace(s.Name), client.HasLabels{kubernetes.OwnerLabel})
}

func apiServer() []int {
	return find("kube-apiserver", "MAJORDOMO_CLUSTER="+os.Getenv("MAJORDOMO_INSIDE"))
}

// killAPIServer counts on the cluster to start it again.
func (s *soak) killAPIServer() (func(), error) {
	return s.awaitAPIServer, signal(syscall.SIGKILL, apiServer()...)
}

func (s *soak) freezeAPIServer() (func(), error) {
	pids := apiServer()
	return func() {
		s.check(signal(syscall.SIGCONT, pids...))
		s.awaitAPIServer()
	}, signal(syscall.SIGSTOP, pids...)
}

func (s *soak) awaitAPIServer() {
	s.Eventually("the API server", func() error {
		_, err := s.TryKubectl("get", "--raw=/readyz", "--request-timeout=30s")
		if err != nil {
			time.Sleep(time.Second)
		}
		return err
	})
}
