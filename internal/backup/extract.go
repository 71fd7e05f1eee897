package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"majordomo/internal/backup/folder"
)

var errNoConfig = errors.New("the snapshot holds the job without its config.xml")

// extraction is the plan for unpacking one snapshot.
type extraction struct {
	segments []indexed
	// grown has the last piece of each file that has several. Those may arrive in any order, so the
	// file gets its mode and time afterwards.
	grown map[string]entry
	bytes int64
	// found and configured say that the snapshot has something of the job, and its config.xml.
	found, configured bool
}

func (r *restore) plan(segments []indexed) extraction {
	plan := extraction{grown: map[string]entry{}, found: r.Job == "", configured: r.Job == ""}
	for _, from := range segments {
		needed := r.Job == "" // Even one that seems empty: reading it checks its index.
		for ordinal, e := range from.index.entries() {
			wanted, found := r.wants(e.path)
			if !wanted || from.isDead(ordinal) {
				continue
			}
			needed, plan.found, plan.bytes = true, plan.found || found, plan.bytes+e.length
			plan.configured = plan.configured || (found && isConfigOf(e.path, r.Job))
			if e.offset > 0 && isLocal(e.path) {
				plan.grown[e.path] = *e
			}
		}
		if needed {
			plan.segments = append(plan.segments, from)
		}
	}
	// The slowest go first, so that no core idles at the end. A file costs as much as 16 KiB.
	cost := func(of indexed) int64 { return of.Archive.Size + int64(of.Entries)<<14 }
	slices.SortFunc(plan.segments, func(a, b indexed) int { return cmp.Compare(cost(b), cost(a)) })
	return plan
}

// extract unpacks a snapshot into the staging directory, several segments at a time.
func (r *restore) extract(ctx context.Context, s *Store, snapshot *record, needsConfig bool) error {
	if err := s.checkKey(snapshot); err != nil {
		return err
	}
	segments, err := s.readIndexes(ctx, snapshot, &r.damaged)
	if err != nil {
		return err
	}
	if lost := r.damaged.in(snapshot); len(lost) > 0 && !r.Salvage {
		return lost[0]
	}
	plan := r.plan(segments)
	if !plan.found {
		return r.jobNotFound(fmt.Sprint("snapshot ", snapshot.ID))
	}
	if !plan.configured && needsConfig {
		return errNoConfig
	}
	root, err := r.openStaging()
	if err != nil {
		return err
	}
	defer root.Close()
	s.startProgress(plan.bytes)
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(2 * s.workers) // Half of them wait for storage or the file system at any time.
	var files, bytes atomic.Int64
	for _, from := range plan.segments {
		group.Go(func() error {
			out := root.newUnpacker()
			defer out.cursor.Close()
			err := r.damaged.note(from.segment, r.extractSegment(groupCtx, s, from, plan, out))
			files.Add(out.files)
			bytes.Add(out.bytes)
			if r.Salvage {
				return unlessDamage(err)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	r.result.Files, r.result.Bytes = files.Load(), bytes.Load()
	r.result.KeysSkipped = r.Job == "" && !s.holdsKeyOf(snapshot) && slices.ContainsFunc(snapshot.Segments, func(s *segment) bool { return s.Keys })
	if r.Salvage {
		for _, err := range r.damaged.in(snapshot) {
			r.result.Damage, r.doubtful = append(r.result.Damage, err.Error()), plan.grown
		}
	}
	return root.finishGrown(plan.grown)
}

func (r *restore) extractSegment(ctx context.Context, s *Store, from indexed, plan extraction, out *unpacker) error {
	wanted := func(ordinal int, e *entry) bool {
		wanted, _ := r.wants(e.path)
		return wanted && !from.isDead(ordinal)
	}
	return s.readArchive(ctx, from, wanted, func(e *entry, content io.Reader) error {
		_, grown := plan.grown[e.path]
		err := out.unpack(e, content, grown)
		if errors.Is(err, ErrDamaged) && !grown {
			_ = os.Remove(filepath.Join(r.staging, e.path)) // A salvage keeps only whole files.
		}
		return err
	})
}

// stagingRoot is the open staging directory.
type stagingRoot struct {
	folder.Folder
	// umask holds the permission bits that a new file does not get just by asking.
	umask fs.FileMode
}

func (r *restore) openStaging() (stagingRoot, error) {
	if err := r.clearStaging(); err != nil {
		return stagingRoot{}, err
	}
	info, err := os.Stat(r.staging)
	if err != nil {
		return stagingRoot{}, err
	}
	root, err := folder.Open(r.staging)
	return stagingRoot{root, fs.ModePerm &^ info.Mode()}, err
}

func (root stagingRoot) newUnpacker() *unpacker {
	return &unpacker{cursor: folder.Cursor{Root: root.Folder, Create: true}, umask: root.umask, buffer: make([]byte, bufferSize)}
}

func (root stagingRoot) finishGrown(grown map[string]entry) error {
	cursor := folder.Cursor{Root: root.Folder}
	defer cursor.Close()
	for path, last := range grown {
		dir, name, err := cursor.Parent(path)
		if err == nil {
			err = finishFile(dir, name, last)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // A salvage may have lost every piece.
			return fmt.Errorf("restoring %s: %w", path, err)
		}
	}
	return nil
}

func finishFile(dir folder.Folder, name string, last entry) error {
	file, err := dir.Read(name)
	if err != nil {
		return err
	}
	return cmp.Or(dir.SetModTime(name, file, last.modTime), file.Chmod(last.mode), file.Close())
}
