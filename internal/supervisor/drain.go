package supervisor

import (
	"context"
	"log/slog"
	"time"

	"majordomo/internal/bundle"
)

// maxWaitingFor keeps the status short.
const maxWaitingFor = 20

// drain quiets Jenkins down and waits until no build would be lost, or the deadline passes. Pipelines
// pause instead, and resume in the next JVM.
func (s *supervisor) drain(ctx context.Context, running *jvm, timeout time.Duration) error {
	if running.drainSince.IsZero() {
		running.drainSince = time.Now()
	}
	draining, cancel := context.WithDeadline(ctx, running.drainSince.Add(timeout))
	defer cancel()
	draining, endLifetime := running.lifetime(draining)
	defer endLifetime()
	for {
		progress, err := s.bridge().Drain(draining)
		if err == nil && progress.Ready {
			return nil
		}
		s.report.update(func(r *bundle.Report) {
			r.Phase, r.WaitingFor = bundle.Draining, progress.WaitingFor[:min(len(progress.WaitingFor), maxWaitingFor)]
		})
		if sleep(draining, 250*time.Millisecond) != nil {
			return ctx.Err()
		}
	}
}

// resume ends a drain whose restart is no longer wanted.
func (s *supervisor) resume(ctx context.Context) {
	running := s.jvm.Load()
	if running == nil {
		return
	}
	if !running.drainSince.IsZero() {
		if err := s.bridge().CancelDrain(ctx); err != nil {
			slog.Warn("cannot cancel the drain", "error", err)
		}
	}
	running.drainSince = time.Time{}
	s.report.setPhase(bundle.Serving)
}

// stopOnOrder gets the pod ready to be deleted. It does not say so until history is safe.
func (s *supervisor) stopOnOrder(ctx, epoch context.Context, state bundle.State) error {
	unsafe := func(err error) error {
		return outage(bundle.HistoryUnsafe, "the pod is kept, since its history cannot be saved: %v; fix the store, or delete the pod to go on without what is new", err)
	}
	if err := s.reopenHistory(epoch, state); err != nil {
		return unsafe(err)
	}
	if running := s.jvm.Load(); running != nil {
		// The manager deletes a pod that shows no sign of having heard it, and a snapshot may take long.
		s.report.update(func(r *bundle.Report) {
			if r.Problem == nil {
				r.Phase = bundle.Draining
			}
		})
		// First, so that a broken store costs no availability and the last snapshot is small.
		if err := s.history.flush(epoch); err != nil {
			if epoch.Err() == nil {
				// Before it serves again: the manager deletes a pod that seems to ignore its order.
				s.report.update(func(r *bundle.Report) { r.Problem = asProblem(unsafe(err)) })
			}
			s.resume(ctx)
			return unsafe(err)
		}
		s.report.update(func(r *bundle.Report) { r.Phase, r.Problem = bundle.Draining, nil })
		if err := s.drain(epoch, running, s.current.Load().DrainTimeout); err != nil {
			return err
		}
		s.stop(running, jvmStopTimeout)
	}
	if err := s.history.flush(epoch); err != nil {
		return unsafe(err)
	}
	s.report.setPhase(bundle.Stopped)
	return nil
}

// gracePeriod outlasts ctx by the pod's grace period. Jenkins gets most of that to save its state, even
// if it was already being stopped with more patience; the rest is for the last snapshot.
func (s *supervisor) gracePeriod(ctx context.Context) context.Context {
	grace, end := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() {
		time.AfterFunc(s.env.grace, end)
		time.Sleep(s.env.grace * 3 / 5)
		if running := s.jvm.Load(); running != nil {
			running.killSession()
		}
	})
	return grace
}

func (s *supervisor) shutDown(grace context.Context) error {
	if running := s.jvm.Load(); running != nil {
		s.stop(running, s.env.grace)
	}
	return s.history.flushForGood(grace)
}
