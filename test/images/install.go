package images

import (
	"context"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"majordomo/test/cluster"
)

// Install gives a local cluster this Jenkins under the stock images' names, and an update centre of its plugins.
func (p Parts) Install(ctx context.Context, local cluster.Cluster) error {
	controller, agent, err := p.Assemble(ctx)
	if err != nil {
		return err
	}
	podAgent, err := DefaultPodAgent(p.Plugins)
	if err != nil {
		return err
	}
	return local.Import(ctx, map[string]v1.Image{Jenkins: controller, Agent: agent, podAgent: agent})
}
