package image

import (
	"archive/tar"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// File is one entry of a layer. With neither From, Content nor Link, it is an empty folder.
// Folders above it that the base lacks are made by the engine, for root and readable by all.
type File struct {
	// Path is the absolute path in the image.
	Path string
	// From is a file or folder on this machine. Links in it are followed.
	From    string
	Content []byte
	// Link is the target of a symbolic link.
	Link string
	// Mode is in Unix bits. The default is 0755 for folders and executable files, and otherwise 0644.
	Mode     int64
	UID, GID int
}

func writeTar(w io.Writer, files []File) error {
	archive := tar.NewWriter(w)
	for _, file := range files {
		if err := file.write(archive, nil); err != nil {
			return fmt.Errorf("packing %s: %w", file.Path, err)
		}
	}
	return archive.Close()
}

func (f File) write(archive *tar.Writer, parents []fs.FileInfo) error {
	switch {
	case f.From != "":
		return f.copy(archive, parents)
	case f.Link != "":
		return archive.WriteHeader(f.header(tar.TypeSymlink, 0o777, 0))
	case f.Content == nil:
		return archive.WriteHeader(f.header(tar.TypeDir, 0o755, 0))
	}
	if err := archive.WriteHeader(f.header(tar.TypeReg, 0o644, int64(len(f.Content)))); err != nil {
		return err
	}
	_, err := archive.Write(f.Content)
	return err
}

func (f File) copy(archive *tar.Writer, parents []fs.FileInfo) error {
	info, err := os.Stat(f.From)
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }):
		return fmt.Errorf("%s links to a folder that holds it: remove the link", f.From)
	case info.IsDir():
		return f.copyFolder(archive, append(parents, info))
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is neither a file nor a folder: remove it", f.From)
	}
	source, err := os.Open(f.From)
	if err != nil {
		return err
	}
	defer source.Close()
	mode := int64(0o644)
	if info.Mode()&0o100 != 0 {
		mode = 0o755
	}
	if err := archive.WriteHeader(f.header(tar.TypeReg, mode, info.Size())); err != nil {
		return err
	}
	_, err = io.Copy(archive, source)
	return err
}

func (f File) copyFolder(archive *tar.Writer, parents []fs.FileInfo) error {
	entries, err := os.ReadDir(f.From)
	if err != nil {
		return err
	}
	if err := archive.WriteHeader(f.header(tar.TypeDir, 0o755, 0)); err != nil {
		return err
	}
	for _, entry := range entries {
		child := File{Path: path.Join(f.Path, entry.Name()), From: filepath.Join(f.From, entry.Name()), UID: f.UID, GID: f.GID}
		if err := child.write(archive, parents); err != nil {
			return err
		}
	}
	return nil
}

func (f File) header(kind byte, defaultMode, size int64) *tar.Header {
	return &tar.Header{
		Typeflag: kind,
		Name:     strings.TrimPrefix(path.Clean(f.Path), "/"),
		Linkname: f.Link,
		Size:     size,
		Mode:     cmp.Or(f.Mode, defaultMode),
		Uid:      f.UID,
		Gid:      f.GID,
		ModTime:  time.Unix(0, 0),
	}
}
