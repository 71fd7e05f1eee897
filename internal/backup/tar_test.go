package backup

import (
	"archive/tar"
	"bytes"
	"io/fs"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestHeadersAreTar(t *testing.T) {
	text := rapid.Custom(func(t *rapid.T) string {
		return "é\xff" + strings.Repeat("x", rapid.OneOf(rapid.IntRange(94, 100), rapid.IntRange(0, 1100)).Draw(t, "length"))
	})
	seeded(t, 300, func(t *rapid.T) {
		e := &entry{path: text.Draw(t, "path"), mode: fs.FileMode(rapid.IntRange(0, 0o777).Draw(t, "mode")), modTime: rapid.Int64().Draw(t, "time")}
		want := tar.Header{
			Format: tar.FormatGNU, Name: e.path, Mode: int64(e.mode), ModTime: time.Unix(max(e.modTime, 0)/1e9, 0),
			Typeflag: rapid.SampledFrom([]byte{tar.TypeReg, tar.TypeDir, tar.TypeSymlink}).Draw(t, "type"),
		}
		switch want.Typeflag {
		case tar.TypeDir:
			e.mode |= fs.ModeDir
		case tar.TypeSymlink:
			want.Linkname = text.Draw(t, "target")
			e.mode, e.target = e.mode|fs.ModeSymlink, want.Linkname
		default:
			want.Size = rapid.OneOf(rapid.Int64Range(1<<33-1, 1<<33), rapid.Int64Range(0, 1<<50)).Draw(t, "size")
			e.length = want.Size
		}
		header := bytes.NewReader(appendTarHeader(nil, e))
		got, err := tar.NewReader(header).Next()
		must(t, err)
		wantEqual(t, "header", *got, want)
		wantEqual(t, "bytes left over", header.Len(), 0)
	})
}
