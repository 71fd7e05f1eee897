package supervisor

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"majordomo/internal/bridge"
	"majordomo/internal/bundle"
)

// jvmStopTimeout is how long Jenkins may take to save its state when we are in no hurry.
const jvmStopTimeout = 2 * time.Minute

// jvm is one run of the container's command.
type jvm struct {
	*process
	started time.Time
	serving atomic.Bool
	// booted is set once Jenkins' log says so, with or without the bridge.
	booted atomic.Bool
	output excerpt

	// Only the main loop uses the rest.
	applied *configuration // nil while Jenkins may hold part of a change
	// undo is set while it does: the settings from before, and the revision that failed.
	undo       checkpoint
	undoneFrom string
	// stuck is set if a change was given up while it still ran.
	stuck      bool
	drainSince time.Time
}

func (s *supervisor) startJVM(env []string) (*jvm, error) {
	started := &jvm{started: time.Now()}
	var pipes [2]*os.File
	for i, to := range []io.Writer{os.Stdout, os.Stderr} {
		reader, writer, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		defer writer.Close()
		pipes[i] = writer
		go func() {
			defer reader.Close()
			s.redactor.copy(to, reader, func(line string) {
				started.output.add(line)
				if strings.Contains(line, "Jenkins is fully up and running") {
					started.booted.Store(true)
				}
			})
		}()
	}
	var err error
	if started.process, err = s.children.start(s.env.command, env, pipes[0], pipes[1]); err != nil {
		return nil, refusal(bundle.BaseStage, "CommandFailed", "cannot run the container's command: %v; use a Jenkins image, or set the command of jenkins-master", err)
	}
	s.jvm.Store(started)
	return started, nil
}

// needsRestart reports whether next cannot be applied to the running JVM.
func (j *jvm) needsRestart(current, next *configuration) bool {
	return j.stuck || j.isRollback(current, next) || !current.lock.SameSet(next.lock) || current.TrustedCA != next.TrustedCA
}

// isRollback is a return from a half-applied revision. Secrets do not roll back.
func (j *jvm) isRollback(current, next *configuration) bool {
	return j.undo != nil && j.undoneFrom != next.revision && current.revision == next.revision
}

// stop ends the JVM, and removes what a half-applied change left in the home.
func (s *supervisor) stop(running *jvm, patience time.Duration) {
	running.serving.Store(false)
	s.report.setPhase(bundle.Preparing)
	running.terminate(patience)
	s.jvm.Store(nil)
	if running.undo != nil {
		if err := running.undo.restore(s.env.home); err != nil {
			slog.Error("cannot put the earlier settings back", "error", err)
		}
	}
}

func (s *supervisor) bridge() bridge.Client {
	return bridge.Client{RunDir: bundle.RunDir, Settings: bridge.Settings{
		Port: bundle.BridgePort, Token: *s.token.Load(), GuardURL: fmt.Sprintf("http://127.0.0.1:%d%s", bundle.ControlPort, guardPath),
	}}
}

// follow passes what happens in Jenkins on to the report and the snapshots, until the JVM ends.
func (s *supervisor) follow(running *jvm, state bridge.State) {
	ctx, cancel := running.lifetime(context.Background())
	defer cancel()
	for ctx.Err() == nil {
		s.report.update(func(r *bundle.Report) { r.Seeds = seedResults(state.Seeds) })
		if len(state.Changed) > 0 {
			s.history.changed(state.Changed)
		}
		next, err := s.bridge().State(ctx, state.Counter, 5*time.Minute)
		if err == nil && !next.Serving {
			running.killSession() // it has restarted in place, and would wait for ever to be configured
		} else if err == nil {
			state = next
		} else if sleep(ctx, time.Second) == nil {
			state.Changed = nil
			s.history.changed(nil) // the lost answer may have named directories
		}
	}
}

// lifetime ends with ctx or with the JVM.
func (j *jvm) lifetime(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-j.done:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}
