package supervisor

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"majordomo/internal/backup"
	"majordomo/internal/backup/control"
)

var errNoStore = errors.New("this Jenkins has no snapshot store, or cannot reach it: see its conditions with `majordomo status`")

// register adds the CLI's verbs to the control port.
func (h *history) register(mux *http.ServeMux) { mux.Handle(control.Prefix, control.Handler(h)) }

// Create implements control.History.
func (h *history) Create(ctx context.Context) (backup.SnapshotResult, error) {
	if _, writer := h.opened(); writer == nil {
		return backup.SnapshotResult{}, errNoStore
	}
	return h.fullSnapshot(ctx)
}

// List implements control.History.
func (h *history) List(ctx context.Context) ([]backup.Snapshot, error) {
	store, _ := h.opened()
	if store == nil {
		return nil, errNoStore
	}
	return store.List(ctx)
}

// Progress implements control.History.
func (h *history) Progress() (progress backup.Progress) {
	if store, _ := h.opened(); store != nil {
		progress = store.Progress()
	}
	h.locked(func() { progress.Waiting = h.waitingFor })
	return progress
}

// Restore implements control.History. Jenkins serves until all is unpacked and checked, so a
// request that cannot be met costs it nothing.
func (h *history) Restore(ctx context.Context, request control.RestoreRequest) (result backup.RestoreResult, err error) {
	store, _ := h.opened()
	if store == nil {
		return result, errNoStore
	}
	if !h.restoring.TryLock() {
		return result, errors.New("another restore is under way: try again when it has ended")
	}
	defer h.restoring.Unlock()

	done, moving := make(chan struct{}), false
	defer close(done)
	options := request.Options(h.env.volume)
	options.BeforeMove = func() error {
		if err := h.stopJenkins(ctx, done); err != nil {
			return err
		}
		if err := h.flush(ctx); err != nil && request.Overwrite {
			return fmt.Errorf("nothing was overwritten, since it could not be saved first: %w", err)
		}
		h.turn.Lock()
		moving = true
		return nil
	}
	result, err = store.Restore(ctx, h.env.home, options)
	if moving {
		// After a move that failed halfway, the next start restores again.
		h.locked(func() { h.restored = h.restored && err == nil })
		h.turn.Unlock()
		h.changed(nil)
	}
	return result, err
}

// pause keeps Jenkins stopped from the answer on stopped until done is closed.
type pause struct {
	ctx     context.Context
	stopped chan error
	done    <-chan struct{}
}

func (h *history) stopJenkins(ctx context.Context, done <-chan struct{}) error {
	h.locked(func() { h.waitingFor = "Jenkins to drain and stop" })
	defer h.locked(func() { h.waitingFor = "" })
	request := pause{ctx: ctx, stopped: make(chan error, 1), done: done}
	select {
	case h.pauses <- request:
		return <-request.stopped
	case <-ctx.Done():
		return ctx.Err()
	}
}

// pauseFor runs in the main loop, whose next round starts Jenkins again or ends the drain.
func (s *supervisor) pauseFor(ctx context.Context, request pause) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(request.ctx, cancel)()
	var err error
	if running := s.jvm.Load(); running != nil {
		if err = s.drain(ctx, running, s.current.Load().DrainTimeout); err == nil {
			s.stop(running, jvmStopTimeout)
		}
	}
	request.stopped <- err
	<-request.done
}
