package supervisor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"strings"

	"majordomo/internal/backup"
	"majordomo/internal/bundle"
)

// usedMark outlasts a restart of the container, as the home does. It says that Jenkins may have run in this pod.
var usedMark = filepath.Join(bundle.RunDir, "history-in-use")

// prepareHistory is the first step of every change.
func (s *supervisor) prepareHistory(ctx context.Context, state bundle.State, config *configuration) error {
	// A restore that cannot succeed by itself needs the control port.
	s.token.CompareAndSwap(nil, new(string(config.keys[bundle.BridgeTokenKey])))
	s.history.wentBack = config.History.AwaitSidecar && state.WentBack
	if err := s.history.prepare(ctx, config, func() (*backup.Options, error) { return s.formerStore(ctx, state, config) }); err != nil {
		return err
	}
	if _, writer := s.history.opened(); writer == nil {
		return nil
	}
	return os.WriteFile(usedMark, nil, 0o600)
}

// formerStore finds where history was kept before, if this pod keeps it elsewhere.
func (s *supervisor) formerStore(ctx context.Context, state bundle.State, config *configuration) (*backup.Options, error) {
	h, former := s.history, state.Former(config.History.RestoreFrom)
	if former.ID == "" || former.PodHash == s.env.podHash {
		return nil, nil
	}
	if mounted := h.optionsIn(bundle.FormerHistoryDir, config, h.owner()); exists(mounted.Dir) {
		return &mounted, nil
	}
	settings, err := s.cluster.bundle(ctx, former.ID)
	if err != nil || !settings.History.Enabled || settings.History.S3 == nil || samePlace(settings.History.S3, config.History.S3) {
		return nil, err
	}
	before, err := s.load(ctx, former)
	if err != nil {
		return nil, err
	}
	return new(h.optionsOf(before, h.owner())), nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func samePlace(a, b *bundle.S3) bool {
	return b != nil && a.Endpoint == b.Endpoint && a.Bucket == b.Bucket && a.Prefix == b.Prefix
}

// reopenHistory readies the last snapshot while no change is allowed. It takes up changed Secrets, so
// that correcting the store's credentials frees the pod, and opens the store after a restart of the container.
func (s *supervisor) reopenHistory(ctx context.Context, state bundle.State) error {
	if current := s.current.Load(); current != nil {
		if config, err := s.load(ctx, bundle.Revision{ID: current.revision}); err == nil && current.History.Enabled && current.History.S3 != nil {
			_ = s.history.open(ctx, config) // The snapshot that follows tells what is still wrong.
		}
		return nil
	}
	for _, revision := range []bundle.Revision{state.Wanted, state.Served, state.Good} {
		if revision.PodHash == s.env.podHash && exists(usedMark) {
			config, err := s.load(ctx, revision)
			if err != nil {
				return err
			}
			return s.prepareHistory(ctx, state, config)
		}
	}
	return nil
}

func (h *history) owner() string { return h.env.namespace + "/" + h.env.name }

func (h *history) optionsIn(volume string, config *configuration, owner string) backup.Options {
	return backup.Options{Dir: filepath.Join(volume, "majordomo", owner), Owner: owner, Key: string(config.keys[bundle.HistoryKey])}
}

// optionsOf locates an owner's store in the place that a configuration names.
func (h *history) optionsOf(config *configuration, owner string) backup.Options {
	options := h.optionsIn(h.env.volume, config, owner)
	if s3 := config.History.S3; s3 != nil {
		keys := config.secrets[s3.Secret]
		options.Dir, options.S3 = "", &backup.S3{
			Endpoint: s3.Endpoint, Bucket: s3.Bucket, Prefix: path.Join(s3.Prefix, owner), Region: s3.Region, CABundle: []byte(config.TrustedCA),
			AccessKeyID: string(keys["AWS_ACCESS_KEY_ID"]), SecretAccessKey: string(keys["AWS_SECRET_ACCESS_KEY"]), SessionToken: string(keys["AWS_SESSION_TOKEN"]),
		}
	}
	return options
}

// prepare claims the store, and restores the home if that has not been done. former gives the
// store that the last pod used, if it is another.
func (h *history) prepare(ctx context.Context, config *configuration, former func() (*backup.Options, error)) error {
	if !config.History.Enabled || (config.History.S3 == nil && h.env.volume == "") {
		return nil
	}
	if err := h.open(ctx, config); err != nil {
		return err
	}
	store, writer := h.opened()
	if writer != nil {
		return nil
	}
	if !h.restoring.TryLock() {
		return outage("Restoring", "Jenkins waits for `majordomo backup restore` to end")
	}
	defer h.restoring.Unlock()
	return awaitHistory(store, h.restoreAtStart(ctx, store, config, former))
}

func awaitHistory(store *backup.Store, err error) error {
	switch {
	case err == nil || errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, backup.ErrWrongKey):
		return outage("WrongKey", "%v; it belongs under %s in the Jenkins' keys Secret", err, bundle.HistoryKey)
	}
	return outage("RestoreFailed", "Jenkins waits for its history in %s: %v", store, err)
}

// open claims the store, anew if its keys or settings have changed. Until that works the old writer stays.
func (h *history) open(ctx context.Context, config *configuration) error {
	options := h.optionsOf(config, h.owner())
	options.Encrypt = config.History.Encrypt
	unchanged := false
	h.locked(func() { h.settings, unchanged = config.History, reflect.DeepEqual(options, h.options) })
	if unchanged {
		return nil
	}
	store, err := backup.Open(options)
	if err != nil {
		return refusal(bundle.BaseStage, "StoreInvalid", "spec.history: %v", err)
	}
	writer, err := store.Claim(ctx, h.env.podUID)
	if err != nil {
		if _, serving := h.opened(); serving != nil && !errors.Is(err, context.Canceled) {
			return outage("StoreUnreachable", "the new keys or settings of %s do not work, and the old ones stay in use: %v", store, err)
		}
		return awaitHistory(store, err)
	}
	h.locked(func() { h.options, h.store, h.writer = options, store, writer })
	if _, serving := h.opened(); serving != nil {
		h.changed(nil)
	}
	return nil
}

func (h *history) restoreAtStart(ctx context.Context, store *backup.Store, config *configuration, former func() (*backup.Options, error)) error {
	options := backup.RestoreOptions{AtStart: true, KeepHome: h.wentBack, ImportFrom: h.env.volume}
	before, err := former()
	if err == nil && before != nil {
		options.Former, err = backup.Open(*before)
	}
	if from := config.History.RestoreFrom; err == nil && from != "" && from != h.owner() {
		options.Seed, err = backup.Open(h.optionsOf(config, from))
	}
	var result backup.RestoreResult
	if err == nil {
		result, err = store.Restore(ctx, h.env.home, options)
	}
	if err != nil && before != nil && config.History.RestoreFrom == h.owner() {
		return fmt.Errorf("%w; spec.history has moved, and to leave the former place's history behind, delete the resource and create it again", err)
	}
	if err != nil && before != nil {
		return fmt.Errorf("%w; spec.history has moved, and to leave the former place's history behind, set spec.history.restoreFrom to %s", err, h.owner())
	}
	if err != nil {
		return err
	}
	if options.Former != nil {
		// Once Jenkins serves, this revision is the good one, and no later pod knows the former place.
		if _, err := h.writer.Snapshot(ctx, h.env.home, nil); err != nil {
			return err
		}
	}
	h.announceRestore(result)
	h.locked(func() { h.restored = true })
	if exists(usedMark) {
		h.changed(nil) // What the last container did not save must not wait for Jenkins to start.
	}
	return nil
}

func (h *history) announceRestore(result backup.RestoreResult) {
	source := result.Archive
	if result.Snapshot != nil {
		source = fmt.Sprintf("snapshot %d of %s", result.Snapshot.ID, result.Snapshot.Time.Format("2006-01-02 15:04:05 MST"))
	}
	if source == "" {
		return
	}
	slog.Info("restored history", "from", source, "files", result.Files, "bytes", result.Bytes)
	var notices []string
	if len(result.Damage) > 0 {
		notices = append(notices, fmt.Sprintf("passing over what is damaged (%s)", strings.Join(result.Damage, "; ")))
	}
	if result.KeysSkipped {
		notices = append(notices, fmt.Sprintf("without Jenkins' key files, which need another %s than the one in Secret %s: running Pipelines do not resume",
			bundle.HistoryKey, bundle.KeysName(h.env.name)))
	}
	if len(notices) > 0 {
		h.notify("restored " + source + ", " + strings.Join(notices, ", and "))
	}
}
