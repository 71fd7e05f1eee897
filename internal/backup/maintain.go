package backup

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"time"

	"majordomo/internal/backup/storage"
)

const (
	// pruneDelay lets a restore or verification finish with a snapshot that expired under it.
	pruneDelay   = time.Hour
	unneededName = "unneeded.json"
)

// ownObject keeps pruning away from files that others put in the same place.
var ownObject = regexp.MustCompile(`^[a-z2-7]{26}\.(tar|index)\.zst(\.age)?$`)

// MaintainResult says what maintenance did.
type MaintainResult struct {
	Expired    int   `json:"expired"`
	Compacted  int   `json:"compacted"`
	FreedBytes int64 `json:"freedBytes"`
}

// Maintain expires snapshots, deletes objects that none has needed for an hour, and compacts.
// Compaction is a snapshot that stores the files of wasteful segments afresh from the home, so it
// happens only once this writer has taken one.
func (w *Writer) Maintain(ctx context.Context, retention Retention) (result MaintainResult, err error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	// Pruning goes first: it needs no space, and compaction does.
	if result, err = w.prune(ctx, retention); err != nil || w.catalog == nil {
		return result, err
	}
	if retiring := w.catalog.retireWasteful(w.store.sizes); retiring > 0 {
		if _, err = w.snapshot(ctx, w.home, nil); err == nil {
			result.Compacted = retiring
		}
	}
	return result, err
}

func (w *Writer) prune(ctx context.Context, retention Retention) (result MaintainResult, err error) {
	s := w.store
	// Listed before the claim is confirmed, so that nothing in the list can be a successor's.
	objects, err := s.storage.List(ctx, dataFolder)
	if err != nil {
		return result, err
	}
	if w.base != nil { // Snapshots that build on a lost object must not push out the sound ones.
		s.damaged.noteLost(w.base.Segments, objects)
	}
	if err := retryRaces(func() error { return w.catchUp(ctx) }); err != nil {
		return result, err
	}
	records, err := s.readLog(ctx)
	if err != nil {
		return result, err
	}
	if w.superseded = w.findSuccessor(records); w.superseded != nil {
		return result, w.superseded
	}
	expired := retention.expired(records, func(r *record) bool { return r.damage == nil && len(s.damaged.in(r)) == 0 })
	for _, r := range expired {
		if err := s.storage.Delete(ctx, recordName(r.ID)); err != nil {
			return result, err
		}
		if r.Kind != kindClaim {
			result.Expired++
		}
	}
	for _, r := range records {
		if slices.Contains(expired, r) {
			continue
		}
		if r.damage != nil {
			return result, nil // There is no telling what it needs.
		}
		for _, of := range r.Segments {
			delete(objects, of.archiveName()[len(dataFolder)+1:])
			delete(objects, of.indexName()[len(dataFolder)+1:])
		}
	}
	result.FreedBytes, err = w.deleteUnneeded(ctx, objects)
	if err == nil {
		err = s.storage.Prepare(ctx)
	}
	return result, err
}

// unneededList carries the waiting times over to the next writer.
type unneededList struct {
	Version int                  `json:"version"`
	Since   map[string]time.Time `json:"since"`
}

func (w *Writer) deleteUnneeded(ctx context.Context, objects map[string]int64) (freed int64, err error) {
	s := w.store
	if w.unneeded == nil {
		data, err := s.readSmall(ctx, unneededName)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return 0, err
		}
		var stored unneededList
		_ = json.Unmarshal(data, &stored) // A damaged list only restarts the wait.
		w.unneeded = stored.Since
	}
	now, waiting := s.now(), map[string]time.Time{}
	for name, size := range objects {
		switch since, known := w.unneeded[name]; {
		case !ownObject.MatchString(name):
		case !known:
			waiting[name] = now
		case now.Sub(since) < pruneDelay:
			waiting[name] = since
		default:
			if err := s.storage.Delete(ctx, dataFolder+"/"+name); err != nil {
				return freed, err
			}
			freed += size
		}
	}
	unchanged := maps.Equal(waiting, w.unneeded)
	if w.unneeded = waiting; unchanged {
		return freed, nil
	}
	data, err := json.Marshal(unneededList{Version: formatVersion, Since: waiting})
	if err != nil {
		return freed, err
	}
	return freed, storage.Put(ctx, s.storage, unneededName, bytes.NewReader(data), storage.CreateOptions{})
}
