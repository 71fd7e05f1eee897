package agents_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"majordomo/internal/agents"
	"majordomo/test/cpln"
)

// Two more races need a real Jenkins, and are in test/standalone: CasC's node list, and the disk monitor.

func TestBuildAssignedDuringRetirement(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision("a: reuse: true, idleTimeout: 1m")
		w.running("", time.Second)
		var late *build
		w.around("retire", func(effect func()) error {
			if late == nil {
				late = w.jenkins.enqueue("", time.Minute)
			}
			effect()
			return nil
		})
		w.pass(90 * time.Second)
		w.wantAgents(1)
		w.pass(3 * time.Minute)
		w.wantResult(late, "SUCCESS")
		w.wantCreated(1)
		w.wantAgents(0)
	})
}

func TestSecondBuildGetsAFreshAgent(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision("a: max: 1")
		first, second := w.running("", 5*time.Second), w.jenkins.enqueue("", time.Second)
		w.pass(20 * time.Second)
		w.wantResult(second, "SUCCESS")
		if first.node == second.node {
			w.Error("a single-use agent ran two builds")
		}
		w.wantAgents(0)
	})
}

func TestAgentOnlineWhileItsItemIsStillQueued(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision("a: ")
		w.jenkins.change(func() { w.jenkins.stalled = true })
		b := w.jenkins.enqueue("", time.Second)
		w.pass(10 * time.Minute)
		w.jenkins.change(func() { w.jenkins.stalled = false })
		w.pass(5 * time.Second)
		w.wantResult(b, "SUCCESS")
		w.wantCreated(1)
	})
}

func TestCreatesNotYetObservedAreCounted(t *testing.T) {
	for _, slow := range []string{"create", "state"} {
		inWorld(t, func(w *world) {
			w.around(slow, func(effect func()) error {
				time.Sleep(2 * time.Second)
				effect()
				time.Sleep(4 * time.Second)
				return nil
			})
			w.provision("a: ")
			for range 5 {
				w.jenkins.enqueue("", time.Hour)
				w.pass(time.Second)
			}
			w.pass(time.Minute)
			w.wantCreated(5)
			w.wantAgents(5)
		})
	}
}

func TestProvisionerDiesAfterAnyStep(t *testing.T) {
	for _, step := range []string{"create", "POST /org/acme/secret", "POST " + workloads, "retire", "DELETE " + workloads, "DELETE " + secrets} {
		inWorld(t, func(w *world) {
			reached := make(chan struct{})
			w.set(func() {
				w.calling = func(ctx context.Context, verb string, effect func()) error {
					effect()
					if strings.HasPrefix(verb, step) && !strings.HasSuffix(verb, "-query") {
						close(reached)
						<-ctx.Done()
					}
					return ctx.Err()
				}
			})
			w.provision("a: ")
			b := w.jenkins.enqueue("", time.Second)
			<-reached
			w.around("", nil)
			w.provision("a: ")
			w.pass(time.Minute)
			w.wantResult(b, "SUCCESS")
			w.wantAgents(0)
		})
	}
}

func TestCancelledItemLeavesASpareThatIdlesOut(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision("a: idleTimeout: 1m")
		w.jenkins.enqueue("", time.Second)
		w.pass(time.Second)
		w.jenkins.change(func() { w.jenkins.queue = nil })
		w.pass(time.Minute)
		w.wantAgents(1)
		w.pass(15 * time.Second)
		w.wantAgents(0)
	})
}

func TestNothingIsDeletedWhileJenkinsIsUnreachable(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision("a: idleTimeout: 1m")
		b := w.running("", 30*time.Minute)
		w.around("state", func(func()) error { return errDown })
		// The same outage cuts the agent off, and it is back a moment after us.
		w.jenkins.change(func() {
			b.node.process = &process{frozenAt: time.Now()}
		})
		w.pass(20 * time.Minute)
		w.wantProblem("a", agents.ReasonJenkinsUnreachable, "no agent is added or removed")
		w.around("", nil)
		w.pass(time.Minute)
		w.wantAgents(1)
		w.jenkins.change(func() { b.node.process = b.process })
		w.pass(10 * time.Minute)
		w.wantResult(b, "SUCCESS")
	})
}

func TestNothingIsDeletedWhileTheBackendIsUnreachable(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision("a: reuse: true, idleTimeout: 3m")
		w.running("", time.Second)
		w.around("/org", func(func()) error { return errDown })
		w.pass(time.Hour)
		w.wantAgents(1)
		w.wantProblem("a", agents.ReasonBackendUnreachable, "connection refused")
		w.around("", nil)
		w.pass(time.Minute)
		w.wantAgents(0)
		if problem := w.status("a").Problem; problem != nil {
			w.Errorf("the problem outlasts its cause: %v", problem)
		}
	})
}

func TestJenkinsRestartsMidPipeline(t *testing.T) {
	for _, spec := range []string{"a: idleTimeout: 10s", "a: idleTimeout: 10s, reuse: true"} {
		inWorld(t, func(w *world) {
			w.provision(spec)
			b := w.running("", 10*time.Minute)
			w.jenkins.restart(3*time.Minute, 4*time.Minute)
			w.pass(4 * time.Minute)
			w.wantResult(b, "SUCCESS")
			w.wantAgents(0)
		})
	}
}

func TestBuildEndsSoonAfterItsBackendDies(t *testing.T) {
	deaths := map[string]func(w *world, b *build){
		"deleted":            func(w *world, b *build) { w.service.Remove(w.workload(b)) },
		"restarted in place": func(w *world, b *build) { w.service.Kill(w.workload(b), cpln.Exit{Code: 137, Reason: "OOMKilled"}) },
		"with its connection left open": func(w *world, b *build) {
			w.jenkins.change(func() { b.process.frozenAt = time.Now() })
			w.service.Remove(w.workload(b))
		},
		"while Jenkins is down": func(w *world, b *build) {
			time.AfterFunc(time.Second, func() { w.service.Remove(w.workload(b)) })
			w.jenkins.restart(time.Minute, 5*time.Second)
		},
	}
	for name, die := range deaths {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(w *world) {
				w.provision("a: ")
				b := w.running("", time.Hour)
				w.pass(time.Minute)
				die(w, b)
				w.pass(20 * time.Second)
				w.wantResult(b, "ABORTED")
				w.wantAgents(0)
			})
		})
	}
}

func TestRestartBeforeTheFirstConnectionEndsNoBuild(t *testing.T) {
	inWorld(t, func(w *world) {
		w.starting = func(context.Context) *cpln.Exit {
			w.set(func() { w.starting = func(context.Context) *cpln.Exit { return nil } })
			return &cpln.Exit{Code: 1}
		}
		w.provision("a: ")
		b := w.running("", 10*time.Minute)
		w.jenkins.restart(time.Minute, time.Second)
		w.pass(10 * time.Minute)
		w.wantResult(b, "SUCCESS")
	})
}

func TestNodeDeletedByAPerson(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision("a: ")
		b := w.running("", time.Hour)
		w.jenkins.change(func() { w.jenkins.remove(b.node.Name) })
		w.pass(time.Second)
		w.wantAgents(0)
	})
}

func TestWorkloadDeletedByAPersonIsReplacedIfWorkWaits(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision("a: ")
		b := w.jenkins.enqueue("", time.Second)
		w.pass(time.Second)
		w.service.Remove(workloads + "/" + w.nodes()[0])
		w.pass(40 * time.Second)
		w.wantResult(b, "SUCCESS")
		w.wantAgents(0)
	})
}

func TestAgentNeverConnects(t *testing.T) {
	inWorld(t, func(w *world) {
		w.starting = func(ctx context.Context) *cpln.Exit { <-ctx.Done(); return &cpln.Exit{} }
		w.provision("a: connectTimeout: 2m")
		w.jenkins.enqueue("", time.Second)
		w.pass(110 * time.Second)
		w.wantCreated(1)
		w.pass(20 * time.Second)
		w.wantCreated(2)
		w.wantAgents(1)
		w.wantProblem("a", agents.ReasonAgentFailed, "did not connect in 2m0s: check that it can reach jenkinsURL")
	})
}

func TestBuildOutlastsTheDeletionOfAnAgentThatStillAnswers(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision("a: executors: 2")
		b := w.running("", 10*time.Minute)
		w.service.Inject(func(r cpln.Request) *cpln.Fault {
			if r.Method == http.MethodGet && strings.HasPrefix(r.Path, w.workload(b)) {
				return &cpln.Fault{Status: http.StatusNotFound}
			}
			return nil
		})
		w.pass(30 * time.Second)
		if next := w.running("", time.Second); next.node == b.node {
			w.Error("the deleted agent took another build")
		}
		w.service.Inject(nil)
		w.pass(15 * time.Minute)
		w.wantResult(b, "SUCCESS")
		w.wantAgents(0)
	})
}
