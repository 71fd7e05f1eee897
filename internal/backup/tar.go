package backup

import (
	"encoding/binary"
	"fmt"
	"time"
)

// Headers are written here because archive/tar takes a tenth of a first backup to check them.
const (
	tarBlock    = 512
	tarNameSize = 100
	tailsFolder = ".tails"
)

var tarZeros [2 * tarBlock]byte

// tarPadding fills up the block in which length bytes end.
func tarPadding(length int64) []byte { return tarZeros[:-length&(tarBlock-1)] }

// appendTarHeader appends all that precedes an entry's content, in GNU's format.
func appendTarHeader(out []byte, e *entry) []byte {
	name, kind := e.path, byte('0')
	switch {
	case e.mode.IsDir():
		kind = '5'
	case !e.mode.IsRegular():
		kind = '2'
	case e.offset > 0:
		name = fmt.Sprintf("%s/%s/%d", tailsFolder, e.path, e.offset)
	}
	out = appendLongText(appendLongText(out, 'L', name), 'K', e.target)
	return appendTarBlock(out, kind, name, e)
}

func appendLongText(out []byte, kind byte, text string) []byte {
	if len(text) <= tarNameSize {
		return out
	}
	length := int64(len(text) + 1)
	out = appendTarBlock(out, kind, "././@LongLink", &entry{length: length})
	return append(append(append(out, text...), 0), tarPadding(length)...)
}

func appendTarBlock(out []byte, kind byte, name string, e *entry) []byte {
	out = append(out, tarZeros[:tarBlock]...)
	block := out[len(out)-tarBlock:]
	copy(block[:tarNameSize], name)
	putTarNumber(block[100:108], int64(e.mode.Perm()))
	copy(block[108:], "0000000\x000000000\x00") // The owner and the group.
	putTarNumber(block[124:136], e.length)
	putTarNumber(block[136:148], max(e.modTime, 0)/int64(time.Second))
	copy(block[148:], "        ") // The checksum counts itself as spaces.
	block[156] = kind
	copy(block[157:257], e.target)
	const magicEnd = 265
	copy(block[257:magicEnd], "ustar  \x00")
	var sum int64
	for _, b := range block[:magicEnd] {
		sum += int64(b)
	}
	putTarNumber(block[148:155], sum)
	return out
}

// putTarNumber writes octal digits and a NUL or, if those do not fit, a marked binary number.
func putTarNumber(field []byte, number int64) {
	digits := len(field) - 1
	if number>>(3*digits) > 0 {
		field[0] = 0x80
		binary.BigEndian.PutUint64(field[len(field)-8:], uint64(number))
		return
	}
	field[digits] = 0
	for i := digits - 1; i >= 0; i-- {
		field[i], number = '0'+byte(number&7), number>>3
	}
}
