package backup

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"majordomo/test/machine"
	"majordomo/test/upstreambackup"
)

func writeArchive(t *testing.T, path string, members ...tar.Header) {
	var packed bytes.Buffer
	var compressor io.WriteCloser = gzip.NewWriter(&packed)
	if strings.HasSuffix(path, ".zstd") {
		compressor, _ = zstd.NewWriter(&packed)
	}
	archive := tar.NewWriter(compressor)
	for _, member := range members {
		member.Mode = 0o644
		must(t, archive.WriteHeader(&member))
		_, err := io.WriteString(archive, noise(1, int(member.Size)))
		must(t, err)
	}
	must(t, cmp.Or(archive.Close(), compressor.Close(), os.WriteFile(path, packed.Bytes(), 0o600)))
}

func TestImportTakesTheNewestWholeArchive(t *testing.T) {
	f, archives := newFixture(t), t.TempDir()
	writeArchive(t, archives+"/9.tar.zstd", tar.Header{Name: "jobs/nine"})
	writeArchive(t, archives+"/10.tar.gz", tar.Header{Name: "./jobs/ten", Size: 9}, tar.Header{Name: "init.groovy.d/x.groovy"},
		tar.Header{Name: "jobs/twin", Typeflag: tar.TypeLink, Linkname: "jobs/ten"})
	writeArchive(t, archives+"/11.tar.zstd", tar.Header{Name: "jobs/eleven", Size: 300_000})
	must(t, cmp.Or(os.Truncate(archives+"/11.tar.zstd", 200_000), os.WriteFile(archives+"/12.tar.zstd", nil, 0o600)))

	result := f.start(RestoreOptions{ImportFrom: archives})
	wantEqual(t, "archive, and those passed over", []any{result.Archive, len(result.Damage)}, []any{"10.tar.gz", 2})
	wantEqual(t, "paths", f.tree().paths(), []string{"jobs", "jobs/ten", "jobs/twin"})

	f.snapshot()
	if _, result = f.restored(RestoreOptions{ImportFrom: archives}); result.Archive != "" {
		t.Error("an archive was preferred to a snapshot")
	}
	got, _ := f.restored(RestoreOptions{ImportFrom: archives, Archive: 9})
	wantEqual(t, "archive by number", got.paths(), []string{"jobs", "jobs/nine"})
}

func TestArchiveCannotWriteOutsideTheHome(t *testing.T) {
	outside := tempDir(t)
	must(t, os.WriteFile(outside+"/file", []byte("intact"), 0o600))
	want := readTree(t, outside)
	link := func(target string) tar.Header {
		return tar.Header{Name: "jobs/link", Typeflag: tar.TypeSymlink, Linkname: target}
	}
	for name, members := range map[string][]tar.Header{
		"dots":            {{Name: "jobs/../../../" + filepath.Base(outside) + "/file", Size: 1}},
		"absolute":        {{Name: outside + "/file", Size: 1}},
		"beneath a link":  {link(outside), {Name: "jobs/link/file", Size: 1}},
		"onto a link":     {link(outside + "/file"), {Name: "jobs/link", Size: 1}},
		"directory link":  {link(outside + "/file"), {Name: "jobs/link", Typeflag: tar.TypeDir}},
		"hard link":       {{Name: "jobs/twin", Typeflag: tar.TypeLink, Linkname: outside + "/file"}, {Name: "jobs/twin", Size: 1}},
		"link at the top": {link(outside), {Name: "nodes", Typeflag: tar.TypeLink, Linkname: "jobs/link"}},
		"jobs is a file":  {{Name: "jobs", Size: 1}},
		"endless path":    {{Name: "jobs" + strings.Repeat("/a", maxPathSize)}},
		"hard link, soft": {link(outside), {Name: "jobs/twin", Typeflag: tar.TypeLink, Linkname: "jobs/link/file"}, {Name: "jobs/twin", Size: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			f, archives := newFixture(t), t.TempDir()
			writeArchive(t, archives+"/1.tar.gz", members...)
			_, err := f.store.Restore(t.Context(), f.home, RestoreOptions{ImportFrom: archives})
			if err == nil || runtime.GOOS == "linux" { // Elsewhere os.Root refuses first, in its own words.
				wantError(t, err, ErrDamaged)
			}
			wantEqual(t, "outside", readTree(t, outside), want)
			wantEqual(t, "home", f.tree().paths(), []string{"jobs"})
		})
	}
}

func TestImportFromUpstreamsScript(t *testing.T) {
	scripts, err := upstreambackup.Copy(machine.Require(t, "UPSTREAM_BACKUP_SCRIPTS"), t.TempDir())
	must(t, err)
	f, archives := newFixture(t), t.TempDir()
	f.addBuild("jobs/app", 1)
	f.addBuild("jobs/team/jobs/"+strings.Repeat("é ", 60), 4)
	must(t, cmp.Or(os.Symlink("1", f.path("jobs/app/builds/last")), os.Link(f.path("jobs/app/builds/1/log"), f.path("jobs/app/twin"))))
	for name := range f.tree() {
		must(t, os.Chtimes(f.path(name), time.Time{}, f.clock.Truncate(time.Second))) // Its archives keep whole seconds.
	}
	if output, err := scripts.Command(t.Context(), "backup.sh", f.home, archives, 7).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	want := f.tree()
	maps.DeleteFunc(want, func(name, _ string) bool { return name == "jobs/app/config.xml" })
	got, result := f.restored(RestoreOptions{ImportFrom: archives})
	wantEqual(t, "archive", result.Archive, "7.tar.zstd")
	wantEqual(t, "home", got, want)
}
