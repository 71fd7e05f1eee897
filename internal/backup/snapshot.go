package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"majordomo/internal/backup/folder"
)

// SnapshotResult says what a snapshot did.
type SnapshotResult struct {
	// Snapshot now matches the home. With Unchanged it is an earlier one, and nothing was written.
	Snapshot  Snapshot `json:"snapshot"`
	Unchanged bool     `json:"unchanged,omitempty"`
	// StoredBytes is how much the store grew.
	StoredBytes int64 `json:"storedBytes"`
	// Unreadable gives "path: cause" for each file that kept its previous version, if it had one.
	Unreadable []string `json:"unreadable,omitempty"`
	// MissingJobs left the home before they ever had a config.xml. The snapshot keeps them.
	MissingJobs []string `json:"missingJobs,omitempty"`
	// KeysSkipped says that the home has key files, and the store no key to encrypt them with.
	KeysSkipped bool `json:"keysSkipped,omitempty"`
}

// Snapshot stores what changed in home. A nil hint walks all of it. Otherwise hint lists the
// directories that changed, such as "jobs/app/builds/7"; the files beside and above them, new and
// removed directories on the way, and all that lies outside jobs/ are looked at too. The first
// snapshot, and the one after a failure, always walk everything.
func (w *Writer) Snapshot(ctx context.Context, home string, hint []string) (SnapshotResult, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.snapshot(ctx, home, focusOn(hint))
}

func (w *Writer) snapshot(ctx context.Context, home string, within focus) (result SnapshotResult, err error) {
	err = retryRaces(func() (err error) {
		if result, err = w.attemptSnapshot(ctx, home, within); err != nil {
			w.catalog = nil
		}
		return err
	})
	return result, err
}

// CheckHome refuses a directory that is not a Jenkins home, so that a mistyped path cannot become
// the newest snapshot.
func CheckHome(home string) error {
	_, err := os.Stat(filepath.Join(home, jobsFolder))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s has no %s directory: give the Jenkins home, which holds it", home, jobsFolder)
	}
	return err
}

func (w *Writer) attemptSnapshot(ctx context.Context, home string, within focus) (result SnapshotResult, err error) {
	state, err := w.store.admitHome(home)
	if err != nil {
		return result, err
	}
	root, err := folder.Open(home)
	if err != nil {
		return result, err
	}
	defer root.Close()
	if err := w.catchUp(ctx); err != nil {
		return result, err
	}
	if w.catalog == nil || w.home != home || w.reliesOnDamage() {
		if err := w.loadCatalog(ctx); err != nil {
			return result, err
		}
		w.home, within = home, nil
	}
	encrypt := w.store.options.Encrypt || (w.base != nil && w.base.Encrypted)
	for _, held := range w.catalog.segments {
		held.retiring = held.retiring || (encrypt && !held.Encrypted)
	}
	if w.base != nil && w.base.Unreadable > 0 {
		within = nil // Only a full walk can tell that nothing is unreadable any more.
	}
	started := w.store.now()
	if result, err = w.storeChanges(ctx, root, within, encrypt); err != nil {
		return result, err
	}
	next := &record{
		ID: w.head + 1, Kind: kindSnapshot, Home: state.Home, Encrypted: encrypt, Segments: w.catalog.manifest(),
		Files: w.catalog.files, Bytes: w.catalog.bytes, Unreadable: len(result.Unreadable),
	}
	if err := w.outlastedPruning(ctx, started, next); err != nil {
		return result, err
	}
	if result.Unchanged = w.repeatsBase(next); !result.Unchanged {
		if err := w.commit(ctx, next); err != nil {
			return result, err
		}
		w.base, w.outdated = next, false
	}
	result.Snapshot = w.base.describe(nil)
	return result, nil
}

// outlastedPruning looks for the segments of a slow snapshot. Two commands share one claim, and to
// the other's pruning those segments have been garbage all the while.
func (w *Writer) outlastedPruning(ctx context.Context, started time.Time, next *record) error {
	if w.store.now().Sub(started) < pruneDelay/2 {
		return nil
	}
	if err := w.store.checkSizes(ctx, next.Segments); err != nil {
		return err
	}
	if w.reliesOnDamage() {
		return errRaced
	}
	return nil
}

func (w *Writer) reliesOnDamage() bool {
	return slices.ContainsFunc(w.catalog.segments, func(held *heldSegment) bool { return w.store.damaged.of(held.segment) != nil })
}

func (w *Writer) repeatsBase(next *record) bool {
	return w.base != nil && !w.outdated && w.base.Recipient == w.store.recipient() && w.base.Encrypted == next.Encrypted &&
		w.base.Unreadable == next.Unreadable && reflect.DeepEqual(w.base.Segments, next.Segments)
}

// storeChanges uploads what differs from the catalog, and then brings the catalog up to date.
func (w *Writer) storeChanges(ctx context.Context, home folder.Folder, within focus, encrypt bool) (result SnapshotResult, err error) {
	s := w.store
	s.startProgress(0)
	group, ctx := errgroup.WithContext(ctx)
	batches := make(chan []change, s.workers)
	scan := &scanner{
		ctx: ctx, batches: batches, sizes: s.sizes, scratch: make([]byte, 32<<10),
		device: home.LocalDevice(), settled: time.Now().Add(-s.grain).UnixNano(),
	}
	packers := make([]*packer, s.workers+1)
	for i := range packers {
		keys := i == s.workers
		packers[i] = &packer{cursor: folder.Cursor{Root: home}, out: segmentWriter{ctx: ctx, store: s, encrypt: encrypt || keys, keys: keys}}
		defer packers[i].cursor.Close()
	}
	for _, p := range packers[:s.workers] {
		group.Go(func() error {
			for batch := range batches {
				if err := p.packAll(batch); err != nil {
					return p.out.finish(err)
				}
			}
			return p.out.finish(ctx.Err())
		})
	}
	group.Go(func() error {
		defer close(batches)
		if err := scan.scanHome(home, &w.catalog.root, within, s.identity != nil); err != nil {
			return err
		}
		keys := packers[s.workers]
		return keys.out.finish(keys.packAll(scan.keyChanges))
	})
	if err := group.Wait(); err != nil {
		s.discard(ctx, packers)
		return result, err
	}
	result = w.catalog.update(scan, packers)
	if _, err := home.Stat("secrets"); err == nil {
		result.KeysSkipped = s.identity == nil
	}
	return result, nil
}

func (c *catalog) update(scan *scanner, packers []*packer) SnapshotResult {
	result := SnapshotResult{Unreadable: scan.unreadable, MissingJobs: scan.missing}
	for _, path := range slices.Backward(scan.removed) { // The last names are the cheapest to take out.
		c.remove(path)
	}
	for _, p := range packers {
		for _, path := range p.removed {
			c.remove(path)
		}
		result.Unreadable = append(result.Unreadable, p.unreadable...)
	}
	for _, p := range packers {
		for i, written := range p.out.written {
			c.add(written)
			p.out.written[i].index = nil
			result.StoredBytes += written.Archive.Size + written.Index.Size
		}
	}
	slices.Sort(result.Unreadable)
	slices.Sort(result.MissingJobs)
	return result
}

// discard frees the space of a failed snapshot at once, since a full volume may be why it failed.
// What it misses is pruned later.
func (s *Store) discard(ctx context.Context, packers []*packer) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	for _, p := range packers {
		for _, written := range p.out.written {
			_ = s.storage.Delete(ctx, written.archiveName())
			_ = s.storage.Delete(ctx, written.indexName())
		}
	}
}
