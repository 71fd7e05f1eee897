package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	logFolder  = "log"
	dataFolder = "data"

	parallelFetches = 8
)

// Snapshot describes one committed state of a home.
type Snapshot struct {
	ID    int64     `json:"id"`
	Time  time.Time `json:"time"`
	Owner string    `json:"owner,omitempty"`
	Files int64     `json:"files"`
	Bytes int64     `json:"bytes"`
	// Unreadable counts the files that could not be read. With any, the snapshot is partial.
	Unreadable int  `json:"unreadable,omitempty"`
	Encrypted  bool `json:"encrypted,omitempty"`
	// Damage says why the snapshot cannot be restored. List sees only damage to its manifest.
	Damage string `json:"damage,omitempty"`
}

func (r *record) describe(damage error) Snapshot {
	snapshot := Snapshot{ID: r.ID, Time: r.Time, Owner: r.Owner, Files: r.Files, Bytes: r.Bytes, Unreadable: r.Unreadable, Encrypted: r.Encrypted}
	if damage != nil {
		snapshot.Damage = damage.Error()
	}
	return snapshot
}

// List returns the snapshots, newest first.
func (s *Store) List(ctx context.Context) ([]Snapshot, error) {
	records, err := s.readLog(ctx)
	snapshots := []Snapshot{}
	for _, r := range records.snapshots() {
		snapshots = append(snapshots, r.describe(r.damage))
	}
	return snapshots, err
}

// log holds records, newest first.
type log []*record

// snapshots includes damaged records, which may have been snapshots.
func (l log) snapshots() log {
	return slices.DeleteFunc(slices.Clone(l), func(r *record) bool { return r.Kind == kindClaim })
}

func (l log) newest(kind string) *record {
	if i := slices.IndexFunc(l, func(r *record) bool { return r.Kind == kind }); i >= 0 {
		return l[i]
	}
	return nil
}

func (l log) head() int64 {
	if len(l) == 0 {
		return 0
	}
	return l[0].ID
}

func recordName(id int64) string { return fmt.Sprintf("%s/%012d.json", logFolder, id) }

// recordIDs lists the log, newest first.
func (s *Store) recordIDs(ctx context.Context) ([]int64, error) {
	names, err := s.storage.List(ctx, logFolder)
	if err != nil {
		return nil, err
	}
	var ids []int64
	for name := range names {
		if id, err := strconv.ParseInt(strings.TrimSuffix(name, ".json"), 10, 64); err == nil && recordName(id) == logFolder+"/"+name {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	slices.Reverse(ids)
	return ids, nil
}

func (s *Store) readLog(ctx context.Context) (log, error) {
	ids, err := s.recordIDs(ctx)
	if err != nil {
		return nil, err
	}
	records := make(log, len(ids))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelFetches)
	var shared sharedSegments
	for i, id := range ids {
		group.Go(func() error {
			data, err := s.readSmall(ctx, recordName(id))
			if err == nil {
				records[i], err = s.unseal(id, data)
			}
			if err == nil {
				shared.adopt(records[i])
			}
			if i > 0 && errors.Is(err, fs.ErrNotExist) {
				return nil // Pruned since the listing.
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	records = slices.DeleteFunc(records, func(r *record) bool { return r == nil })
	if !s.options.ReadAnyOwner {
		if err := s.checkOwner(records); err != nil {
			return nil, err
		}
	}
	return records, nil
}

// sharedSegments keeps one copy of what manifests repeat. A busy Jenkins commits hundreds between
// two prunings, and each names nearly all segments of the one before.
type sharedSegments struct{ byID sync.Map }

func (s *sharedSegments) adopt(r *record) {
	for i, own := range r.Segments {
		last, _ := s.byID.Load(own.ID)
		if last, ok := last.(*segment); ok && reflect.DeepEqual(last, own) {
			r.Segments[i] = last
		} else {
			s.byID.Store(own.ID, own)
		}
	}
}

func (s *Store) checkOwner(records log) error {
	for _, r := range records {
		if r.damage == nil && r.Owner != s.options.Owner {
			return fmt.Errorf("%w: %s is owned by %q, not %q: choose another place for this one", ErrOtherOwner, s, r.Owner, s.options.Owner)
		}
	}
	return nil
}

func (s *Store) readSmall(ctx context.Context, name string) ([]byte, error) {
	body, err := s.storage.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(io.LimitReader(body, maxRecordSize))
}
