package images

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"majordomo/api/v1alpha2"
	"majordomo/internal/image"
	"majordomo/internal/instance"
	"majordomo/internal/plugins"
	"majordomo/test/cluster"
	"majordomo/test/machine"
)

// Published is the official Jenkins, as the host fetched it.
type Published struct {
	controller, agent v1.Image
	pluginDir         string
}

// Fetch finds the official images and downloads the base plugins. The settings JENKINS_IMAGE,
// JENKINS_AGENT_IMAGE and JENKINS_UC name mirrors.
func Fetch(ctx context.Context) (published Published, err error) {
	if published.controller, err = image.Base(ctx, cmp.Or(machine.Setting("JENKINS_IMAGE"), Jenkins), runtime.GOARCH); err != nil {
		return published, err
	}
	if published.agent, err = image.Base(ctx, cmp.Or(machine.Setting("JENKINS_AGENT_IMAGE"), Agent), runtime.GOARCH); err != nil {
		return published, err
	}
	file, err := published.controller.ConfigFile()
	if err != nil {
		return published, err
	}
	var core string
	for _, variable := range file.Config.Env {
		if version, found := strings.CutPrefix(variable, "JENKINS_VERSION="); found {
			core = version
		}
	}
	published.pluginDir = machine.Cache("base-plugins")
	if err := fetchPlugins(ctx, core, published.pluginDir); err != nil {
		return published, fmt.Errorf("fetching the base plugins: %w", err)
	}
	return published, nil
}

// Install downloads the images' layers into a local cluster, and gives it an update centre of the plugins.
func (p Published) Install(ctx context.Context, local cluster.Cluster) error {
	return installStock(ctx, local, p.controller, p.agent, p.pluginDir)
}

func fetchPlugins(ctx context.Context, core, folder string) error {
	installer, err := plugins.New(plugins.Options{Getenv: machine.Setting, Core: core, CacheDir: machine.Cache("plugin-downloads")})
	if err != nil {
		return err
	}
	resolution, err := installer.Resolve(ctx, plugins.Request{Wants: basePlugins(), Latest: true})
	if err != nil {
		return err
	}
	if err := installer.Fetch(ctx, resolution.Lock); err != nil {
		return err
	}
	return installer.Install(resolution.Lock, folder)
}

// basePlugins are those of a resource that names none.
func basePlugins() []plugins.Want {
	defaults, _ := instance.New(&v1alpha2.Jenkins{ObjectMeta: metav1.ObjectMeta{Name: "a", Namespace: "a"}}, instance.Platform{}) // it is valid
	var wants []plugins.Want
	for _, plugin := range defaults.Plugins {
		wants = append(wants, plugins.Want{Name: plugin.Name})
	}
	return wants
}
