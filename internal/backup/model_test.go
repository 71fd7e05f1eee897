package backup

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func seeded(t *testing.T, checks int, property func(*rapid.T)) {
	t.Helper()
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": fmt.Sprint(checks), "rapid.nofailfile": "true"} {
		if setting := flag.Lookup(name); setting.Value.String() == setting.DefValue {
			must(t, setting.Value.Set(value))
			defer func() { must(t, setting.Value.Set(setting.DefValue)) }()
		}
	}
	rapid.Check(t, property)
}

// history drives a store with random edits, and remembers what each snapshot must restore.
type history struct {
	*fixture
	committed map[int64]tree
	hint      []string
	pods      int
}

func (h *history) drawPath(t *rapid.T) string {
	top := rapid.SampledFrom([]string{"jobs/a", "jobs/a", "jobs/b/jobs/c", "nodes", "secrets"}).Draw(t, "top")
	if strings.HasPrefix(top, "jobs") {
		h.write(path.Join(strings.TrimSuffix(top, "/jobs/c"), "config.xml"), "<item/>")
	}
	names := rapid.SliceOfN(rapid.SampledFrom([]string{"1", "log", "é \xff\n", strings.Repeat("long", 40)}), 1, 3).Draw(t, "names")
	name := path.Join(top, path.Join(names...))
	h.hint = append(h.hint, path.Dir(name), top)
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := os.Lstat(h.path(dir)); err == nil && !info.IsDir() {
			must(t, os.Remove(h.path(dir)))
		}
	}
	must(t, os.MkdirAll(h.path(path.Dir(name)), 0o755))
	return name
}

func (h *history) drawFile(t *rapid.T) string {
	name := h.drawPath(t)
	if info, err := os.Lstat(h.path(name)); err != nil || !info.Mode().IsRegular() {
		must(t, os.RemoveAll(h.path(name)))
		h.write(name, "")
	}
	return name
}

func drawContent(t *rapid.T) string {
	return noise(rapid.Uint64Range(0, 3).Draw(t, "seed"), rapid.SampledFrom([]int{0, 1, 700, 2000, 40000}).Draw(t, "size"))
}

func (h *history) commit(t *rapid.T) {
	hint := h.hint
	if rapid.Bool().Draw(t, "full walk") {
		hint = nil
	}
	h.committed[h.snapshot(hint...).Snapshot.ID], h.hint = h.tree(), []string{}
}

func (h *history) actions() map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"write":  func(t *rapid.T) { h.write(h.drawFile(t), drawContent(t)) },
		"append": func(t *rapid.T) { h.grow(h.drawFile(t), drawContent(t)) },
		"log": func(t *rapid.T) {
			h.write("jobs/running/config.xml", "<item/>")
			h.grow("jobs/running/log", drawContent(t))
			h.hint = append(h.hint, "jobs/running")
			h.commit(t)
		},
		"chmod": func(t *rapid.T) {
			must(t, os.Chmod(h.path(h.drawFile(t)), rapid.SampledFrom([]fs.FileMode{0o600, 0o777}).Draw(t, "mode")))
		},
		"remove": func(t *rapid.T) { must(t, os.RemoveAll(h.path(h.drawPath(t)))) },
		"mkdir": func(t *rapid.T) {
			name := h.path(h.drawPath(t))
			must(t, os.RemoveAll(name))
			must(t, os.Mkdir(name, 0o700))
		},
		"link": func(t *rapid.T) {
			name := h.path(h.drawPath(t))
			must(t, os.RemoveAll(name))
			must(t, os.Symlink(rapid.SampledFrom([]string{"nowhere", "../nowhere"}).Draw(t, "target"), name))
		},
		"snapshot": h.commit,
		"maintain": func(t *rapid.T) {
			h.commit(t)
			h.clock = h.clock.Add(40 * time.Minute)
			h.maintain(Retention{Last: 2, Hourly: 2})
			h.commit(t)
		},
		"new pod": func(t *rapid.T) {
			h.commit(t)
			before := h.tree()
			h.pods++
			h.restart(fmt.Sprint("pod-", h.pods+1))
			h.home = tempDir(t)
			_, err := h.store.Restore(t.Context(), h.home, RestoreOptions{AtStart: true})
			must(t, err)
			wantEqual(t, "new pod's home", h.tree(), before)
			wantEqual(t, "unchanged after a restore", h.snapshot().Unchanged, true)
		},
	}
}

func TestEveryKeptSnapshotRestoresExactly(t *testing.T) {
	seeded(t, 25, func(t *rapid.T) {
		encrypt := rapid.Bool().Draw(t, "encrypt")
		h := &history{fixture: newFixture(t, func(o *Options) { o.Encrypt = encrypt }), committed: map[int64]tree{}}
		t.Repeat(h.actions())
		h.commit(t)
		for _, snapshot := range h.wantVerifies() {
			got, result := h.restored(RestoreOptions{Snapshot: snapshot.ID})
			wantEqual(t, fmt.Sprint("snapshot ", snapshot.ID), got, h.committed[snapshot.ID])
			wantEqual(t, "files and bytes", [2]int64{result.Files, result.Bytes}, [2]int64{snapshot.Files, snapshot.Bytes})
		}
	})
}

func TestIndexOfAnyBytesIsCheckedWithoutPanic(t *testing.T) {
	seeded(t, 500, func(t *rapid.T) {
		x := index{}.add(&entry{path: "jobs/a/log", length: 5}, "").add(&entry{path: "jobs/a/link", mode: fs.ModeSymlink, position: 9, target: "log"}, "jobs/a/log")
		x[rapid.IntRange(0, len(x)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "byte")
		if x = x[:rapid.IntRange(0, len(x)).Draw(t, "cut")]; x.check() != nil {
			return
		}
		for _, e := range x.entries() {
			if !strings.HasPrefix(path.Clean(e.path)+"/", "jobs/") || e.length < 0 {
				t.Fatalf("accepted %+v", e)
			}
		}
	})
}
