package backup

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/zeebo/xxh3"

	"majordomo/internal/backup/folder"
)

// change is a path that may differ from its stored version, old.
type change struct {
	path string
	mode fs.FileMode
	old  *node
	// listing is a directory's fingerprint.
	listing uint64
}

// focus is the tree of hinted directories. A nil focus covers everything beneath it.
type focus map[string]focus

func focusOn(hint []string) focus {
	if hint == nil {
		return nil
	}
	root := focus{jobsFolder: {}}
	for _, dir := range hint {
		dir = path.Clean(dir)
		if !isLocal(dir) {
			return nil
		}
		root.include(dir)
	}
	return root
}

func (f focus) include(dir string) {
	name, rest, deeper := strings.Cut(dir, "/")
	next, known := f[name]
	switch {
	case !deeper:
		f[name] = nil
	case !known:
		f[name] = focus{}
		f[name].include(rest)
	case next != nil:
		next.include(rest)
	}
}

// scanner walks a home beside the catalog, which it does not alter.
type scanner struct {
	ctx     context.Context
	batches chan<- []change
	sizes   sizes
	scratch []byte
	// Fingerprints are good on device, for directories that have not changed since settled.
	device  uint64
	settled int64

	pending      []change
	pendingBytes int64
	keyChanges   []change
	removed      []string
	missing      []string
	unreadable   []string
}

func (s *scanner) scanHome(home folder.Folder, root *node, within focus, withKeys bool) error {
	names := historyNames
	if withKeys {
		names = slices.Concat(historyNames, keyNames)
	}
	for _, name := range names {
		if info, err := home.Stat(name); err == nil && info.Mode.Type() == fs.ModeSymlink {
			return fmt.Errorf("%s in the home is a symbolic link, and links are not followed: mount the volume there instead", name)
		}
		s.scanName(home, "", name, root.child(name), within[name])
	}
	s.send()
	return s.ctx.Err()
}

func (s *scanner) scanName(parent folder.Folder, dir, name string, old *node, within focus) {
	info, err := parent.Stat(name)
	if err == nil && len(dir)+len(name) >= maxPathSize {
		err = syscall.ENAMETOOLONG
	}
	if err != nil {
		s.fail(join(dir, name), old, err)
		return
	}
	if old != nil && old.mode.Type() != info.Mode.Type() {
		s.removed, old = append(s.removed, join(dir, name)), nil
	}
	switch info.Mode.Type() {
	case fs.ModeDir:
		if !isWorkspace(dir, name) {
			s.scanDir(parent, change{path: join(dir, name), mode: info.Mode, old: old}, info.Version, within)
		}
	case fs.ModeSymlink:
		s.note(change{path: join(dir, name), mode: info.Mode, old: old}, info.Size)
	case 0:
		if !old.settledAs(info.Mode) || old.recent || old.modTime != info.ModTime || old.size() != info.Size {
			s.note(change{path: join(dir, name), mode: info.Mode, old: old}, info.Size)
		}
	}
}

func (s *scanner) scanDir(parent folder.Folder, dir change, version folder.Version, within focus) {
	if s.ctx.Err() != nil {
		return
	}
	open, err := parent.Sub(path.Base(dir.path))
	if err != nil {
		s.fail(dir.path, dir.old, err)
		return
	}
	defer open.Close()
	stored := dir.old.children()
	names, err := s.list(open, &dir, version)
	if err != nil {
		s.fail(dir.path, dir.old, err)
		return
	}
	if !dir.old.settledAs(dir.mode) {
		s.note(dir, 0)
	}
	for _, name := range names {
		var old *node
		for ; len(stored) > 0 && stored[0].name <= name; stored = stored[1:] {
			if stored[0].name == name {
				old = stored[0]
			} else {
				s.vanished(join(dir.path, stored[0].name), stored[0])
			}
		}
		if inner, hinted := within[name]; within == nil || hinted || old == nil || !old.mode.IsDir() {
			s.scanName(open, dir.path, name, old, inner)
		}
	}
	for _, old := range stored {
		s.vanished(join(dir.path, old.name), old)
	}
}

// list returns a directory's names in order, in which nextBuildNumber is read after builds and so
// is never behind them. Listing is a fifth of a walk, so the catalog's names serve if the stored
// fingerprint shows that they are all there were, and that the directory has not changed since.
func (s *scanner) list(open folder.Folder, dir *change, version folder.Version) (names []string, err error) {
	trusted := s.device != 0 && version.Device == s.device && version.ChangeTime < s.settled
	if stored := dir.old.children(); trusted && dir.old != nil {
		names = make([]string, len(stored))
		for i, child := range stored {
			names[i] = child.name
		}
		if dir.listing = s.fingerprint(version, names); dir.listing == dir.old.hash {
			return names, nil
		}
	}
	names, err = open.Names(s.scratch)
	if slices.Sort(names); trusted {
		dir.listing = s.fingerprint(version, names)
	}
	return names, err
}

func (s *scanner) fingerprint(version folder.Version, names []string) uint64 {
	data := binary.BigEndian.AppendUint64(s.scratch[:0], version.Inode)
	data = binary.BigEndian.AppendUint64(data, uint64(version.ChangeTime))
	for _, name := range names {
		data = append(append(data, name...), '/')
	}
	return xxh3.Hash(data)
}

func (s *scanner) fail(file string, old *node, err error) {
	if !errors.Is(err, fs.ErrNotExist) {
		s.unreadable = append(s.unreadable, describeUnreadable(file, err))
	} else if old != nil {
		s.vanished(file, old)
	}
}

// vanished keeps the history of a job that has no config.xml yet, as after an import. Nobody can
// have deleted it in Jenkins; a seed job that fails to create it does.
func (s *scanner) vanished(file string, old *node) {
	if dir, name := path.Split(file); dir == jobsFolder+"/" && old.child(configName) == nil && holdsHistory(old) && !old.dir.hadConfig {
		s.missing = append(s.missing, name)
	} else {
		s.removed = append(s.removed, file)
	}
}

func holdsHistory(job *node) bool {
	return job.child("builds") != nil || slices.ContainsFunc(jobContainers, func(name string) bool { return job.child(name) != nil })
}

func describeUnreadable(file string, err error) string {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return file + ": " + err.Error()
}

func (s *scanner) note(c change, size int64) {
	if isKeyFile(c.path) {
		s.keyChanges = append(s.keyChanges, c)
		return
	}
	// A directory's small files stay together, so that the catalog gets them in order.
	if s.pendingBytes >= s.sizes.segment/2 || (c.mode.IsDir() && len(s.pending) >= s.sizes.batch) {
		s.send()
	}
	s.pending, s.pendingBytes = append(s.pending, c), s.pendingBytes+size
}

func (s *scanner) send() {
	if len(s.pending) == 0 {
		return
	}
	select {
	case s.batches <- s.pending:
	case <-s.ctx.Done():
	}
	s.pending, s.pendingBytes = make([]change, 0, min(len(s.pending), 2*s.sizes.batch)), 0
}
