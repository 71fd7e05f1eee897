package backup

import (
	"context"
	"errors"
)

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
