package plugins

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// archiveOf writes an archive with a manifest, and with entries that have headers only.
func archiveOf(t *testing.T, manifest string, entries ...zip.FileHeader) string {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	must(must(archive.Create("META-INF/MANIFEST.MF")).Write([]byte(manifest)))
	for _, entry := range entries {
		must(archive.CreateRaw(&entry))
	}
	path := filepath.Join(t.TempDir(), "a.hpi")
	if err := cmp.Or(archive.Close(), os.WriteFile(path, content.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantPhrase(t *testing.T, err error, phrase string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(err), phrase) {
		t.Errorf("got error %v, want %q", err, phrase)
	}
}

func TestLimitsOfAnArchive(t *testing.T) {
	const manifest = "Short-Name: a\nPlugin-Version: 1\n"
	long := make([]zip.FileHeader, 300)
	for i := range long {
		long[i] = zip.FileHeader{Name: fmt.Sprint(i), Comment: strings.Repeat("x", 60_000)}
	}
	if _, err := ReadArchive(archiveOf(t, manifest, append(long[:270:270], zip.FileHeader{Name: "z", UncompressedSize64: 4<<30 - 100})...)); err != nil {
		t.Errorf("just below the limits: %v", err)
	}
	_, err := ReadArchive(archiveOf(t, manifest, long...))
	wantPhrase(t, err, "list of files is larger than the limit of 16 MiB")
	_, err = ReadArchive(archiveOf(t, manifest, zip.FileHeader{Name: "z", UncompressedSize64: 1<<64 - 1}))
	wantPhrase(t, err, "content is larger than the limit of 4096 MiB")
}

func TestAPluginWithTooManyReleasesIsRefused(t *testing.T) {
	var text strings.Builder
	for i := range maxMembers + 1 {
		fmt.Fprintf(&text, `,"%d":0`, i)
	}
	doc := must(scanDocument("index", strings.NewReader(`{"plugins":{"a":{`+text.String()[1:]+"}}}"), &memorySpool{}, maxHistoryBytes))
	_, err := doc.children(doc.plugins["a"])
	wantPhrase(t, err, "more than 100000 entries")
}

func TestLimitsOfListsAndLocks(t *testing.T) {
	_, err := ParseWants(strings.NewReader(strings.Repeat("a", 1<<20)))
	wantPhrase(t, err, "write one plugin on each")
	_, err = ParseLock((&Lock{Core: "2.500"}).String() + strings.Repeat("# want a\n", maxLockLines))
	wantPhrase(t, err, "at most 20000 lines")
}

func TestAURLAloneIsNotQuoted(t *testing.T) {
	_, err := ParseWant("https://hush@example.com/a.hpi")
	if wantPhrase(t, err, "write name:URL"); strings.Contains(fmt.Sprint(err), "hush") {
		t.Errorf("the login is in %q", err)
	}
}
