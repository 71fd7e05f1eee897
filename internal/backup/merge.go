package backup

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// moveIntoHome moves the staged files to their places. An empty home takes a few renames.
func (r *restore) moveIntoHome() error {
	if !r.Overwrite && r.keysDiffer() {
		r.result.KeptNewer = append(r.result.KeptNewer, "secrets")
		for _, name := range keyNames {
			if err := os.RemoveAll(filepath.Join(r.staging, name)); err != nil {
				return err
			}
		}
	}
	if err := r.moveChildren(""); err != nil {
		return err
	}
	return os.MkdirAll(filepath.Join(r.home, jobsFolder), 0o755)
}

// keysDiffer reports whether the home has other keys than the snapshot. Two sets do not mix: each
// is encrypted with its own master key.
func (r *restore) keysDiffer() bool {
	const masterKey = "secrets/master.key"
	if _, err := os.Lstat(filepath.Join(r.staging, "secrets")); err != nil {
		return false
	}
	present, err := os.ReadFile(filepath.Join(r.home, masterKey))
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	staged, _ := os.ReadFile(filepath.Join(r.staging, masterKey))
	return !bytes.Equal(present, staged)
}

func (r *restore) moveChildren(dir string) error {
	children, err := os.ReadDir(filepath.Join(r.staging, dir))
	if err != nil {
		return err
	}
	for _, child := range children {
		if err := r.move(join(dir, child.Name())); err != nil {
			return err
		}
	}
	return nil
}

func (r *restore) move(path string) error {
	from, to := filepath.Join(r.staging, path), filepath.Join(r.home, path)
	staged, err := os.Lstat(from)
	if err != nil {
		return err
	}
	present, err := os.Lstat(to)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case staged.IsDir() && present.IsDir():
		return r.moveChildren(path)
	case !r.mayReplace(path, staged, present):
		return nil
	case staged.IsDir() || present.IsDir():
		if err := os.RemoveAll(to); err != nil {
			return err
		}
	}
	if err := os.Rename(from, to); !errors.Is(err, syscall.EXDEV) {
		return err
	}
	// A volume is mounted inside the home.
	if !staged.IsDir() {
		return copyFile(from, to, staged)
	}
	if err := os.Mkdir(to, staged.Mode().Perm()); err != nil {
		return err
	}
	return r.moveChildren(path)
}

func (r *restore) mayReplace(path string, staged, present fs.FileInfo) bool {
	_, own := r.wants(path)
	_, doubtful := r.doubtful[path]
	switch {
	case !own && !staged.IsDir():
		return false // A folder above the job is only ever created.
	case own && r.Overwrite:
		return true
	case doubtful || staged.Mode().Type() != present.Mode().Type() || present.ModTime().After(staged.ModTime()):
		r.result.KeptNewer = append(r.result.KeptNewer, path)
		return false
	}
	// A link's own time is not stored, so there is no telling which is newer.
	return staged.Mode().IsRegular()
}

func copyFile(from, to string, info fs.FileInfo) error {
	temporary := filepath.Join(filepath.Dir(to), stagingName)
	_ = os.Remove(temporary)
	if !info.Mode().IsRegular() {
		target, err := os.Readlink(from)
		if err == nil {
			err = os.Symlink(target, temporary)
		}
		if err != nil {
			return err
		}
		return os.Rename(temporary, to)
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	if err := cmp.Or(err, target.Chmod(info.Mode()), target.Close(), os.Chtimes(temporary, info.ModTime(), info.ModTime())); err != nil {
		return err
	}
	return os.Rename(temporary, to)
}
