package backup

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"majordomo/internal/backup/storekey"
)

func (f *fixture) start(options RestoreOptions) RestoreResult {
	f.t.Helper()
	options.AtStart = true
	result, err := f.store.Restore(f.t.Context(), f.home, options)
	must(f.t, err)
	return result
}

func (f *fixture) newPod(id string) RestoreResult {
	f.t.Helper()
	f.restart(id)
	f.home = tempDir(f.t)
	return f.start(RestoreOptions{})
}

func (f *fixture) newestSegment() segment {
	return *f.writer.base.Segments[len(f.writer.base.Segments)-1]
}

func (f *fixture) alter(object string, change func([]byte) []byte) {
	path := filepath.Join(f.options.Dir, object)
	data, err := os.ReadFile(path)
	must(f.t, err)
	if data = change(data); data == nil {
		must(f.t, os.Remove(path))
	} else {
		must(f.t, os.WriteFile(path, data, 0o600))
	}
}

func flip(data []byte) []byte     { data[len(data)/2] ^= 1; return data }
func truncate(data []byte) []byte { return data[:len(data)/2] }
func lose([]byte) []byte          { return nil }

func TestDamagedSnapshotFallsBack(t *testing.T) {
	archive := func(f *fixture) string { return f.newestSegment().archiveName() }
	index := func(f *fixture) string { return f.newestSegment().indexName() }
	manifest := func(f *fixture) string { return recordName(f.writer.head) }
	for name, test := range map[string]struct {
		object func(*fixture) string
		change func([]byte) []byte
	}{
		"flipped archive": {archive, flip}, "truncated archive": {archive, truncate}, "lost archive": {archive, lose},
		"flipped index": {index, flip}, "lost index": {index, lose},
		"flipped manifest": {manifest, flip}, "truncated manifest": {manifest, truncate},
	} {
		for _, encrypt := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				f := newFixture(t, func(o *Options) { o.Encrypt = encrypt })
				f.addBuild("jobs/a", 1)
				f.snapshot()
				good := f.tree()
				f.addBuild("jobs/a", 2)
				bad := f.snapshot().Snapshot.ID
				f.alter(test.object(f), test.change)

				verified, err := f.open().Verify(t.Context())
				must(t, err)
				if damaged := verified.Damaged(); len(damaged) != 1 || damaged[0].ID != bad {
					t.Errorf("verification found %v", damaged)
				}
				_, err = f.open().Restore(t.Context(), tempDir(t), RestoreOptions{Snapshot: bad})
				wantError(t, err, ErrDamaged)
				wantEqual(t, "snapshots passed over", len(f.newPod("pod-2").Damage), 1)
				wantEqual(t, "home", f.tree(), good)

				f.restart("pod-2")
				f.snapshot()
				wantEqual(t, "damage after the next snapshot", f.wantRestores(good).Damage, []string(nil))
			})
		}
	}
}

func TestVerificationLetsTheWriterHeal(t *testing.T) {
	f := newFixture(t)
	f.addBuild("jobs/a", 1)
	f.snapshot()
	first := f.newestSegment()
	f.grow("jobs/a/builds/1/log", "a tail whose beginning will be lost")
	f.snapshot()
	f.alter(first.archiveName(), flip)
	_, err := f.store.Verify(t.Context())
	must(t, err)
	f.snapshot("jobs/elsewhere")
	wantEqual(t, "damage", f.wantRestores(f.tree()).Damage, []string(nil))
}

func TestSalvage(t *testing.T) {
	f := newFixture(t)
	f.addBuild("jobs/a", 1)
	f.snapshot()
	f.alter(f.newestSegment().archiveName(), truncate)
	f.addBuild("jobs/b", 1)
	f.snapshot()
	_, err := f.open().Restore(t.Context(), tempDir(t), RestoreOptions{AtStart: true})
	wantError(t, err, ErrDamaged)
	got, result := f.restored(RestoreOptions{Salvage: true})
	want := f.tree()
	if len(result.Damage) != 1 || got["jobs/b/builds/1/log"] == "" {
		t.Errorf("salvaged %v, with damage %v", got.paths(), result.Damage)
	}
	for name := range got {
		wantEqual(t, name, got[name], want[name])
	}
}

func TestUnreachableIsNotEmpty(t *testing.T) {
	f := newFixture(t)
	must(t, os.RemoveAll(f.options.Dir))
	if _, err := f.store.Restore(t.Context(), f.home, RestoreOptions{AtStart: true}); err == nil {
		t.Fatal("started blank")
	}
	f.restart("pod-1")
	_, err := f.writer.Snapshot(t.Context(), f.home, nil)
	wantError(t, err, ErrHalfRestored)
	wantEqual(t, "result on an empty store", f.start(RestoreOptions{}), RestoreResult{})
	f.snapshot()
}

func TestRestoreAtStart(t *testing.T) {
	f := newFixture(t)
	f.addBuild("jobs/a", 1)
	wantEqual(t, "a persistent home is adopted", f.start(RestoreOptions{}).AlreadyThere, true)
	first := f.snapshot().Snapshot.ID
	persistent := f.home

	f.restart("pod-2")
	f.home = tempDir(t)
	f.write("jobs/from-image/config.xml", "<project/>")
	wantEqual(t, "job definitions alone do not stop a restore", f.start(RestoreOptions{}).Snapshot.ID, first)
	f.addBuild("jobs/a", 2)
	f.snapshot()
	wantEqual(t, "a restarted supervisor restores no more", f.start(RestoreOptions{}).AlreadyThere, true)
	want := f.tree()

	m, err := readMark(f.home)
	must(t, err)
	m.UnflushedIn = "an earlier boot"
	must(t, errors.Join(m.write(f.home), os.Truncate(f.path("jobs/a/builds/1/log"), 0)))
	f.start(RestoreOptions{})
	wantEqual(t, "home whose node crashed before it was flushed", f.tree(), want)

	f.home = persistent
	f.start(RestoreOptions{})
	wantEqual(t, "a home that missed builds catches up", f.tree(), want)

	for _, again := range []bool{false, true} {
		wantEqual(t, "a number is taken once", f.start(RestoreOptions{Snapshot: first}).AlreadyThere, again)
	}
}

func TestRestoreKeepsNewerFiles(t *testing.T) {
	f := newFixture(t)
	f.addBuild("jobs/a", 1)
	f.snapshot()
	f.addBuild("jobs/a", 2)
	want := f.tree()
	must(t, os.RemoveAll(f.path("jobs/a/builds/1")))
	result, err := f.store.Restore(t.Context(), f.home, RestoreOptions{})
	must(t, err)
	wantEqual(t, "kept", result.KeptNewer, []string{"jobs/a/config.xml", "jobs/a/nextBuildNumber"})
	wantEqual(t, "home", f.tree(), want)

	_, err = f.store.Restore(t.Context(), f.home, RestoreOptions{Overwrite: true})
	must(t, err)
	number, _ := os.ReadFile(f.path("jobs/a/nextBuildNumber"))
	wantEqual(t, "overwritten number", string(number), "2\n")
}

func TestRestoreOneJob(t *testing.T) {
	f := newFixture(t)
	f.write("secrets/master.key", "key")
	f.write("jobs/team/config.xml", "<folder/>")
	f.addBuild("jobs/team/jobs/app/branches/main", 1)
	f.addBuild("jobs/team/jobs/app2", 1)
	f.snapshot()
	want := f.tree()
	maps.DeleteFunc(want, func(name, _ string) bool { return strings.Contains(name, "app2") || isKeyFile(name) })
	must(t, os.RemoveAll(f.path("jobs/team/jobs/app")))
	f.snapshot()
	got, _ := f.restored(RestoreOptions{Job: "team/app"})
	wantEqual(t, "job with its folder", got, want)
	_, err := f.store.Restore(t.Context(), f.home, RestoreOptions{Job: "team/none"})
	wantError(t, err, ErrNotFound)
	f.snapshot()
}

func (f *fixture) storeHolds(text string) (found bool) {
	must(f.t, filepath.WalkDir(f.options.Dir, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		found = found || bytes.Contains(data, []byte(text))
		return err
	}))
	return found
}

func TestKeys(t *testing.T) {
	secret, log := noise(7, 2000), noise(1, 3000)[1000:1100]
	otherKey, err := storekey.Generate()
	must(t, err)
	f := newFixture(t)
	f.write("secrets/master.key", secret)
	f.addBuild("jobs/a", 1)
	f.snapshot()
	wantEqual(t, "in the clear: log, key", []bool{f.storeHolds(log), f.storeHolds(secret[1000:1100])}, []bool{true, false})
	wantEqual(t, "keys skipped", f.wantRestores(f.tree()).KeysSkipped, false)

	history := f.tree()
	maps.DeleteFunc(history, func(name, _ string) bool { return isKeyFile(name) })
	for _, f.options.Key = range []string{"", otherKey} {
		wantEqual(t, "keys skipped", f.wantRestores(history).KeysSkipped, true)
		f.wantVerifies()
	}
	f.restart("pod-2")
	f.snapshot()
	f.wantRestores(f.tree())

	f.options.Encrypt = true
	f.restart("pod-3")
	f.snapshot()
	for range 2 {
		f.maintain(Retention{Last: 1})
		f.clock = f.clock.Add(pruneDelay)
	}
	wantEqual(t, "in the clear once encrypted", f.storeHolds(log), false)
	f.wantRestores(f.tree())

	f.options.Encrypt = false
	for _, f.options.Key = range []string{"", testKey()} {
		_, err = f.open().Restore(t.Context(), tempDir(t), RestoreOptions{AtStart: true})
		wantError(t, err, ErrWrongKey)
		_, err = f.open().Claim(t.Context(), "pod-4")
		wantError(t, err, ErrWrongKey)
	}
}

func TestAlteredManifestIsNotTrusted(t *testing.T) {
	f := newFixture(t, func(o *Options) { o.Encrypt = true })
	f.addBuild("jobs/a", 1)
	f.snapshot()
	altered := *f.writer.base
	altered.Segments = nil
	keyless := openSmall(t, Options{Dir: f.options.Dir})
	for recipient, want := range map[string]error{altered.Recipient: ErrDamaged, "": ErrWrongKey} {
		altered.Recipient, altered.Encrypted = recipient, recipient != ""
		data, err := keyless.seal(&altered)
		must(t, err)
		f.alter(recordName(altered.ID), func([]byte) []byte { return data })
		_, err = f.open().Restore(t.Context(), tempDir(t), RestoreOptions{})
		wantError(t, err, want)
	}
}

func TestOwners(t *testing.T) {
	f := newFixture(t)
	f.addBuild("jobs/a", 1)
	f.snapshot()
	f.options.Owner = "other/main"
	_, err := f.open().Restore(t.Context(), tempDir(t), RestoreOptions{})
	wantError(t, err, ErrOtherOwner)
	f.options.ReadAnyOwner = true
	_, err = f.open().Claim(t.Context(), "pod-2")
	wantError(t, err, ErrOtherOwner)

	heir := newFixture(t)
	heir.start(RestoreOptions{Seed: f.open()})
	wantEqual(t, "seeded home", heir.tree(), f.tree())
}
