package supervisor

import (
	"context"
	"errors"
	"io"
	"net/http"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"majordomo/internal/backup"
	"majordomo/internal/bundle"
	"majordomo/internal/plugins"
)

const (
	// mergeDelay joins a burst of builds into one snapshot.
	mergeDelay = 500 * time.Millisecond
	// walkInterval catches the changes that Jenkins does not announce, such as a growing log.
	walkInterval = 10 * time.Minute
)

// history restores the home and keeps its snapshots current.
type history struct {
	env    environment
	report *reporter
	due    chan struct{}

	mutex  sync.Mutex
	store  *backup.Store
	writer *backup.Writer // nil until the home is restored
	// pending lists the changed directories; walk means all of them.
	pending []string
	walk    bool
}

func newHistory(env environment, report *reporter) *history {
	return &history{env: env, report: report, due: make(chan struct{}, 1)}
}

func (h *history) owner() string { return h.env.namespace + "/" + h.env.name }

func (h *history) options(config *configuration, owner string) backup.Options {
	options := backup.Options{Owner: owner, Key: string(config.keys[bundle.HistoryKey]), Encrypt: config.History.Encrypt}
	if s3 := config.History.S3; s3 != nil {
		keys := config.secrets[s3.Secret]
		options.S3 = &backup.S3{
			Endpoint: s3.Endpoint, Bucket: s3.Bucket, Prefix: path.Join(s3.Prefix, owner), Region: s3.Region,
			AccessKeyID: string(keys["AWS_ACCESS_KEY_ID"]), SecretAccessKey: string(keys["AWS_SECRET_ACCESS_KEY"]), CABundle: []byte(config.TrustedCA),
		}
	} else {
		options.Dir = filepath.Join(h.env.volume, "majordomo", owner)
	}
	return options
}

// prepare claims the store and restores the home, once.
func (h *history) prepare(ctx context.Context, config *configuration) error {
	if _, writer := h.opened(); writer != nil || !config.History.Enabled || (config.History.S3 == nil && h.env.volume == "") {
		return nil
	}
	store, err := backup.Open(h.options(config, h.owner()))
	if err != nil {
		return refusal(bundle.BaseStage, "StoreInvalid", "spec.history: %v", err)
	}
	writer, err := store.Claim(ctx, h.env.podUID)
	var result backup.RestoreResult
	if err == nil {
		result, err = store.Restore(ctx, h.env.home, backup.RestoreOptions{AtStart: true, ImportFrom: h.env.volume})
	}
	if errors.Is(err, context.Canceled) {
		return err
	} else if err != nil {
		return outage("RestoreFailed", "Jenkins waits for its history in %s: %v", store, err)
	}
	h.report.update(func(r *bundle.Report) { r.History.Notice = strings.Join(result.Damage, " ") })
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.store, h.writer = store, writer
	return nil
}

func (h *history) opened() (*backup.Store, *backup.Writer) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.store, h.writer
}

// changed asks for a snapshot soon. Nil directories mean that anything may have changed.
func (h *history) changed(directories []string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.pending, h.walk = append(h.pending, directories...), h.walk || directories == nil
	signalOnce(h.due)
}

func (h *history) run(ctx context.Context) {
	walk := time.Tick(walkInterval)
	for {
		select {
		case <-ctx.Done():
			return
		case <-walk:
			h.changed(nil)
		case <-h.due:
			if sleep(ctx, mergeDelay) == nil && h.snapshot(ctx) != nil && sleep(ctx, 5*time.Second) == nil {
				h.changed(nil)
			}
		}
	}
}

// flush takes a full snapshot now.
func (h *history) flush(ctx context.Context) error {
	h.changed(nil)
	return h.snapshot(ctx)
}

func (h *history) snapshot(ctx context.Context) error {
	h.mutex.Lock()
	writer, hint := h.writer, h.pending
	if h.walk {
		hint = nil
	}
	h.pending, h.walk = nil, false
	h.mutex.Unlock()
	if writer == nil {
		return nil
	}
	result, err := writer.Snapshot(ctx, h.env.home, hint)
	h.report.update(func(r *bundle.Report) {
		if err != nil {
			r.History.Reason, r.History.Message = "SnapshotFailed", err.Error()
		} else {
			r.History.Reason, r.History.Message, r.History.LastSnapshot = "", "", result.Snapshot.Time.Truncate(time.Second)
		}
	})
	return err
}

// register adds the CLI's verbs to the control port.
func (h *history) register(*http.ServeMux) {}

// pluginCache keeps plugins where history is, so that a new pod needs no update centre.
func (h *history) pluginCache() (string, plugins.Blobs) {
	if h.env.volume != "" {
		return filepath.Join(h.env.volume, "majordomo-plugins", h.owner()), nil
	}
	dir := filepath.Join(h.env.home, "plugin-cache")
	if store, _ := h.opened(); store != nil {
		return dir, storeBlobs{store}
	}
	return dir, nil
}

type storeBlobs struct{ store *backup.Store }

func (b storeBlobs) Get(ctx context.Context, sha256 string) (io.ReadCloser, error) {
	return b.store.GetBlob(ctx, "plugin-"+sha256)
}

func (b storeBlobs) Put(ctx context.Context, sha256 string, content io.Reader, _ int64) error {
	return b.store.PutBlob(ctx, "plugin-"+sha256, content)
}
