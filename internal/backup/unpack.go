package backup

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"majordomo/internal/backup/folder"
)

// unpacker writes entries beneath the staging directory.
type unpacker struct {
	cursor       folder.Cursor
	umask        fs.FileMode
	buffer       []byte
	files, bytes int64
}

// unpack writes one entry. A file with several pieces is left writable, and without its time.
func (u *unpacker) unpack(e *entry, content io.Reader, severalPieces bool) error {
	dir, name, err := u.cursor.Parent(e.path)
	switch {
	case err != nil:
	case e.mode.IsDir():
		err = u.makeDir(dir, name, e.mode.Perm()|0o700)
	case e.mode.IsRegular():
		err = u.writeFile(dir, name, e, content, severalPieces)
	case name == e.path:
		err = errLinkAtTop(name)
	default:
		err = dir.Symlink(e.target, name)
	}
	if err != nil && !errors.Is(err, ErrDamaged) {
		return fmt.Errorf("restoring %s: %w", e.path, err)
	}
	return err
}

// errLinkAtTop refuses a link that Jenkins would write through, and that would fail every snapshot.
func errLinkAtTop(name string) error {
	return fmt.Errorf("%w: its %s is a symbolic link", ErrDamaged, name)
}

func (u *unpacker) makeDir(parent folder.Folder, name string, mode fs.FileMode) error {
	// Another segment's files may have come first.
	if err := parent.Mkdir(name); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if mode == 0o755&^u.umask {
		return nil
	}
	return chmod(parent, name, mode)
}

func (u *unpacker) writeFile(dir folder.Folder, name string, e *entry, content io.Reader, severalPieces bool) error {
	mode, flags := e.mode, os.O_TRUNC // An imported archive may hold a file twice.
	if severalPieces {
		mode, flags = 0o600, 0
	}
	file, err := dir.Write(name, flags, mode)
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(io.NewOffsetWriter(file, e.offset), content, u.buffer)
	if err == nil && mode&u.umask != 0 {
		err = file.Chmod(mode)
	}
	if err == nil && !severalPieces {
		err = dir.SetModTime(name, file, e.modTime)
	}
	if err = cmp.Or(err, file.Close()); err != nil {
		return err
	}
	if u.bytes += e.length; e.offset == 0 {
		u.files++
	}
	return nil
}

func chmod(dir folder.Folder, name string, mode fs.FileMode) error {
	file, err := dir.Read(name)
	if err != nil {
		return err
	}
	return cmp.Or(file.Chmod(mode.Perm()), file.Close())
}
