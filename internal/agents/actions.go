package agents

import (
	"context"
	"time"
)

// More than this at once would outwait callTimeout behind Jenkins' queue lock.
const maxActions = 500

func (p *Provisioner) holdJenkinsSlot() (release func()) {
	p.jenkinsSlots <- struct{}{}
	return func() { <-p.jenkinsSlots }
}

func (p *Provisioner) act(ctx context.Context, m *member, action Action, now time.Time) {
	name, pool := action.Node, m.pool.Name
	if now.Before(p.nodeRetries[name]) || m.launches[name] != nil || p.acting >= maxActions {
		return
	}
	p.acting++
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
			p.acting--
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
	defer p.holdJenkinsSlot()()
	switch action.Verb {
	case Drain:
		return false, p.Jenkins.Drain(ctx, action.Node)
	case Kill:
		err = p.Jenkins.Kill(ctx, action.Node, action.Why)
		return err == nil, err
	default:
		return p.Jenkins.Retire(ctx, action.Node)
	}
}

func (p *Provisioner) recordRemoval(m *member, name string) {
	if p.view.nodes[name] != nil {
		p.leaving[name] = true
	}
	m.doom(name)
}
