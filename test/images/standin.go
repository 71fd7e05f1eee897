package images

import (
	"context"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"majordomo/internal/image"
	"majordomo/test/cluster"
	"majordomo/test/updatecenter"
)

// StandIn names the image of test/standin, which is not Jenkins.
const StandIn = "localhost/jenkins-stand-in:local"

// InstallStandIn gives a local cluster the stand-in, with an update centre of empty base plugins.
func InstallStandIn(ctx context.Context, local cluster.Cluster) error {
	programs, err := Compile(ctx, runtime.GOARCH, "./test/standin")
	if err != nil {
		return err
	}
	busybox, err := exec.LookPath("busybox")
	if err != nil {
		return err
	}
	applets, err := busyboxApplets(ctx, nil)
	if err != nil {
		return err
	}
	scratch, err := image.Base(ctx, "scratch", runtime.GOARCH)
	if err != nil {
		return err
	}
	built, err := extend(scratch, func(config *v1.Config) {
		config.User, config.Env = "jenkins", []string{"PATH=/usr/bin"}
		controllerSettings(updatecenter.Core)(config)
		config.Entrypoint = []string{launcherPath}
	}, slices.Concat(controllerLayout(), applets, []image.File{
		{Path: "/tmp", Mode: 0o1777},
		{Path: "/bin", Link: "usr/bin"},
		{Path: "/usr/bin/busybox", From: busybox},
		{Path: launcherPath, From: filepath.Join(programs, "standin")},
		{Path: warPath, Content: updatecenter.WAR(updatecenter.Core)},
	})...)
	if err != nil {
		return err
	}
	center := updatecenter.New()
	for _, want := range basePlugins() {
		center.Add(updatecenter.Plugin{Name: want.Name, Version: "1.0"})
	}
	if built, err = withCenter(local, built, center, "stand-in"); err != nil {
		return err
	}
	return local.Import(ctx, map[string]v1.Image{StandIn: built})
}
