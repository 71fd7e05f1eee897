package jenkins

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"majordomo/internal/bundle"
	"majordomo/internal/instance"
)

// orderTimeout is how long a supervisor may take to begin draining. It keeps the drain's own deadline.
const orderTimeout = 5 * time.Minute

// replacePod gives up a serving pod only for one that the cluster will admit, and whose images it has.
func (p *pass) replacePod(ctx context.Context, target bundle.Revision) error {
	if target.ID != p.state.Wanted.ID {
		return p.retirePod(ctx, "rolling back, since "+p.state.Failed.Message)
	}
	if p.available() {
		if err := p.preflight(ctx, target); err != nil {
			if withdrawErr := p.withdrawStop(ctx); withdrawErr != nil {
				return withdrawErr
			}
			return err
		}
	}
	return p.retirePod(ctx, "its settings changed")
}

// retirePod has the supervisor drain Jenkins and save its history, and then deletes the pod.
func (p *pass) retirePod(ctx context.Context, why string) error {
	if err := p.partingObstacle(ctx); err != nil {
		return cmp.Or(p.withdrawStop(ctx), err)
	}
	p.parting = true
	down := !isRunning(p.pod, instance.MasterContainer)
	if p.adopted() || (down && !p.holdsUnsaved()) || p.report.Phase == "" || p.report.Phase == bundle.Stopped {
		return p.part(ctx, why)
	}
	if p.state.Stop != string(p.pod.UID) {
		p.state.Stop, p.state.StopTime = string(p.pod.UID), time.Now().UTC().Truncate(time.Second)
		if err := p.saveState(ctx); err != nil {
			return err
		}
	}
	if down {
		return waiting(bundle.HistoryUnsafe, "the pod is kept until its container is back and has saved its history; delete it to go on without what is new")
	}
	if p.report.Phase == bundle.Serving && p.report.Problem == nil {
		wait := time.Until(p.state.StopTime.Add(orderTimeout))
		if wait <= 0 {
			return p.part(ctx, why)
		}
		p.lookAgain(wait)
	}
	return nil
}

// holdsUnsaved reports whether the home may have what the store lacks: a snapshot has failed, or the last
// one is still owed. A restarted supervisor's report has forgotten the first.
func (p *pass) holdsUnsaved() bool {
	return p.report.History.Reason == bundle.SnapshotFailed || (p.state.Stop == string(p.pod.UID) && p.status.UserConfigurationCompletedTime != nil)
}

func (p *pass) withdrawStop(ctx context.Context) error {
	p.state.Stop, p.state.StopTime = "", time.Time{}
	return p.saveState(ctx)
}

func (p *pass) deletePod(ctx context.Context, why string) error {
	if err := p.delete(ctx, p.pod); err != nil {
		return fmt.Errorf("deleting pod %s: %w", p.pod.Name, err)
	}
	p.announce(announcement{stage: bundle.BaseStage, reason: "PodRestart", message: fmt.Sprintf("Deleted pod %s: %s", p.pod.Name, why)})
	p.pod, p.report = nil, bundle.Report{}
	return p.endPull(ctx)
}

// awaitDeletion never forces: the pod's name is what keeps two controllers from one home.
func (p *pass) awaitDeletion() error {
	if wait := time.Until(p.pod.DeletionTimestamp.Add(30 * time.Second)); wait > 0 {
		p.lookAgain(wait)
		return nil
	}
	return stalled("PodStuckTerminating", "node %s has not ended pod %s. Once you are sure that the node is off, delete the Node, "+
		"or run: kubectl delete pod %[2]s --namespace %[3]s --force", p.pod.Spec.NodeName, p.pod.Name, p.pod.Namespace)
}
