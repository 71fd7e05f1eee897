package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"sync/atomic"
	"testing"
	"time"

	"majordomo/internal/backup/storage"
)

var errInjected = errors.New("injected failure")

// intercepted calls a hook before each step of the storage beneath it, and once more after each
// commit and deletion, where an answer can get lost.
type intercepted struct {
	storage.Storage
	hook func(step, name string) error
}

func intercept(s *Store, hook func(step, name string) error) {
	s.storage = intercepted{s.storage, hook}
}

func (i intercepted) Prepare(ctx context.Context) error {
	if err := i.hook("prepare", ""); err != nil {
		return err
	}
	return i.Storage.Prepare(ctx)
}

func (i intercepted) Create(ctx context.Context, name string, options storage.CreateOptions) (storage.Upload, error) {
	if err := i.hook("create", name); err != nil {
		return nil, err
	}
	upload, err := i.Storage.Create(ctx, name, options)
	return interceptedUpload{upload, func(step string) error { return i.hook(step, name) }}, err
}

func (i intercepted) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	if err := i.hook("open", name); err != nil {
		return nil, err
	}
	body, err := i.Storage.Open(ctx, name)
	return interceptedBody{body, func() error { return i.hook("read", name) }}, err
}

func (i intercepted) List(ctx context.Context, folder string) (map[string]int64, error) {
	if err := i.hook("list", folder); err != nil {
		return nil, err
	}
	return i.Storage.List(ctx, folder)
}

func (i intercepted) Delete(ctx context.Context, name string) error {
	if err := i.hook("delete", name); err != nil {
		return err
	}
	return errors.Join(i.Storage.Delete(ctx, name), i.hook("deleted", name))
}

type interceptedUpload struct {
	storage.Upload
	hook func(step string) error
}

func (u interceptedUpload) Write(data []byte) (int, error) {
	if err := u.hook("write"); err != nil {
		return 0, err
	}
	return u.Upload.Write(data)
}

func (u interceptedUpload) Commit() error {
	if err := u.hook("commit"); err != nil {
		u.Abort()
		return err
	}
	return errors.Join(u.Upload.Commit(), u.hook("committed"))
}

type interceptedBody struct {
	io.ReadCloser
	hook func() error
}

func (b interceptedBody) Read(data []byte) (int, error) {
	if err := b.hook(); err != nil {
		return 0, err
	}
	return b.ReadCloser.Read(data)
}

// scene is a store with history to expire, garbage to delete and segments to compact, and a home
// that has changed since the last snapshot.
type scene struct {
	*fixture
	template      string
	before, after tree
}

func newScene(t *testing.T) *scene {
	f := newFixture(t)
	f.write("secrets/master.key", "key")
	for number := 1; number <= 8; number++ {
		f.addBuild("jobs/app", number)
		f.grow("jobs/app/builds/1/log", noise(9, 500))
		if number%3 == 2 {
			f.snapshot()
		}
	}
	must(t, os.RemoveAll(f.path("jobs/app/builds/3")))
	f.snapshot()
	f.maintain(Retention{Last: 1})
	f.write("secrets/master.key", "another key, which leaves a whole segment unneeded")
	f.snapshot()
	f.maintain(Retention{Last: 1})
	s := &scene{fixture: f, template: f.options.Dir, before: f.tree()}
	f.addBuild("jobs/team/jobs/lib", 1)
	f.grow("jobs/app/builds/1/log", "more")
	must(t, errors.Join(os.RemoveAll(f.path("jobs/app/builds/4")), os.RemoveAll(f.path("jobs/app/builds/5"))))
	s.after = f.tree()
	f.clock = f.clock.Add(2 * time.Hour)
	return s
}

// reset gives the scene a fresh copy of its store.
func (s *scene) reset() {
	if s.options.Dir != s.template {
		must(s.t, os.RemoveAll(s.options.Dir))
	}
	s.options.Dir = tempDir(s.t)
	must(s.t, os.CopyFS(s.options.Dir, os.DirFS(s.template)))
}

func (s *scene) wantSound(what string) {
	s.t.Helper()
	s.wantVerifies()
	got, result := s.restored(RestoreOptions{})
	if len(result.Damage) > 0 || (!reflect.DeepEqual(got, s.before) && !reflect.DeepEqual(got, s.after)) {
		s.t.Fatalf("%s: the restore is no committed snapshot: %v %v", what, result.Damage, got.paths())
	}
}

// life is what a pod does to a store. It can be taken up again after a failure.
type life struct {
	store          *Store
	home, restored string
	writer         *Writer
	maintained     MaintainResult
}

func (l *life) run(ctx context.Context) (err error) {
	if l.writer == nil {
		if l.writer, err = l.store.Claim(ctx, "pod-2"); err != nil {
			return err
		}
	}
	if _, err := l.writer.Snapshot(ctx, l.home, []string{}); err != nil {
		return err
	}
	if l.maintained, err = l.writer.Maintain(ctx, Retention{Last: 1}); err != nil {
		return err
	}
	result, err := l.store.Restore(ctx, l.restored, RestoreOptions{AtStart: true})
	if len(result.Damage) > 0 {
		return fmt.Errorf("an outage was taken for damage: %v", result.Damage)
	}
	return err
}

func TestEachStorageCallFailsInTurn(t *testing.T) {
	s := newScene(t)
	for failAt := int64(1); ; failAt++ {
		s.reset()
		var calls atomic.Int64
		l := &life{store: s.open(), home: s.home, restored: tempDir(t)}
		intercept(l.store, func(string, string) error {
			if calls.Add(1) == failAt {
				return errInjected
			}
			return nil
		})
		err := l.run(t.Context())
		if calls.Load() < failAt {
			must(t, err)
			if m := l.maintained; m.Expired == 0 || m.Compacted == 0 || m.FreedBytes == 0 {
				t.Fatalf("the scene leaves part of maintenance idle: %+v", m)
			}
			t.Logf("failed each of %d calls", failAt-1)
			return
		}
		if err != nil {
			wantError(t, err, errInjected)
			s.wantSound(fmt.Sprint("call ", failAt))
			must(t, l.run(t.Context()))
		}
		s.wantVerifies()
		wantEqual(t, fmt.Sprint("home after failing call ", failAt), readTree(t, l.restored), s.after)
		must(t, os.RemoveAll(l.restored))
	}
}
