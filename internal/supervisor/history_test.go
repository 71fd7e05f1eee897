package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"majordomo/internal/backup"
	"majordomo/internal/backup/control"
	"majordomo/internal/backup/storekey"
	"majordomo/internal/bundle"
	"majordomo/internal/plugins"
)

// historyPod is the history of one pod, without Kubernetes or a JVM. Its tests run on a fake clock.
type historyPod struct {
	*history
	t      *testing.T
	config *configuration
}

func newHistoryPod(t *testing.T, uid, volume string) historyPod {
	env := environment{name: "main", namespace: "ci", podUID: uid, home: t.TempDir(), volume: volume}
	settings := bundle.History{Enabled: true, KeepLast: 2, VerifyInterval: time.Hour}
	p := historyPod{newHistory(env, &reporter{redactor: &redactor{}}), t, &configuration{Bundle: &bundle.Bundle{History: settings}}}
	go p.run(t.Context())
	go p.keepUp(t.Context())
	return p
}

func (p historyPod) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p historyPod) start(former *backup.Options) error {
	return p.prepare(p.t.Context(), p.config, func() (*backup.Options, error) { return former, nil })
}

// build ends a build, and waits as long as its snapshot may take to start.
func (p historyPod) build(dir string) {
	p.check(os.MkdirAll(filepath.Join(p.env.home, dir), 0o755))
	p.check(os.WriteFile(filepath.Join(p.env.home, dir, "log"), []byte(dir), 0o600))
	p.changed([]string{dir})
	p.pass(2 * time.Second)
}

func (historyPod) pass(duration time.Duration) {
	time.Sleep(duration)
	synctest.Wait()
}

func (p historyPod) want(dir string, present bool) {
	p.t.Helper()
	if exists(filepath.Join(p.env.home, dir, "log")) != present {
		p.t.Fatalf("%s: want present = %v", dir, present)
	}
}

// wantRestored starts the next pod on a volume, and finds a build in its home.
func wantRestored(t *testing.T, volume, dir string) {
	t.Helper()
	next := newHistoryPod(t, "two", volume)
	next.check(next.start(nil))
	next.want(dir, true)
}

func (p historyPod) wantReason(reason string) (report bundle.HistoryReport) {
	p.t.Helper()
	p.report.update(func(r *bundle.Report) { report = r.History })
	if report.Reason != reason {
		p.t.Fatalf("reported %+v, want the reason %q", report, reason)
	}
	return report
}

func TestSnapshotsOutlastAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		volume := filepath.Join(t.TempDir(), "volume")
		p := newHistoryPod(t, "one", volume)
		p.check(p.start(nil))
		p.build("jobs/a/builds/1")
		first := p.wantReason("").LastSnapshot

		p.check(os.Rename(volume, volume+"-away"))
		p.build("jobs/a/builds/2")
		p.pass(2 * time.Minute)
		if report := p.wantReason("SnapshotFailed"); first.IsZero() || report.LastSnapshot != first {
			t.Fatalf("the last good snapshot moved from %v to %v", first, report.LastSnapshot)
		}
		p.check(os.Rename(volume+"-away", volume))
		p.pass(5 * time.Second)
		if p.wantReason("MaintenanceFailed").LastSnapshot.Equal(first) {
			t.Fatal("the store is back, and has no new snapshot")
		}
		p.pass(maintenanceInterval + upkeepTick)
		p.wantReason("")

		wantRestored(t, volume, "jobs/a/builds/2")
		p.build("jobs/a/builds/3")
		p.wantReason("Superseded")
	})
}

func TestRestartedContainerSavesAtOnce(t *testing.T) {
	defer func(before string) { usedMark = before }(usedMark)
	usedMark = filepath.Join(t.TempDir(), "used")
	synctest.Test(t, func(t *testing.T) {
		killed := newHistoryPod(t, "one", t.TempDir())
		killed.check(killed.start(nil))
		killed.check(os.WriteFile(usedMark, nil, 0o600))
		killed.locked(func() { killed.restored = false }) // It saves no more.
		killed.build("jobs/a/builds/1")

		restarted := newHistoryPod(t, "one", killed.env.volume)
		restarted.env.home = killed.env.home
		restarted.check(restarted.start(nil))
		restarted.pass(2 * time.Second)

		wantRestored(t, killed.env.volume, "jobs/a/builds/1")
	})
}

func TestUpkeepPrunesAndRepairs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newHistoryPod(t, "one", t.TempDir())
		p.check(p.start(nil))
		for _, number := range "1234" {
			p.build("jobs/a/builds/" + string(number))
		}
		p.pass(firstMaintenance + upkeepTick)
		if kept, err := p.List(t.Context()); err != nil || len(kept) != 2 {
			t.Fatalf("kept %v: %v", kept, err)
		}
		archives, _ := filepath.Glob(filepath.Join(p.options.Dir, "data", "*.tar.zst"))
		p.check(os.Truncate(archives[0], 5))
		p.pass(time.Hour)
		if notice := p.wantReason("").Notice; !strings.Contains(notice, "are damaged") {
			t.Fatalf("the notice is %q", notice)
		}
		wantRestored(t, p.env.volume, "jobs/a/builds/4")
	})
}

func TestHistoryFollowsAMoveAndBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		first := newHistoryPod(t, "one", t.TempDir())
		first.check(first.start(nil))
		first.build("jobs/a/builds/1")

		moved := newHistoryPod(t, "two", t.TempDir())
		if err := moved.start(&backup.Options{Dir: filepath.Join(t.TempDir(), "gone")}); err == nil || !strings.Contains(err.Error(), "restoreFrom to ci/main") {
			t.Fatalf("with the former place out of reach: %v", err)
		}
		moved.check(moved.start(&first.options))
		if stored, err := moved.List(t.Context()); err != nil || len(stored) != 1 {
			t.Fatalf("before Jenkins starts, the new place holds %v: %v", stored, err)
		}
		moved.build("jobs/a/builds/2")

		back := newHistoryPod(t, "three", first.env.volume)
		back.check(back.start(&moved.options))
		back.want("jobs/a/builds/1", true)
		back.want("jobs/a/builds/2", true)
	})
}

func TestEncryptionStartsLive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newHistoryPod(t, "one", t.TempDir())
		key, err := storekey.Generate()
		p.config.keys = map[string][]byte{bundle.HistoryKey: []byte(key)}
		p.check(errors.Join(err, p.start(nil)))
		p.build("jobs/a/builds/1")
		p.config.History.Encrypt = true
		p.check(p.start(nil))
		p.pass(2 * time.Second)
		if problem := asProblem(newHistoryPod(t, "two", p.env.volume).start(nil)); problem == nil || problem.Reason != "WrongKey" {
			t.Fatalf("a pod without the key: %v", problem)
		}
	})
}

func TestImportedBuildsOutliveAFailedSeed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newHistoryPod(t, "one", t.TempDir())
		p.check(p.start(nil))
		p.build("jobs/imported/builds/1")
		p.check(os.RemoveAll(filepath.Join(p.env.home, "jobs/imported")))
		p.build("jobs/seed/builds/1")
		p.want("jobs/imported/builds/1", true)
	})
}

func TestRestoreStopsJenkinsOnlyIfItCanSucceed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newHistoryPod(t, "one", t.TempDir())
		p.check(p.start(nil))
		p.build("jobs/a/builds/1")
		p.check(os.RemoveAll(filepath.Join(p.env.home, "jobs/a/builds/1")))
		if _, err := p.Restore(t.Context(), control.RestoreRequest{Job: "unknown"}); !errors.Is(err, backup.ErrNotFound) {
			t.Fatal(err)
		}

		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := p.Restore(impatient, control.RestoreRequest{}); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatal(err)
		}
		p.want("jobs/a/builds/1", false)

		go func() { new(supervisor).pauseFor(t.Context(), <-p.pauses) }()
		_, err := p.Restore(t.Context(), control.RestoreRequest{Job: "a"})
		p.check(err)
		p.want("jobs/a/builds/1", true)
		p.pass(2 * time.Second)
		p.wantReason("")
	})
}

func TestTheLastSnapshotIsTriedUntilTheGracePeriodEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		volume := filepath.Join(t.TempDir(), "volume")
		p := newHistoryPod(t, "one", volume)
		p.check(p.start(nil))
		p.check(os.Rename(volume, volume+"-away"))
		p.build("jobs/a/builds/1")
		s := &supervisor{env: environment{grace: 30 * time.Second}, history: p.history}
		terminated, terminate := context.WithCancel(t.Context())
		terminate()
		if began := time.Now(); s.shutDown(s.gracePeriod(terminated)) == nil || time.Since(began) != s.env.grace {
			t.Fatalf("with the store gone, it ended after %v", time.Since(began))
		}

		time.AfterFunc(20*time.Second, func() { _ = os.Rename(volume+"-away", volume) })
		p.check(s.shutDown(s.gracePeriod(terminated)))
		wantRestored(t, volume, "jobs/a/builds/1")
	})
}

func TestUnneededPluginsLeaveTheStore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newHistoryPod(t, "one", t.TempDir())
		p.check(p.start(nil))
		p.locked(func() { p.env.volume = "" }) // as with a bucket
		_, blobs := p.pluginCache()
		for _, sha256 := range []string{"good", "new", "old"} {
			p.check(blobs.Put(t.Context(), sha256, strings.NewReader(sha256), 0))
		}
		wantAfter := func(want string, keep ...*plugins.Lock) {
			t.Helper()
			p.prunePlugins(t.Context(), keep)
			entries, err := os.ReadDir(filepath.Join(p.options.Dir, "blobs"))
			if got := fmt.Sprint(entries); err != nil || got != want {
				t.Fatalf("got %s, want %s: %v", got, want, err)
			}
		}
		lock := func(sha256 string) *plugins.Lock { return &plugins.Lock{Plugins: []plugins.Locked{{SHA256: sha256}}} }
		wantAfter("[- plugin-good - plugin-new]", lock("good"), lock("new"))
		_, err := p.store.Claim(t.Context(), "successor")
		p.check(err)
		wantAfter("[- plugin-good - plugin-new]", lock("new"))
	})
}

func TestAMessageThatDiffersAtEachTryChangesOnceAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newHistoryPod(t, "one", filepath.Join(t.TempDir(), "volume"))
		messages := map[string]bool{}
		for try := range 40 {
			p.noteFailure(snapshots, bundle.SnapshotFailed, fmt.Errorf("open uploads/%d: read-only file system", try))
			messages[p.wantReason(bundle.SnapshotFailed).Message] = true
			time.Sleep(maxRetryDelay)
		}
		if len(messages) != 2 {
			t.Errorf("in two minutes, the report said %v", messages)
		}
	})
}
