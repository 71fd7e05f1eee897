package jenkins

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
	"majordomo/internal/instance"
	"majordomo/internal/podaccess"
)

// meetSidecar keeps the pod's commands up to date for as long as the spec describes that pod.
func (p *pass) meetSidecar(ctx context.Context) error {
	if p.pod == nil {
		return nil
	}
	if problem := p.report.Problem; problem != nil && problem.Reason == bundle.AwaitingRestore && p.restored() {
		p.report.Problem = nil // the supervisor withdraws it only once Jenkins has started
	}
	next := p.pod.DeepCopy()
	if p.in != nil && p.in.PodHash == podHash(p.pod) {
		noteSidecar(next, sidecarOf(&p.in.Spec))
	} else if s, wanted := p.sidecar(), sidecarOf(&p.jenkins.Spec); s != nil && wanted != nil && p.ledger.failure != nil && isRunning(p.pod, wanted.Backup.Container) {
		// The commands of the next pod may be the fix for what keeps this one.
		wanted.BesideStore = s.BesideStore
		noteSidecar(next, wanted)
	}
	if p.jenkins.Spec.Restore.RecoveryOnce == 0 {
		p.state.Recovery, p.status.RecoveredOnce = bundle.Recovery{}, 0
	}
	return p.annotatePod(ctx, next)
}

// tendSidecar starts whichever of the sidecar's commands is due.
func (p *pass) tendSidecar(ctx context.Context) error {
	l, s := p.ledger, p.sidecar()
	defer p.describeBackups()
	if p.pod == nil || p.pod.UID != l.pod {
		return nil
	}
	if err := p.stayIfWanted(ctx); err != nil || s == nil {
		return err
	}
	switch terminating := p.pod.DeletionTimestamp != nil; {
	case terminating:
		p.partInHaste(s)
	case !p.restored():
		return p.restore(ctx, s)
	case p.wantedRecovery() != 0:
		// No backups now: one more could make the sidecar prune the very archive that is wanted.
		return p.checkRecovery(ctx, s)
	default:
		p.backUpIfDue(s)
		return p.refusedRecovery()
	}
	return nil
}

func (p *pass) backUpIfDue(s *sidecar) {
	l := p.ledger
	if l.errand != nil || l.parted || (p.report.Phase != bundle.Serving && p.report.Phase != bundle.Draining) {
		return
	}
	interval := time.Duration(min(cmp.Or(s.Interval, instance.DefaultBackupInterval), maxInterval)) * time.Second
	if l.failure != nil {
		interval = min(interval, time.Minute)
	}
	// A pendingBackup that we did not hand out is a person's request, or an earlier manager's unfinished work.
	if wait := time.Until(l.attempted.Add(interval)); wait > 0 && p.status.PendingBackup <= max(l.tried, l.last) {
		p.lookAgain(wait)
		return
	}
	backup := p.planBackup(s, s.Backup)
	p.dispatch(false, func(ctx context.Context, _ *errand) entry { return backup.run(ctx).enter })
}

// backup is one run of a command that writes a numbered archive.
type backup struct {
	sidecar *sidecar
	command command
	pod     podaccess.Pod
	number  uint64
	// stored is nil if the storage must be asked first, since the status may know too little.
	stored *uint64
	err    error
}

// planBackup never hands a number out twice: the stock script leaves a lock on one that it was killed at.
func (p *pass) planBackup(s *sidecar, command command) backup {
	l := p.ledger
	l.tried = max(l.tried+1, l.last+1, p.status.PendingBackup)
	return backup{sidecar: s, command: command, pod: p.access(p.pod.Name), number: l.tried, stored: l.stored}
}

func (b backup) run(ctx context.Context, args ...string) backup {
	if b.stored == nil && b.sidecar.Latest.Words != nil {
		var stored uint64
		if stored, b.err = b.sidecar.latest(ctx, b.pod); b.err != nil {
			return b
		}
		b.stored, b.number = &stored, max(b.number, stored+1)
	}
	_, b.err = b.command.run(ctx, b.pod, backupTimeout, append([]string{strconv.FormatUint(b.number, 10)}, args...)...)
	return b
}

func (b backup) enter(p *pass) {
	l := p.ledger
	l.tried, l.stored, l.attempted, l.failure = max(l.tried, b.number), b.stored, time.Now(), nil
	if b.err != nil {
		l.failure = waiting("BackupFailed", "%v", b.err)
		return
	}
	l.last, l.first, l.lastTime = max(l.last, b.number), cmp.Or(l.first, b.number), time.Now().Truncate(time.Second)
}

// describeBackups keeps the Jenkins Operator's counters.
func (p *pass) describeBackups() {
	l, status := p.ledger, p.status
	status.LastBackup, status.PendingBackup = l.last, max(status.PendingBackup, l.last, l.tried)
	if taken := status.LastSnapshotTime; !l.lastTime.IsZero() && (taken == nil || taken.Time.Before(l.lastTime)) {
		status.LastSnapshotTime = &metav1.Time{Time: l.lastTime}
	}
	if recovery := p.state.Recovery; recovery.Number != 0 && recovery.Failure == "" {
		status.RecoveredOnce = recovery.Number
	}
	switch {
	case p.pod == nil || p.pod.DeletionTimestamp != nil:
		status.BackupDoneBeforePodDeletion = status.BackupDoneBeforePodDeletion || (l.parted && l.first != 0)
	case p.sidecar() == nil || !p.restored():
		status.RestoredBackup, status.BackupDoneBeforePodDeletion = 0, false
	default:
		status.BackupDoneBeforePodDeletion = l.parted && l.first != 0
		if l.restore != nil {
			status.RestoredBackup = l.restore.number
		}
		status.RestoredBackup = cmp.Or(status.RestoredBackup, l.first)
	}
}

// setSidecarBackedUp sets BackedUp, and reports false if that is up to the snapshot store.
func (p *pass) setSidecarBackedUp() bool {
	const kind = v1alpha2.ConditionBackedUp
	l, s := p.ledger, p.sidecar()
	switch {
	case p.pod == nil || p.pod.DeletionTimestamp != nil:
		return s != nil || p.adopted()
	case s == nil && p.adopted() && p.in != nil && !p.in.Spec.History.Disabled:
		p.fail(kind, bundle.BaseStage, "AdoptedWithoutBackup", fmt.Sprintf("the Jenkins Operator's pod has no backup, so its history is lost if it is deleted. "+
			"To move the history into the snapshot store, run: majordomo restart %s --namespace %s", p.jenkins.Name, p.jenkins.Namespace))
	case s == nil:
		return false
	case p.pod.UID == l.pod && l.failure != nil:
		p.fail(kind, bundle.BaseStage, l.failure.Reason, l.failure.Message)
	case s.BesideStore && !p.adopted():
		return false
	case p.pod.UID == l.pod && l.first != 0:
		p.set(kind, metav1.ConditionTrue, "BackupTaken", "history is in the archives of container "+s.Backup.Container)
	case p.status.RestoredBackup == 0:
		p.set(kind, metav1.ConditionUnknown, "NoBackupYet", "this pod has not been backed up yet")
	}
	return true
}
