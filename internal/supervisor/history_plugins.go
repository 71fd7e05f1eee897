package supervisor

import (
	"context"
	"io"
	"log/slog"
	"path/filepath"
	"strings"

	"majordomo/internal/backup"
	"majordomo/internal/plugins"
)

const pluginBlob = "plugin-"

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

// prunePlugins removes from a bucket the plugins that none of the locks names.
func (h *history) prunePlugins(ctx context.Context, keep []*plugins.Lock) {
	_, writer := h.opened()
	if writer == nil || h.env.volume != "" {
		return
	}
	needed := map[string]bool{}
	for _, lock := range keep {
		for _, plugin := range lock.Plugins {
			needed[plugin.SHA256] = true
		}
	}
	err := writer.PruneBlobs(ctx, func(name string) bool {
		sha256, isPlugin := strings.CutPrefix(name, pluginBlob)
		return isPlugin && !needed[sha256]
	})
	if err != nil {
		slog.Warn("cannot prune the plugins in the store", "error", err)
	}
}

type storeBlobs struct{ store *backup.Store }

func (b storeBlobs) Get(ctx context.Context, sha256 string) (io.ReadCloser, error) {
	return b.store.GetBlob(ctx, pluginBlob+sha256)
}

func (b storeBlobs) Put(ctx context.Context, sha256 string, content io.Reader, _ int64) error {
	return b.store.PutBlob(ctx, pluginBlob+sha256, content)
}
