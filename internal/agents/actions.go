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
	// A deleted workload can linger in listings; it is not asked to go again before this.
	lingerTime = 30 * time.Second
)

// A launch is an agent being created. It ends when a state shows, or should have shown, its node.
type launch struct{ doneAt time.Time }

type deletion struct {
	running bool
	doneAt  time.Time
}

// launch adds the nodes first: a refused agent would back off, and a workload without a node is an orphan.
func (p *Provisioner) launch(ctx context.Context, m *member, count int, now time.Time) {
	pool, nodes := m.pool, make([]NodeSpec, count)
	for i := range nodes {
		nodes[i] = NodeSpec{
			Selector: pool.selector(), Name: newAgentName(pool.Name), Pool: pool.ID, PoolName: pool.Name, Revision: pool.Revision,
			Executors: pool.Executors, SingleUse: pool.SingleUse, WorkDir: pool.WorkDir,
		}
	}
	m.launchedAt = now
	var secrets []string
	var err error
	added := make(chan struct{})
	p.spawn(ctx, func(ctx context.Context) func() {
		defer close(added)
		err = p.callJenkins(func() (err error) {
			secrets, err = p.Jenkins.Create(ctx, nodes...)
			return err
		})
		return func() {}
	})
	for i, node := range nodes {
		p.start(ctx, m, node.Name, func(ctx context.Context) error {
			if <-added; err != nil {
				return AsProblem(fmt.Errorf("adding a node to Jenkins: %w", err), ReasonJenkinsUnreachable)
			}
			return pool.Backend.Create(ctx, node.Name, secrets[i])
		})
	}
}

// start follows the creation of one agent, and undoes it if it fails.
func (p *Provisioner) start(ctx context.Context, m *member, name string, create func(context.Context) error) {
	pool, l := m.pool, &launch{}
	m.launches[name] = l
	p.spawn(ctx, func(ctx context.Context) func() {
		err := create(ctx)
		if err == nil {
			p.Log.Info("agent created", "pool", pool.Name, "agent", name)
			return func() { l.doneAt = time.Now() }
		}
		problem := AsProblem(err, ReasonBackendUnreachable)
		p.post(ctx, func() {
			m.starts.failed(problem)
			m.prepared = m.prepared && (problem.Reason != ReasonRefused && problem.Reason != ReasonForbidden)
		})
		// The agent may have started for all that; if it has a build by now, Jenkins keeps it.
		removed, _ := p.retire(ctx, name)
		return func() {
			l.doneAt = time.Now()
			if removed {
				delete(m.launches, name)
				p.recordRemoval(m, name)
			}
		}
	})
}

func (p *Provisioner) callJenkins(call func() error) error {
	p.jenkinsSlots <- struct{}{}
	defer func() { <-p.jenkinsSlots }()
	return call()
}

func (p *Provisioner) retire(ctx context.Context, name string) (removed bool, err error) {
	err = p.callJenkins(func() error {
		removed, err = p.Jenkins.Retire(ctx, name)
		return err
	})
	return removed, err
}

func (p *Provisioner) act(ctx context.Context, m *member, action Action, now time.Time) {
	name, pool := action.Node, m.pool.Name
	if now.Before(p.nodeRetries[name]) || m.launches[name] != nil {
		return
	}
	p.nodeRetries[name] = now.Add(callTimeout)
	if action.Verb != Drain {
		p.leaving[name] = true
	}
	if action.FailedStart {
		m.starts.failed(failedStart(action))
	}
	p.spawn(ctx, func(ctx context.Context) func() {
		removed, err := p.apply(ctx, action)
		if err != nil {
			p.Log.Warn("changing a node failed, and will be retried", "pool", pool, "agent", name, "error", err)
		} else if removed {
			p.Log.Info("agent removed", "pool", pool, "agent", name, "why", action.Why, "endedBuilds", action.Verb == Kill)
		}
		return func() {
			if p.view.nodes[name] != nil {
				p.nodeRetries[name] = time.Now().Add(time.Second)
			}
			if removed {
				p.recordRemoval(m, name)
			} else {
				delete(p.leaving, name)
			}
		}
	})
}

func (p *Provisioner) apply(ctx context.Context, action Action) (removed bool, err error) {
	switch action.Verb {
	case Drain:
		return false, p.callJenkins(func() error { return p.Jenkins.Drain(ctx, action.Node) })
	case Kill:
		err = p.callJenkins(func() error { return p.Jenkins.Kill(ctx, action.Node, action.Why) })
		return err == nil, err
	default:
		return p.retire(ctx, action.Node)
	}
}

func (p *Provisioner) recordRemoval(m *member, name string) {
	if p.view.nodes[name] != nil {
		p.leaving[name] = true
	}
	m.doom(name)
}

// doom notes that an agent's node is gone. Names are never used again, so that is final.
func (m *member) doom(name string) {
	if m.doomed[name] == nil {
		m.doomed[name] = &deletion{}
	}
}

// sweep deletes the workloads that have no node. A node is added before its workload, so a state
// that was asked for after the workload was listed settles the matter without any grace period.
func (p *Provisioner) sweep(ctx context.Context, m *member, now time.Time) {
	for name, listedAt := range m.workloads {
		if p.view.nodes[name] == nil && m.launches[name] == nil && p.view.askedAt.After(listedAt) {
			m.doom(name)
		}
	}
	if m.workloads == nil {
		return
	}
	backend := m.pool.Backend
	for name, d := range m.doomed {
		_, listed := m.workloads[name]
		switch {
		case d.running || m.launches[name] != nil:
		case !d.doneAt.IsZero():
			if now.Sub(d.doneAt) > lingerTime || !listed && m.surveyedAt.After(d.doneAt) {
				delete(m.doomed, name)
			}
		case !m.deletions.waiting(now):
			d.running = true
			p.spawn(ctx, func(ctx context.Context) func() {
				err := backend.Delete(ctx, name)
				return func() {
					d.running = false
					if err == nil {
						d.doneAt = time.Now()
					}
					m.recordDeletion(err)
				}
			})
		}
	}
}
