package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"majordomo/internal/backup/storage"
)

const commitAttempts = 5

// errRaced means that someone else took the next number in the log.
var errRaced = errors.New("another process is writing to the store: try again")

// Writer is the one process that may add to a store and prune it. Its methods take turns.
type Writer struct {
	store *Store
	id    string

	mutex      sync.Mutex
	superseded error
	// claim and head are the numbers of this writer's claim, and of the last record that it knows.
	claim, head int64
	// base is the newest readable snapshot, and outdated says that a damaged one follows it.
	base     *record
	outdated bool
	// catalog is base, loaded. It is dropped after any failure, since it may then be ahead of base.
	catalog  *catalog
	home     string
	unneeded map[string]time.Time
}

// Claim makes writerID, such as a pod's UID, the store's only writer. An ID that held the store
// before and has lost it gets ErrSuperseded. The empty ID is a person's, and may always claim.
func (s *Store) Claim(ctx context.Context, writerID string) (*Writer, error) {
	w := &Writer{store: s, id: writerID}
	if err := s.storage.Prepare(ctx); err != nil {
		return nil, err
	}
	if err := retryRaces(func() error { return w.reload(ctx) }); err != nil {
		return nil, err
	}
	return w, nil
}

func retryRaces(attempt func() error) (err error) {
	for range commitAttempts {
		if err = attempt(); !errors.Is(err, errRaced) {
			break
		}
	}
	return err
}

// reload reads the log, and commits a claim unless this writer holds the newest.
func (w *Writer) reload(ctx context.Context) error {
	records, err := w.store.readLog(ctx)
	if err != nil {
		return err
	}
	if err := w.store.checkOwner(records); err != nil {
		return err
	}
	if w.superseded = w.findSuccessor(records); w.superseded != nil {
		return w.superseded
	}
	if len(records) == 0 && w.base == nil { // A writer with a snapshot has a home to refill the store from.
		if err := w.store.checkNoOrphans(ctx); err != nil {
			return err
		}
	}
	base := records.newest(kindSnapshot)
	if base != nil {
		if err := w.store.checkKey(base); err != nil && base.Encrypted {
			return err
		} else if err != nil {
			base = nil // Encryption starts here, and vouches for nothing that came before.
		}
	}
	w.base, w.outdated, w.catalog = base, base != nil && records.snapshots()[0] != base, nil
	if claim := records.newest(kindClaim); claim != nil && claim.Writer == w.id {
		w.claim, w.head = claim.ID, records.head()
		return nil
	}
	claim := &record{ID: records.head() + 1, Kind: kindClaim}
	if err := w.commit(ctx, claim); err != nil {
		return err
	}
	w.claim = claim.ID
	return nil
}

func (w *Writer) findSuccessor(records log) error {
	heldBefore := w.claim > 0 || (w.id != "" && slices.ContainsFunc(records, func(r *record) bool { return r.Writer == w.id }))
	if !heldBefore {
		return nil
	}
	for _, r := range records {
		switch {
		case r.damage == nil && r.Writer == w.id:
			return nil
		case r.damage == nil:
			return fmt.Errorf("%w: %s has been written by %q since %s", ErrSuperseded, w.store, r.Writer, r.Time.Format(time.RFC3339))
		case w.claim > 0 && r.ID > w.head:
			return fmt.Errorf("%w: %w", ErrSuperseded, r.damage)
		}
	}
	return nil
}

// catchUp makes sure that this writer still holds the store, and knows the end of its log.
func (w *Writer) catchUp(ctx context.Context) error {
	if w.superseded != nil {
		return w.superseded
	}
	err := w.confirmHead(ctx, w.head)
	if errors.Is(err, errRaced) {
		return w.reload(ctx)
	}
	return err
}

func (w *Writer) confirmHead(ctx context.Context, id int64) error {
	ids, err := w.store.recordIDs(ctx)
	if err == nil && (len(ids) == 0 || ids[0] != id) {
		return errRaced
	}
	return err
}

// commit is the only step that changes what a reader sees.
func (w *Writer) commit(ctx context.Context, r *record) error {
	s := w.store
	r.Version, r.Time, r.Owner, r.Writer, r.Recipient = formatVersion, s.now().UTC(), s.options.Owner, w.id, s.recipient()
	data, err := s.seal(r)
	if err != nil {
		return err
	}
	if len(data) > maxRecordSize {
		return fmt.Errorf("the snapshot's manifest would take more than %d MiB, which no reader accepts: keep fewer builds, or start a new store", maxRecordSize>>20)
	}
	if !r.indexesFit() {
		return fmt.Errorf("the snapshot's list of files would take more than %d MiB, which no reader accepts: keep fewer builds", maxIndexesSize>>20)
	}
	err = storage.Put(ctx, s.storage, recordName(r.ID), bytes.NewReader(data), storage.CreateOptions{IfAbsent: true})
	if errors.Is(err, fs.ErrExist) {
		return errRaced
	}
	if err != nil {
		return err
	}
	// The number may have been free only because its record was pruned long ago.
	if err := w.confirmHead(ctx, r.ID); err != nil {
		return err
	}
	w.head = r.ID
	return nil
}

// loadCatalog leaves out whatever of the base cannot be relied on, so that it is stored afresh.
func (w *Writer) loadCatalog(ctx context.Context) error {
	s := w.store
	w.catalog = new(catalog)
	if w.base == nil {
		return nil
	}
	if err := s.checkSizes(ctx, w.base.Segments); err != nil {
		return err
	}
	segments, err := s.readIndexes(ctx, w.base, &s.damaged)
	for i := range segments {
		w.catalog.add(segments[i])
		segments[i].index = nil
	}
	return err
}

// checkSizes finds lost and truncated objects, at the price of one listing.
func (s *Store) checkSizes(ctx context.Context, segments []*segment) error {
	sizes, err := s.storage.List(ctx, dataFolder)
	if err == nil {
		s.damaged.noteLost(segments, sizes)
	}
	return err
}

// checkNoOrphans refuses a store whose log is gone or has not been copied yet. Even a first backup
// that was killed leaves its claim there.
func (s *Store) checkNoOrphans(ctx context.Context) error {
	objects, err := s.storage.List(ctx, dataFolder)
	if err != nil {
		return err
	}
	for name := range objects {
		if ownObject.MatchString(name) {
			return fmt.Errorf("%s is %w: it has segments in %s/ but nothing in %s/: put that back, or move %[3]s/ away to start without history",
				s, ErrDamaged, dataFolder, logFolder)
		}
	}
	return nil
}
