package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"majordomo/internal/backup"
	"majordomo/internal/bundle"
)

const (
	// mergeDelay joins a burst of builds into one snapshot.
	mergeDelay = 500 * time.Millisecond
	// walkInterval catches the changes that Jenkins does not announce, such as a growing log.
	walkInterval = 10 * time.Minute
	// maxHint is where a list of directories stops being cheaper than a walk.
	maxHint = 10_000

	// The delay stays short, since what was built in an outage is unsafe until the first try after it.
	minRetryDelay, maxRetryDelay = time.Second, 3 * time.Second
	// restPerWork stretches that delay after a try that took much CPU, as a large home's walk does.
	restPerWork = 4
	// messageLife keeps a message that names a new file at each try from being announced each time.
	messageLife = time.Minute
)

// chore is work on the store that can fail by itself. The report tells of the first that does.
type chore int

const (
	snapshots chore = iota
	verification
	maintenance
	choreCount
)

// history restores the home and keeps its snapshots current.
type history struct {
	env    environment
	report *reporter
	due    chan struct{}
	// pauses asks the main loop to stop Jenkins for a restore.
	pauses chan pause
	// wentBack is set if the sidecar has restored an earlier backup on purpose. Only the main loop uses it.
	wentBack bool

	// restoring is held through a restore, and turn while the home is read or files move into it.
	restoring, turn sync.Mutex

	mutex    sync.Mutex
	settings bundle.History
	options  backup.Options
	store    *backup.Store
	writer   *backup.Writer
	restored bool
	// pending lists the changed directories; walk means all of them.
	pending    []string
	walk       bool
	troubles   [choreCount]*bundle.Problem
	troubledAt [choreCount]time.Time
	waitingFor string
}

func newHistory(env environment, report *reporter) *history {
	return &history{env: env, report: report, due: make(chan struct{}, 1), pauses: make(chan pause)}
}

func (h *history) locked(change func()) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	change()
}

// opened returns a nil writer until the home is restored.
func (h *history) opened() (*backup.Store, *backup.Writer) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if !h.restored {
		return h.store, nil
	}
	return h.store, h.writer
}

// awaitsRestore reports whether the home lacks its history, or part of it. Jenkins must not run on it.
func (h *history) awaitsRestore() bool {
	store, writer := h.opened()
	return store != nil && writer == nil
}

// changed asks for a snapshot soon. Nil directories mean that anything may have changed.
func (h *history) changed(directories []string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.pending = append(h.pending, directories...)
	if directories == nil || len(h.pending) > maxHint {
		h.pending, h.walk = nil, true
	}
	signalOnce(h.due)
}

func (h *history) run(ctx context.Context) {
	walk := time.Tick(walkInterval)
	var retry <-chan time.Time
	for delay := time.Duration(0); ; {
		due := h.due
		if retry != nil {
			due = nil
		}
		select {
		case <-ctx.Done():
			return
		case <-walk:
			h.changed(nil)
			continue
		case <-retry:
		case <-due:
			if sleep(ctx, mergeDelay) != nil {
				return
			}
		}
		before := cpuTime()
		if _, err := h.snapshot(ctx); err == nil {
			delay, retry = 0, nil
		} else {
			delay = min(max(2*delay, minRetryDelay), maxRetryDelay)
			retry = time.After(max(delay, restPerWork*(cpuTime()-before)))
		}
	}
}

func cpuTime() time.Duration {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_SELF, &usage) // fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// flush takes a full snapshot now.
func (h *history) flush(ctx context.Context) error {
	_, err := h.fullSnapshot(ctx)
	return err
}

// flushForGood takes the pod's last snapshot, and tries again for as long as ctx lasts.
func (h *history) flushForGood(ctx context.Context) error {
	for {
		if err := h.flush(context.WithoutCancel(ctx)); err == nil || errors.Is(err, backup.ErrSuperseded) || sleep(ctx, minRetryDelay) != nil {
			return err
		}
	}
}

func (h *history) fullSnapshot(ctx context.Context) (backup.SnapshotResult, error) {
	h.locked(func() { h.walk = true })
	return h.snapshot(ctx)
}

func (h *history) snapshot(ctx context.Context) (result backup.SnapshotResult, err error) {
	h.turn.Lock()
	defer h.turn.Unlock()
	store, writer := h.opened()
	if writer == nil {
		return result, nil
	}
	if result, err = writer.Snapshot(ctx, h.env.home, h.takeHint()); err != nil {
		h.changed(nil)
		h.noteFailure(snapshots, bundle.SnapshotFailed, cmp.Or(ctx.Err(), err))
		return result, err
	}
	h.returnMissingJobs(ctx, store, result.MissingJobs)
	if count := len(result.Unreadable); count > 0 {
		h.noteFailure(snapshots, "SnapshotPartial", fmt.Errorf("%d files in the home could not be read, and keep their previous versions; check their owner and mode: %s",
			count, strings.Join(result.Unreadable[:min(count, 3)], "; ")))
		return result, nil
	}
	h.noteFailure(snapshots, "", nil)
	h.report.update(func(r *bundle.Report) { r.History.LastSnapshot = result.Snapshot.Time.Truncate(time.Second) })
	return result, nil
}

func (h *history) takeHint() []string {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	hint := append([]string{}, h.pending...)
	if h.walk {
		hint = nil
	}
	h.pending, h.walk = nil, false
	return hint
}

// returnMissingJobs puts imported builds back after a failed seed run has deleted their directory,
// so that the next run finds them.
func (h *history) returnMissingJobs(ctx context.Context, store *backup.Store, jobs []string) {
	if len(jobs) == 0 || !h.restoring.TryLock() {
		return
	}
	defer h.restoring.Unlock()
	for _, job := range jobs {
		if _, err := store.Restore(ctx, h.env.home, backup.RestoreOptions{Job: job}); err != nil {
			slog.Warn("cannot put back the builds of a job that has not been created yet", "job", job, "error", err)
		}
	}
}

// noteFailure records how a chore last ended. Cancelled work has told nothing.
func (h *history) noteFailure(of chore, reason string, err error) {
	var trouble *bundle.Problem
	switch {
	case errors.Is(err, context.Canceled):
		return
	case errors.Is(err, backup.ErrSuperseded):
		trouble = &bundle.Problem{Reason: "Superseded", Message: fmt.Sprintf("this pod saves no more history: %v; stop that writer, and delete the pod", err)}
	case err != nil:
		trouble = &bundle.Problem{Reason: reason, Message: err.Error()}
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if before := h.troubles[of]; trouble != nil {
		if before != nil && before.Reason == trouble.Reason && (before.Message == trouble.Message || time.Since(h.troubledAt[of]) < messageLife) {
			return
		}
		h.troubledAt[of] = time.Now()
		slog.Warn("history is not safe", "reason", trouble.Reason, "message", h.report.redactor.text(trouble.Message))
	}
	h.troubles[of] = trouble
	first := &bundle.Problem{}
	if at := slices.IndexFunc(h.troubles[:], func(p *bundle.Problem) bool { return p != nil }); at >= 0 {
		first = h.troubles[at]
	}
	h.report.update(func(r *bundle.Report) { r.History.Reason, r.History.Message = first.Reason, first.Message })
}

func (h *history) notify(notice string) {
	slog.Warn(notice)
	h.report.update(func(r *bundle.Report) { r.History.Notice = notice })
}
