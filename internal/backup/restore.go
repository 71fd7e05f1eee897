package backup

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"majordomo/internal/backup/folder"
)

// RestoreOptions choose what to restore. The zero value is all of the newest sound snapshot.
type RestoreOptions struct {
	// AtStart is for a supervisor that is about to start Jenkins. The restore is then skipped if the
	// home already has its history, an empty store is no error, and until the restore succeeds the
	// home cannot be backed up.
	AtStart bool
	// KeepHome says that the builds in the home were put there on purpose, so AtStart adds no snapshot to them.
	KeepHome bool
	// Snapshot asks for one snapshot, and Archive for one of upstream's archives in ImportFrom, with
	// no falling back. With AtStart, a home takes each number only once.
	Snapshot, Archive int64
	// Job restores only the job or folder of this full name, such as "team/app", from the newest
	// snapshot that holds it.
	Job string
	// Overwrite replaces even files that are newer than their stored versions, and Jenkins' keys.
	Overwrite bool
	// Salvage restores what is readable of a damaged snapshot, instead of passing over it.
	Salvage bool

	// Seed is another store, and ImportFrom a directory of upstream's N.tar.zstd and N.tar.gz.
	// They are tried in that order while this store holds no snapshot.
	Seed       *Store
	ImportFrom string
	// Former is where the same history was kept before. It is used if its newest snapshot is the later one.
	Former *Store

	// BeforeMove is called once all is unpacked and checked, before the home changes.
	BeforeMove func() error
}

// RestoreResult says what a restore did.
type RestoreResult struct {
	// Snapshot or Archive is what was restored. With neither, there was nothing to restore.
	Snapshot *Snapshot `json:"snapshot,omitempty"`
	Archive  string    `json:"archive,omitempty"`
	// AlreadyThere says that the home had its history.
	AlreadyThere bool  `json:"alreadyThere,omitempty"`
	Files        int64 `json:"files"`
	Bytes        int64 `json:"bytes"`
	// Damage has a sentence for each newer snapshot or archive that was passed over, and for each
	// segment that a salvage lost.
	Damage []string `json:"damage,omitempty"`
	// KeptNewer lists what was left alone, because the home's version is newer or of another kind.
	KeptNewer []string `json:"keptNewer,omitempty"`
	// KeysSkipped says that Jenkins' key files were stored under another key than this store's.
	// Running Pipelines then do not resume.
	KeysSkipped bool `json:"keysSkipped,omitempty"`
}

// restore is one run of Restore.
type restore struct {
	RestoreOptions
	home, staging string
	result        RestoreResult
	// damaged starts empty, since what failed an earlier restore may have been put right.
	damaged damageList
	// doubtful holds the files in which a salvage may have left a gap.
	doubtful map[string]entry
}

// Restore brings history into home, beside what is there. All is unpacked and checked in a staging
// directory first, so a damaged snapshot leaves no trace.
func (s *Store) Restore(ctx context.Context, home string, options RestoreOptions) (RestoreResult, error) {
	options.Job = strings.Trim(options.Job, "/")
	r := &restore{RestoreOptions: options, home: home, staging: filepath.Join(home, stagingName)}
	before, err := readMark(home)
	if err != nil {
		return r.result, err
	}
	after := before
	after.Home = cmp.Or(before.Home, rand.Text())
	occupied := !before.halfRestored() && (before.Complete || holdsBuilds(home))
	if r.AtStart && !occupied {
		if err := r.markIncomplete(after); err != nil {
			return r.result, err
		}
	}
	records, err := s.readLog(ctx)
	if err != nil {
		return r.result, err
	}
	if r.AtStart && occupied && (r.KeepHome || !r.isDue(before, records)) {
		after.Complete, after.Seen = true, records.head()
		return RestoreResult{AlreadyThere: true}, after.write(home)
	}
	r.Overwrite = r.Overwrite || before.lostInCrash()

	unlock, err := lockHome(home)
	if err != nil {
		return r.result, err
	}
	defer unlock()
	defer os.RemoveAll(r.staging)
	defer r.damaged.copyTo(&s.damaged)
	if err := r.stage(ctx, s, records.snapshots()); err != nil {
		return r.result, err
	}
	// A crash must not leave empty files in place of good ones.
	if occupied {
		if err := flush(home); err != nil {
			return r.result, err
		}
	}
	if r.BeforeMove != nil {
		if err := r.BeforeMove(); err != nil {
			return r.result, err
		}
	}
	if err := r.markIncomplete(after); err != nil {
		return r.result, err
	}
	if err := r.moveIntoHome(); err != nil {
		return r.result, err
	}
	after = r.completeMark(after, before, records)
	if r.AtStart && !occupied && r.result.Files > 0 {
		after.UnflushedIn = folder.BootID()
	}
	return r.result, after.write(home)
}

func (r *restore) markIncomplete(m mark) error {
	if err := os.MkdirAll(r.home, 0o755); err != nil {
		return err
	}
	m.Complete = false
	return m.write(r.home)
}

func (r *restore) completeMark(m, before mark, records log) mark {
	m.Complete = r.Job == "" || !before.halfRestored()
	for id := range r.damaged.Range {
		if id, _ := id.(string); !slices.Contains(m.Damaged, id) {
			m.Damaged = append(m.Damaged, id)
		}
	}
	if r.Job != "" {
		return m
	}
	m.Seen, m.UnflushedIn = records.head(), ""
	if r.AtStart {
		m.Asked = cmp.Or(r.asked(), m.Asked)
	}
	return m
}

func (r *restore) asked() string {
	switch {
	case r.Archive > 0:
		return fmt.Sprint("archive ", r.Archive)
	case r.Snapshot > 0:
		return fmt.Sprint("snapshot ", r.Snapshot)
	}
	return ""
}

// isDue reports whether a home that has history needs a restore all the same: one was asked for,
// or the store has seen another home since this one was last used with it, if it ever was.
func (r *restore) isDue(m mark, records log) bool {
	if asked := r.asked(); asked != "" && asked != m.Asked {
		return true
	}
	newest := records.newest(kindSnapshot)
	return newest != nil && (!m.Complete || (newest.ID > m.Seen && newest.Home != m.Home))
}

// holdsBuilds tells a home with a past from one into which only job definitions were copied.
func holdsBuilds(item string) bool {
	builds, _ := os.ReadDir(filepath.Join(item, "builds"))
	if slices.ContainsFunc(builds, os.DirEntry.IsDir) {
		return true
	}
	for _, container := range jobContainers {
		inner, _ := os.ReadDir(filepath.Join(item, container))
		if slices.ContainsFunc(inner, func(e os.DirEntry) bool { return e.IsDir() && holdsBuilds(filepath.Join(item, container, e.Name())) }) {
			return true
		}
	}
	return false
}

// wants reports whether a path is to be restored, and whether it proves that the job exists.
func (r *restore) wants(path string) (wanted, found bool) {
	if r.Job == "" {
		return true, true
	}
	own, above := belongsToJob(path, r.Job)
	return own || above, own
}

func (r *restore) jobNotFound(in string) error {
	return fmt.Errorf("the job %q was %w in %s: give its full name, such as team/app", r.Job, ErrNotFound, in)
}
