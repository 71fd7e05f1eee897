package backup

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"
)

// indexed is a segment with its index at hand.
type indexed struct {
	segment
	index index
}

// readIndexes fetches the indexes of a snapshot. It leaves out segments that are damaged, which
// known then explains, and those for which the store has no key.
func (s *Store) readIndexes(ctx context.Context, snapshot *record, known *damageList) ([]indexed, error) {
	all := make([]indexed, len(snapshot.Segments))
	holdsKey := s.holdsKeyOf(snapshot)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(s.workers)
	for i, of := range snapshot.Segments {
		if known.of(*of) != nil || (of.Encrypted && !holdsKey) {
			continue
		}
		group.Go(func() error {
			x, err := s.readIndex(ctx, *of)
			if err == nil {
				all[i] = indexed{*of, x}
			}
			return unlessDamage(known.note(*of, err))
		})
	}
	err := group.Wait()
	return slices.DeleteFunc(all, func(x indexed) bool { return x.ID == "" }), err
}

func (s *Store) readIndex(ctx context.Context, of segment) (x index, err error) {
	err = s.readObject(ctx, of.indexName(), of.Index, of.Encrypted, func(plain io.Reader) (err error) {
		x = make(index, of.IndexLength)
		_, err = io.ReadFull(plain, x)
		return damage(err)
	})
	return x, err
}

// readArchive calls use for each wanted entry, in order. The content that it passes fails at its
// end if the entry's hash does not match. The index has all that tar's headers say, so they are skipped.
func (s *Store) readArchive(ctx context.Context, from indexed, wanted func(int, *entry) bool, use func(*entry, io.Reader) error) error {
	return s.readObject(ctx, from.archiveName(), from.Archive, from.Encrypted, func(tar io.Reader) error {
		if err := from.index.check(); err != nil {
			return err
		}
		content := &entryContent{tar: tar, hash: xxh3.New(), skipped: make([]byte, 32<<10)}
		for ordinal, e := range from.index.entries() {
			if !wanted(ordinal, e) {
				continue
			}
			if err := content.seek(e); err != nil {
				return err
			}
			if err := use(e, content); err != nil {
				return err
			}
			if e.mode.IsRegular() && e.offset == 0 {
				s.files.Add(1)
			}
			s.bytes.Add(e.length)
		}
		return nil
	})
}

type entryContent struct {
	tar      io.Reader
	position int64
	entry    *entry
	hash     *xxh3.Hasher
	skipped  []byte
}

func (c *entryContent) seek(e *entry) error {
	c.entry = e
	c.hash.Reset()
	for c.position < e.position {
		if _, err := c.fill(c.skipped, e.position); err != nil {
			return err
		}
	}
	return nil
}

// fill reads as much as data holds, but not past end.
func (c *entryContent) fill(data []byte, end int64) (int, error) {
	n, err := io.ReadFull(c.tar, data[:min(int64(len(data)), end-c.position)])
	c.position += int64(n)
	return n, damage(err)
}

func (c *entryContent) Read(data []byte) (int, error) {
	end := c.entry.position + c.entry.length
	n, err := c.fill(data, end)
	_, _ = c.hash.Write(data[:n])
	switch {
	case err != nil || c.position < end:
		return n, err
	case c.entry.mode.IsRegular() && c.hash.Sum64() != c.entry.hash:
		return n, fmt.Errorf("%w: a file's checksum does not match", ErrDamaged)
	}
	return n, io.EOF
}
