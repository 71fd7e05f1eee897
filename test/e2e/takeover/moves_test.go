package takeover

import (
	"fmt"
	"strings"
	"testing"
)

// TestMoves takes one history back and forth between the snapshot store and a sidecar, on one claim.
func TestMoves(t *testing.T) {
	t.Parallel()
	s, standIn := newSidecarSite(t)
	const history = "\n  history: {volume: {claimName: a-backup}}"
	sidecar := withSidecar("a", standIn)
	store, _, _ := strings.Cut(sidecar, "  master:\n")
	store += fmt.Sprintf("  master: {containers: [{name: jenkins-master, image: %q, resources: {requests: {cpu: 10m}}}]}", standIn) + history
	move := func(s site, manifests string) {
		s.t.Helper()
		old := s.pod()
		s.Apply(manifests)
		s.awaitNewPod(old.UID)
		s.WaitCondition(s.object(), "BackedUp", "True")
	}
	s.Apply(store)
	s.WaitCondition(s.object(), "Ready", "True")
	s.recreateJob().Succeed("app")

	s.step("a sidecar alone, which would start blank, is refused", func(s site) {
		old := s.pod()
		s.Apply(sidecar)
		s.WaitCondition(s.object(), "Stalled", "True", "HistoryUnsafe", "keep spec.history")
		s.mustKeepPod(old.UID)
	})
	s.step("by way of both, the builds reach the sidecar", func(s site) {
		move(s, sidecar+history)
		s.mustHaveBuilds("app", 1)
		move(s, sidecar)
		s.recreateJob().Succeed("app")
		s.mustHaveBuilds("app", 2)
	})
	s.step("back in the store, its earlier snapshots do not hide what is new", func(s site) {
		move(s, store)
		s.mustHaveBuilds("app", 2)
		s.Jenkins(s.name).Succeed("app")
	})
	s.step("with both, the sidecar's older archive does not hide the snapshots", func(s site) {
		move(s, sidecar+history)
		s.mustHaveBuilds("app", 3)
	})
	s.step("with both, no snapshot undoes a recovery", func(s site) {
		wanted, old := s.backUpNow(), s.pod()
		s.Jenkins(s.name).Succeed("app")
		s.patch(fmt.Sprintf("{restore: {recoveryOnce: %d}}", wanted))
		s.awaitNewPod(old.UID)
		s.recreateJob()
		s.mustHaveBuilds("app", 3)
	})
}
