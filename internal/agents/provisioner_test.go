package agents_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"majordomo/internal/agents"
	"majordomo/test/cpln"
)

func TestWarmAgentsAreKeptAndReplaced(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision("a: warm: 2, idleTimeout: 10s")
		w.pass(time.Hour)
		if b := w.jenkins.enqueue("", time.Hour); b.node == nil {
			w.Fatal("the build waits")
		}
		w.pass(time.Second)
		if got, want := w.status("a").Counts, (agents.Counts{Starting: 1, Idle: 1, Busy: 1}); got != want {
			w.Errorf("the counts are %+v, want %+v", got, want)
		}
		w.wantCreated(3)
	})
}

func TestBuildsFallBackToTheNextPool(t *testing.T) {
	for name, first := range map[string]string{
		"full": "max: 1", "off": "executors: 0", "failing": "max: 9 ~ image: " + cpln.UnpullableImage, "misconfigured": "max: 9 ~ identity: nobody",
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.provision("z: priority: 1, labels: [x], "+first, "b: labels: [x, other]")
				builds := []*build{w.jenkins.enqueue("x", time.Hour), w.jenkins.enqueue("x", time.Hour), w.jenkins.enqueue("x", time.Hour)}
				w.pass(time.Minute)
				inSecond := 0
				for _, b := range builds {
					if b.node != nil && b.node.PoolName == "b" {
						inSecond++
					}
				}
				if want := map[bool]int{true: 2, false: 3}[name == "full"]; inSecond != want {
					w.Errorf("%d builds run in the second pool, want %d", inSecond, want)
				}
			})
		})
	}
}

func TestLargeBurstHidesNoDeath(t *testing.T) {
	inWorld(t, func(w *world) {
		w.service.PageSize = 1000
		w.provision("a: max: 1000")
		b := w.running("", time.Hour)
		w.set(func() { w.starting = func(ctx context.Context) *cpln.Exit { <-ctx.Done(); return &cpln.Exit{} } })
		w.jenkins.change(func() {
			for range 800 {
				w.jenkins.queue = append(w.jenkins.queue, &build{})
			}
		})
		w.pass(90 * time.Second)
		w.wantAgents(801)
		w.service.Kill(w.workload(b), cpln.Exit{Code: 1})
		w.pass(10 * time.Second)
		w.wantResult(b, "ABORTED")
	})
}

func TestMassRemovalHoldsUpNoNewAgent(t *testing.T) {
	inWorld(t, func(w *world) {
		w.service.PageSize = 1000
		for i := range 1000 {
			w.service.Put(fmt.Sprint(workloads, "/a-", i), `{"tags":{"majordomo/pool-id":"id-a"}}`)
		}
		w.provision("a: ")
		w.pass(20 * time.Second)
		b := w.jenkins.enqueue("", time.Hour)
		w.pass(startTime + 5*time.Second)
		if b.node == nil {
			w.Error("the build waits behind the deletions")
		}
		w.pass(time.Minute)
		w.wantAgents(1)
	})
}

func TestFailedNodeCreationLeavesNothing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.around("create", func(effect func()) error { effect(); return errDown })
		w.provision("a: warm: 30")
		w.pass(time.Second)
		w.wantProblem("a", agents.ReasonJenkinsUnreachable, "adding a node to Jenkins")
		w.wantAgents(0)
		w.around("", nil)
		w.pass(20 * time.Second)
		w.wantAgents(30)
	})
}

func TestCooldownStartsAgentsOneAtATime(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision("a: cooldown: 1m")
		for range 3 {
			w.jenkins.enqueue("", time.Hour)
		}
		w.pass(startTime - time.Second)
		w.wantCreated(1)
		if limit := w.status("a").Limit; limit == nil || limit.Reason != agents.ReasonCooldown {
			w.Errorf("the limit is %v", limit)
		}
		w.pass(2 * time.Second)
		w.wantCreated(2)
	})
}

func TestQuietingDownAddsNoAgent(t *testing.T) {
	inWorld(t, func(w *world) {
		w.jenkins.quiet = true
		w.provision("a: ")
		w.jenkins.enqueue("", time.Second)
		w.pass(time.Minute)
		w.wantCreated(0)
	})
}

func TestChangedPoolLetsBuildsFinishAndTakesNoMore(t *testing.T) {
	for _, changed := range []string{"-a: executors: 2", "a: executors: 0", "a: executors: 2, labels: [other]"} {
		inWorld(t, func(w *world) {
			w.provision("a: executors: 2, warm: 1")
			b := w.running("", 10*time.Minute)
			w.pass(time.Minute)
			w.wantAgents(2)
			w.setPools(changed)
			w.pass(5 * time.Second)
			late := w.jenkins.enqueue("", time.Second)
			w.pass(time.Minute)
			w.wantAgents(1)
			if w.status("a").Released {
				w.Error("the pool is released while a build runs")
			}
			w.pass(10 * time.Minute)
			w.wantResult(b, "SUCCESS")
			w.wantResult(late, "")
			w.wantAgents(0)
			if deleted, left := changed[0] == '-', w.service.Names(cpln.OrgPath+"/policy"); deleted != w.status("a").Released || deleted != (len(left) == 0) {
				w.Errorf("after %q the status is %+v, and the policies %s", changed, w.status("a"), left)
			}
		})
	}
}

func TestWarmAgentsStayWhileANewSpecCannotReplaceThem(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision("a: warm: 1")
		w.pass(time.Minute)
		w.setPools("a: warm: 1 ~ identity: mistyped")
		w.pass(time.Minute)
		w.wantAgents(1)
		w.wantCreated(1)
	})
}

func TestPluginKeyIsEnoughOnlyForInlineSecrets(t *testing.T) {
	inWorld(t, func(w *world) {
		w.key = cpln.PluginKey
		w.provision("a: labels: [a] ~ agentSecret: Inline", "b: labels: [b]")
		b := w.running("a", time.Second)
		w.wantProblem("b", agents.ReasonForbidden, "agentSecret to Inline")
		w.setPools("-a: labels: [a] ~ agentSecret: Inline")
		w.pass(10 * time.Second)
		w.wantResult(b, "SUCCESS")
		if status := w.status("a"); !status.Released || status.Problem != nil {
			w.Errorf("the status is %+v", status)
		}
	})
}

func TestBadKeyIsReportedWithoutTheKey(t *testing.T) {
	inWorld(t, func(w *world) {
		w.key = "mistyped-key"
		w.provision("a: warm: 1")
		w.pass(time.Second)
		w.wantProblem("a", agents.ReasonBadKey, "controlPlane.apiKey")
		if strings.Contains(w.status("a").Problem.Message, w.key) {
			w.Error("the message holds the key")
		}
	})
}

func TestNodesOfAVanishedPoolAreRetired(t *testing.T) {
	inWorld(t, func(w *world) {
		for _, pool := range []string{"id-vanished", "someone-elses"} {
			_, _ = w.jenkins.Create(w.Context(), agents.NodeSpec{Name: pool, Pool: pool})
		}
		w.provision("a: ")
		w.pass(time.Second)
		if nodes := w.nodes(); len(nodes) != 1 || nodes[0] != "someone-elses" {
			w.Errorf("the nodes are %s", nodes)
		}
	})
}
