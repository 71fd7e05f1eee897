package backup

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func decoded(x index) (all []entry) {
	for _, e := range x.entries() {
		all = append(all, *e)
	}
	return all
}

// An index means the same once written again, and a catalog of it counts what its tree holds.
func FuzzAnIndexIsWrittenBackTheSame(f *testing.F) {
	var seed index
	for _, e := range []entry{
		{path: "jobs/a", mode: fs.ModeDir | 0o755}, {path: "jobs/a/log", mode: 0o644, modTime: -1, position: 512, length: 9, recent: true},
		{path: "jobs/a/log", position: 1536, offset: 9, length: 1}, {path: "jobs/a/last", mode: fs.ModeSymlink, position: 2048, target: "1"},
	} {
		seed = seed.add(&e, "")
	}
	f.Add([]byte(seed))
	f.Fuzz(func(t *testing.T, data []byte) {
		want := decoded(data)
		var again index
		previous := ""
		for i := range want {
			want[i].recent = want[i].recent && want[i].mode.IsRegular()
			again, previous = again.add(&want[i], previous), want[i].path
		}
		if got := decoded(again); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
		if index(data).check() == nil && slices.ContainsFunc(want, func(e entry) bool { return !filepath.IsLocal(e.path) }) {
			t.Fatalf("%v passed the check", want)
		}
		c := new(catalog)
		c.add(indexed{segment{Entries: len(want)}, data})
		if files, size := measure(&c.root); files != c.files || size != c.bytes {
			t.Fatalf("the tree has %d files of %d bytes, and the catalog counts %d of %d", files, size, c.files, c.bytes)
		}
	})
}

func measure(dir *node) (files, size int64) {
	for _, child := range dir.children() {
		innerFiles, innerSize := measure(child)
		if files, size = files+innerFiles, size+innerSize+child.size(); child.mode.IsRegular() {
			files++
		}
	}
	return files, size
}

// sealed gives any text the checksum that makes it a record.
func sealed(body string) []byte {
	return fmt.Appendf(nil, `{"record":%s,"sha256":%q}`, body, checksum([]byte(body)))
}

// A record is refused, or names only objects of the store and can be sealed again.
func FuzzARecordThatOpensIsSafeToFollow(f *testing.F) {
	f.Add(`{"version":1,"id":7,"kind":"snapshot","time":"2020-01-01T00:00:00Z","segments":[{"id":"a","indexLength":3,"dead":[[0,2]],"encrypted":true}]}`)
	s := openSmall(f, Options{Dir: "unused", Key: testKey()})
	f.Fuzz(func(t *testing.T, body string) {
		r, err := s.unseal(7, sealed(body))
		if err != nil || r.damage != nil {
			return
		}
		for _, of := range r.Segments {
			if name := of.indexName(); !isLocal(name) || topName(name) != dataFolder || of.IndexLength < 0 || of.IndexLength > maxIndexesSize {
				t.Fatalf("accepted %+v", of)
			}
		}
		r.Recipient = s.recipient()
		data, err := s.seal(r)
		if err != nil {
			return // JSON reads some times that it does not write.
		}
		again, err := s.unseal(7, data)
		must(t, errors.Join(err, again.damage))
		if second, _ := s.seal(again); !bytes.Equal(data, second) {
			t.Fatalf("%s became %s", data, second)
		}
	})
}

// Each line of the script is a member: its type, its name and its target.
func FuzzAnArchiveIsImportedWholeOrNotAtAll(f *testing.F) {
	f.Add("5 jobs\n0 jobs/a/log\n2 jobs/link /\n1 jobs/twin jobs/a/log\n0 other\n1 nodes/a jobs/link\n0 ./secrets/key")
	f.Add("2 jobs/up ../../outside\n0 jobs/up/file\n0 ../outside/file")
	f.Fuzz(func(t *testing.T, script string) {
		if strings.Count(script, "..") > 3 { // Even a faulty reader then stays inside the test's folder.
			return
		}
		base := filepath.Join(tempDir(t), "a/b/c")
		home, outside, archives := base+"/home", base+"/outside", base+"/archives"
		must(t, errors.Join(os.MkdirAll(home, 0o755), os.Mkdir(outside, 0o755), os.Mkdir(archives, 0o755), os.WriteFile(outside+"/file", nil, 0o600)))
		var packed bytes.Buffer
		archive := tar.NewWriter(&packed)
		for line := range strings.Lines(strings.ReplaceAll(script, " /", " "+outside+"/")) {
			if fields := append(strings.Split(strings.TrimSuffix(line, "\n"), " "), "", ""); fields[0] != "" {
				member := &tar.Header{Typeflag: fields[0][0], Name: fields[1], Linkname: fields[2], Mode: 0o755}
				if archive.WriteHeader(member) != nil {
					return
				}
			}
		}
		must(t, errors.Join(archive.Close(), os.WriteFile(archives+"/1.tar.zstd", zstd.EncodeTo(nil, packed.Bytes()), 0o600)))
		before := readTree(t, outside)

		_, err := openSmall(t, Options{Dir: archives}).Restore(t.Context(), home, RestoreOptions{ImportFrom: archives})
		wantEqual(t, "outside", readTree(t, outside), before)
		names, _ := os.ReadDir(home)
		for _, name := range names {
			if err != nil || name.Type() == fs.ModeSymlink || name.Name() != markName && !inScope(name.Name()) {
				t.Fatalf("the home holds %v, after error %v", name, err)
			}
		}
	})
}
