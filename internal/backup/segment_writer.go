package backup

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"
)

// segmentWriter fills one segment after another.
type segmentWriter struct {
	ctx           context.Context
	store         *Store
	encrypt, keys bool
	encoder       *zstd.Encoder
	// commits waits for storage while the next segment fills.
	commits errgroup.Group

	current  indexed
	archive  *objectWriter
	header   []byte
	lastPath string

	written []indexed
}

// add stores an entry that has no content.
func (w *segmentWriter) add(e *entry) error {
	err := w.begin(e)
	if err == nil {
		w.accept(e)
	}
	return err
}

// begin writes an entry's header and sets its position. Its content then goes to w.archive.
func (w *segmentWriter) begin(e *entry) error {
	if w.archive != nil && w.archive.input+e.length > w.store.sizes.segment {
		if err := w.closeSegment(); err != nil {
			return err
		}
	}
	if w.archive == nil {
		if err := w.openSegment(w.store.sizes.segment + e.length); err != nil {
			return err
		}
	}
	w.header = appendTarHeader(append(w.header[:0], tarPadding(w.archive.input)...), e)
	_, err := w.archive.Write(w.header)
	e.position = w.archive.input
	return err
}

// accept puts an entry in the index. One that was begun and not accepted is mere filling.
func (w *segmentWriter) accept(e *entry) {
	w.current.index, w.lastPath = w.current.index.add(e, w.lastPath), e.path
	w.current.Entries++
	if e.mode.IsRegular() {
		w.store.files.Add(1)
		w.store.bytes.Add(e.length)
	}
}

func (w *segmentWriter) openSegment(maxSize int64) (err error) {
	if w.encoder == nil {
		if w.encoder, err = newEncoder(); err != nil {
			return err
		}
	}
	w.current = indexed{segment: segment{ID: newSegmentID(), Encrypted: w.encrypt, Keys: w.keys}}
	w.lastPath = ""
	w.archive, err = w.store.createObject(w.ctx, w.current.archiveName(), maxSize, w.encrypt, w.encoder)
	return err
}

// newSegmentID is never reused, so pruning an old segment cannot hit a new one of equal content.
func newSegmentID() string { return strings.ToLower(rand.Text()) }

func (w *segmentWriter) closeSegment() (err error) {
	if w.archive == nil || len(w.current.index) == 0 {
		w.abort()
		return nil
	}
	if _, err := w.archive.Write(slices.Concat(tarPadding(w.archive.input), tarZeros[:])); err != nil {
		return err
	}
	if w.current.Archive, err = w.archive.finish(); err != nil {
		return err
	}
	if err := w.commits.Wait(); err != nil {
		return err
	}
	index, err := w.store.createObject(w.ctx, w.current.indexName(), 0, w.encrypt, w.encoder)
	if err != nil {
		return err
	}
	if _, err = index.Write(w.current.index); err == nil {
		w.current.Index, err = index.finish()
	}
	if err != nil {
		index.upload.Abort()
		return err
	}
	w.commits.Go(w.archive.upload.Commit)
	w.commits.Go(index.upload.Commit)
	w.current.IndexLength = len(w.current.index)
	w.written, w.archive = append(w.written, w.current), nil
	return nil
}

// finish makes every segment durable, or after a failure gives up the open one.
func (w *segmentWriter) finish(failure error) error {
	if failure == nil {
		failure = w.closeSegment()
	}
	w.abort()
	w.encoder, w.current = nil, indexed{} // The catalog's growth can use their memory.
	if err := w.commits.Wait(); failure == nil {
		return err
	}
	return failure
}

func (w *segmentWriter) abort() {
	if w.archive != nil {
		w.archive.upload.Abort()
		w.archive = nil
	}
}
