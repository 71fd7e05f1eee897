package supervisor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"majordomo/internal/bridge"
	"majordomo/internal/bundle"
)

// boot starts a JVM and configures it before it serves. A failure leaves the home as it was.
func (s *supervisor) boot(ctx, epoch context.Context, config *configuration, steps *timer) (err error) {
	s.triedBoot = true
	defer func() {
		if err != nil {
			err = errors.Join(err, bridge.ReturnQueue(s.env.home))
		}
	}()
	env, err := s.prepareHome(epoch, config)
	if err != nil {
		return err
	}
	before, err := takeCheckpoint(s.env.home)
	if err != nil {
		return err
	}
	steps.lap("install")
	s.report.setPhase(bundle.Starting)
	started, err := s.startJVM(env)
	if err != nil {
		s.report.setPhase(bundle.Preparing)
		return err
	}

	patient, cancel := s.patience(ctx, epoch, started)
	defer cancel()
	// A new Jenkins with no seed jobs has none to remove either, so the bridge need not compile that part.
	seeded := s.current.Load()
	if marks, _ := filepath.Glob(filepath.Join(s.env.home, "jobs", bundle.SeedJobName("*"))); seeded == nil && len(marks) == 0 {
		seeded = &configuration{Bundle: &bundle.Bundle{}}
	}
	state, err := s.configureAndOpen(patient, config, makePlan(nil, seeded, config, false), steps)
	if err != nil {
		err = explainBoot(patient, started, err)
		started.undo = before
		// Killed, since an orderly exit would save an empty queue over the real one.
		s.stop(started, 0)
		return err
	}

	started.serving.Store(true)
	s.inForce(started, config)
	s.report.update(func(r *bundle.Report) { r.Phase, r.Version, r.Seconds = bundle.Serving, state.Version, steps.seconds })
	slog.Info("Jenkins is serving", "revision", config.revision, "seconds", steps.seconds)
	go s.follow(started, state)
	return nil
}

// revive starts the configuration that last served, when what stands in the way is not Jenkins' own
// failure to start: a Secret that has gone, or a store that keeps the pod from being replaced.
func (s *supervisor) revive(ctx, epoch context.Context) {
	if current := s.current.Load(); current != nil && s.jvm.Load() == nil && !s.triedBoot && epoch.Err() == nil {
		if err := s.boot(ctx, epoch, current, startTimer()); err != nil {
			slog.Warn("cannot start the last configuration", "error", s.redactor.text(err.Error()))
		}
	}
}

// prepareHome lays down all that the next JVM reads, and returns its environment.
func (s *supervisor) prepareHome(ctx context.Context, config *configuration) ([]string, error) {
	if err := installPlugins(ctx, config, filepath.Join(s.env.home, "plugins")); err != nil {
		return nil, err
	}
	javaOptions, err := s.trustStore(config.TrustedCA)
	if err != nil {
		return nil, err
	}
	if os.Getenv(preClear) != "" {
		err = os.RemoveAll(filepath.Join(s.env.home, "init.groovy.d"))
	}
	s.buildPods.Store(&config.BuildPods)
	s.token.Store(new(string(config.keys[bundle.BridgeTokenKey])))
	return childEnvironment(config, javaOptions), errors.Join(err,
		layFiles(config), bridge.WriteSettings(bundle.RunDir, s.bridge().Settings), bridge.Install(s.env.home, bundle.RunDir))
}

func (s *supervisor) configureAndOpen(ctx context.Context, config *configuration, plan bridge.Plan, steps *timer) (bridge.State, error) {
	client := s.bridge()
	state, err := awaitBridge(ctx, client, s.jvm.Load(), config.Base.Prefix)
	if err != nil {
		return state, err
	}
	steps.lap("jvm")
	if err := client.Apply(ctx, plan); err != nil {
		return state, config.locate(err)
	}
	steps.lap("configuration")
	err = client.Open(ctx)
	for err == nil && !state.Serving {
		state, err = client.State(ctx, state.Counter, time.Minute)
	}
	steps.lap("open")
	s.history.changed(nil)
	return state, err
}

// awaitBridge waits for the boot to reach the bridge, and makes sure that it has not gone past it.
func awaitBridge(ctx context.Context, client bridge.Client, started *jvm, prefix string) (bridge.State, error) {
	for attempt := 1; ; attempt++ {
		state, err := client.State(ctx, 0, 0)
		if err == nil {
			return state, nil
		}
		if attempt%40 == 0 {
			if cause, err := os.ReadFile(filepath.Join(bundle.RunDir, bridge.FailureFile)); err == nil {
				return state, refusal(bundle.BaseStage, "BridgeFailed", "Jenkins could not be configured; use an image with Jenkins 2.462.3 or later: %s", cause)
			}
		}
		// In case the log goes elsewhere; seldom, since Jenkins renders a page for it.
		if attempt%1200 == 0 {
			if status, _ := askJenkins(ctx, prefix); status == http.StatusOK {
				started.booted.Store(true)
			}
		}
		if started.booted.Load() {
			return state, refusal(bundle.BaseStage, "BridgeFailed",
				"Jenkins started without its configuration: the command must keep JENKINS_HOME and its init.groovy.d")
		}
		if err := sleep(ctx, 25*time.Millisecond); err != nil {
			return state, err
		}
	}
}

// explainBoot turns a lost connection into its cause.
func explainBoot(patient context.Context, started *jvm, err error) error {
	if _, refused := errors.AsType[*bridge.Failure](err); refused {
		return err
	}
	if _, known := errors.AsType[*bundle.Problem](err); known {
		return err
	}
	select {
	case <-started.done:
		time.Sleep(100 * time.Millisecond) // for its last output
		exited := refusal(bundle.BaseStage, "JVMExited", "Jenkins %s while starting; check the image, its memory and JAVA_OPTS: %s", started.outcome(), &started.output)
		if started.wasKilled() {
			return errors.Join(exited, errKilled)
		}
		return exited
	case <-time.After(time.Second):
	}
	if errors.Is(context.Cause(patient), errTooSlow) {
		return refusal(bundle.UserStage, "ConfigurationTimedOut", "%v", errTooSlow)
	}
	return fmt.Errorf("starting Jenkins: %w", err)
}

// timer measures the steps of a start.
type timer struct {
	last    time.Time
	seconds map[string]float64
}

func startTimer() *timer { return &timer{last: time.Now(), seconds: map[string]float64{}} }

func (t *timer) lap(step string) {
	t.seconds[step] = math.Round(time.Since(t.last).Seconds()*1000) / 1000
	t.last = time.Now()
}
