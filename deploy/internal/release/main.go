// Command release, run in the repository's root, builds everything that a release consists of.
package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
)

type release struct {
	version, commit string
	image           string
	platforms       []platform
	push            bool
	chartURL        string
	out, work       string
}

type platform struct{ os, arch string }

func main() {
	log.SetFlags(0)
	var r release
	flag.StringVar(&r.version, "version", "", "the version (default: the chart's)")
	flag.StringVar(&r.image, "image", "", "the manager's image, without a tag (default: the chart's)")
	flag.BoolVar(&r.push, "push", false, "push the image")
	flag.StringVar(&r.chartURL, "chart-url", "", "where the chart will be served (default: beside its index)")
	flag.StringVar(&r.out, "out", "dist", "the folder to put the release's folder in")
	platforms := flag.String("platforms", "linux/amd64", "a list of OS/ARCH")
	flag.Parse()
	if err := r.configure(*platforms); err != nil {
		log.Fatal(err)
	}
	if err := r.build(context.Background()); err != nil {
		log.Fatal(err)
	}
	log.Printf("release %s is in %s", r.version, r.out)
}

func (r *release) configure(platforms string) error {
	chart, err := readChart(chartFolder)
	if err != nil {
		return err
	}
	r.version = strings.TrimPrefix(cmp.Or(r.version, chart.Version), "v")
	if !regexp.MustCompile(`^\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`).MatchString(r.version) {
		return fmt.Errorf("VERSION=%s: use a version such as 1.2.3 or 1.2.3-rc.1", r.version)
	}
	r.image = cmp.Or(r.image, chart.Annotations[imageAnnotation])
	if _, err := name.NewRepository(r.image); err != nil {
		return fmt.Errorf("IMAGE=%s: use a name without a tag, such as registry.example.com/majordomo/manager", r.image)
	}
	if err := r.choosePlatforms(platforms); err != nil {
		return err
	}
	commit, err := exec.Command("git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*").Output()
	if err != nil {
		return fmt.Errorf("reading the commit: %w; build a release from a Git clone", err)
	}
	r.commit, r.out = strings.TrimSpace(string(commit)), filepath.Join(r.out, r.version)
	return nil
}

// choosePlatforms refuses now what would otherwise fail after minutes of compiling.
func (r *release) choosePlatforms(list string) error {
	known, err := exec.Command("go", "tool", "dist", "list").Output()
	if err != nil {
		return fmt.Errorf("asking Go for its platforms: %w", err)
	}
	for text := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		if !slices.Contains(strings.Fields(string(known)), text) {
			return fmt.Errorf("PLATFORMS has %q: use OS/ARCH as `go tool dist list` prints them, such as linux/arm64", text)
		}
		system, arch, _ := strings.Cut(text, "/")
		r.platforms = append(r.platforms, platform{system, arch})
	}
	if r.push && !slices.ContainsFunc(r.platforms, func(p platform) bool { return p.os == "linux" }) {
		return errors.New("there is no image to push: add a Linux platform to PLATFORMS")
	}
	return nil
}

func (r *release) build(ctx context.Context) (err error) {
	if r.work, err = os.MkdirTemp("", "release"); err != nil {
		return err
	}
	defer os.RemoveAll(r.work)
	if err := errors.Join(os.RemoveAll(r.out), os.MkdirAll(r.out, 0o755)); err != nil {
		return err
	}
	if err := r.packageChart(); err != nil {
		return err
	}
	for _, p := range r.platforms {
		log.Printf("building for %s/%s", p.os, p.arch)
		if err := r.compile(ctx, p); err != nil {
			return err
		}
	}
	return r.pack(ctx)
}

// pack turns the compiled programs into the release's files.
func (r *release) pack(ctx context.Context) error {
	for _, p := range r.platforms {
		if err := r.archive(p); err != nil {
			return err
		}
	}
	if err := r.buildImages(ctx); err != nil {
		return err
	}
	return r.writeChecksums()
}

func (r *release) writeChecksums() error {
	files, err := os.ReadDir(r.out)
	if err != nil {
		return err
	}
	var sums []byte
	for _, file := range files {
		content, err := os.ReadFile(filepath.Join(r.out, file.Name()))
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), file.Name())
	}
	return os.WriteFile(filepath.Join(r.out, "SHA256SUMS"), sums, 0o644)
}
