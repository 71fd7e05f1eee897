package images

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"majordomo/internal/image"
)

// Names for the Jenkins Operator's images. The chart and the manager know the sidecar by its last part.
const (
	UpstreamManager = "localhost/jenkins-operator:upstream"
	UpstreamSidecar = "localhost/backup-pvc:upstream"
)

// sidecarPrograms are those that the backup scripts need GNU's versions of.
var sidecarPrograms = strings.Fields("bash tar zstd find mktemp sort tail")

// BuildUpstreamManager packs a static build of the Jenkins Operator.
func BuildUpstreamManager(ctx context.Context, program string) (v1.Image, error) {
	scratch, err := image.Base(ctx, "scratch", runtime.GOARCH)
	if err != nil {
		return nil, err
	}
	return extend(scratch, func(config *v1.Config) { config.User = "65532:65532" }, image.File{Path: "/manager", From: program, Mode: 0o755})
}

// BuildUpstreamSidecar packs the Jenkins Operator's backup scripts, unchanged, with this machine's programs.
func BuildUpstreamSidecar(ctx context.Context, scripts string) (v1.Image, error) {
	const bin = "/home/user/bin"
	files := []image.File{
		{Path: "/tmp", Mode: 0o1777}, {Path: "/usr/bin"}, {Path: "/usr/lib"},
		{Path: "/bin", Link: "usr/bin"}, {Path: "/lib", Link: "usr/lib"}, {Path: "/lib64", Link: "usr/lib"}, {Path: "/usr/lib64", Link: "lib"},
		{Path: "/usr/bin/sh", Link: "bash"},
	}
	for _, name := range slices.Concat(sidecarPrograms, []string{"busybox"}) {
		path, err := exec.LookPath(name)
		if err != nil {
			return nil, fmt.Errorf("the sidecar's image needs this machine's %s", name)
		}
		files = append(files, image.File{Path: "/usr/bin/" + name, From: path})
	}
	applets, err := busyboxApplets(ctx, sidecarPrograms)
	if err != nil {
		return nil, err
	}
	applets = slices.DeleteFunc(applets, func(file image.File) bool { return file.Path == "/usr/bin/sh" })
	files = slices.Concat(files, applets, sharedLibraries(ctx, files))
	for _, name := range []string{"backup.sh", "restore.sh", "get-latest.sh", "run.sh", "utils.sh"} {
		files = append(files, image.File{Path: bin + "/" + name, From: scripts + "/" + name, Mode: 0o755})
	}
	scratch, err := image.Base(ctx, "scratch", runtime.GOARCH)
	if err != nil {
		return nil, err
	}
	return extend(scratch, func(config *v1.Config) {
		config.User, config.Env, config.WorkingDir = "1000:1000", []string{"PATH=/usr/bin"}, bin
		config.Cmd = []string{"/bin/sh", "-c", "./run.sh"}
	}, files...)
}
