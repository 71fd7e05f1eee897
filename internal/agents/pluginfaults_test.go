package agents_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"majordomo/internal/agents"
	"majordomo/test/cpln"
)

// Each test holds us to what the Control Plane plugin for Jenkins gets wrong.

func TestOnlyExactOwnerTagsAreDeleted(t *testing.T) {
	inWorld(t, func(w *world) {
		w.service.Put(workloads+"/a-0123456789", `{"description":"For Jenkins agents of the pool a"}`)
		w.service.Put(workloads+"/a-abcdefghij", `{"tags":{"majordomo/pool":"a","majordomo/pool-id":"id-a2"}}`)
		foreign := w.service.Names(workloads)
		w.service.Put(workloads+"/a-orphan", `{"tags":{"majordomo/pool-id":"id-a"}}`)
		// Even a node of ours gives no right to a workload of the same name.
		_, _ = w.jenkins.Create(w.Context(), agents.NodeSpec{Name: foreign[0], Pool: "id-a"})
		w.provision("a: ")
		w.pass(10 * time.Minute)
		if left := w.service.Names(workloads); !slices.Equal(left, foreign) {
			w.Errorf("the workloads are %s, want %s", left, foreign)
		}
	})
}

func TestHealthComesFromDeployments(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision("a: warm: 2")
		w.pass(time.Hour)
		w.wantCreated(2)
		crashed := w.nodes()[0]
		w.service.Kill(workloads+"/"+crashed, cpln.Exit{Code: 1})
		w.pass(20 * time.Second)
		w.wantAgents(2)
		if slices.Contains(w.nodes(), crashed) {
			w.Error("the crashed agent is still there")
		}
	})
}

func TestOddFieldsBreakNoListing(t *testing.T) {
	inWorld(t, func(w *world) {
		w.service.Put(workloads+"/a-orphan", `{"tags":{"majordomo/pool-id":"id-a","size":3},"health":{"x":[]},"spec":{"containers":"odd"}}`)
		w.provision("a: ")
		w.pass(5 * time.Second)
		w.wantAgents(0)
	})
}

func TestIdleAgentStaysForItsTimeoutUnlessItHangs(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision("a: reuse: true, idleTimeout: 30m")
		w.jenkins.enqueue("", 5*time.Second)
		b := w.running("", 5*time.Second)
		w.pass(10 * time.Minute)
		w.wantAgents(2)
		w.jenkins.change(func() { b.process.frozenAt = time.Now() })
		w.pass(70 * time.Second)
		w.wantAgents(1)
		w.pass(20 * time.Minute)
		w.wantAgents(0)
	})
}

func TestQuietOrStarvedBuildIsLeftAlone(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision("a: ")
		quiet, starved := w.running("", 3*time.Hour), w.running("", 3*time.Hour)
		w.jenkins.change(func() { starved.process.starvedAt = time.Now() })
		w.pass(3 * time.Hour)
		w.wantResult(quiet, "SUCCESS")
		w.wantResult(starved, "SUCCESS")
	})
}

func TestStalledBuildIsEnded(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision("a: ")
		b := w.running("", time.Hour)
		w.jenkins.change(func() { b.process.frozenAt = time.Now() })
		w.pass(290 * time.Second)
		w.wantResult(b, "")
		w.pass(20 * time.Second)
		w.wantResult(b, "ABORTED")
		w.wantAgents(0)
	})
}

func TestNodeRemovedAcrossRestartsTakesItsWorkload(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision("a: ")
		b := w.running("", time.Hour)
		w.crash()
		w.jenkins.restart(time.Minute, 0)
		w.jenkins.change(func() { w.jenkins.remove(b.node.Name) })
		w.provision("a: ")
		w.pass(2 * time.Second)
		w.wantAgents(0)
	})
}

func TestOnly404IsAbsence(t *testing.T) {
	for _, status := range []int{400, 401, 403, 429, 500, 503} {
		inWorld(t, func(w *world) {
			w.provision("a: ")
			b := w.running("", 20*time.Minute)
			w.service.Inject(func(r cpln.Request) *cpln.Fault {
				if r.Method == http.MethodGet {
					return &cpln.Fault{Status: status}
				}
				return nil
			})
			w.pass(20 * time.Minute)
			w.wantResult(b, "SUCCESS")
		})
	}
}

func TestExpressionReachesNeitherNameNorLabels(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision("9.west.pool-with-a-very-long-name-that-runs-past-the-limit: labels: [a, b, c]")
		node := w.running("a&&b", time.Second).node
		if !strings.HasPrefix(node.Name, "west-pool-") || len(node.Name) > 49 || !slices.Equal(node.Labels, []string{"a", "b", "c"}) {
			w.Errorf("the node is %+v", node.NodeSpec)
		}
	})
}

func TestLabelledPoolTakesNoUnlabelledJob(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision("a: labels: [a], warm: 1")
		b := w.jenkins.enqueue("", time.Second)
		w.pass(time.Minute)
		w.wantResult(b, "")
		w.setPools("a: labels: [a], warm: 1, allowJobsWithoutLabels: true")
		w.pass(time.Minute)
		w.wantResult(b, "SUCCESS")
	})
}

func TestSecretIsPassedByReferenceAndNeverRecurs(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision("a: reuse: true, max: 1, idleTimeout: 10s")
		first := w.running("", 5*time.Second)
		if workload := w.service.Get(w.workload(first)); strings.Contains(workload, "secret-of-") || !strings.Contains(workload, "cpln://secret/") {
			w.Errorf("the workload is %s", workload)
		}
		w.pass(time.Minute)
		if second := w.running("", time.Second); second.node.Name == first.node.Name {
			w.Error("a name, and so a secret, was used again")
		}
	})
}

func TestOrphansOnLaterPagesAreFound(t *testing.T) {
	inWorld(t, func(w *world) {
		for _, letter := range "abcdefghij" {
			w.service.Put(workloads+"/a-"+string(letter), `{"tags":{"majordomo/pool-id":"id-a"}}`)
		}
		w.provision("a: ")
		w.pass(2 * time.Second)
		w.wantAgents(0)
	})
}

func TestSettingsStayTextAndReferencesAreChecked(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision(`a: labels: [a] ~ env: {NOTE: 'a "quoted", \ value'}`, "b: labels: [b] ~ identity: no-item-present")
		if workload := w.service.Get(w.workload(w.running("a", time.Minute))); !strings.Contains(workload, `"a \"quoted\", \\ value"`) {
			w.Errorf("the workload is %s", workload)
		}
		w.wantProblem("b", "NotFound", "correct controlPlane.identity")
	})
}

func TestUnfitSettingsAreRefusedBeforeAnyAgent(t *testing.T) {
	const two = `{"spec":{"staticPlacement":{"locationLinks":["/org/acme/location/east","/org/acme/location/north"]}}}`
	for _, c := range []struct{ address, object, settings, reason, text string }{
		{cpln.GVCPath, two, "", "AmbiguousLocation", "one of east, north"},
		{cpln.GVCPath, two, "location: south", "AmbiguousLocation", "is not in south"},
		{cpln.GVCPath, `{}`, "", "AmbiguousLocation", "has no location"},
		{cpln.GVCPath, `{"spec":{"staticPlacement":{"locationQuery":{"spec":{"terms":[{"tag":"x"}]}}}}}`, "", "AmbiguousLocation", "by a query"},
		{cpln.GVCPath + "/volumeset/cache", `{"spec":{"fileSystemType":"ext4"}}`, "volumeSet: {name: cache, path: /cache}", "VolumeSetNotShared", "ext4"},
	} {
		inWorld(t, func(w *world) {
			w.service.Put(c.address, c.object)
			w.provision("a: warm: 1 ~ " + c.settings)
			w.pass(time.Minute)
			w.wantProblem("a", c.reason, c.text)
			w.wantCreated(0)
		})
	}
}

func TestBurstMakesExactlyTheAgentsNeededAtOnce(t *testing.T) {
	for spec, want := range map[string]int{"a: max: 500": 100, "a: max: 500, executors: 3, cooldown: 0s": 34, "a: max: 40": 40} {
		inWorld(t, func(w *world) {
			w.provision(spec)
			w.pass(time.Second)
			for range 100 {
				w.jenkins.enqueue("", time.Hour)
			}
			w.pass(500 * time.Millisecond)
			w.wantAgents(want)
			w.pass(10 * time.Minute)
			w.wantCreated(want)
		})
	}
}

func TestWorkloadStaysWhenItsRetirementIsRefused(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision("a: ")
		w.around("retire", func(func()) error { return errDown })
		w.running("", time.Second)
		w.pass(time.Minute)
		w.wantAgents(1)
		w.around("", nil)
		w.pass(2 * time.Second)
		w.wantAgents(0)
	})
}

func TestQueuedWorkPostponesNoCleanup(t *testing.T) {
	inWorld(t, func(w *world) {
		w.provision("a: max: 1")
		b, next := w.running("", time.Hour), w.jenkins.enqueue("", time.Second)
		if problem := w.status("a").Problem; problem != nil {
			w.Errorf("an ordinary launch counts as %v", problem)
		}
		// The agent goes offline while busy, and the back end notices nothing.
		w.jenkins.change(func() { b.node.process, b.node.offlineAt, b.node.refuses = nil, time.Now(), true })
		w.pass(330 * time.Second)
		w.wantResult(b, "ABORTED")
		w.wantResult(next, "SUCCESS")
	})
}

func TestRefusedCreateIsReportedAndRetried(t *testing.T) {
	inWorld(t, func(w *world) {
		w.service.SetQuota(0)
		w.provision("a: ")
		b := w.jenkins.enqueue("", time.Second)
		w.pass(10 * time.Minute)
		w.wantProblem("a", agents.ReasonQuotaExceeded, "ask for a higher quota")
		if status := w.status("a"); status.Starting != 0 || status.Queued != 1 || len(w.jenkins.history) > 20 {
			w.Errorf("after %d attempts the status is %+v", len(w.jenkins.history), status)
		}
		w.service.SetQuota(-1)
		w.pass(90 * time.Second)
		w.wantResult(b, "SUCCESS")
		w.wantAgents(0)
		if problem := w.status("a").Problem; problem != nil {
			w.Errorf("the problem outlasts its cause: %v", problem)
		}
	})
}

func TestFastExitIsReportedWithItsCause(t *testing.T) {
	inWorld(t, func(w *world) {
		w.starting = func(context.Context) *cpln.Exit { return &cpln.Exit{Code: 137, Reason: "OOMKilled"} }
		w.provision("a: ")
		for range 20 {
			w.jenkins.enqueue("", time.Second)
		}
		w.pass(10 * time.Minute)
		w.wantProblem("a", agents.ReasonAgentFailed, "raise controlPlane.memory")
		if len(w.jenkins.history) > 80 {
			w.Errorf("a failing pool made %d agents", len(w.jenkins.history))
		}
	})
}
