package backup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

func TestScope(t *testing.T) {
	f := newFixture(t)
	kept := []string{
		"jobs/a/config.xml", "jobs/a/builds/1/archive/workspace/report", "jobs/workspace/config.xml", "jobs/a/jobs/workspace/config.xml",
		"nodes/agent/config.xml", "queue.xml", "org.jenkinsci.plugins.workflow.flow.FlowExecutionList.xml", "secrets/master.key", "secret.key",
	}
	dropped := []string{"config.xml", "plugins/git.jpi", "workspace/a/file", "jobs/a/workspace/file", "jobs/a/branches/main/workspace@2/file"}
	for _, name := range slices.Concat(kept, dropped) {
		f.write(name, name)
	}
	must(t, syscall.Mkfifo(f.path("jobs/a/pipe"), 0o600))
	f.snapshot()
	got, _ := f.restored(RestoreOptions{})
	for _, name := range slices.Concat(kept, dropped, []string{"jobs/a/pipe"}) {
		wantEqual(t, name+" is restored", got[name] != "", slices.Contains(kept, name))
	}
}

func TestOnlyChangesAreStored(t *testing.T) {
	f := newFixture(t)
	f.write("jobs/a/builds/1/log", noise(1, 100_000))
	first := f.snapshot()
	if again := f.snapshot(); !again.Unchanged || again.Snapshot.ID != first.Snapshot.ID {
		t.Errorf("with no change: %+v", again)
	}
	f.grow("jobs/a/builds/1/log", noise(2, 1000))
	if grown := f.snapshot(); grown.StoredBytes > 2000 {
		t.Errorf("1,000 more bytes of log took %d", grown.StoredBytes)
	}
	f.write("jobs/a/builds/1/log", noise(3, 102_000))
	f.snapshot()
	f.wantRestores(f.tree())
}

func TestHintSparesOtherBuilds(t *testing.T) {
	f := newFixture(t)
	f.addBuild("jobs/a", 1)
	f.addBuild("jobs/a", 2)
	f.snapshot()
	f.grow("jobs/a/builds/1/log", "unhinted")
	f.grow("jobs/a/builds/2/log", "hinted")
	f.addBuild("jobs/a", 3)
	f.addBuild("jobs/new", 1)
	f.write("nodes/agent/config.xml", "<slave/>")
	f.snapshot("jobs/a/builds/2")
	got, _ := f.restored(RestoreOptions{})
	for name, want := range f.tree() {
		wantEqual(t, name+" is current", got[name] == want, name != "jobs/a/builds/1/log")
	}
}

func TestRewriteWithinOneClockTickIsSeen(t *testing.T) {
	f := newFixture(t)
	name, tick := "jobs/a/nextBuildNumber", time.Now()
	for _, content := range []string{"1", "2"} {
		f.write(name, content)
		must(t, os.Chtimes(f.path(name), tick, tick))
		f.restart("pod-1")
		f.store.grain = time.Hour // However slow the machine, the tick is not over.
		f.snapshot()
	}
	f.wantRestores(f.tree())
}

// onWrite runs edit whenever the store receives part of an archive, which is while a file is read.
func (f *fixture) onWrite(edit func()) {
	var mutex sync.Mutex
	intercept(f.store, func(step, name string) error {
		if step == "write" && strings.HasSuffix(name, ".tar.zst") {
			mutex.Lock()
			defer mutex.Unlock()
			edit()
		}
		return nil
	})
}

func TestFilesChangingWhileRead(t *testing.T) {
	const name, size = "jobs/a/log", 400_000
	setUp := func(t *testing.T) (*fixture, tree) {
		f := newFixture(t)
		f.store.sizes.segment = 1 << 30
		f.write(name, "first")
		f.snapshot()
		first := f.tree()
		f.write(name, noise(1, size))
		return f, first
	}
	t.Run("growing gives a prefix", func(t *testing.T) {
		f, _ := setUp(t)
		want := f.tree()
		f.onWrite(func() { f.grow(name, "more") })
		f.snapshot()
		f.wantRestores(want)
	})
	t.Run("shrinking is read again", func(t *testing.T) {
		f, _ := setUp(t)
		f.onWrite(sync.OnceFunc(func() { f.write(name, "short") }))
		f.snapshot()
		f.wantRestores(f.tree())
	})
	t.Run("endless rewriting keeps the previous version", func(t *testing.T) {
		f, first := setUp(t)
		f.onWrite(func() { f.write(name, noise(uint64(f.clock.UnixNano()), size)) })
		result := f.snapshot()
		wantEqual(t, "unreadable", result.Unreadable, []string{name + ": " + errKeepsChanging.Error()})
		wantEqual(t, "partial", f.wantRestores(first).Snapshot.Unreadable, 1)
	})
}

func TestHomesThatAreRefused(t *testing.T) {
	f := newFixture(t)
	_, err := f.writer.Snapshot(t.Context(), tempDir(t), nil)
	if err == nil || !strings.Contains(err.Error(), "has no jobs directory") {
		t.Errorf("a directory that is no home: %v", err)
	}
	must(t, errors.Join(os.Remove(f.path("jobs")), os.Symlink(tempDir(t), f.path("jobs"))))
	if _, err = f.writer.Snapshot(t.Context(), f.home, nil); err == nil || !strings.Contains(err.Error(), "symbolic link") {
		t.Errorf("jobs behind a link: %v", err)
	}
}

func TestJobThatNeverLoadedIsKept(t *testing.T) {
	f := newFixture(t)
	f.addBuild("jobs/deleted", 1)
	f.write("jobs/imported/builds/1/log", "log")
	f.snapshot()
	must(t, os.Remove(f.path("jobs/deleted/config.xml")))
	f.snapshot()
	must(t, errors.Join(os.RemoveAll(f.path("jobs/deleted")), os.RemoveAll(f.path("jobs/imported"))))
	wantEqual(t, "missing", f.snapshot().MissingJobs, []string{"imported"})
	got, _ := f.restored(RestoreOptions{})
	wantEqual(t, "paths", got.paths(), []string{"jobs", "jobs/imported", "jobs/imported/builds", "jobs/imported/builds/1", "jobs/imported/builds/1/log"})
}

func TestCutOffWriterCannotReturn(t *testing.T) {
	for _, moment := range []string{"list", "create", "commit"} {
		t.Run("cut off at "+moment, func(t *testing.T) {
			f := newFixture(t)
			f.addBuild("jobs/a", 1)
			f.snapshot()
			want, old := f.tree(), f.writer
			succeed := sync.OnceFunc(func() { f.restart("pod-2") })
			intercept(f.store, func(step, name string) error {
				if step == moment && strings.HasPrefix(name, logFolder) {
					succeed()
				}
				return nil
			})
			f.addBuild("jobs/a", 2)
			_, err := old.Snapshot(t.Context(), f.home, nil)
			wantError(t, err, ErrSuperseded)
			_, err = old.Maintain(t.Context(), Retention{Last: 1})
			wantError(t, err, ErrSuperseded)
			_, err = f.open().Claim(t.Context(), "pod-1")
			wantError(t, err, ErrSuperseded)
			f.wantRestores(want)
		})
	}
}

func TestRacingWritersLeaveOneWinner(t *testing.T) {
	f := newFixture(t)
	f.addBuild("jobs/a", 1)
	writers := make([]*Writer, 4)
	var group sync.WaitGroup
	for i := range writers {
		store := f.open()
		group.Go(func() { writers[i], _ = store.Claim(t.Context(), fmt.Sprint("racer-", i)) })
	}
	group.Wait()
	winners := 0
	for _, w := range slices.DeleteFunc(writers, func(w *Writer) bool { return w == nil }) {
		if _, err := w.Snapshot(t.Context(), f.home, nil); err == nil {
			winners++
		} else {
			wantError(t, err, ErrSuperseded)
		}
	}
	wantEqual(t, "winners", winners, 1)
}

func TestWriterRefillsAnEmptiedStore(t *testing.T) {
	f := newFixture(t)
	f.addBuild("jobs/a", 1)
	f.snapshot()
	must(t, errors.Join(os.RemoveAll(filepath.Join(f.options.Dir, logFolder)), os.RemoveAll(filepath.Join(f.options.Dir, dataFolder))))
	f.snapshot("jobs/elsewhere")
	f.wantRestores(f.tree())
}

func TestFullVolume(t *testing.T) {
	volume := t.TempDir()
	if err := syscall.Mount("tmpfs", volume, "tmpfs", 0, "size=600k"); err != nil {
		t.Skipf("cannot mount a small volume: %v", err)
	}
	t.Cleanup(func() { must(t, syscall.Unmount(volume, syscall.MNT_DETACH)) })
	f := newFixture(t, func(o *Options) { o.Dir = volume })
	f.addBuild("jobs/a", 1)
	f.snapshot()
	good := f.tree()
	for i := range 40 {
		f.write(fmt.Sprint("jobs/a/builds/2/archive/", i), noise(uint64(i), 20_000))
	}
	_, err := f.writer.Snapshot(t.Context(), f.home, nil)
	wantError(t, err, syscall.ENOSPC)
	f.maintain(Retention{Last: 1})

	filler := filepath.Join(volume, "filler")
	wantError(t, os.WriteFile(filler, make([]byte, 1<<20), 0o600), syscall.ENOSPC)
	f.restart("pod-2")
	f.wantVerifies()
	f.wantRestores(good)

	must(t, errors.Join(os.Remove(filler), os.RemoveAll(f.path("jobs/a/builds/2"))))
	f.addBuild("jobs/a", 3)
	f.snapshot()
	f.wantRestores(f.tree())
}
