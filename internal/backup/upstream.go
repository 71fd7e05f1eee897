package backup

import (
	"archive/tar"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// upstreamArchive is a backup made by the Jenkins Operator's backup-pvc sidecar.
type upstreamArchive struct {
	number int64
	path   string
}

// listArchives returns the highest number first and, as upstream does, gzip before zstd.
func listArchives(dir string) (archives []upstreamArchive, err error) {
	if dir == "" {
		return nil, nil
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("looking for archives to import: %w", err)
	}
	for _, file := range files {
		digits, format, _ := strings.Cut(file.Name(), ".tar.")
		if number, err := strconv.ParseInt(digits, 10, 64); err == nil && (format == "gz" || format == "zstd") {
			archives = append(archives, upstreamArchive{number, filepath.Join(dir, file.Name())})
		}
	}
	slices.SortStableFunc(archives, func(a, b upstreamArchive) int { return cmp.Compare(b.number, a.number) })
	return archives, nil
}

func (r *restore) stageArchive(ctx context.Context, s *Store, archives []upstreamArchive) error {
	if r.Archive > 0 {
		if archives = slices.DeleteFunc(archives, func(a upstreamArchive) bool { return a.number != r.Archive }); len(archives) == 0 {
			return fmt.Errorf("%d.tar.zstd or %[1]d.tar.gz was %w in %q", r.Archive, ErrNotFound, r.ImportFrom)
		}
	}
	for _, archive := range archives {
		err := r.importArchive(ctx, s, archive.path)
		if !errors.Is(err, ErrDamaged) {
			if err == nil {
				r.result.Archive = filepath.Base(archive.path)
			}
			return err
		}
		r.result.Damage = append(r.result.Damage, fmt.Sprintf("%s is %s", filepath.Base(archive.path), err))
	}
	return fmt.Errorf("%w: no archive in %s can be restored (%s): move them away to start without history", ErrDamaged, r.ImportFrom, r.result.Damage[0])
}

func (r *restore) importArchive(ctx context.Context, s *Store, file string) error {
	body, err := os.Open(file)
	if err != nil {
		return err
	}
	defer body.Close()
	source := &fetch{ctx: ctx, body: body, hash: io.Discard}
	plain, err := decompress(source, file)
	if err != nil {
		return cmp.Or(source.failure, damage(err))
	}
	defer plain.Close()
	if err := r.untar(s, plain); err != nil {
		return cmp.Or(source.failure, err)
	}
	return nil
}

func decompress(source io.Reader, name string) (io.ReadCloser, error) {
	if strings.HasSuffix(name, ".gz") {
		return gzip.NewReader(source)
	}
	decoder, err := zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

func (r *restore) untar(s *Store, plain io.Reader) error {
	root, err := r.openStaging()
	if err != nil {
		return err
	}
	defer root.Close()
	out := root.newUnpacker()
	defer out.cursor.Close()
	s.startProgress(0)
	archive, holdsJobs, holdsJob := tar.NewReader(plain), false, false
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return damage(err)
		}
		name := path.Clean(header.Name)
		if name != "." && !isLocal(name) {
			return fmt.Errorf("%w: it names %q, which is outside the home", ErrDamaged, header.Name)
		}
		if len(name) > maxPathSize {
			return fmt.Errorf("%w: it names %.80q..., a path of more than %d bytes", ErrDamaged, name, maxPathSize)
		}
		holdsJobs = holdsJobs || topName(name) == jobsFolder
		if wanted, found := r.wants(name); wanted && inScope(name) {
			if err := r.importMember(out, name, header, damageReader{archive}); err != nil {
				return err
			}
			holdsJob = holdsJob || found
			s.files.Store(out.files)
			s.bytes.Store(out.bytes)
		}
	}
	// The compressor's checksum comes after tar's end.
	if _, err := io.Copy(io.Discard, plain); err != nil {
		return damage(err)
	}
	switch {
	case !holdsJobs:
		return fmt.Errorf("%w: it holds no jobs directory", ErrDamaged)
	case !holdsJob:
		return r.jobNotFound("the archive")
	}
	r.result.Files, r.result.Bytes = out.files, out.bytes
	return r.checkStagedTop()
}

// checkStagedTop looks at what came of the members, since a hard link takes its kind from another.
func (r *restore) checkStagedTop() error {
	names, err := os.ReadDir(r.staging)
	for _, name := range names {
		switch {
		case name.Type() == fs.ModeSymlink:
			return errLinkAtTop(name.Name())
		case name.Name() == jobsFolder && !name.IsDir():
			return fmt.Errorf("%w: its %s is no directory", ErrDamaged, jobsFolder)
		}
	}
	return err
}

func (r *restore) importMember(out *unpacker, name string, header *tar.Header, content io.Reader) (err error) {
	e := &entry{path: name, mode: fs.FileMode(header.Mode).Perm(), modTime: header.ModTime.UnixNano(), length: header.Size, target: header.Linkname}
	switch header.Typeflag {
	case tar.TypeDir:
		e.mode |= fs.ModeDir
	case tar.TypeSymlink:
		e.mode |= fs.ModeSymlink
	case tar.TypeLink:
		return r.importHardLink(out, name, header.Linkname)
	case tar.TypeReg, tar.TypeGNUSparse:
	default:
		return nil
	}
	err = out.unpack(e, content, false)
	if errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP) {
		return fmt.Errorf("%w: it writes %q through a link", ErrDamaged, name)
	}
	return err
}

func (r *restore) importHardLink(out *unpacker, name, target string) error {
	root, err := os.OpenRoot(r.staging)
	if err != nil {
		return err
	}
	defer root.Close()
	if _, _, err = out.cursor.Parent(name); err == nil {
		err = root.Link(target, name)
	}
	if err != nil && r.Job != "" {
		return fmt.Errorf("%s is a hard link to %s, outside the job: restore the whole archive", name, target)
	}
	out.files++
	return damage(err)
}

// damageReader marks its reader's errors as damage, apart from those of the writer beside it.
type damageReader struct{ io.Reader }

func (d damageReader) Read(data []byte) (int, error) {
	n, err := d.Reader.Read(data)
	if err != io.EOF { //nolint:errorlint // Readers return it bare.
		err = damage(err)
	}
	return n, err
}
