package images

import (
	"context"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"majordomo/internal/image"
	"majordomo/internal/plugins"
	"majordomo/test/cluster"
	"majordomo/test/machine"
	"majordomo/test/updatecenter"
)

// KeepSigningRoot makes this process's update centres sign with the root of earlier runs, so that the
// images that trust it stay the same. Call it before any update centre is used.
func KeepSigningRoot() error {
	return alone(func() error { return updatecenter.UseAuthority(machine.Cache("update-center.key")) })
}

// Install gives a local cluster this Jenkins under the stock images' names, and an update centre of its plugins.
func (p Parts) Install(ctx context.Context, local cluster.Cluster) error {
	controller, agent, err := p.Assemble(ctx)
	if err != nil {
		return err
	}
	return installStock(ctx, local, controller, agent, p.Plugins)
}

func installStock(ctx context.Context, local cluster.Cluster, controller, agent v1.Image, pluginDir string) error {
	center := updatecenter.New()
	if err := center.AddDir(pluginDir); err != nil {
		return err
	}
	podAgent, err := DefaultPodAgent(pluginDir)
	if err != nil {
		return err
	}
	if controller, err = withCenter(local, controller, center, "jenkins"); err != nil {
		return err
	}
	rebuilt, err := extend(controller, func(*v1.Config) {}, image.File{Path: RebuiltMark, Content: []byte(Rebuilt)})
	if err != nil {
		return err
	}
	return local.Import(ctx, map[string]v1.Image{Jenkins: controller, Rebuilt: rebuilt, Agent: agent, podAgent: agent})
}

// withCenter publishes an update centre in the cluster, and makes it the controller image's default,
// so that a resource needs no settings for it.
func withCenter(local cluster.Cluster, controller v1.Image, center *updatecenter.Center, folder string) (v1.Image, error) {
	if err := center.WriteDir(filepath.Join(local.Files(), folder), ""); err != nil {
		return nil, err
	}
	const root = "/usr/share/jenkins/update-center-root.pem"
	return extend(controller, func(config *v1.Config) {
		// Of two variables with one name, the engine takes the last.
		config.Env = append(config.Env, "JENKINS_UC="+cluster.FilesURL+"/"+folder, plugins.RootCAVariable+"="+root)
	}, image.File{Path: root, Content: updatecenter.RootPEM()})
}
