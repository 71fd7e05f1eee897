package plugins_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"majordomo/internal/plugins"
)

func names(t *testing.T, dir string) string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return strings.Join(names, " ")
}

func (s *site) install(lock *plugins.Lock, dir string) {
	s.t.Helper()
	installer := s.installer()
	if err := errors.Join(installer.Fetch(s.t.Context(), lock), installer.Install(lock, dir)); err != nil {
		s.t.Fatal(err)
	}
	for _, plugin := range lock.Plugins {
		if got, err := plugins.ReadArchive(filepath.Join(dir, plugin.Name+".jpi")); err != nil || got.Version != plugin.Version {
			s.t.Fatalf("%s is installed as %v, error %v", plugin, got, err)
		}
	}
}

func TestInstallLeavesExactlyTheSet(t *testing.T) {
	s := newSite(t, "same:1", "moves:1", "moves:2", "goes:1")
	s.bake("baked:1")
	dir := filepath.Join(t.TempDir(), "plugins")
	first := s.expect(ask(t, "same moves:1 goes"), "baked:1 goes:1 moves:1 same:1")
	s.install(first, dir)
	for _, file := range strings.Fields(`same/META-INF/MANIFEST.MF moves/META-INF/MANIFEST.MF goes/META-INF/MANIFEST.MF
		same.jpi.disabled same.hpi baked.jpi.version_from_image moves.bak stray.hpi notes.txt data/kept`) {
		write(t, filepath.Join(dir, file), nil)
	}
	before, _ := os.Stat(filepath.Join(dir, "same.jpi"))

	second := s.expect(s.after(first, "same moves:2"), "baked:1 moves:2 same:1")
	s.install(second, dir)
	if got, want := names(t, dir), "baked.jpi data moves.jpi notes.txt same same.jpi"; got != want {
		t.Errorf("the folder holds %s, want %s", got, want)
	}
	if after, _ := os.Stat(filepath.Join(dir, "same.jpi")); !os.SameFile(before, after) || !before.ModTime().Equal(after.ModTime()) {
		t.Error("an unchanged plugin was rewritten")
	}

	s.SetDown(true)
	if err := s.installer().Prune(first, nil, second); err != nil {
		t.Fatal(err)
	}
	s.install(first, dir)
	if err := s.installer().Prune(second); err != nil {
		t.Fatal(err)
	}
	if n := len(strings.Fields(names(t, s.options.CacheDir))); n != 2 {
		t.Errorf("the cache holds %d files, want 2", n)
	}
	if err := s.installer().Install(first, t.TempDir()); err == nil || !strings.Contains(err.Error(), "not in the cache") {
		t.Errorf("installing what was pruned gave %v", err)
	}
}

func TestADamagedCacheHeals(t *testing.T) {
	s := newSite(t, "a:1")
	lock := s.expect(ask(t, "a"), "a:1")
	write(t, filepath.Join(s.options.CacheDir, lock.Plugins[0].SHA256+".jpi"), []byte("half"))
	s.install(lock, t.TempDir())
}

func TestARepublishedReleaseIsRefused(t *testing.T) {
	s := newSite(t, "a:1", "b:1")
	lock := s.expect(ask(t, "a"), "a:1")
	changed := release("a:1")
	changed.Payload = []byte("other code")
	s.Add(changed)
	s.options.CacheDir = t.TempDir()
	checkError(t, s.failure(s.after(lock, "a")), plugins.BadChecksum, "a.hpi")
	checkError(t, s.failure(s.after(lock, "a b")), plugins.BadChecksum, "a:1 is locked with")
}

type memoryBlobs struct {
	blobs  sync.Map
	broken bool
}

func (m *memoryBlobs) Get(_ context.Context, checksum string) (io.ReadCloser, error) {
	if content, ok := m.blobs.Load(checksum); ok {
		return io.NopCloser(bytes.NewReader(content.([]byte))), nil
	}
	return nil, fs.ErrNotExist
}

func (m *memoryBlobs) Put(_ context.Context, checksum string, content io.Reader, _ int64) error {
	if m.broken {
		return errors.New("the bucket is full")
	}
	all, err := io.ReadAll(content)
	m.blobs.Store(checksum, all)
	return err
}

func TestBlobsOutliveTheCache(t *testing.T) {
	s := newSite(t, "a:1")
	blobs := &memoryBlobs{broken: true}
	var notes []string
	s.options.Blobs, s.options.Notify = blobs, func(note string) { notes = append(notes, note) }
	lock := s.expect(ask(t, "a"), "a:1")
	if len(notes) != 1 || !strings.Contains(notes[0], "bucket is full") {
		t.Errorf("notes: %q", notes)
	}

	blobs.broken, s.options.CacheDir = false, t.TempDir()
	blobs.blobs.Store(lock.Plugins[0].SHA256, []byte("damaged"))
	s.install(lock, t.TempDir())

	s.SetDown(true)
	s.options.CacheDir = t.TempDir()
	s.install(s.expect(s.after(lock, "a"), "a:1"), t.TempDir())
}
