// Package images makes the images that the local cluster needs, since it can pull none.
package images

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"majordomo/internal/image"
	"majordomo/test/machine"
)

// Compile builds static Linux programs of this repository, such as ./cmd/manager, and returns their
// folder. The folder is kept, so that an unchanged program is not linked again.
func Compile(ctx context.Context, architecture string, packages ...string) (string, error) {
	workTree := sha256.Sum256([]byte(machine.Repository()))
	folder := machine.Cache("programs", fmt.Sprintf("%s-%x", architecture, workTree[:4]))
	build := exec.CommandContext(ctx, "go", append([]string{"build", "-ldflags=-s -w", "-o", folder + "/"}, packages...)...)
	build.Dir = machine.Repository()
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+architecture)
	return folder, alone(func() error {
		if output, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("compiling %v: %w\n%s", packages, err, output)
		}
		return nil
	})
}

// Manager builds the manager's image from the work tree. Its tag follows its content, so that a
// Deployment rolls when the code has changed.
func Manager(ctx context.Context, architecture string, pack image.Packer) (built v1.Image, tag string, err error) {
	programs, err := Compile(ctx, architecture, "./cmd/manager", "./cmd/supervisor")
	if err != nil {
		return nil, "", err
	}
	if built, err = image.Manager(ctx, programs, architecture, pack); err != nil {
		return nil, "", err
	}
	id, err := built.ConfigName()
	if err != nil {
		return nil, "", err
	}
	return built, "dev-" + id.Hex[:12], nil
}
