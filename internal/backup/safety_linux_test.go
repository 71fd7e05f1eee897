package backup

import (
	"archive/tar"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestUnknownHomeDoesNotHideTheStore(t *testing.T) {
	f := newFixture(t)
	f.addBuild("jobs/a", 1)
	f.snapshot()
	want := f.tree()
	f.restart("pod-2")
	f.home = tempDir(t)
	f.addBuild("jobs/from-image", 1)
	maps.Copy(want, f.tree())
	f.start(RestoreOptions{})
	f.snapshot()
	f.wantRestores(want)
}

func TestStoreWithoutItsLogIsNotEmpty(t *testing.T) {
	f := newFixture(t)
	f.addBuild("jobs/a", 1)
	f.snapshot()
	must(t, os.RemoveAll(filepath.Join(f.options.Dir, logFolder)))
	_, err := f.open().Claim(t.Context(), "pod-2")
	wantError(t, err, ErrDamaged)
}

func TestDamagedFormerStoreIsNotEmpty(t *testing.T) {
	former, f := newFixture(t), newFixture(t)
	former.addBuild("jobs/a", 1)
	former.alter(recordName(former.snapshot().Snapshot.ID), flip)
	_, err := f.store.Restore(t.Context(), f.home, RestoreOptions{AtStart: true, Former: former.open()})
	wantError(t, err, ErrDamaged)
}

func TestRestoreSeesARepairedStore(t *testing.T) {
	f := newFixture(t)
	f.addBuild("jobs/a", 1)
	f.snapshot()
	want, archive := f.tree(), f.newestSegment().archiveName()
	f.alter(archive, flip)
	f.home = tempDir(t)
	_, err := f.store.Restore(t.Context(), f.home, RestoreOptions{AtStart: true})
	wantError(t, err, ErrDamaged)
	f.alter(archive, flip)
	f.start(RestoreOptions{})
	wantEqual(t, "home", f.tree(), want)
}

func TestSalvagePutsNoGapIntoAGoodFile(t *testing.T) {
	f := newFixture(t)
	f.addBuild("jobs/a", 1)
	f.snapshot()
	beginning := f.newestSegment()
	f.grow("jobs/a/builds/1/log", "a tail")
	f.snapshot()
	f.alter(beginning.indexName(), lose)
	want := f.tree()
	result, err := f.open().Restore(t.Context(), f.home, RestoreOptions{Salvage: true})
	must(t, err)
	wantEqual(t, "home", f.tree(), want)
	wantEqual(t, "kept", result.KeptNewer, []string{"jobs/a/builds/1/log"})
}

func TestJobComesBackFromBeforeItsDeletionBegan(t *testing.T) {
	f := newFixture(t)
	f.addBuild("jobs/a", 1)
	f.addBuild("jobs/a", 2)
	f.snapshot()
	want := f.tree()
	must(t, errors.Join(os.Remove(f.path("jobs/a/config.xml")), os.RemoveAll(f.path("jobs/a/builds/1"))))
	f.write("jobs/imported/builds/1/log", "log")
	f.snapshot()
	got, _ := f.restored(RestoreOptions{Job: "a"})
	wantEqual(t, "deleted job", got, want)

	f.write("jobs/imported/builds/2/log", "log")
	newest := f.snapshot().Snapshot.ID
	_, result := f.restored(RestoreOptions{Job: "imported"})
	wantEqual(t, "snapshot of a job that never had a config.xml", result.Snapshot.ID, newest)
}

func TestKeysMergeOnlyWithTheirOwnSet(t *testing.T) {
	f := newFixture(t)
	f.write("secrets/master.key", "master")
	f.write("secrets/other", "encrypted with master")
	f.snapshot()
	for master, wantKept := range map[string]string{"master": "secrets/master.key", "another": "secrets"} {
		f.home = tempDir(t)
		f.write("secrets/master.key", master)
		result := f.start(RestoreOptions{})
		wantEqual(t, "kept", result.KeptNewer, []string{wantKept})
		wantEqual(t, "the other key is restored", f.tree()["secrets/other"] != "", master == "master")
	}
}

func TestRestoresIntoOneHomeTakeTurns(t *testing.T) {
	f := newFixture(t)
	f.addBuild("jobs/a", 1)
	f.snapshot()
	home := tempDir(t)
	_, err := f.store.Restore(t.Context(), home, RestoreOptions{BeforeMove: func() error {
		if _, err := f.open().Restore(t.Context(), home, RestoreOptions{}); err == nil || !strings.Contains(err.Error(), "another restore") {
			t.Errorf("the second restore: %v", err)
		}
		return nil
	}})
	must(t, err)
	wantEqual(t, "home", readTree(t, home), f.tree())
}

func TestSlowCommandSurvivesAnothersPruning(t *testing.T) {
	f := newFixture(t)
	f.restart("")
	other, err := f.open().Claim(t.Context(), "")
	must(t, err)
	f.addBuild("jobs/a", 1)
	pruneTwice := sync.OnceFunc(func() {
		for range 2 {
			if _, err := other.Maintain(t.Context(), Retention{}); err != nil {
				t.Error(err)
			}
			f.clock = f.clock.Add(pruneDelay)
		}
	})
	intercept(f.store, func(step, name string) error {
		if step == "committed" && strings.HasPrefix(name, dataFolder) {
			pruneTwice()
		}
		return nil
	})
	f.snapshot()
	wantEqual(t, "damage", f.wantRestores(f.tree()).Damage, []string(nil))
}

func TestMaintenanceNoticesALostSegment(t *testing.T) {
	f := newFixture(t)
	f.addBuild("jobs/a", 1)
	sound := f.snapshot().Snapshot.ID
	f.addBuild("jobs/a", 2)
	f.snapshot()
	f.alter(f.newestSegment().archiveName(), lose)
	f.maintain(Retention{Last: 1})
	f.restored(RestoreOptions{Snapshot: sound})
	f.snapshot("jobs/elsewhere")
	wantEqual(t, "damage", f.wantRestores(f.tree()).Damage, []string(nil))
}

func TestFingerprintsHideNoFile(t *testing.T) {
	f := newFixture(t)
	f.store.grain = 20 * time.Millisecond
	snapshot := func() {
		time.Sleep(2 * f.store.grain)
		f.snapshot()
	}
	f.addBuild("jobs/a", 1)
	f.addBuild("jobs/a", 2)
	snapshot()
	if f.writer.catalog.root.child(jobsFolder).hash == 0 {
		t.Skip("this file system's change times are not trusted")
	}
	f.grow("jobs/a/builds/1/log", "which leaves the directory as it was")
	dir, err := os.Stat(f.path("jobs/a/builds/2"))
	must(t, err)
	f.write("jobs/a/builds/2/copied", "by a program that sets the directory's time back")
	must(t, os.Chtimes(f.path("jobs/a/builds/2"), time.Time{}, dir.ModTime()))
	snapshot()
	f.wantRestores(f.tree())

	f.write("jobs/a/builds/1/build.xml", "in a segment that will be lost")
	snapshot()
	f.alter(f.newestSegment().indexName(), lose)
	f.restart("pod-1")
	f.store.grain = 20 * time.Millisecond
	snapshot()
	wantEqual(t, "damage", f.wantRestores(f.tree()).Damage, []string(nil))
}

func TestImportOfOddArchives(t *testing.T) {
	f, archives := newFixture(t), t.TempDir()
	writeArchive(t, archives+"/1.tar.gz", tar.Header{Name: "jobs/twice", Size: 9}, tar.Header{Name: "jobs/twice", Size: 3})
	writeArchive(t, archives+"/2.tar.gz", tar.Header{Name: "jobs/a"}, tar.Header{Name: "secrets", Typeflag: tar.TypeSymlink, Linkname: t.TempDir()})
	wantEqual(t, "archive", f.start(RestoreOptions{ImportFrom: archives}).Archive, "1.tar.gz")
	content, err := os.ReadFile(f.path("jobs/twice"))
	must(t, err)
	wantEqual(t, "file stored twice", string(content), noise(1, 3))
}
