package images

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"majordomo/internal/ansible/packaging"
	"majordomo/internal/image"
	"majordomo/test/machine"
)

// Memcached is the name under which examples/memcached runs it.
const Memcached = "docker.io/library/memcached:1.6-alpine"

// ErrNoAnsible says that a part of the Ansible images is not installed.
var ErrNoAnsible = errors.New("Ansible or memcached is not installed: run `make tools`")

// AnsibleBase builds the real base image from the work tree, on this machine's Python in place of python:slim.
// Its first call installs Python packages, so it must come outside the cluster's network.
func AnsibleBase(ctx context.Context) (v1.Image, error) {
	stage, python, err := StageAnsible(ctx)
	if err != nil {
		return nil, err
	}
	programs, err := Compile(ctx, runtime.GOARCH, "./cmd/ansible-operator")
	if err != nil {
		return nil, err
	}
	return stage.Image(python, filepath.Join(programs, "ansible-operator"), image.UncompressedLayer)
}

// StageAnsible does the slow part of AnsibleBase, and keeps it in the cache.
func StageAnsible(ctx context.Context) (stage packaging.Stage, python v1.Image, err error) {
	installed, err := filepath.EvalSymlinks(machine.Cache("ansible"))
	if _, missing := exec.LookPath("memcached"); err != nil || missing != nil {
		return stage, nil, ErrNoAnsible
	}
	stage = packaging.Stage{
		Python: filepath.Join(installed, "current", "bin", "python3"), Architecture: runtime.GOARCH,
		Collections: []string{filepath.Join(installed, "collections")},
	}
	if python, err = pythonImage(ctx, stage.Python); err != nil {
		return stage, nil, err
	}
	recipe, err := os.ReadFile(machine.Repository("internal", "ansible", "packaging", "base.go"))
	kept := filepath.Join(installed, fmt.Sprintf("stage-%.4x", sha256.Sum256(recipe)))
	if _, absent := os.Stat(kept); err == nil && absent != nil {
		if stage.Folder, err = os.MkdirTemp(installed, "partial-"); err != nil {
			return stage, nil, err
		}
		defer os.RemoveAll(stage.Folder)
		if err = stage.Fill(ctx, python); err == nil {
			_ = os.Rename(stage.Folder, kept) // another process may have been first
		}
	}
	stage.Folder = kept
	return stage, python, err
}

// pythonImage has an interpreter and its standard library in /usr/local, as python:slim does.
func pythonImage(ctx context.Context, python string) (v1.Image, error) {
	output, err := exec.CommandContext(ctx, python, "-c", `import os, sys; print(os.path.realpath(sys.executable), os.path.dirname(os.__file__), sep="\n")`).Output()
	if err != nil {
		return nil, fmt.Errorf("asking %s where it lies: %w", python, err)
	}
	interpreter, library, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
	files := []image.File{{Path: "/usr/local/bin/python3", From: interpreter}}
	locales, _ := filepath.Glob("/usr/lib/locale/C.*") // Ansible insists on UTF-8
	for _, locale := range locales {
		files = append(files, image.File{Path: locale, From: locale})
	}
	err = filepath.WalkDir(library, func(path string, entry os.DirEntry, err error) error {
		unused := []string{"__pycache__", "site-packages", "dist-packages", "test", "tests", "idlelib", "idle_test", "lib2to3", "tkinter", "turtledemo", "pydoc_data"}
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (slices.Contains(unused, entry.Name()) || strings.HasPrefix(entry.Name(), "config-")):
			return filepath.SkipDir
		case entry.Type().IsRegular():
			files = append(files, image.File{Path: "/usr/local/lib/" + filepath.Base(library) + strings.TrimPrefix(path, library), From: path})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	// Wheels expect these of every system, though the interpreter may not load them.
	for _, library := range sharedLibraries(ctx, files[:1]) {
		if filepath.Base(library.From) == "libc.so.6" {
			for _, name := range []string{"libgcc_s.so.1", "libpthread.so.0", "libdl.so.2", "librt.so.1"} {
				files = append(files, image.File{Path: "/usr/lib/" + name, From: filepath.Join(filepath.Dir(library.From), name)})
			}
		}
	}
	return hostImage(ctx, files)
}

// MemcachedImage holds this machine's memcached.
func MemcachedImage(ctx context.Context) (v1.Image, error) {
	program, err := exec.LookPath("memcached")
	if err != nil {
		return nil, ErrNoAnsible
	}
	return hostImage(ctx, []image.File{{Path: "/usr/local/bin/memcached", From: program}})
}

// hostImage gives files of this machine a shell, and the libraries that they load.
func hostImage(ctx context.Context, files []image.File) (v1.Image, error) {
	busybox, err := exec.LookPath("busybox")
	if err != nil {
		return nil, err
	}
	applets, err := busyboxApplets(ctx, nil)
	if err != nil {
		return nil, err
	}
	programs := slices.DeleteFunc(slices.Clone(files), func(file image.File) bool { return strings.HasSuffix(file.Path, ".py") })
	layer, err := image.UncompressedLayer(slices.Concat([]image.File{
		{Path: "/tmp", Mode: 0o1777}, {Path: "/usr/lib"}, {Path: "/usr/bin/busybox", From: busybox},
		{Path: "/bin", Link: "usr/bin"}, {Path: "/lib", Link: "usr/lib"}, {Path: "/lib64", Link: "usr/lib"}, {Path: "/usr/lib64", Link: "lib"},
	}, applets, files, sharedLibraries(ctx, programs))...)
	if err != nil {
		return nil, err
	}
	scratch, err := image.Base(ctx, "scratch", runtime.GOARCH)
	if err != nil {
		return nil, err
	}
	return image.Build(scratch, func(config *v1.Config) { config.Env = []string{"PATH=/usr/local/bin:/usr/bin"} }, layer)
}
