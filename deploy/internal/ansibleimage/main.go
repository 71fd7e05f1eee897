// Command ansibleimage, run in the repository's root, builds the base image of Ansible operators.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"majordomo/internal/ansible/packaging"
	"majordomo/internal/image"
	"majordomo/internal/version"
)

var (
	release       = flag.String("version", "", "the version and tag (default dev)")
	repository    = flag.String("image", "", "the image, without a tag (default ansible-operator, beside the manager's)")
	architectures = flag.String("architectures", "", "a list (default amd64 and arm64)")
	collections   = flag.String("collections", "", "folders that hold ansible_collections, in place of running ansible-galaxy")
	python        = flag.String("python", "python3", "this machine's Python, 3.11 to 3.13; the image gets the same minor version")
	from          = flag.String("from", "", "the image or archive to build on (default python:MINOR-slim)")
	out           = flag.String("out", "dist", "the folder for the archives")
	push          = flag.Bool("push", false, "push the image")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	version.Version = strings.TrimPrefix(cmp.Or(*release, version.Version), "v")
	name := packaging.BaseName()
	if *repository != "" {
		name = *repository + ":" + version.Version
	}
	work, err := os.MkdirTemp("", "ansibleimage")
	if err = errors.Join(err, os.MkdirAll(*out, 0o755)); err != nil {
		return err
	}
	defer os.RemoveAll(work)
	var images []v1.Image
	for architecture := range strings.FieldsSeq(strings.ReplaceAll(cmp.Or(*architectures, "amd64 arm64"), ",", " ")) {
		archive := filepath.Join(*out, fmt.Sprintf("ansible-operator-image_%s_linux_%s.tar", version.Version, architecture))
		log.Printf("building %s as %s", name, archive)
		built, err := build(ctx, filepath.Join(work, architecture), architecture)
		if err == nil {
			err = packaging.Save(archive, name, built)
		}
		if err != nil {
			return err
		}
		images = append(images, built)
	}
	if *push {
		return packaging.Push(ctx, name, images)
	}
	return nil
}

func build(ctx context.Context, work, architecture string) (v1.Image, error) {
	minor, err := packaging.PythonVersion(ctx, *python)
	if err != nil {
		return nil, err
	}
	base, err := image.Base(ctx, cmp.Or(*from, "python:"+minor+"-slim"), architecture)
	if err != nil {
		return nil, err
	}
	if config, err := base.ConfigFile(); err != nil {
		return nil, err
	} else if config.Architecture != architecture {
		return nil, fmt.Errorf("the image to build on is for %s; give -from one for %s, or add -architectures=%[1]s", config.Architecture, architecture)
	}
	stage := packaging.Stage{Folder: filepath.Join(work, "stage"), Python: *python, Architecture: architecture, Collections: filepath.SplitList(*collections)}
	if err := stage.Fill(ctx, base); err != nil {
		return nil, err
	}
	program := filepath.Join(work, "ansible-operator")
	compile := exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w -X majordomo/internal/version.Version="+version.Version, "-o", program, "./cmd/ansible-operator")
	compile.Env, compile.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+architecture), os.Stderr
	if err := compile.Run(); err != nil {
		return nil, fmt.Errorf("compiling for %s: %w", architecture, err)
	}
	return stage.Image(base, program, image.Layer)
}
