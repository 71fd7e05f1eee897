package backup

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/go-cmp/cmp"

	"majordomo/internal/backup/storekey"
)

// tester is what testing.T and rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
	Context() context.Context
}

var testKey = sync.OnceValue(func() string {
	key, _ := storekey.Generate()
	return key
})

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("unexpected error: %v", err)
	}
}

func wantError(t tester, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func wantEqual(t tester, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// tempDir prefers memory, where the many fsyncs of these tests cost nothing.
func tempDir(t tester) string {
	dir, err := os.MkdirTemp("/dev/shm", "backup-test")
	if err != nil {
		dir, err = os.MkdirTemp("", "backup-test")
	}
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// openSmall opens a store in which a few small files already make several segments and tails.
func openSmall(t tester, options Options) *Store {
	t.Helper()
	s, err := Open(options)
	must(t, err)
	s.sizes, s.workers = sizes{segment: 32 << 10, tail: 1 << 10, reclaim: 1 << 10, batch: 8}, 2
	return s
}

// fixture is a home and its store.
type fixture struct {
	t       tester
	home    string
	options Options
	store   *Store
	writer  *Writer
	// clock dates both the store's records and the home's files.
	clock time.Time
}

func newFixture(t tester, change ...func(*Options)) *fixture {
	f := &fixture{t: t, home: tempDir(t), clock: time.Date(2020, 1, 1, 0, 0, 0, 1, time.UTC)}
	f.options = Options{Dir: tempDir(t), Owner: "ci/main", Key: testKey()}
	for _, apply := range change {
		apply(&f.options)
	}
	must(t, os.Mkdir(filepath.Join(f.home, "jobs"), 0o755))
	f.restart("pod-1")
	return f
}

func (f *fixture) open() *Store {
	s := openSmall(f.t, f.options)
	s.now = func() time.Time { return f.clock }
	return s
}

func (f *fixture) restart(writerID string) {
	f.t.Helper()
	var err error
	f.store = f.open()
	f.writer, err = f.store.Claim(f.t.Context(), writerID)
	must(f.t, err)
}

func (f *fixture) path(name string) string { return filepath.Join(f.home, name) }

func (f *fixture) write(name, content string) { f.put(name, content, os.O_TRUNC) }

func (f *fixture) grow(name, content string) { f.put(name, content, os.O_APPEND) }

func (f *fixture) put(name, content string, flag int) {
	f.t.Helper()
	must(f.t, os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	file, err := os.OpenFile(f.path(name), os.O_WRONLY|os.O_CREATE|flag, 0o644)
	must(f.t, err)
	_, err = file.WriteString(content)
	f.clock = f.clock.Add(time.Millisecond)
	must(f.t, errors.Join(err, file.Close(), os.Chtimes(file.Name(), f.clock, f.clock)))
}

func (f *fixture) addBuild(job string, number int) {
	dir := fmt.Sprintf("%s/builds/%d", job, number)
	f.write(job+"/config.xml", "<project/>")
	f.write(dir+"/build.xml", "<build>"+dir+"</build>")
	f.write(dir+"/log", noise(uint64(number), 3000))
	f.write(job+"/nextBuildNumber", fmt.Sprintln(number+1))
}

func (f *fixture) snapshot(hint ...string) SnapshotResult {
	f.t.Helper()
	result, err := f.writer.Snapshot(f.t.Context(), f.home, hint)
	must(f.t, err)
	return result
}

func (f *fixture) maintain(retention Retention) MaintainResult {
	f.t.Helper()
	result, err := f.writer.Maintain(f.t.Context(), retention)
	must(f.t, err)
	return result
}

// restored restores into a new home through a new Store, as a new pod would.
func (f *fixture) restored(options RestoreOptions) (tree, RestoreResult) {
	f.t.Helper()
	home := tempDir(f.t)
	defer os.RemoveAll(home)
	result, err := f.open().Restore(f.t.Context(), home, options)
	must(f.t, err)
	return readTree(f.t, home), result
}

func (f *fixture) wantRestores(want tree) RestoreResult {
	f.t.Helper()
	got, result := f.restored(RestoreOptions{})
	wantEqual(f.t, "restored home", got, want)
	return result
}

func (f *fixture) wantVerifies() []Snapshot {
	f.t.Helper()
	result, err := f.open().Verify(f.t.Context())
	must(f.t, err)
	if damaged := result.Damaged(); len(damaged) > 0 {
		f.t.Fatalf("damaged snapshots: %v", damaged)
	}
	return result.Snapshots
}

// tree maps each path of a home to all that a restore must reproduce.
type tree map[string]string

func (f *fixture) tree() tree { return readTree(f.t, f.home) }

func (t tree) paths() []string { return slices.Sorted(maps.Keys(t)) }

func readTree(t tester, home string) tree {
	t.Helper()
	all := tree{}
	must(t, filepath.Walk(home, func(path string, info fs.FileInfo, err error) error {
		name := strings.TrimPrefix(path, home+"/")
		switch {
		case err != nil || path == home || strings.HasPrefix(name, markName):
		case info.IsDir():
			all[name] = info.Mode().String()
		case info.Mode().IsRegular():
			var content []byte
			content, err = os.ReadFile(path)
			all[name] = fmt.Sprintf("%s %d %d %x", info.Mode(), info.ModTime().UnixNano(), len(content), sha256.Sum256(content))
		default:
			all[name], err = os.Readlink(path)
		}
		return err
	}))
	return all
}

func noise(seed uint64, size int) string {
	random, data := rand.New(rand.NewPCG(seed, 0)), make([]byte, size)
	for i := range data {
		data[i] = byte(random.Uint32())
	}
	return string(data)
}
