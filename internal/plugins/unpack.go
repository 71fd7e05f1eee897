package plugins

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/klauspost/compress/zip"
	"golang.org/x/sync/errgroup"
)

// unpackedMark tells Jenkins that a folder is current, by bearing its archive's time.
const unpackedMark = ".timestamp2"

// Unpack does for the installed plugins in dir what Jenkins would do as it starts, in a third of the
// time. Whatever it leaves, on an error too, Jenkins unpacks itself.
func (l *Lock) Unpack(dir string) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, plugin := range l.Plugins {
		if folder := filepath.Join(dir, plugin.Name); !isUnpacked(folder) {
			group.Go(func() error { return unpack(folder+".jpi", folder) })
		}
	}
	return group.Wait()
}

func unpack(path, folder string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	archive, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	if _, err := fs.Stat(archive, "WEB-INF/classes"); err == nil {
		return nil // an old layout, which Jenkins must repack into a jar
	}
	if err := os.CopyFS(folder, archive); err != nil {
		return err
	}
	mark := filepath.Join(folder, unpackedMark)
	return errors.Join(os.WriteFile(mark, nil, 0o644), os.Chtimes(mark, time.Time{}, info.ModTime()))
}
