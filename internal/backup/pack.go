package backup

import (
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/zeebo/xxh3"

	"majordomo/internal/backup/folder"
)

const (
	// clockGrain is the coarsest step in which file systems count modification times.
	clockGrain   = 2 * time.Second
	readAttempts = 3
)

var errKeepsChanging = errors.New("it was rewritten each time it was read")

// unreadableError is a file's own failure, which spoils nothing else.
type unreadableError struct{ error }

func (e unreadableError) Unwrap() error { return e.error }

// packer reads changed files from the home into segments.
type packer struct {
	out    segmentWriter
	cursor folder.Cursor
	buffer []byte
	hash   *xxh3.Hasher

	removed    []string
	unreadable []string
}

func (p *packer) packAll(changes []change) error {
	if p.buffer == nil {
		p.buffer, p.hash = make([]byte, bufferSize), xxh3.New()
	}
	for _, c := range changes {
		err := p.pack(c)
		if _, own := errors.AsType[unreadableError](err); own && errors.Is(err, fs.ErrNotExist) {
			p.removed = append(p.removed, c.path)
		} else if own {
			p.unreadable = append(p.unreadable, describeUnreadable(c.path, err))
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) pack(c change) error {
	if c.mode.IsDir() {
		return p.out.add(&entry{path: c.path, mode: c.mode, hash: c.listing})
	}
	dir, name, err := p.cursor.Parent(c.path)
	if err != nil {
		return unreadableError{err}
	}
	if !c.mode.IsRegular() {
		return p.packLink(c, dir, name)
	}
	file, err := dir.Read(name)
	if err != nil {
		return unreadableError{err}
	}
	defer file.Close()
	for range readAttempts {
		if err := p.packFile(c, file); !errors.Is(err, errKeepsChanging) {
			return err
		}
	}
	return unreadableError{errKeepsChanging}
}

func (p *packer) packLink(c change, dir folder.Folder, name string) error {
	target, err := dir.Readlink(name)
	if err != nil {
		return unreadableError{err}
	}
	hash := xxh3.HashString(target)
	if c.old.settled() && c.old.hash == hash {
		return nil
	}
	return p.out.add(&entry{path: c.path, mode: c.mode, target: target, hash: hash})
}

// packFile reads exactly the length that it first sees, so a growing log gives a clean prefix.
func (p *packer) packFile(c change, file folder.File) error {
	before, err := file.Stat()
	if err != nil || !before.Mode.IsRegular() {
		return unreadableError{errors.Join(err, errKeepsChanging)}
	}
	age := time.Since(time.Unix(0, before.ModTime)).Abs()
	e := entry{path: c.path, mode: before.Mode, modTime: before.ModTime, recent: age < p.out.store.grain}
	if old := c.old; old != nil {
		sameInfo := old.settledAs(before.Mode) && old.modTime == before.ModTime && old.size() == before.Size
		if sameInfo || before.Size >= p.out.store.sizes.tail {
			e.offset = p.storedPrefix(file, old)
		}
		if sameInfo && e.offset == before.Size {
			old.recent = e.recent
			return nil
		}
	}
	if e.offset < p.out.store.sizes.tail || e.offset > before.Size {
		e.offset = 0
	}
	e.length = before.Size - e.offset
	if err := p.out.begin(&e); err != nil {
		return err
	}
	if e.hash, err = p.copy(p.out.archive, file, e.offset, e.length); err != nil {
		return err
	}
	if e.recent || e.length > bufferSize {
		if after, err := file.Stat(); err != nil || (after != before && after.Size <= before.Size) {
			return errKeepsChanging
		}
	}
	p.out.accept(&e)
	return nil
}

// storedPrefix returns how much of the file is already in segments that stay.
func (p *packer) storedPrefix(file folder.File, old *node) (size int64) {
	for _, stored := range old.pieces() {
		if stored.segment.retiring {
			break
		}
		if hash, err := p.copy(io.Discard, file, size, stored.length); err != nil || hash != stored.hash {
			break
		}
		size += stored.length
	}
	return size
}

// copy writes length bytes even if the file fails to give them, since tar's header has promised them.
func (p *packer) copy(to io.Writer, file folder.File, offset, length int64) (uint64, error) {
	var failure error
	p.hash.Reset()
	for end := offset + length; offset < end; offset += bufferSize {
		chunk := p.buffer[:min(bufferSize, end-offset)]
		if n, err := file.ReadAt(chunk, offset); err != nil {
			clear(chunk[n:])
			failure = err
		}
		_, _ = p.hash.Write(chunk)
		if _, err := to.Write(chunk); err != nil {
			return 0, err
		}
		if err := p.out.ctx.Err(); err != nil {
			return 0, err
		}
	}
	if errors.Is(failure, io.EOF) {
		return 0, errKeepsChanging
	} else if failure != nil {
		return 0, unreadableError{failure}
	}
	return p.hash.Sum64(), nil
}
