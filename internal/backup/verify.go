package backup

import (
	"cmp"
	"context"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"
)

// VerifyResult lists every snapshot, newest first, with the damage found in it.
type VerifyResult struct {
	Snapshots []Snapshot `json:"snapshots"`
	// Segments and StoredBytes say how much was read.
	Segments    int   `json:"segments"`
	StoredBytes int64 `json:"storedBytes"`
	// Sealed counts the segments whose key is not at hand. Only their stored bytes were checked.
	Sealed int `json:"sealed,omitempty"`
}

// Damaged returns the snapshots that cannot be restored.
func (v VerifyResult) Damaged() []Snapshot {
	return slices.DeleteFunc(slices.Clone(v.Snapshots), func(s Snapshot) bool { return s.Damage == "" })
}

// Verify reads every segment once and checks every hash. Damage is a finding, not an error; the
// writer's next snapshot stores the affected files afresh.
func (s *Store) Verify(ctx context.Context) (VerifyResult, error) {
	result := VerifyResult{Snapshots: []Snapshot{}}
	records, err := s.readLog(ctx)
	if err != nil {
		return result, err
	}
	s.startProgress(0)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(s.workers)
	seen := map[string]bool{}
	for _, snapshot := range records {
		holdsKey := s.holdsKeyOf(snapshot)
		for _, of := range snapshot.Segments {
			if seen[of.ID] {
				continue
			}
			seen[of.ID] = true
			result.Segments++
			result.StoredBytes += of.Archive.Size + of.Index.Size
			check := s.verifySegment
			if of.Encrypted && !holdsKey {
				result.Sealed++
				check = s.verifySealed
			}
			group.Go(func() error {
				err := check(ctx, *of)
				if err == nil {
					s.damaged.Delete(of.ID) // Someone has put it back.
				}
				return unlessDamage(s.damaged.note(*of, err))
			})
		}
	}
	if err := group.Wait(); err != nil {
		return result, err
	}
	for _, snapshot := range records.snapshots() {
		result.Snapshots = append(result.Snapshots, snapshot.describe(cmp.Or(append(s.damaged.in(snapshot), snapshot.damage)...)))
	}
	return result, nil
}

func (s *Store) verifySegment(ctx context.Context, of segment) error {
	x, err := s.readIndex(ctx, of)
	if err != nil {
		return err
	}
	return s.readArchive(ctx, indexed{of, x}, func(int, *entry) bool { return true }, func(_ *entry, content io.Reader) error {
		_, err := io.Copy(io.Discard, content)
		return err
	})
}

func (s *Store) verifySealed(ctx context.Context, of segment) error {
	unread := func(io.Reader) error { return nil }
	if err := s.readStored(ctx, of.indexName(), of.Index, unread); err != nil {
		return err
	}
	return s.readStored(ctx, of.archiveName(), of.Archive, unread)
}
