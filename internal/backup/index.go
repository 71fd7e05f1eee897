package backup

import (
	"encoding/binary"
	"fmt"
	"io/fs"
	"iter"

	"github.com/zeebo/xxh3"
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
	hash                     xxh3.Uint128
	target                   string
}

const (
	flagDir    = 1
	flagLink   = 2
	flagRecent = 4

	hashSize = 16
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
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(x, e.hash.Hi), e.hash.Lo)
}

// next decodes one entry over its predecessor, and returns the rest of the index.
func (x index) next(e *entry) (rest index, ok bool) {
	var numbers [9]int64
	for i := range numbers {
		number, size := binary.Varint(x)
		const timeField = 2
		if size <= 0 || (i != timeField && (number < 0 || number > 1<<56)) {
			return nil, false
		}
		numbers[i], x = number, x[size:]
	}
	flags, shared, suffix, target := numbers[0], numbers[6], numbers[7], numbers[8]
	if shared > int64(len(e.path)) || suffix+target+hashSize > int64(len(x)) {
		return nil, false
	}
	hash := x[suffix+target:]
	*e = entry{
		path: e.path[:shared] + string(x[:suffix]), target: string(x[suffix : suffix+target]),
		mode: fs.FileMode(numbers[1]).Perm(), modTime: numbers[2], recent: flags&flagRecent != 0,
		position: numbers[3], offset: numbers[4], length: numbers[5],
		hash: xxh3.Uint128{Hi: binary.BigEndian.Uint64(hash), Lo: binary.BigEndian.Uint64(hash[8:])},
	}
	if flags&flagDir != 0 {
		e.mode |= fs.ModeDir
	} else if flags&flagLink != 0 {
		e.mode |= fs.ModeSymlink
	}
	return hash[hashSize:], true
}

// entries yields each entry with its ordinal, reusing one value. It ends early on a malformed index.
func (x index) entries() iter.Seq2[int, *entry] {
	return func(yield func(int, *entry) bool) {
		var e entry
		for ordinal, rest := 0, x; len(rest) > 0; ordinal++ {
			var ok bool
			if rest, ok = rest.next(&e); !ok || !yield(ordinal, &e) {
				return
			}
		}
	}
}

// check refuses an index that is malformed, or that names anything but history inside the home.
func (x index) check() error {
	var e entry
	for len(x) > 0 {
		end := e.position + e.length
		var ok bool
		if x, ok = x.next(&e); !ok || e.position < end {
			return fmt.Errorf("%w: its index is malformed", ErrDamaged)
		}
		if !isLocal(e.path) || !inScope(e.path) {
			return fmt.Errorf("%w: its index names %q, which is outside a home's history", ErrDamaged, e.path)
		}
	}
	return nil
}
