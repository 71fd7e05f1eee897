// Package folder reads and writes a tree through open directories, one name at a time. That
// follows no symbolic link, and spares the kernel a walk down the whole path for every file.
package folder

import (
	"errors"
	"io/fs"
	"strings"
)

// Info is what a backup compares.
type Info struct {
	Mode    fs.FileMode
	Size    int64
	ModTime int64 // nanoseconds since 1970
	// Version is set for a directory on Linux.
	Version Version
}

// Version changes whenever a directory gains or loses a name, if its device is a LocalDevice.
// Unlike a modification time, no program can set it back.
type Version struct {
	Device, Inode uint64
	ChangeTime    int64
}

// Cursor moves about beneath a root, keeping the directories of its last path open.
// One goroutine uses it at a time.
type Cursor struct {
	// Create makes the cursor create missing directories.
	Create bool
	Root   Folder

	names []string
	open  []Folder
}

// Parent opens the directory that holds a slash-separated path, and returns the last name.
// The directory stays valid until the next call.
func (c *Cursor) Parent(path string) (Folder, string, error) {
	at := c.Root
	for depth := 0; ; depth++ {
		name, rest, deeper := strings.Cut(path, "/")
		if !deeper {
			return at, name, nil
		}
		if depth == len(c.names) || c.names[depth] != name {
			c.closeFrom(depth)
			next, err := c.enter(at, name)
			if err != nil {
				return at, "", err
			}
			c.names, c.open = append(c.names, name), append(c.open, next)
		}
		at, path = c.open[depth], rest
	}
}

func (c *Cursor) enter(parent Folder, name string) (Folder, error) {
	next, err := parent.Sub(name)
	if !c.Create || !errors.Is(err, fs.ErrNotExist) {
		return next, err
	}
	if err := parent.Mkdir(name); err != nil && !errors.Is(err, fs.ErrExist) {
		return next, err
	}
	return parent.Sub(name)
}

// Close closes every directory but the root.
func (c *Cursor) Close() { c.closeFrom(0) }

func (c *Cursor) closeFrom(depth int) {
	for _, open := range c.open[depth:] {
		open.Close()
	}
	c.names, c.open = c.names[:depth], c.open[:depth]
}
