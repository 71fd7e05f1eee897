package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

func (r *release) programs(p platform) string { return filepath.Join(r.work, p.os+"_"+p.arch) }

func (r *release) compile(ctx context.Context, p platform) error {
	packages := "./cmd/majordomo"
	if p.os == "linux" {
		packages = "./cmd/..."
	}
	link := fmt.Sprintf("-s -w -X majordomo/internal/version.Version=%s -X majordomo/internal/version.Image=%s", r.version, r.image)
	cmd := exec.CommandContext(ctx, "go", "build", "-ldflags", link, "-o", r.programs(p)+string(filepath.Separator), packages)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.os, "GOARCH="+p.arch)
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("building for %s/%s: %w", p.os, p.arch, err)
	}
	return nil
}

func (r *release) archive(p platform) error {
	write, extension := writeTar, ".tar.gz"
	if p.os == "windows" {
		write, extension = writeZip, ".zip"
	}
	var archive bytes.Buffer
	if err := write(&archive, r.programs(p)); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(r.out, fmt.Sprintf("majordomo_%s_%s_%s%s", r.version, p.os, p.arch, extension)), archive.Bytes(), 0o644)
}

func writeZip(w io.Writer, programs string) error {
	archive := zip.NewWriter(w)
	return errors.Join(archive.AddFS(os.DirFS(programs)), archive.Close())
}

// writeTar leaves out times and owners, so that the same programs give the same bytes.
func writeTar(w io.Writer, programs string) error {
	compressor := gzip.NewWriter(w)
	archive := tar.NewWriter(compressor)
	for _, name := range []string{"majordomo", "ansible-operator"} {
		content, err := os.ReadFile(filepath.Join(programs, name))
		if errors.Is(err, os.ErrNotExist) && name != "majordomo" {
			continue // it is built only for Linux
		}
		if err == nil {
			err = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))})
		}
		if err == nil {
			_, err = archive.Write(content)
		}
		if err != nil {
			return err
		}
	}
	for _, name := range []string{"kubectl-majordomo", "kubectl_complete-majordomo"} {
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Typeflag: tar.TypeSymlink, Linkname: "majordomo"}); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressor.Close())
}
