package folder

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Folder is an open directory. It and File are bare descriptors: os.File costs several more
// system calls for each of a home's many small files.
type Folder int

// File is an open regular file.
type File int

// Open opens the directory at path.
func Open(path string) (Folder, error) {
	fd, err := Folder(unix.AT_FDCWD).open(path, unix.O_DIRECTORY, 0)
	return Folder(fd), err
}

func (f Folder) open(name string, flags int, mode fs.FileMode) (fd int, err error) {
	err = call("open", name, func() (err error) {
		fd, err = unix.Openat(int(f), name, flags|unix.O_CLOEXEC, uint32(mode))
		return err
	})
	return fd, err
}

// call repeats a system call that a signal interrupted, as happens on network file systems.
func call(op, name string, syscall func() error) error {
	for {
		switch err := syscall(); {
		case err == nil:
			return nil
		case !errors.Is(err, unix.EINTR):
			return &fs.PathError{Op: op, Path: name, Err: err}
		}
	}
}

// Sub opens a subdirectory.
func (f Folder) Sub(name string) (Folder, error) {
	fd, err := f.open(name, unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	return Folder(fd), err
}

// Close releases the directory.
func (f Folder) Close() { _ = unix.Close(int(f)) }

// Names lists a freshly opened directory, using scratch as its buffer.
func (f Folder) Names(scratch []byte) (names []string, err error) {
	for {
		var n int
		err := call("list", ".", func() (err error) {
			n, err = unix.Getdents(int(f), scratch)
			return err
		})
		if err != nil || n == 0 {
			return names, err
		}
		const smallestEntry = 24
		_, _, names = unix.ParseDirent(scratch[:n], -1, slices.Grow(names, n/smallestEntry))
	}
}

// Stat describes a name, without following a link.
func (f Folder) Stat(name string) (Info, error) {
	var stat unix.Stat_t
	err := call("stat", name, func() error { return unix.Fstatat(int(f), name, &stat, unix.AT_SYMLINK_NOFOLLOW) })
	return infoOf(&stat), err
}

func infoOf(stat *unix.Stat_t) Info {
	info := Info{Mode: fs.FileMode(stat.Mode).Perm(), Size: stat.Size, ModTime: stat.Mtim.Nano()}
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		info.Mode |= fs.ModeDir
		info.Version = Version{Device: stat.Dev, Inode: stat.Ino, ChangeTime: stat.Ctim.Nano()}
	case unix.S_IFLNK:
		info.Mode |= fs.ModeSymlink
	default:
		info.Mode |= fs.ModeIrregular
	}
	return info
}

// LocalDevice returns the directory's device if its file system is known to keep exact change
// times, which network and FUSE ones may not. Otherwise it returns 0.
func (f Folder) LocalDevice() uint64 {
	var system unix.Statfs_t
	if unix.Fstatfs(int(f), &system) != nil {
		return 0
	}
	switch uint32(system.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC:
		info, _ := f.Stat(".")
		return info.Version.Device
	}
	return 0
}

// TryLock fails only if another holds the directory's lock, not where there are no locks.
func (f Folder) TryLock() bool {
	return !errors.Is(unix.Flock(int(f), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK)
}

// Unlock frees the lock even while a forked child still has the directory open.
func (f Folder) Unlock() { _ = unix.Flock(int(f), unix.LOCK_UN) }

// Read opens a file for reading.
func (f Folder) Read(name string) (File, error) {
	fd, err := f.open(name, unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	return File(fd), err
}

// Write opens a file for writing, creating it if need be.
func (f Folder) Write(name string, flags int, mode fs.FileMode) (File, error) {
	fd, err := f.open(name, flags|unix.O_WRONLY|unix.O_CREAT|unix.O_NOFOLLOW, mode)
	return File(fd), err
}

// Mkdir creates a subdirectory with mode 0755, less the umask.
func (f Folder) Mkdir(name string) error {
	return call("mkdir", name, func() error { return unix.Mkdirat(int(f), name, 0o755) })
}

// Readlink returns a link's target.
func (f Folder) Readlink(name string) (target string, err error) {
	buffer := make([]byte, unix.PathMax)
	err = call("readlink", name, func() error {
		n, err := unix.Readlinkat(int(f), name, buffer)
		target = string(buffer[:max(n, 0)])
		return err
	})
	return target, err
}

// Symlink creates a link.
func (f Folder) Symlink(target, name string) error {
	return call("symlink", name, func() error { return unix.Symlinkat(target, int(f), name) })
}

// SetModTime sets the modification time of an open file, in nanoseconds since 1970. Going by its
// descriptor spares a lookup, and package unix has no call for that.
func (Folder) SetModTime(name string, file File, nanoseconds int64) error {
	times := [2]unix.Timespec{{Nsec: unix.UTIME_OMIT}, unix.NsecToTimespec(nanoseconds)}
	return call("utimes", name, func() error {
		if _, _, errno := unix.Syscall6(unix.SYS_UTIMENSAT, uintptr(file), 0, uintptr(unsafe.Pointer(&times)), 0, 0, 0); errno != 0 {
			return errno
		}
		return nil
	})
}

// Flush makes all that was written to the directory's file system durable.
func (f Folder) Flush() error { return unix.Syncfs(int(f)) }

// BootID changes when the machine restarts, and so loses what was not flushed.
func BootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}

// Stat describes the file.
func (f File) Stat() (Info, error) {
	var stat unix.Stat_t
	err := call("stat", "file", func() error { return unix.Fstat(int(f), &stat) })
	return infoOf(&stat), err
}

// ReadAt implements io.ReaderAt.
func (f File) ReadAt(data []byte, offset int64) (int, error) {
	return f.transfer("read", unix.Pread, data, offset)
}

// WriteAt implements io.WriterAt.
func (f File) WriteAt(data []byte, offset int64) (int, error) {
	return f.transfer("write", unix.Pwrite, data, offset)
}

func (f File) transfer(op string, syscall func(int, []byte, int64) (int, error), data []byte, offset int64) (done int, err error) {
	for done < len(data) {
		var n int
		err := call(op, "file", func() (err error) {
			n, err = syscall(int(f), data[done:], offset+int64(done))
			return err
		})
		if err != nil {
			return done, err
		}
		if n == 0 {
			return done, io.EOF
		}
		done += n
	}
	return done, nil
}

// Chmod sets the file's permissions.
func (f File) Chmod(mode fs.FileMode) error {
	return call("chmod", "file", func() error { return unix.Fchmod(int(f), uint32(mode)) })
}

// Close releases the file.
func (f File) Close() error { return unix.Close(int(f)) }
