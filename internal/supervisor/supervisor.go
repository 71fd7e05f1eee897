// Package supervisor is the life of one Jenkins inside its pod: it restores history, installs
// plugins, starts, configures and drains the JVM, and reports to the manager.
package supervisor

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"runtime/debug"
	"sync/atomic"
	"time"

	"majordomo/internal/bundle"
)

type supervisor struct {
	env      environment
	cluster  *cluster
	report   *reporter
	redactor *redactor
	history  *history
	children *reaper
	auditNow chan struct{}

	// jvm is nil while none runs. Only the main loop sets it.
	jvm atomic.Pointer[jvm]
	// current is the last configuration that was put in force whole.
	current atomic.Pointer[configuration]
	// buildPods is set before the JVM starts, since builds start as soon as it opens.
	buildPods atomic.Pointer[bundle.BuildPods]
	// token opens the bridge and the control port.
	token atomic.Pointer[string]
	// failures holds the revisions that must not be tried again while Jenkins serves another.
	failures map[string]failure
	// triedBoot is set once this round of the loop has tried to start a JVM.
	triedBoot bool
}

// failure is a problem, with a hash of the Secrets' values at the time.
type failure struct {
	*bundle.Problem
	values string
	squeeze
}

// Run keeps the command running as Jenkins until ctx ends, and then stops it and takes the last snapshot.
func Run(ctx context.Context, command []string) error {
	env, err := readEnvironment(command)
	if err != nil {
		return err
	}
	s := &supervisor{env: env, redactor: &redactor{}, children: startReaper(), auditNow: make(chan struct{}, 1), failures: map[string]failure{}}
	// Watches, reports and snapshots outlive ctx: the shutdown needs them.
	background := context.WithoutCancel(ctx)
	if s.cluster, err = connect(background, env); err != nil {
		return err
	}
	s.report = startReporter(background, s.cluster, s.redactor)
	s.history = newHistory(env, s.report)
	if err := errors.Join(s.serveProbes(), s.serveControl()); err != nil {
		return err
	}
	go s.history.run(background)
	go s.history.keepUp(ctx)
	go s.auditPlugins(ctx)

	grace := s.gracePeriod(ctx)
	s.loop(ctx)
	return s.shutDown(grace)
}

// loop converges whenever the manager's intent changes or the JVM ends, and retries what may pass.
func (s *supervisor) loop(ctx context.Context) {
	var delay time.Duration
	for ctx.Err() == nil {
		state, epoch := s.cluster.intent(ctx)
		s.triedBoot = false
		problem := s.converge(ctx, epoch, state)
		if problem != nil {
			if !s.history.awaitsRestore() {
				s.revive(ctx, epoch)
			}
			s.report.update(func(r *bundle.Report) { r.Problem = cmp.Or(r.Problem, problem) })
		}
		debug.FreeOSMemory()

		var retry <-chan time.Time
		var exited <-chan struct{}
		running := s.jvm.Load()
		if running != nil {
			exited = running.done
		}
		switch {
		case problem != nil && problem.Passing:
			delay = min(max(2*delay, time.Second), 15*time.Second)
			retry = time.After(delay)
		case problem != nil && running == nil:
			// With nothing serving, even a script's failure is worth another try: it may need a server that was down.
			delay = min(max(2*delay, 30*time.Second), 5*time.Minute)
			retry = time.After(delay)
		default:
			delay = 0
		}
		select {
		case <-epoch.Done():
		case request := <-s.history.pauses:
			s.pauseFor(ctx, request)
		case <-exited:
			s.afterExit(ctx, running)
		case <-retry:
			if running == nil {
				clear(s.failures)
			}
		}
	}
}

// converge carries out the manager's intent as far as it can, and returns what stands in the way.
func (s *supervisor) converge(ctx, epoch context.Context, state bundle.State) *bundle.Problem {
	if state.Stop == s.env.podUID {
		problem := asProblem(s.stopOnOrder(ctx, epoch, state))
		if epoch.Err() != nil {
			return nil
		}
		s.report.update(func(r *bundle.Report) { r.Problem = problem })
		return problem
	}

	// A failed revision that goes and comes back is the user's wish to try it again.
	maps.DeleteFunc(s.failures, func(id string, _ failure) bool { return id != state.Wanted.ID && id != state.Good.ID })
	var first *bundle.Problem
	for i, revision := range candidates(state, s.env.podHash) {
		err := s.enforce(ctx, epoch, state, revision)
		if errors.Is(err, context.Canceled) || ctx.Err() != nil {
			return nil
		}
		problem := asProblem(err)
		if i == 0 {
			first = problem
			s.report.update(func(r *bundle.Report) { r.Problem = problem })
		}
		if problem == nil {
			break
		}
		slog.Warn("revision is not in force", "revision", revision.ID, "reason", problem.Reason, "message", s.redactor.text(problem.Message))
		if i > 0 && problem.Passing && s.jvm.Load() == nil {
			first = problem // so that the loop retries soon
		}
	}
	s.resume(ctx)
	return first
}

// candidates lists the revisions that this pod can run, best first.
func candidates(state bundle.State, podHash string) []bundle.Revision {
	var revisions []bundle.Revision
	if state.Wanted.PodHash == podHash {
		revisions = append(revisions, state.Wanted)
	}
	if state.Good.PodHash == podHash && state.Good.ID != state.Wanted.ID {
		revisions = append(revisions, state.Good)
	}
	return revisions
}

// enforce puts one revision in force, unless it has failed before, and remembers a new failure.
func (s *supervisor) enforce(ctx, epoch context.Context, state bundle.State, revision bundle.Revision) error {
	config, err := s.load(epoch, revision)
	earlier, failed := s.failures[revision.ID]
	room := s.room()
	if err == nil {
		tooTight := s.jvm.Load() != nil && !earlier.allowsTry(room)
		// By value, since a Secret's new label is no reason to try again.
		if tooTight || failed && !earlier.Passing && earlier.values == bundle.Hash(config.secrets) {
			again := *earlier.Problem
			again.Secrets = config.fingerprint
			return &again
		}
		if state.Failed.Bars(revision.ID, config.fingerprint) && len(candidates(state, s.env.podHash)) > 1 {
			return state.Failed
		}
		err = blameFullHome(s.homeIsFull, func() error { return s.change(ctx, epoch, state, config) })
	}
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	problem := asProblem(err)
	problem.Revision = revision.ID
	if config != nil {
		problem.Secrets = config.fingerprint
		s.failures[revision.ID] = failure{problem, bundle.Hash(config.secrets), earlier.after(room, problem)}
	}
	return problem
}

// change takes the cheapest way to a configuration. All that can fail slowly comes first, while the old JVM serves.
func (s *supervisor) change(ctx, epoch context.Context, state bundle.State, config *configuration) error {
	steps := startTimer()
	if err := config.check(); err != nil {
		return err
	}
	if config.History.AwaitSidecar && state.Restored != s.env.podUID && s.current.Load() == nil {
		return errAwaitingSidecar
	}
	if err := s.prepareHistory(epoch, state, config); err != nil {
		return err
	}
	steps.lap("restore")
	if err := s.preparePlugins(epoch, state, config); err != nil {
		return err
	}
	steps.lap("plugins")

	running := s.jvm.Load()
	if running != nil && s.homeIsFull() {
		return errHomeFull // Jenkins could save no setting, and would not start again.
	}
	if running != nil && !running.needsRestart(s.current.Load(), config) {
		return s.applyLive(ctx, epoch, running, config)
	}
	if running != nil {
		if err := s.drain(epoch, running, config.DrainTimeout); err != nil {
			return err
		}
		s.stop(running, jvmStopTimeout)
		s.history.changed(nil)
		steps = startTimer()
	}
	return againIfKilled(ctx, func() error { return s.boot(ctx, epoch, config, steps) })
}

// afterExit follows a JVM that ended by itself: a restart from the UI, or a crash.
func (s *supervisor) afterExit(ctx context.Context, ended *jvm) {
	slog.Warn("the JVM ended; starting it again", "status", ended.outcome())
	s.stop(ended, 0)
	s.history.changed(nil)
	clear(s.failures)
	if time.Since(ended.started) < time.Minute {
		_ = sleep(ctx, 5*time.Second)
	}
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}
