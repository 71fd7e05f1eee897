package supervisor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"majordomo/internal/bridge"
	"majordomo/internal/bundle"
)

const (
	// applyTimeout bounds a start or a live change.
	applyTimeout = 30 * time.Minute
	// supersededTimeout is what such work still gets once the user has changed something else. It
	// usually ends by then; if it hangs, the change may be its fix.
	supersededTimeout = 2 * time.Minute
)

var errTooSlow = fmt.Errorf("starting or configuring Jenkins took over %v: look for a Groovy script that does not end", applyTimeout)

// patience bounds work inside the JVM, which is dearer to give up than to finish.
func (s *supervisor) patience(ctx, epoch context.Context, running *jvm) (context.Context, context.CancelFunc) {
	ctx, endLifetime := running.lifetime(ctx)
	ctx, cancel := context.WithTimeoutCause(ctx, applyTimeout, errTooSlow)
	stop := context.AfterFunc(epoch, func() {
		if s.cluster.latest().Stop != s.env.podUID || running.serving.Load() {
			_ = sleep(ctx, supersededTimeout)
		}
		cancel()
	})
	return ctx, func() { stop(); cancel(); endLifetime() }
}

// applyLive changes the running Jenkins.
func (s *supervisor) applyLive(ctx, epoch context.Context, running *jvm, config *configuration) error {
	if err := layFiles(config); err != nil {
		return err
	}
	plan := makePlan(running.applied, s.current.Load(), config, true)
	client, token := s.bridge(), string(config.keys[bundle.BridgeTokenKey])
	if plan == (bridge.Plan{}) && token == client.Settings.Token {
		s.inForce(running, config)
		return nil
	}
	before, err := takeCheckpoint(s.env.home)
	if err != nil {
		return err
	}
	// The bridge takes a new token on a call that bears the old one.
	settings := client.Settings
	settings.Token = token
	if err := bridge.WriteSettings(bundle.RunDir, settings); err != nil {
		return err
	}

	patient, cancel := s.patience(ctx, epoch, running)
	defer cancel()
	began := time.Now()
	err = config.locate(client.Apply(patient, plan))
	failure, refused := errors.AsType[*bridge.Failure](err)
	if err == nil || refused {
		s.token.Store(&token)
	}
	if err == nil {
		slog.Info("applied live", "revision", config.revision, "seconds", time.Since(began).Seconds())
		s.inForce(running, config)
		return nil
	}
	if !refused || failure.Dirty {
		// With only a Secret changed there is no rollback, and so nothing to put back later.
		if running.undo == nil && config.revision != s.current.Load().revision {
			running.undo = before
		}
		running.applied, running.undoneFrom, running.stuck = nil, config.revision, patient.Err() != nil
	}
	if errors.Is(context.Cause(patient), errTooSlow) {
		return refusal(bundle.UserStage, "ConfigurationTimedOut", "%v", errTooSlow)
	}
	return err
}

// inForce records that Jenkins holds all of a configuration.
func (s *supervisor) inForce(running *jvm, config *configuration) {
	running.applied, running.undo = config, nil
	delete(s.failures, config.revision)
	s.buildPods.Store(&config.BuildPods)
	previous := s.current.Swap(config)
	s.report.update(func(r *bundle.Report) {
		r.Revision, r.Lock, r.Credentials = config.revision, config.lock.String(), config.credentialsHash()
		if r.Problem != nil && r.Problem.Revision == config.revision {
			r.Problem = nil
		}
	})
	if previous == nil || previous.lock != config.lock {
		s.pluginsChanged(previous, config)
	}
}
