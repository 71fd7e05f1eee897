package jenkins

import (
	"context"
	"time"

	"majordomo/internal/bundle"
	"majordomo/internal/instance"
)

// partingPause is how long a pod serves on after its history could not be saved.
const partingPause = time.Minute

// The supervisor saves a pod's history before it reports Stopped. This file does the same for the pods
// whose history it does not keep: those with a backup sidecar, and those of the Jenkins Operator.

// partingObstacle is why a pod must not even begin to drain: a broken backup should cost no availability.
func (p *pass) partingObstacle(ctx context.Context) error {
	l := p.ledger
	if wait := time.Until(l.partingFailed.Add(partingPause)); wait > 0 && p.savesOnParting() {
		p.lookAgain(wait)
		return l.partingFailure
	}
	if _, direct := p.directHandover(); l.failure != nil && (direct || p.backsUpOnParting()) && p.available() {
		return historyUnsafe(l.failure)
	}
	if p.handsOver() {
		return p.prepareHandover(ctx)
	}
	if p.leavesSnapshotsBehind() {
		return stalled(bundle.HistoryUnsafe, "the pod is kept, since its history is in snapshots, which the sidecar cannot restore: keep spec.history "+
			"beside the sidecar until the next pod is backed up, then remove it. Or set spec.history.disabled to start from the sidecar's last backup")
	}
	return nil
}

// leavesSnapshotsBehind reports whether the next pod would have only a sidecar that this one never had.
// An explicit spec.history.disabled, or a recoveryOnce, asks for that.
func (p *pass) leavesSnapshotsBehind() bool {
	spec := &p.jenkins.Spec
	inStore := !p.adopted() && p.sidecar() == nil && p.pod.Annotations[instance.NoStoreAnnotation] == "" && podHash(p.pod) == p.state.Good.PodHash
	return inStore && p.target().ID == p.state.Wanted.ID &&
		p.in != nil && p.in.UsesSidecarBackup() && spec.History == nil && spec.Master.Persistence == nil && spec.Restore.RecoveryOnce == 0
}

func historyUnsafe(cause error) *bundle.Problem {
	return waiting(bundle.HistoryUnsafe, "the pod is kept, since its history cannot be saved. Fix this, or delete the pod to go on without what is new: %v", cause)
}

// hasServed reports whether the home can hold anything new. A pod that never started must not block its rollback.
func (p *pass) hasServed() bool {
	return p.restored() && (p.adopted() || p.report.Revision != "" || p.status.UserConfigurationCompletedTime != nil)
}

func (p *pass) savesOnParting() bool { return p.handsOver() || p.backsUpOnParting() }

// backsUpOnParting reports whether the sidecar's own command has the last word.
func (p *pass) backsUpOnParting() bool {
	s := p.sidecar()
	if s == nil || !p.hasServed() || p.handsOver() || p.wantedRecovery() != 0 || (p.adopted() && !isRunning(p.pod, s.Backup.Container)) {
		return false
	}
	// The spec's word counts even if it is meant for the next pod: it is the way past a broken backup.
	if next := sidecarOf(&p.jenkins.Spec); next != nil {
		return next.Parting
	}
	return s.Parting
}

// part deletes a pod, once its history is safe. The supervisor, if there is one, has stopped Jenkins.
func (p *pass) part(ctx context.Context, why string) error {
	l := p.ledger
	if l.parted || (!p.savesOnParting() && !p.drainsByREST()) {
		return p.deletePod(ctx, why)
	}
	if l.errand != nil {
		return nil
	}
	drain, err := p.planDrain(ctx)
	if err != nil {
		return err
	}
	save := p.planSave()
	p.dispatch(true, func(ctx context.Context, self *errand) entry {
		undrained := drain.run(ctx, self)
		enter, err := save(ctx, drain != nil && undrained == nil)
		return func(p *pass) {
			enter(p)
			if undrained != nil {
				p.warn(bundle.BaseStage, "DrainFailed", "Running builds were not waited for: "+undrained.Error())
			}
			if p.ledger.parted = err == nil; err != nil {
				p.ledger.partingFailure, p.ledger.partingFailed = historyUnsafe(err), time.Now()
			}
		}
	})
	return nil
}

// saver saves a pod's history for the last time. With drained, Jenkins has just written its queue.
type saver func(ctx context.Context, drained bool) (entry, error)

func (p *pass) planSave() saver {
	switch s := p.sidecar(); {
	case p.handsOver():
		return p.planHandover()
	case p.backsUpOnParting():
		planned := p.planBackup(s, s.Backup)
		return func(ctx context.Context, _ bool) (entry, error) {
			done := planned.run(ctx)
			return done.enter, done.err
		}
	}
	return func(context.Context, bool) (entry, error) { return func(*pass) {}, nil }
}

// stayIfWanted calls off the parting of a pod that this pass no longer wants to delete.
func (p *pass) stayIfWanted(ctx context.Context) error {
	l := p.ledger
	if p.parting || p.pod.DeletionTimestamp != nil {
		return nil
	}
	if l.parted = false; l.errand != nil && l.errand.parting {
		l.abandon()
	}
	if p.needsCarrier {
		return nil
	}
	return p.dismissCarrier(ctx)
}

// partInHaste backs up a pod that someone else has deleted, for as long as its grace period lasts.
func (p *pass) partInHaste(s *sidecar) {
	l := p.ledger
	if l.errand != nil && l.errand.parting {
		l.abandon() // there is no time to drain
	}
	command := s.Backup
	direct, handsOver := p.directHandover()
	if handsOver {
		command = direct
	}
	if l.errand != nil || l.parted || l.hastened || p.status.BackupDoneBeforePodDeletion || !p.hasServed() || p.wantedRecovery() != 0 ||
		(!s.Parting && !handsOver) || !isRunning(p.pod, command.Container) {
		return
	}
	l.hastened = true
	planned := p.planBackup(s, command)
	p.dispatch(false, func(ctx context.Context, _ *errand) entry {
		done := planned.run(ctx)
		return func(p *pass) {
			done.enter(p)
			if p.ledger.parted = done.err == nil; done.err != nil {
				p.warn(bundle.BaseStage, "BackupFailed", "The pod was deleted, and what is newer than its last backup is lost: "+done.err.Error())
			}
		}
	})
}
