//go:build linux

package main

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"syscall"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// tree sums up the jobs of a home.
type tree struct {
	files, bytes atomic.Int64
	// digest covers each file's path and content, in any order. Upstream leaves out config.xml.
	digest atomic.Uint64
}

// readTree reads every file, which warms the page cache or, with evict, frees it for the next tool.
func readTree(home string, evict bool) (*tree, error) {
	syscall.Sync()
	t := new(tree)
	err := forEachJob(home, func(job string) error { return t.addDir(home, job, make([]byte, 128<<10), evict) })
	return t, err
}

func forEachJob(home string, do func(job string) error) error {
	jobs, err := os.ReadDir(filepath.Join(home, "jobs"))
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(2 * runtime.GOMAXPROCS(0))
	for _, job := range jobs {
		group.Go(func() error { return do("jobs/" + job.Name()) })
	}
	return group.Wait()
}

func (t *tree) addDir(home, dir string, buffer []byte, evict bool) error {
	entries, err := os.ReadDir(filepath.Join(home, dir))
	for _, entry := range entries {
		add := t.addFile
		if entry.IsDir() {
			add = t.addDir
		}
		if err := add(home, dir+"/"+entry.Name(), buffer, evict); err != nil {
			return err
		}
	}
	return err
}

func (t *tree) addFile(home, name string, buffer []byte, evict bool) error {
	// With O_NONBLOCK given, Go spares each file four system calls.
	file, err := os.OpenFile(filepath.Join(home, name), os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	var hash xxh3.Hasher
	_, _ = hash.WriteString(name)
	size, err := io.CopyBuffer(&hash, struct{ io.Reader }{file}, buffer)
	t.files.Add(1)
	t.bytes.Add(size)
	if filepath.Base(name) != "config.xml" {
		t.digest.Add(hash.Sum64())
	}
	if err != nil || !evict {
		return err
	}
	return unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED)
}

func warm(store string) error { return new(tree).addDir(store, ".", make([]byte, 128<<10), false) }

func bytesIn(dir string) (bytes int64, err error) {
	err = filepath.Walk(dir, func(_ string, info os.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			bytes += info.Size()
		}
		return err
	})
	return bytes, err
}

// removeWork deletes several jobs at a time, since millions of files take minutes one by one.
func removeWork(work string) error {
	homes, _ := filepath.Glob(filepath.Join(work, "*", "jobs"))
	for _, jobs := range homes {
		if err := removeHome(filepath.Dir(jobs)); err != nil {
			return err
		}
	}
	return os.RemoveAll(work)
}

func removeHome(home string) error {
	return cmp.Or(forEachJob(home, func(job string) error { return os.RemoveAll(filepath.Join(home, job)) }), os.RemoveAll(home))
}
