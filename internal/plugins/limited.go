package plugins

import (
	"errors"
	"fmt"
	"io"
)

// limited fails, where io.LimitReader would end quietly, once r has given more than limit bytes.
func limited(r io.Reader, limit int64, what string) io.Reader {
	left := limit
	return readerFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		if left -= int64(n); left < 0 {
			return 0, tooLarge(what, limit)
		}
		return n, err
	})
}

var errTooLarge = errors.New("larger than the limit")

func tooLarge(what string, limit int64) error {
	return fmt.Errorf("%s is %w of %d MiB", what, errTooLarge, limit>>20)
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// A budgetedFile fails once it has given its budget, wherever in the file that was read.
type budgetedFile struct {
	io.ReaderAt
	left     int64
	exceeded error
}

func (f *budgetedFile) ReadAt(p []byte, offset int64) (int, error) {
	if f.left -= int64(len(p)); f.left < 0 {
		return 0, f.exceeded
	}
	return f.ReaderAt.ReadAt(p, offset)
}
