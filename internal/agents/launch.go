package agents

import (
	"context"
	"fmt"
	"time"
)

const (
	// More than this at once would outwait callTimeout behind a back end's rate limit.
	maxLaunches = 500
	// Jenkins goes through its whole queue after each call, and no build starts during one.
	nodesPerCall = 25
)

// A launch is an agent being created. It ends when a state shows, or should have shown, its node.
type launch struct{ doneAt time.Time }

// launch adds the nodes first: a refused agent would back off, and a workload without a node is an orphan.
func (p *Provisioner) launch(ctx context.Context, m *member, count int, now time.Time) {
	pool, nodes := m.pool, make([]NodeSpec, count)
	for i := range nodes {
		nodes[i] = NodeSpec{
			Selector: pool.selector(), Name: newAgentName(pool.Name), Pool: pool.ID, PoolName: pool.Name, Revision: pool.Revision,
			Executors: pool.Executors, SingleUse: pool.SingleUse, WorkDir: pool.WorkDir,
		}
		m.launches[nodes[i].Name] = &launch{}
	}
	m.launchedAt = now
	p.spawn(ctx, func(limited context.Context) func() {
		secrets, err := p.addNodes(limited, nodes)
		return func() {
			for i, node := range nodes {
				if err != nil {
					p.undoLaunch(ctx, m, node.Name, AsProblem(fmt.Errorf("adding a node to Jenkins: %w", err), ReasonJenkinsUnreachable))
				} else {
					p.startWorkload(ctx, m, pool, node.Name, secrets[i])
				}
			}
		}
	})
}

func (p *Provisioner) addNodes(ctx context.Context, nodes []NodeSpec) ([]string, error) {
	defer p.holdJenkinsSlot()()
	return p.Jenkins.Create(ctx, nodes...)
}

// startWorkload takes the pool as it was when the node got its revision.
func (p *Provisioner) startWorkload(ctx context.Context, m *member, pool *Pool, name, secret string) {
	p.spawn(ctx, func(limited context.Context) func() {
		if err := pool.Backend.Create(limited, name, secret); err != nil {
			return func() { p.undoLaunch(ctx, m, name, AsProblem(err, ReasonBackendUnreachable)) }
		}
		p.Log.Info("agent created", "pool", pool.Name, "agent", name)
		return func() { m.launches[name].doneAt = time.Now() }
	})
}

// undoLaunch only retires the node: the agent may have started for all that, and have a build by now.
func (p *Provisioner) undoLaunch(ctx context.Context, m *member, name string, problem *Problem) {
	m.starts.failed(problem)
	if problem.Reason == ReasonRefused || problem.Reason == ReasonForbidden {
		m.prepared = false
	}
	p.spawn(ctx, func(ctx context.Context) func() {
		removed, _ := p.apply(ctx, Action{Verb: Retire, Node: name})
		return func() {
			m.launches[name].doneAt = time.Now()
			if removed {
				delete(m.launches, name)
				p.recordRemoval(m, name)
			}
		}
	})
}
