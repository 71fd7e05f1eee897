package plugins

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

const (
	maxArchiveBytes = 1 << 30
	partialPrefix   = ".partial-"
	// A partial file that has not grown for this long belongs to a process that is gone.
	partialLifetime = time.Hour
)

// A cache is a folder of archives named by their SHA-256. Nothing in it is trusted unread, so a
// crash or a bad disk costs a download at most.
type cache struct {
	dir  string
	sums sync.Map // path to fileSum
}

type fileSum struct {
	info     fs.FileInfo
	checksum string
}

var copyBuffers = sync.Pool{New: func() any { return new([readBuffer]byte) }}

func copyAndSum(to io.Writer, from io.Reader) (string, error) {
	buffer := copyBuffers.Get().(*[readBuffer]byte)
	defer copyBuffers.Put(buffer)
	digest := sha256.New()
	_, err := io.CopyBuffer(io.MultiWriter(to, digest), limited(from, maxArchiveBytes, "the archive"), buffer[:])
	return hex.EncodeToString(digest.Sum(nil)), err
}

func (c *cache) path(checksum string) string { return filepath.Join(c.dir, checksum+".jpi") }

func (c *cache) has(checksum string) bool {
	sum, err := c.sum(c.path(checksum))
	return err == nil && sum == checksum
}

// sum returns the checksum of any file, reading it only if it changed since the last call.
func (c *cache) sum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if known, ok := c.sums.Load(path); ok && unchanged(known.(fileSum).info, info) {
		return known.(fileSum).checksum, nil
	}
	checksum, err := copyAndSum(io.Discard, file)
	if err == nil {
		c.sums.Store(path, fileSum{info, checksum})
	}
	return checksum, err
}

func unchanged(before, now fs.FileInfo) bool {
	return os.SameFile(before, now) && before.Size() == now.Size() && before.ModTime().Equal(now.ModTime())
}

func createPartial(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o775); err != nil {
		return nil, err
	}
	return os.CreateTemp(dir, partialPrefix)
}

func discard(file *os.File) {
	_ = file.Close()
	_ = os.Remove(file.Name())
}

// add stores content, if accept agrees with the complete file and its checksum.
func (c *cache) add(content io.Reader, accept func(path, checksum string) error) (string, error) {
	file, err := createPartial(c.dir)
	if err != nil {
		return "", err
	}
	defer discard(file)
	checksum, err := copyAndSum(file, content)
	if err = errors.Join(err, file.Chmod(0o644), file.Close()); err != nil {
		return "", err
	}
	if err := accept(file.Name(), checksum); err != nil {
		return "", err
	}
	info, err := os.Stat(file.Name())
	if err != nil {
		return "", err
	}
	c.sums.Store(c.path(checksum), fileSum{info, checksum})
	return checksum, os.Rename(file.Name(), c.path(checksum))
}

// prune removes the archives that are not to be kept, and leaves files of other kinds alone.
func (c *cache) prune(keep map[string]bool) error {
	entries, err := os.ReadDir(c.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		checksum, isArchive := strings.CutSuffix(entry.Name(), ".jpi")
		if isArchive && checksumPattern.MatchString(checksum) && !keep[checksum] || abandoned(entry) {
			path := filepath.Join(c.dir, entry.Name())
			c.sums.Delete(path)
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}

func abandoned(entry fs.DirEntry) bool {
	if !strings.HasPrefix(entry.Name(), partialPrefix) {
		return false
	}
	info, err := entry.Info()
	return err == nil && time.Since(info.ModTime()) > partialLifetime
}
