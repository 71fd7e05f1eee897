package backup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
)

// stage fills the staging directory from the first source that has anything.
func (r *restore) stage(ctx context.Context, s *Store, snapshots log) error {
	if r.Former != nil {
		records, err := r.Former.readLog(ctx)
		if err != nil {
			return err
		}
		theirs, ours := records.newest(kindSnapshot), snapshots.newest(kindSnapshot)
		onlyTheirs := len(snapshots) == 0 && len(records.snapshots()) > 0 // Even damaged ones forbid a blank start.
		if onlyTheirs || (theirs != nil && (ours == nil || theirs.Time.After(ours.Time))) {
			s, snapshots = r.Former, records.snapshots()
		}
	}
	if r.Archive == 0 && len(snapshots) == 0 && r.Seed != nil {
		records, err := r.Seed.readLog(ctx)
		if err != nil {
			return err
		}
		if s, snapshots = r.Seed, records.snapshots(); len(snapshots) == 0 {
			return fmt.Errorf("%w: %s holds no snapshot to start from: check its place", ErrNotFound, s)
		}
	}
	if r.Archive == 0 && (len(snapshots) > 0 || r.Snapshot > 0) {
		return r.stageSnapshot(ctx, s, snapshots)
	}
	archives, err := listArchives(r.ImportFrom)
	switch {
	case err != nil:
		return err
	case len(archives) > 0 || r.Archive > 0:
		return r.stageArchive(ctx, s, archives)
	case r.AtStart:
		return r.clearStaging()
	}
	return fmt.Errorf("%w: %s holds no snapshot", ErrNotFound, s)
}

func (r *restore) stageSnapshot(ctx context.Context, s *Store, snapshots log) error {
	if r.Snapshot > 0 {
		if snapshots = slices.DeleteFunc(snapshots, func(c *record) bool { return c.ID != r.Snapshot }); len(snapshots) == 0 {
			return fmt.Errorf("snapshot %d was %w in %s: `majordomo backup list` shows those that are kept", r.Snapshot, ErrNotFound, s)
		}
	}
	// Jenkins deletes a job's config.xml first, so a snapshot without it may have caught half a job.
	// But a job that was imported has never had one.
	var unconfigured log
	for _, snapshot := range snapshots {
		switch restored, err := r.try(ctx, s, snapshot, r.Snapshot == 0); {
		case errors.Is(err, errNoConfig):
			unconfigured = append(unconfigured, snapshot)
		case restored || err != nil:
			return err
		}
	}
	for _, snapshot := range unconfigured {
		if restored, err := r.try(ctx, s, snapshot, false); restored || err != nil {
			return err
		}
	}
	if len(r.result.Damage) == 0 {
		return r.jobNotFound("any snapshot")
	}
	return fmt.Errorf("%w: nothing in %s can be restored whole (%s): `majordomo backup restore --salvage` recovers what is readable",
		ErrDamaged, s, r.result.Damage[0])
}

// try stages one snapshot. If that fails without an error, an older one may do.
func (r *restore) try(ctx context.Context, s *Store, snapshot *record, needsConfig bool) (restored bool, err error) {
	if err = snapshot.damage; err == nil {
		err = r.extract(ctx, s, snapshot, needsConfig)
	}
	switch {
	case err == nil:
		r.result.Snapshot = new(snapshot.describe(nil))
		return true, nil
	case errors.Is(err, ErrDamaged):
		r.result.Damage = append(r.result.Damage, fmt.Sprintf("snapshot %d: %s", snapshot.ID, err))
	case r.Snapshot > 0 || !errors.Is(err, ErrNotFound): // A deleted job is looked for in older snapshots.
		return false, err
	}
	return false, nil
}

func (r *restore) clearStaging() error {
	r.result.Files, r.result.Bytes = 0, 0
	if err := os.RemoveAll(r.staging); err != nil {
		return err
	}
	return os.Mkdir(r.staging, 0o777)
}
