package jenkins

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/internal/bundle"
)

// errands runs what may take long in a pod off the reconcile workers, one at a time for each Jenkins.
type errands struct {
	config *rest.Config
	// ctx and queue are the controller's.
	ctx     context.Context //nolint:containedctx // errands outlive the pass that starts them
	queue   workqueue.TypedRateLimitingInterface[ctrl.Request]
	ledgers sync.Map
}

// Start makes errands a source of the controller, which calls it before any reconcile.
func (e *errands) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
	e.ctx, e.queue = ctx, queue
	return nil
}

// ledger is what the errands of one Jenkins have done. Only its passes touch it, and they copy it to
// the status each time, so that a status write that conflicts loses nothing.
type ledger struct {
	// last is the highest backup known to exist, and tried the highest number ever handed out.
	last, tried uint64
	lastTime    time.Time
	podLedger
}

// podLedger is the part that begins anew with each pod.
type podLedger struct {
	pod    types.UID
	errand *errand

	// restore is nil until a restore has ended.
	restore *restoreResult
	// stored is get-latest's answer, once it has been asked.
	stored *uint64
	// lookedFor is the recoveryOnce that stored was read for.
	lookedFor uint64
	// first is this pod's first backup, and attempted when its latest attempt ended.
	first     uint64
	attempted time.Time
	// failure is why the latest attempt failed.
	failure *bundle.Problem
	// parted is set once the pod's history is safe and it may go.
	parted bool
	// hastened is set once a backup has been tried in the pod's grace period.
	hastened bool
	// partingFailure is why it may not, and partingFailed since when.
	partingFailure *bundle.Problem
	partingFailed  time.Time
}

type errand struct {
	// parting marks an errand that is wanted only while the pod is on its way out.
	parting bool
	cancel  context.CancelFunc
	wake    func()
	// waitingFor lists the builds that it waits for.
	waitingFor atomic.Pointer[[]string]
	ended      chan entry
}

// entry writes an errand's outcome down, in the pass that collects it.
type entry func(*pass)

func (e *errands) ledger(key client.ObjectKey) *ledger {
	found, _ := e.ledgers.LoadOrStore(key, &ledger{})
	return found.(*ledger)
}

func (e *errands) forget(key client.ObjectKey) {
	if found, ok := e.ledgers.LoadAndDelete(key); ok {
		found.(*ledger).abandon()
	}
}

func (l *ledger) abandon() {
	if l.errand != nil {
		l.errand.cancel()
		l.errand = nil
	}
}

// dispatch starts an errand, which must not touch the pass. Another pass follows when it ends.
func (p *pass) dispatch(parting bool, run func(context.Context, *errand) entry) {
	ctx, cancel := context.WithCancel(p.errands.ctx)
	queue, request := p.errands.queue, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(p.jenkins)}
	started := &errand{parting: parting, cancel: cancel, wake: func() { queue.Add(request) }, ended: make(chan entry, 1)}
	p.ledger.errand = started
	go func() {
		defer cancel()
		started.ended <- run(ctx, started)
		started.wake()
	}()
}

// collectErrand opens the ledger, and enters what has ended since the last pass.
func (p *pass) collectErrand() {
	p.ledger = p.errands.ledger(client.ObjectKeyFromObject(p.jenkins))
	l := p.ledger
	l.last = max(l.last, p.status.LastBackup)
	if l.errand != nil {
		select {
		case enter := <-l.errand.ended:
			l.errand = nil
			enter(p)
		default:
		}
	}
	if p.pod != nil && p.pod.UID != l.pod {
		l.abandon()
		l.podLedger = podLedger{pod: p.pod.UID}
	}
}
