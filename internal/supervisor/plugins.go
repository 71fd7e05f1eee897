package supervisor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"reflect"

	"majordomo/internal/bundle"
	"majordomo/internal/plugins"
)

// preparePlugins gives the configuration its lock, and gets every release of it into the cache.
func (s *supervisor) preparePlugins(ctx context.Context, state bundle.State, config *configuration) (err error) {
	current := s.current.Load()
	if current != nil && current.TrustedCA == config.TrustedCA && reflect.DeepEqual(current.Plugins, config.Plugins) {
		config.installer, config.lock = current.installer, current.lock
		return nil
	}
	defer func() { err = pluginProblem(err) }()

	cacheDir, blobs := s.history.pluginCache()
	config.installer, err = plugins.New(plugins.Options{
		Getenv: os.Getenv, CABundle: []byte(config.TrustedCA), WAR: warPath(), ImageDir: imagePluginsDir(),
		CacheDir: cacheDir, Blobs: blobs, Notify: func(message string) { slog.Info(message) },
	})
	if err != nil {
		return err
	}
	request := plugins.Request{
		Latest: config.Plugins.Latest, Skip: config.Plugins.Skip,
		RefuseAffected: config.Plugins.RefuseAffected, IgnoredWarnings: config.Plugins.IgnoredWarnings,
	}
	for _, wanted := range config.Plugins.Wanted {
		request.Wants = append(request.Wants, plugins.Want(wanted))
	}
	if request.Previous, request.Recheck, err = previousLock(state, current, config, s.ownLockInUse(ctx, state, current)); err != nil {
		return err
	}
	resolution, err := config.installer.Resolve(ctx, request)
	if err != nil {
		return err
	}
	// A copy, so that even an unchanged lock is audited with the new exceptions.
	config.lock, config.resolution = new(*resolution.Lock), resolution
	return config.installer.Fetch(ctx, config.lock)
}

// ownLockInUse is the user's lock from which the running or recorded one was made, or "".
func (s *supervisor) ownLockInUse(ctx context.Context, state bundle.State, current *configuration) string {
	if current != nil {
		return current.Plugins.Lock
	}
	if state.Good.ID == "" {
		return ""
	}
	good, err := s.cluster.bundle(ctx, state.Good.ID)
	if err != nil {
		slog.Warn("cannot tell whether spec.master.pluginLock has changed", "error", err)
		return ""
	}
	return good.Plugins.Lock
}

// previousLock is the lock to stay close to, or nil for a fresh resolution. The user's own lock
// wins until the recorded one was made from it or includes it: the recorded one also holds what the
// user's leaves open.
func previousLock(state bundle.State, current, next *configuration, ownInUse string) (lock *plugins.Lock, untried bool, err error) {
	switch {
	case next.revision == state.Good.ID && state.Lock != "":
		lock, err = plugins.ParseLock(state.Lock)
		return lock, false, err
	case current != nil:
		lock = current.lock
	case state.Lock != "" && state.Good.Refresh == next.Plugins.Refresh:
		lock, err = plugins.ParseLock(state.Lock)
	}
	if next.Plugins.Lock == "" || lock != nil && next.Plugins.Lock == ownInUse {
		return lock, false, err
	}
	own, err := plugins.ParseLock(next.Plugins.Lock)
	if err != nil {
		return nil, false, fmt.Errorf("spec.master.pluginLock: %w", err)
	}
	if lock.Includes(own) {
		return lock, false, nil
	}
	return own, true, nil
}

func installPlugins(ctx context.Context, config *configuration, dir string) error {
	// Again, since the cache may have been emptied after the lock was made.
	if err := config.installer.Fetch(ctx, config.lock); err != nil {
		return pluginProblem(err)
	}
	if err := config.installer.Install(config.lock, dir); err != nil {
		return err
	}
	if err := config.lock.Unpack(dir); err != nil {
		slog.Warn("Jenkins will unpack some plugins itself", "error", err)
	}
	return nil
}

// updateSiteOptions keep Jenkins itself away from the public update centre in a closed network.
// Turning its polling off is not enough: it asks its site for tool installers at each start.
func updateSiteOptions(config *configuration) []string {
	site := "file:///no-update-centre/"
	if config.installer.Mirrored() {
		site = config.installer.Site()
	} else if !config.Plugins.Skip {
		return nil
	}
	return []string{
		"-Dhudson.model.UpdateCenter.never=true", "-Dhudson.model.DownloadService.never=true",
		"-Dhudson.model.UpdateCenter.updateCenterUrl=" + site,
	}
}

func pluginProblem(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	if reason, refused := plugins.Refusal(err); refused {
		return refusal(bundle.BaseStage, string(reason), "%v", err)
	}
	return outage("UpdateCenterUnavailable", "%v", err)
}

// pluginsChanged follows a new lock's coming into force.
func (s *supervisor) pluginsChanged(previous, config *configuration) {
	keep := []*plugins.Lock{config.lock}
	if previous != nil {
		keep = append(keep, previous.lock)
	}
	if good, err := plugins.ParseLock(s.cluster.latest().Lock); err == nil {
		keep = append(keep, good)
	}
	if err := config.installer.Prune(keep...); err != nil {
		slog.Warn("cannot prune the plugin cache", "error", err)
	}
	go s.history.prunePlugins(s.cluster.background, keep)
	if config.resolution.Audited {
		s.reportFindings(config.resolution.Findings)
	} else {
		signalOnce(s.auditNow)
	}
}
