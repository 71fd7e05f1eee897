//go:build !linux

package folder

import (
	"io/fs"
	"os"
	"time"
)

// Folder is an open directory. Here links are followed, but never out of it.
type Folder struct{ root *os.Root }

// File is an open regular file.
type File struct{ *os.File }

// Open opens the directory at path.
func Open(path string) (Folder, error) {
	root, err := os.OpenRoot(path)
	return Folder{root}, err
}

// Sub opens a subdirectory.
func (f Folder) Sub(name string) (Folder, error) {
	root, err := f.root.OpenRoot(name)
	return Folder{root}, err
}

// Close releases the directory.
func (f Folder) Close() { _ = f.root.Close() }

// Names lists the directory.
func (f Folder) Names([]byte) ([]string, error) {
	dir, err := f.root.Open(".")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(-1)
}

// Stat describes a name, without following a link.
func (f Folder) Stat(name string) (Info, error) { return infoOf(f.root.Lstat(name)) }

func infoOf(info fs.FileInfo, err error) (Info, error) {
	if err != nil {
		return Info{}, err
	}
	return Info{Mode: info.Mode().Type() | info.Mode().Perm(), Size: info.Size(), ModTime: info.ModTime().UnixNano()}, nil
}

// Read opens a file for reading.
func (f Folder) Read(name string) (File, error) {
	file, err := f.root.Open(name)
	return File{file}, err
}

// Write opens a file for writing, creating it if need be.
func (f Folder) Write(name string, flags int, mode fs.FileMode) (File, error) {
	file, err := f.root.OpenFile(name, flags|os.O_WRONLY|os.O_CREATE, mode)
	return File{file}, err
}

// Mkdir creates a subdirectory with mode 0755, less the umask.
func (f Folder) Mkdir(name string) error { return f.root.Mkdir(name, 0o755) }

// Readlink returns a link's target.
func (f Folder) Readlink(name string) (string, error) { return f.root.Readlink(name) }

// Symlink creates a link.
func (f Folder) Symlink(target, name string) error { return f.root.Symlink(target, name) }

// SetModTime sets the modification time of an open file, in nanoseconds since 1970.
func (f Folder) SetModTime(name string, _ File, nanoseconds int64) error {
	return f.root.Chtimes(name, time.Time{}, time.Unix(0, nanoseconds))
}

// Flush does nothing: only the supervisor needs it, and that runs on Linux.
func (Folder) Flush() error { return nil }

// LocalDevice is unknown here.
func (Folder) LocalDevice() uint64 { return 0 }

// TryLock locks nothing here.
func (Folder) TryLock() bool { return true }

// Unlock does nothing.
func (Folder) Unlock() {}

// BootID is unknown here.
func BootID() string { return "" }

// Stat describes the file.
func (f File) Stat() (Info, error) { return infoOf(f.File.Stat()) }
