package agents_test

import (
	"context"
	"flag"
	"math/rand/v2"
	"net/http"
	"path"
	"slices"
	"sync"
	"testing"
	"time"

	"majordomo/internal/agents"
	"majordomo/test/cpln"
	"majordomo/test/machine"
)

var simulationSeed = flag.Uint64("simulation.seed", 1, "the seed of TestSimulation's builds and faults")

// dice can be rolled from many goroutines. Their order varies, so a seed fixes the odds, not the run.
type dice struct {
	mu   sync.Mutex
	rand *rand.Rand
}

func (d *dice) below(n int) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.rand.IntN(n)
}

func (d *dice) oneIn(n int) bool { return d.below(n) == 0 }

func (d *dice) upTo(limit time.Duration) time.Duration { return time.Duration(d.below(int(limit))) }

type simulation struct {
	*world
	*dice
	// sabotaged holds the agents that a fault was aimed at. Only their builds may be aborted.
	sabotaged map[string]bool
	faults    map[string]int
}

func TestSimulation(t *testing.T) {
	t.Run("2,000 builds", func(t *testing.T) { simulate(t, 2000) })
	t.Run("10,000 builds", func(t *testing.T) {
		machine.Require(t, "MAJORDOMO_SLOW")
		simulate(t, 10_000)
	})
}

func simulate(t *testing.T, count int) {
	// Builds come 250 ms apart, so Jenkins restarts about four times in a run of any length.
	betweenRestarts := time.Duration(count) * 60 * time.Millisecond
	inWorld(t, func(w *world) {
		s := simulation{w, &dice{rand: rand.New(rand.NewPCG(*simulationSeed, 0))}, map[string]bool{}, map[string]int{}}
		w.service.PageSize, w.service.Linger, w.service.QueryLag = 50, 3*time.Second, 4*time.Second
		w.service.Put(workloads+"/linux-0123456789", `{"description":"For Jenkins agents of the pool linux"}`)
		w.service.Put(workloads+"/linux-abcdefghij", `{"tags":{"majordomo/pool":"linux","majordomo/pool-id":"another"}}`)
		foreign := w.service.Names(workloads)
		s.injectFaults()
		w.provision(
			"linux: labels: [linux, large], warm: 3, max: 80, priority: 1, connectTimeout: 1m",
			"spare: labels: [linux, arm], max: 60, connectTimeout: 1m ~ agentSecret: Inline",
			"shared: labels: [small], allowJobsWithoutLabels: true, executors: 4, max: 20, idleTimeout: 30s, connectTimeout: 1m",
		)

		builds := make([]*build, count)
		var mischief sync.WaitGroup
		calm, becalm := context.WithCancel(w.Context())
		mischief.Go(func() { s.every(calm, 60*time.Second, s.killProvisioner) })
		mischief.Go(func() { s.every(calm, 8*time.Second, s.sabotageAgent) })
		mischief.Go(func() { s.every(calm, betweenRestarts, s.restartJenkins) })
		labels := []string{"linux", "linux", "linux&&large", "arm", "arm||large", "small", "small", ""}
		for i := range builds {
			builds[i] = w.jenkins.enqueue(labels[s.below(len(labels))], s.upTo(20*time.Second))
			time.Sleep(s.upTo(500 * time.Millisecond))
		}
		becalm()
		mischief.Wait()
		for deadline := time.Now().Add(2 * time.Hour); time.Now().Before(deadline) && s.unfinished(builds); {
			time.Sleep(time.Minute)
		}
		w.service.Inject(nil)
		w.set(func() { w.calling, w.starting = nil, nil })
		w.pass(15 * time.Minute)

		s.checkBuilds(builds)
		s.checkAgents(foreign)
		t.Logf("%d agents; faults: %v", len(w.jenkins.history), s.faults)
	})
}

func (s simulation) count(fault string) { s.set(func() { s.faults[fault]++ }) }

func (s simulation) every(ctx context.Context, mean time.Duration, do func()) {
	for sleep(ctx, s.upTo(2*mean)) {
		do()
	}
}

func (s simulation) unfinished(builds []*build) bool {
	s.jenkins.Lock()
	defer s.jenkins.Unlock()
	return slices.ContainsFunc(builds, func(b *build) bool { return b.result == "" })
}

func (s simulation) injectFaults() {
	s.starting = func(ctx context.Context) *cpln.Exit {
		sleep(ctx, time.Second+s.upTo(6*time.Second))
		switch s.below(200) {
		case 0:
			s.count("fast exit")
			return &cpln.Exit{Code: 1}
		case 1:
			s.count("never connects")
			<-ctx.Done()
		}
		return nil
	}
	// A call takes time both ways, can be lost either way, and can land after its caller has died.
	s.calling = func(ctx context.Context, _ string, effect func()) error {
		if !sleep(ctx, s.upTo(100*time.Millisecond)) && s.oneIn(2) || s.oneIn(400) {
			return errDown
		}
		effect()
		if !sleep(ctx, s.upTo(100*time.Millisecond)) || s.oneIn(400) {
			s.count("lost reply")
			return errDown
		}
		return nil
	}
	s.service.Inject(func(r cpln.Request) *cpln.Fault {
		faults := []cpln.Fault{{Status: 500}, {Status: 504, Applied: true}, {Status: 429, RetryAfter: "2"}}
		switch {
		case r.Method == http.MethodDelete:
			faults = append(faults, cpln.Fault{Status: 409})
		case r.Method == http.MethodPost && r.Path == workloads:
			faults = append(faults, cpln.Fault{Status: 429, Message: "quota exceeded"})
		}
		if roll := s.below(300); roll < len(faults) {
			s.count(http.StatusText(faults[roll].Status))
			return &faults[roll]
		}
		return nil
	})
}

func (s simulation) killProvisioner() {
	s.count("provisioner killed")
	s.crash()
	time.Sleep(s.upTo(10 * time.Second))
	s.provision(s.specs...)
}

func (s simulation) restartJenkins() {
	s.count("Jenkins restarted")
	s.jenkins.restart(s.upTo(time.Minute), s.upTo(15*time.Second))
}

func (s simulation) sabotageAgent() {
	nodes := s.nodes()
	if len(nodes) == 0 {
		return
	}
	name := nodes[s.below(len(nodes))]
	s.sabotaged[name] = true
	switch s.below(4) {
	case 0:
		s.count("out of memory")
		s.service.Kill(path.Join(workloads, name), cpln.Exit{Code: 137, Reason: "OOMKilled"})
	case 1:
		s.count("workload deleted")
		s.service.Remove(path.Join(workloads, name))
	case 2:
		s.count("node deleted")
		s.jenkins.change(func() { s.jenkins.remove(name) })
	case 3:
		s.count("agent frozen")
		s.jenkins.change(func() {
			if n := s.jenkins.nodes[name]; n != nil && n.process != nil {
				n.process.frozenAt = time.Now()
			}
		})
	}
}

func (s simulation) checkBuilds(builds []*build) {
	results := map[string]int{}
	for _, b := range builds {
		results[b.result]++
		if b.result == "ABORTED" && !s.sabotaged[b.node.Name] {
			s.Errorf("a healthy build on %s was aborted", b.node.Name)
		}
	}
	if results[""] > 0 {
		s.Errorf("%d builds never ended", results[""])
	}
	s.Logf("builds: %v", results)
}

func (s simulation) checkAgents(foreign []string) {
	named := map[string]bool{}
	for _, n := range s.jenkins.history {
		if named[n.Name] || n.SingleUse && n.builds > 1 {
			s.Errorf("%s was named twice, or ran %d builds", n.Name, n.builds)
		}
		named[n.Name] = true
	}
	for _, name := range foreign {
		if s.service.Get(workloads+"/"+name) == "" || len(s.service.Requests(http.MethodDelete, name)) > 0 {
			s.Errorf("the foreign workload %s was touched", name)
		}
		s.service.Remove(workloads + "/" + name)
	}
	s.pass(time.Minute)
	s.wantAgents(3)
	if status := s.status("linux"); status.Counts != (agents.Counts{Idle: 3}) {
		s.Errorf("only the warm agents should be left: %+v", status)
	}
}
