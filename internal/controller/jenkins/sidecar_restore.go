package jenkins

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"majordomo/internal/bundle"
	"majordomo/internal/instance"
)

const (
	// restoreRetry is the wait after a restore that could not begin, and restorePause after one that failed.
	restoreRetry = 5 * time.Second
	restorePause = time.Minute
)

// Jenkins writes secret.key at its first start, which a restore always precedes.
var wasUsed = ownCommand("the check of the home", instance.MasterContainer, "sh", "-c", `test ! -e "$JENKINS_HOME/secret.key" || echo used`)

type restoreResult struct {
	// recovery is the recoveryOnce that it was for, and number what it restored, if anything.
	recovery, number uint64
	err              error
	ended            time.Time
}

// restored reports whether the pod's home holds the history. No other home is ever backed up.
func (p *pass) restored() bool {
	if p.adopted() {
		adoption := p.adoption()
		return adoption != nil && !adoption.Unrestored
	}
	return p.state.Restored == string(p.pod.UID)
}

// wantedRecovery is a recoveryOnce that has not been dealt with, or 0.
func (p *pass) wantedRecovery() uint64 {
	number := p.jenkins.Spec.Restore.RecoveryOnce
	if adoption := p.adoption(); adoption != nil && adoption.Recovered == number {
		return 0
	}
	if p.sidecar() == nil || number == p.state.Recovery.Number || number == p.status.RecoveredOnce {
		return 0
	}
	return number
}

// recoveryIsDue reports whether the pod must give way to one that is restored from recoveryOnce.
func (p *pass) recoveryIsDue() bool {
	number := p.wantedRecovery()
	if number == 0 || p.in == nil || !p.restored() {
		return false
	}
	l, s := p.ledger, p.sidecar()
	return s.Latest.Words == nil || number <= l.last || (l.lookedFor == number && l.stored != nil && number <= *l.stored)
}

// checkRecovery refuses, without a restart, a number above all that is stored.
func (p *pass) checkRecovery(ctx context.Context, s *sidecar) error {
	l, number := p.ledger, p.wantedRecovery()
	switch {
	case p.in == nil || p.recoveryIsDue() || l.errand != nil:
	case l.lookedFor == number:
		reason := "it is not stored"
		if l.stored == nil {
			reason = l.failure.Message
		}
		p.state.Recovery = bundle.Recovery{Number: number, Failure: reason}
		return cmp.Or(p.saveState(ctx), p.refusedRecovery())
	default:
		pod := p.access(p.pod.Name)
		p.dispatch(false, func(ctx context.Context, _ *errand) entry {
			stored, err := s.latest(ctx, pod)
			return func(p *pass) {
				if p.ledger.lookedFor, p.ledger.stored = number, &stored; err != nil {
					p.ledger.stored, p.ledger.failure = nil, waiting("BackupFailed", "%v", err)
				}
			}
		})
	}
	return nil
}

func (p *pass) refusedRecovery() error {
	recovery := p.state.Recovery
	if recovery.Failure == "" || recovery.Number != p.jenkins.Spec.Restore.RecoveryOnce {
		return nil
	}
	p.ledger.lookedFor = 0
	return stalled("RecoveryFailed", "Jenkins keeps its newest history; correct or remove spec.restore.recoveryOnce, since backup %d cannot be restored: %s",
		recovery.Number, recovery.Failure)
}

// restore fills the home while the supervisor holds Jenkins back, and then releases it.
func (p *pass) restore(ctx context.Context, s *sidecar) error {
	l, recovery := p.ledger, p.wantedRecovery()
	result := l.restore
	switch {
	case p.adopted():
		return nil // it is replaced
	case result != nil && result.err == nil:
		if p.state.WentBack = result.recovery != 0; p.state.WentBack {
			p.state.Recovery = bundle.Recovery{Number: result.recovery}
		}
		return p.release(ctx)
	case p.report.Revision != "":
		return p.release(ctx) // the state was lost: a Jenkins that has run is never restored over
	case result == nil:
	case result.number != 0:
		return p.discardHome(ctx, result, recovery)
	}
	if wait := untilRetry(result); wait > 0 {
		p.lookAgain(wait)
	} else if l.errand == nil && isRunning(p.pod, s.Restore.Container) && isRunning(p.pod, instance.MasterContainer) {
		p.dispatchRestore(s, recovery)
	}
	if result != nil {
		return waiting("RestoreFailed", "Jenkins waits for its history: %v", result.err)
	}
	return nil
}

func untilRetry(result *restoreResult) time.Duration {
	if result == nil {
		return 0
	}
	return time.Until(result.ended.Add(restoreRetry))
}

func (p *pass) release(ctx context.Context) error {
	before := p.state.Restored
	p.state.Restored = string(p.pod.UID)
	err := p.saveState(ctx)
	if err != nil {
		p.state.Restored = before
	}
	return err
}

// discardHome follows a restore that failed half way. The next try gets a new pod: this one may hold
// part of an archive, and the stock script never lifts its lock after a failure.
func (p *pass) discardHome(ctx context.Context, result *restoreResult, recovery uint64) error {
	_, refused := errors.AsType[exitError](result.err)
	if refused && result.recovery != 0 && result.recovery == recovery {
		p.state.Recovery = bundle.Recovery{Number: recovery, Failure: result.err.Error()}
		if err := p.saveState(ctx); err != nil {
			return err
		}
	}
	if wait := time.Until(result.ended.Add(restorePause)); wait > 0 && result.recovery == p.wantedRecovery() {
		p.lookAgain(wait)
		return waiting("RestoreFailed", "Jenkins waits for its history. If backup %d is damaged, name an earlier one in spec.restore.recoveryOnce: %v",
			result.number, result.err)
	}
	return p.deletePod(ctx, fmt.Sprintf("backup %d could not be restored into it", result.number))
}

func (p *pass) dispatchRestore(s *sidecar, recovery uint64) {
	last, persistent := p.ledger.last, p.jenkins.Spec.Master.Persistence != nil
	keep := backup{sidecar: s, command: s.Backup, pod: p.access(p.pod.Name), number: max(last, p.ledger.tried, recovery) + 1}
	p.dispatch(false, func(ctx context.Context, _ *errand) entry {
		result, stored, used := restoreResult{recovery: recovery}, last, ""
		if s.Latest.Words != nil {
			stored, result.err = s.latest(ctx, keep.pod)
		}
		// A persistent home is newer than any backup of it.
		if result.err == nil && persistent && recovery == 0 {
			used, result.err = wasUsed.run(ctx, keep.pod, queryTimeout)
		}
		if number := cmp.Or(recovery, stored); result.err == nil && used == "" && number != 0 {
			result.number = number
			_, result.err = s.Restore.run(ctx, keep.pod, restoreTimeout, strconv.FormatUint(number, 10))
		}
		// The recovered history becomes the newest backup at once, or the next pod would undo the recovery.
		recovered := result.err == nil && recovery != 0
		if recovered {
			keep.stored, keep.number = &stored, max(keep.number, stored+1)
			keep = keep.run(ctx)
		}
		result.ended = time.Now()
		return func(p *pass) {
			l := p.ledger
			if l.restore = &result; result.err != nil {
				return
			}
			l.stored, l.last = &stored, max(l.last, stored)
			if recovered {
				keep.enter(p)
			} else if stored == 0 && last != 0 && used == "" {
				p.warn(bundle.BaseStage, "BackupsMissing", fmt.Sprintf("Jenkins starts without history: %s finds no backup, although number %d was taken", s.Latest.Title, last))
			}
		}
	})
}
