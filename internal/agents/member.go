package agents

import (
	"cmp"
	"context"
	"time"
)

// Settings can be changed behind our back, but an unused pool should cost nothing.
const recheckInterval = 5 * time.Minute

// A member is a pool with what the provisioner has in hand for it. All of it can be lost.
type member struct {
	pool *Pool
	// epoch rises when the back end is replaced, which voids the answers still to come from the old one.
	epoch     int
	stopWatch context.CancelFunc

	prepared, preparing bool
	preparedAt          time.Time
	preparation         backoff

	surveyor
	launches   map[string]*launch
	launchedAt time.Time
	starts     backoff
	// doomed holds the agents whose nodes are gone, and whose workloads may not be.
	doomed    map[string]*deletion
	deleting  int
	deletions backoff

	releasing, released bool
	status              Status
	reported            bool
}

func newMember() *member {
	return &member{stopWatch: func() {}, launches: map[string]*launch{}, doomed: map[string]*deletion{}}
}

func (p *Provisioner) update(ctx context.Context, m *member, pool *Pool) {
	replaced := m.pool == nil || m.pool.Backend != pool.Backend
	m.pool = pool
	if !replaced {
		return
	}
	m.stopWatch()
	m.epoch++
	m.prepared, m.preparing, m.surveyor = false, false, surveyor{}
	m.preparation, m.starts, m.deletions = backoff{}, backoff{}, backoff{}
	if watcher, ok := pool.Backend.(Watcher); ok {
		ctx, m.stopWatch = context.WithCancel(ctx)
		p.tasks.Go(func() {
			watcher.Watch(ctx, func() { p.post(ctx, func() { m.changed = true }) })
		})
	}
}

func (p *Provisioner) prepare(ctx context.Context, m *member, now time.Time) {
	pool, epoch := m.pool, m.epoch
	due := !m.prepared || m.launchedAt.After(m.preparedAt) && now.Sub(m.preparedAt) > recheckInterval
	if !due || m.preparing || m.preparation.waiting(now) || pool.Backend == nil || pool.Problem != nil || pool.Draining {
		return
	}
	m.preparing = true
	p.spawn(ctx, func(ctx context.Context) func() {
		err := pool.Backend.Prepare(ctx)
		return func() {
			if epoch != m.epoch {
				return
			}
			m.preparing, m.prepared, m.preparedAt = false, err == nil, time.Now()
			if err != nil {
				m.preparation.failed(AsProblem(err, ReasonBackendUnreachable))
			} else {
				m.preparation = backoff{}
			}
		}
	})
}

func (m *member) problem(now time.Time) *Problem {
	m.starts.forgetIfOld(now)
	return cmp.Or(m.pool.Problem, m.preparation.problem, m.surveys.problem, m.starts.problem, m.deletions.problem)
}

func (p *Provisioner) observe(m *member, now time.Time) PoolObservation {
	seen := PoolObservation{
		Pool:      m.pool,
		Workloads: m.health(p.view.byPool[m.pool.ID]),
		Leaving:   p.leaving,
		Hold:      cmp.Or(m.pool.Problem, m.preparation.problem, m.surveys.problem),
		OnTrial:   m.starts.failures > 1,
	}
	switch {
	case seen.Hold != nil:
	case m.starts.waiting(now):
		seen.Hold = m.starts.problem
	case !m.prepared:
		seen.Hold, seen.Preparing = Problemf(ReasonPreparing, "the back end is being checked"), true
	}
	for name, l := range m.launches {
		shown := p.view.nodes[name] != nil
		switch {
		case !l.doneAt.IsZero() && shown:
			delete(m.launches, name)
		case !l.doneAt.IsZero() && p.view.askedAt.After(l.doneAt):
			delete(m.launches, name)
			m.doom(name)
		case !shown:
			seen.Launching++
		}
	}
	return seen
}
