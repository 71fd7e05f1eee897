package supervisor

import (
	"io"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"majordomo/internal/bridge"
)

func TestAFullHomeBarsNoRevision(t *testing.T) {
	for _, fills := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			var full atomic.Bool
			problem := asProblem(blameFullHome(full.Load, func() error {
				full.Store(fills)
				time.Sleep(5 * time.Second)
				full.Store(false)
				return &bridge.Failure{Reason: bridge.PluginFailed}
			}))
			if problem.Passing != fills || (problem.Reason == "HomeFull") != fills {
				t.Errorf("the home was full: %v; the problem is %+v", fills, problem)
			}
		})
	}
}

func TestOnlyAKilledStartIsRepeated(t *testing.T) {
	const exitedWith1 = 1 << 8
	for status, want := range map[syscall.WaitStatus]int{syscall.WaitStatus(syscall.SIGKILL): 2, exitedWith1: 1} {
		synctest.Test(t, func(t *testing.T) {
			ended, boots := &jvm{process: &process{done: make(chan struct{}), status: status}}, 0
			close(ended.done)
			problem := asProblem(againIfKilled(t.Context(), func() error {
				boots++
				return explainBoot(t.Context(), ended, io.EOF)
			}))
			if boots != want || problem.Reason != "JVMExited" || problem.Passing {
				t.Errorf("status %#x: %d starts, and %+v", status, boots, problem)
			}
		})
	}
}

func TestAChangeThatFillsTheHomeWaitsForMoreRoom(t *testing.T) {
	const room = 100 << 20
	full, other := asProblem(errHomeFull), asProblem(outage("UpdateCenterUnreachable", "down"))
	tried := squeeze{}.after(0, full).after(room, other).after(room, full)
	if !tried.allowsTry(room) {
		t.Fatal("something else may have filled the home, so one try is too few")
	}
	if tried = tried.after(room, full); tried.allowsTry(room+minFreeBytes) || !tried.allowsTry(2*room) {
		t.Errorf("after %+v, only more room may bring another restart", tried)
	}
}
