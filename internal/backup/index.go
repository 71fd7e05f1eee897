package backup

import (
	"encoding/binary"
	"fmt"
	"io/fs"
	"iter"
)

// entry is a directory, a link, or a run of a file's bytes.
type entry struct {
	path    string
	mode    fs.FileMode
	modTime int64
	// recent marks a file that was read so soon after a write that another write might have left
	// the same time.
	recent bool
	// position is where the bytes start in the tar stream, and offset where they belong in the file.
	position, offset, length int64
	hash                     uint64
	target                   string
}

const (
	flagDir    = 1
	flagLink   = 2
	flagRecent = 4

	hashSize = 8
	// maxPathSize is twice what Linux can open by name. It bounds the depth of a walk.
	maxPathSize = 8192
)

// index is the encoded list of a segment's entries, in the order of its archive. It is decoded on
// each pass, since that is fast and the decoded form is several times larger.
type index []byte

// add appends an entry that follows the one at the path previous.
func (x index) add(e *entry, previous string) index {
	shared := 0
	for shared < min(len(previous), len(e.path)) && previous[shared] == e.path[shared] {
		shared++
	}
	var flags int64
	switch {
	case e.mode.IsDir():
		flags = flagDir
	case !e.mode.IsRegular():
		flags = flagLink
	case e.recent:
		flags = flagRecent
	}
	for _, number := range [...]int64{
		flags, int64(e.mode.Perm()), e.modTime, e.position, e.offset, e.length,
		int64(shared), int64(len(e.path) - shared), int64(len(e.target)),
	} {
		x = binary.AppendVarint(x, number)
	}
	x = append(append(x, e.path[shared:]...), e.target...)
	return binary.BigEndian.AppendUint64(x, e.hash)
}

// indexReader decodes one entry after another. The path is apart from the entry and is overwritten
// in place, so that loading a catalog leaves no garbage.
type indexReader struct {
	rest  index
	entry entry
	path  []byte
}

// next reports false at the end, and at a malformed entry.
func (r *indexReader) next() bool {
	x := r.rest
	var numbers [9]int64
	for i := range numbers {
		number, size := binary.Varint(x)
		const timeField = 2
		if size <= 0 || (i != timeField && (number < 0 || number > 1<<56)) {
			return false
		}
		numbers[i], x = number, x[size:]
	}
	flags, shared, suffix, target := numbers[0], numbers[6], numbers[7], numbers[8]
	if shared > int64(len(r.path)) || shared+suffix > maxPathSize || suffix+target+hashSize > int64(len(x)) {
		return false
	}
	hash := x[suffix+target:]
	r.rest, r.path = hash[hashSize:], append(r.path[:shared], x[:suffix]...)
	r.entry = entry{
		target: string(x[suffix : suffix+target]),
		mode:   fs.FileMode(numbers[1]).Perm(), modTime: numbers[2], recent: flags&flagRecent != 0,
		position: numbers[3], offset: numbers[4], length: numbers[5],
		hash: binary.BigEndian.Uint64(hash),
	}
	if flags&flagDir != 0 {
		r.entry.mode |= fs.ModeDir
	} else if flags&flagLink != 0 {
		r.entry.mode |= fs.ModeSymlink
	}
	return true
}

// entries yields each entry with its ordinal, reusing one value. It ends early on a malformed index.
func (x index) entries() iter.Seq2[int, *entry] {
	return func(yield func(int, *entry) bool) {
		r := indexReader{rest: x}
		for ordinal := 0; r.next(); ordinal++ {
			if r.entry.path = string(r.path); !yield(ordinal, &r.entry) {
				return
			}
		}
	}
}

// check refuses an index that is malformed, or that names anything but history inside the home.
func (x index) check() error {
	for r := (indexReader{rest: x}); len(r.rest) > 0; {
		if end := r.entry.position + r.entry.length; !r.next() || r.entry.position < end {
			return fmt.Errorf("%w: its index is malformed", ErrDamaged)
		}
		if path := string(r.path); !isLocal(path) || !inScope(path) {
			return fmt.Errorf("%w: its index names %q, which is outside a home's history", ErrDamaged, path)
		}
	}
	return nil
}
