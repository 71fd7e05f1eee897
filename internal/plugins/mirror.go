package plugins

import (
	"context"
	"io"
	"path/filepath"
	"strings"
)

// Mirror resolves a request and writes an update centre for it into dir: the signed metadata as it
// was published, and the set's archives. Archives that are there already stay.
func (in *Installer) Mirror(ctx context.Context, request Request, dir string) (*Lock, error) {
	r, err := in.newResolver(request)
	if err != nil {
		return nil, err
	}
	defer r.close()
	if err := r.openCatalog(ctx); err != nil {
		return nil, err
	}
	if err := r.catalog.loadHistory(ctx); err != nil {
		return nil, err
	}
	lock, err := r.resolve(ctx)
	if err != nil {
		return nil, err
	}
	if err := in.Fetch(ctx, lock); err != nil {
		return nil, err
	}
	err = in.place(lock, func(plugin Locked) string {
		return filepath.Join(dir, "download", "plugins", plugin.Name, plugin.Version, plugin.Name+".hpi")
	})
	// Metadata comes last, so that a mirror in use never lists what it does not hold yet.
	if history := r.catalog.history; err == nil && history != nil {
		err = writeFile(filepath.Join(dir, historyFile), history.reader())
	}
	if err == nil {
		err = writeFile(filepath.Join(dir, tierFile), io.MultiReader(strings.NewReader("updateCenter.post(\n"), r.catalog.tier.reader(), strings.NewReader("\n);")))
	}
	return lock, err
}

func (d *document) reader() io.Reader { return io.NewSectionReader(d.content, 0, d.size) }
