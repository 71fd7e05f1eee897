package agents

import (
	"context"
	"time"
)

const (
	// A back end's rate limit serves calls in order, so each deletion under way delays new agents and surveys.
	maxDeletions = 40
	// A deleted workload can linger in listings; it is not asked to go again before this.
	lingerTime = 30 * time.Second
	// maxRemembered bounds the names that a Jenkins can make us keep. A survey finds a workload that was left out.
	maxRemembered = 20_000
)

type deletion struct {
	running bool
	doneAt  time.Time
}

// doom notes that an agent's node is gone. Names are never used again, so that is final.
func (m *member) doom(name string) {
	if m.doomed[name] == nil && len(m.doomed) < maxRemembered {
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
		case !m.deletions.waiting(now) && m.deleting < maxDeletions:
			d.running = true
			m.deleting++
			p.spawn(ctx, func(ctx context.Context) func() {
				err := backend.Delete(ctx, name)
				return func() {
					d.running = false
					m.deleting--
					if err == nil {
						d.doneAt = time.Now()
					}
					m.recordDeletion(err)
				}
			})
		}
	}
}

// release runs once a draining pool has nothing left, by a survey made after its last deletion.
func (p *Provisioner) release(ctx context.Context, m *member, now time.Time) {
	if !m.pool.Draining || m.released || m.releasing || m.preparing || m.deletions.waiting(now) {
		return
	}
	if m.workloads == nil || m.changed || m.surveying || len(m.workloads)+len(m.launches) > 0 {
		return
	}
	if p.view.current && len(m.doomed)+len(p.view.byPool[m.pool.ID]) > 0 {
		return
	}
	m.releasing = true
	backend := m.pool.Backend
	p.spawn(ctx, func(ctx context.Context) func() {
		err := backend.Release(ctx)
		return func() {
			m.releasing, m.released = false, err == nil
			m.recordDeletion(err)
		}
	})
}

func (m *member) recordDeletion(err error) {
	if err != nil {
		m.deletions.failed(AsProblem(err, ReasonBackendUnreachable))
	} else {
		m.deletions = backoff{}
	}
}
