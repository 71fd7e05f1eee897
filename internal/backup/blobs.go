package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"majordomo/internal/backup/storage"
)

// GetBlob opens a named object that is kept beside the snapshots. A missing one is fs.ErrNotExist.
func (s *Store) GetBlob(ctx context.Context, name string) (io.ReadCloser, error) {
	if !isLocal(name) {
		return nil, fmt.Errorf("blob %q: %w", name, fs.ErrInvalid)
	}
	return s.storage.Open(ctx, "blobs/"+name)
}

// PutBlob stores a named object, whole or not at all. Blobs are never encrypted.
func (s *Store) PutBlob(ctx context.Context, name string, content io.Reader) error {
	if !isLocal(name) {
		return fmt.Errorf("blob %q: %w", name, fs.ErrInvalid)
	}
	return storage.Put(ctx, s.storage, "blobs/"+name, content, storage.CreateOptions{})
}

// PruneBlobs deletes the blobs that are unwanted, unless a later writer has claimed the store.
func (w *Writer) PruneBlobs(ctx context.Context, unwanted func(name string) bool) error {
	// Listed before the claim is confirmed, so that nothing in the list can be a successor's.
	blobs, err := w.store.storage.List(ctx, "blobs")
	if err != nil {
		return err
	}
	w.mutex.Lock()
	err = retryRaces(func() error { return w.catchUp(ctx) })
	w.mutex.Unlock()
	if err != nil {
		return err
	}
	for name := range blobs {
		if unwanted(name) {
			err = errors.Join(err, w.store.storage.Delete(ctx, "blobs/"+name))
		}
	}
	return err
}
