package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"
)

const (
	uploadsFolder = "tmp"
	abandonedAge  = time.Hour

	// The reserve is given up when the volume fills, so that a new pod can still commit its claim
	// and start Jenkins.
	reserveName = "reserve"
	reserveSize = 256 << 10
)

// Dir is storage in a directory.
type Dir string

func (d Dir) String() string { return string(d) }

func (d Dir) path(name string) string { return filepath.Join(string(d), filepath.FromSlash(name)) }

// Prepare implements Storage. It also clears what killed writers left behind.
func (d Dir) Prepare(context.Context) error {
	if err := os.MkdirAll(d.path(uploadsFolder), 0o770); err != nil {
		return err
	}
	uploads, err := os.ReadDir(d.path(uploadsFolder))
	if err != nil {
		return err
	}
	for _, upload := range uploads {
		if info, err := upload.Info(); err == nil && time.Since(info.ModTime()) > abandonedAge {
			_ = os.Remove(d.path(uploadsFolder + "/" + upload.Name()))
		}
	}
	if info, err := os.Stat(d.path(reserveName)); err != nil || info.Size() < reserveSize {
		_ = os.WriteFile(d.path(reserveName), make([]byte, reserveSize), 0o660) // On a full volume, as much as fits.
	}
	return nil
}

// Create implements Storage.
func (d Dir) Create(ctx context.Context, name string, options CreateOptions) (Upload, error) {
	if err := errors.Join(ctx.Err(), d.reachable()); err != nil {
		return nil, err
	}
	upload := &dirUpload{dir: d, target: d.path(name), ifAbsent: options.IfAbsent}
	err := upload.withReserve(func() (err error) {
		for _, folder := range []string{d.path(uploadsFolder), filepath.Dir(upload.target)} {
			if err := os.MkdirAll(folder, 0o770); err != nil {
				return err
			}
		}
		upload.file, err = os.OpenFile(d.path(uploadsFolder+"/"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o660)
		return err
	})
	if err != nil {
		return nil, err
	}
	return upload, nil
}

// Open implements Storage.
func (d Dir) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	if err := errors.Join(ctx.Err(), d.reachable()); err != nil {
		return nil, err
	}
	return os.Open(d.path(name))
}

// List implements Storage.
func (d Dir) List(ctx context.Context, folder string) (map[string]int64, error) {
	entries, err := os.ReadDir(d.path(folder))
	if errors.Is(err, fs.ErrNotExist) {
		err = d.reachable()
	}
	if err := errors.Join(ctx.Err(), err); err != nil {
		return nil, err
	}
	sizes := make(map[string]int64, len(entries))
	for _, entry := range entries {
		info, err := entry.Info()
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return nil, err
		case !info.IsDir():
			sizes[entry.Name()] = info.Size()
		}
	}
	return sizes, nil
}

// Delete implements Storage.
func (d Dir) Delete(_ context.Context, name string) error {
	if err := os.Remove(d.path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (d Dir) reachable() error {
	_, err := os.Stat(string(d))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the directory %s does not exist: check the path, and that its volume is mounted", d)
	}
	return err
}

type dirUpload struct {
	dir      Dir
	file     *os.File
	target   string
	ifAbsent bool
}

func (u *dirUpload) withReserve(step func() error) error {
	err := step()
	if u.ifAbsent && errors.Is(err, syscall.ENOSPC) && os.Remove(u.dir.path(reserveName)) == nil {
		err = step()
	}
	return explainFull(u.dir, err)
}

func explainFull(dir Dir, err error) error {
	if errors.Is(err, syscall.ENOSPC) {
		return fmt.Errorf("the volume of %s is full: enlarge it, or keep fewer snapshots: %w", dir, syscall.ENOSPC)
	}
	return err
}

func (u *dirUpload) Write(data []byte) (written int, err error) {
	err = u.withReserve(func() error {
		n, err := u.file.Write(data[written:])
		written += n
		return err
	})
	return written, err
}

func (u *dirUpload) Commit() error {
	defer u.Abort()
	if err := errors.Join(u.file.Sync(), u.file.Close()); err != nil {
		return explainFull(u.dir, err)
	}
	publish := os.Rename
	if u.ifAbsent {
		publish = os.Link
	}
	err := u.withReserve(func() error { return publish(u.file.Name(), u.target) })
	if u.ifAbsent && (errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EPERM)) {
		return fmt.Errorf("the file system of %s has no hard links, which keep two writers apart: use another storage class, or S3: %w", u.dir, err)
	}
	if err != nil {
		return err
	}
	return syncDir(filepath.Dir(u.target))
}

func (u *dirUpload) Abort() {
	_ = u.file.Close()
	_ = os.Remove(u.file.Name())
}

func syncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil // Windows cannot sync a directory.
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
