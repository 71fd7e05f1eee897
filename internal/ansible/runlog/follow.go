package runlog

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Follow prints each finished run's file of the given name under root, until ctx ends.
// Older Deployments have a sidecar that does this, as ao-logs.
func Follow(ctx context.Context, root, name string, out io.Writer) {
	printed := map[string]bool{}
	for ticks := time.Tick(time.Second); ; {
		present := map[string]bool{}
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Name() != "rc" || entry.IsDir() {
				return nil
			}
			if present[path] = true; !printed[path] {
				text, _ := os.ReadFile(filepath.Join(filepath.Dir(path), name))
				_, _ = out.Write(text)
			}
			return nil
		})
		printed = present
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}
