package agents

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"
)

// Status is what a pool's owner is told.
type Status struct {
	Counts
	Pool       string
	Generation int64
	// Problem is what is wrong, or nil.
	Problem *Problem
	// Limit says why the pool cannot grow, or is nil.
	Limit *Problem
	// Waiting and OldestQueued are those of Decision.
	Waiting      string
	OldestQueued int64
	// Released is set once nothing is left of a draining pool.
	Released bool
}

func (s Status) equal(other Status) bool {
	same := func(a, b *Problem) bool { return a == b || a != nil && b != nil && *a == *b }
	if !same(s.Problem, other.Problem) || !same(s.Limit, other.Limit) {
		return false
	}
	s.Problem, s.Limit = other.Problem, other.Limit
	return s == other
}

// Options configure a Provisioner.
type Options struct {
	Jenkins Jenkins
	Log     *slog.Logger
	// Report is called with each new status of a pool, and must not block.
	Report func(pool *Pool, status Status)
	// OwnsPrefix, if set, says that all pools whose ID starts with it are given to this
	// provisioner, so that other nodes with such an ID are left-overs.
	OwnsPrefix string
}

// A Provisioner serves the pools of one Jenkins.
//
// One goroutine owns all its fields. Each call to Jenkins or a back end runs on a goroutine of its
// own and sends back a function that records the result, so a slow back end holds up no other.
type Provisioner struct {
	Options
	wanted  chan []Pool
	results chan func()
	tasks   sync.WaitGroup
	// Adding and removing nodes contends for Jenkins' queue lock; more at once would not be faster.
	jenkinsSlots chan struct{}

	pools []*member
	view  jenkinsView
	// acting counts the verbs on nodes that are under way.
	acting int
	// nodeRetries holds, for each node with a verb under way or just refused, when to act on it again.
	nodeRetries map[string]time.Time
	// leaving holds the nodes that are being removed, or are gone while the view still shows them.
	leaving map[string]bool
	// strangers holds the other pools that the log has mentioned.
	strangers map[string]bool
}

// NewProvisioner returns a provisioner without pools.
func NewProvisioner(options Options) *Provisioner {
	return &Provisioner{
		Options:      options,
		wanted:       make(chan []Pool, 1),
		results:      make(chan func(), 256),
		jenkinsSlots: make(chan struct{}, 8),
		nodeRetries:  map[string]time.Time{},
		leaving:      map[string]bool{},
		strangers:    map[string]bool{},
	}
}

// SetPools replaces the pools. A pool that is left out is abandoned: drain it first.
// It must not be called concurrently with itself.
func (p *Provisioner) SetPools(pools []Pool) {
	select {
	case <-p.wanted:
	default:
	}
	p.wanted <- slices.Clone(pools)
}

// Run provisions until ctx ends. It leaves the agents running, for the next run to find.
func (p *Provisioner) Run(ctx context.Context) {
	defer p.tasks.Wait()
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case pools := <-p.wanted:
			p.adopt(ctx, pools)
		case record := <-p.results:
			record()
		case <-tick.C:
		}
		for len(p.results) > 0 {
			(<-p.results)()
		}
		p.step(ctx)
	}
}

// callTimeout bounds each task. It is above the longest wait for a state, and a back end's retries.
const callTimeout = 2 * time.Minute

// spawn runs task aside, then what it returns on the loop.
func (p *Provisioner) spawn(ctx context.Context, task func(context.Context) (record func())) {
	p.tasks.Go(func() {
		limited, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		p.post(ctx, task(limited))
	})
}

func (p *Provisioner) post(ctx context.Context, record func()) {
	select {
	case p.results <- record:
	case <-ctx.Done():
	}
}

func (p *Provisioner) adopt(ctx context.Context, pools []Pool) {
	slices.SortFunc(pools, func(a, b Pool) int { return cmp.Or(b.Priority-a.Priority, cmp.Compare(a.Name, b.Name)) })
	former := map[string]*member{}
	for _, m := range p.pools {
		former[m.pool.ID] = m
	}
	p.pools = nil
	for i := range pools {
		m := former[pools[i].ID]
		delete(former, pools[i].ID)
		if m == nil {
			m = newMember()
		}
		p.update(ctx, m, &pools[i])
		p.pools = append(p.pools, m)
	}
	for _, m := range former {
		m.stopWatch()
	}
	p.view.setPools(pools)
}

func (p *Provisioner) step(ctx context.Context) {
	now := time.Now()
	p.poll(ctx, now)
	for _, m := range p.pools {
		p.prepare(ctx, m, now)
		p.survey(ctx, m, now)
	}
	if !p.view.current {
		p.waitForJenkins(ctx, now)
		return
	}

	seen := Observation{State: p.view.state, Contact: p.view.contact()}
	for _, m := range p.pools {
		seen.Pools = append(seen.Pools, p.observe(m, now))
	}
	for i, decision := range Plan(seen) {
		p.carryOut(ctx, p.pools[i], decision, now)
	}
	p.retireLeftOvers(ctx, now)
}

// waitForJenkins lets a pool without workloads go, so that a broken Jenkins blocks no deletion.
func (p *Provisioner) waitForJenkins(ctx context.Context, now time.Time) {
	if p.view.problem == nil {
		return
	}
	for _, m := range p.pools {
		p.release(ctx, m, now)
		problem := cmp.Or(m.pool.Problem, m.preparation.problem, m.surveys.problem, p.view.problem)
		p.report(m, Status{Counts: m.status.Counts, Problem: problem, Limit: problem, Released: m.released})
	}
}

func (p *Provisioner) carryOut(ctx context.Context, m *member, decision Decision, now time.Time) {
	count := min(decision.Create, maxLaunches-len(m.launches))
	for left := count; left > 0; left -= nodesPerCall {
		p.launch(ctx, m, min(left, nodesPerCall), now)
	}
	if count > 0 {
		p.Log.Info("starting agents", "pool", m.pool.Name, "count", count, "queued", decision.Queued)
	}
	for _, action := range decision.Actions {
		p.act(ctx, m, action, now)
	}
	p.sweep(ctx, m, now)
	p.release(ctx, m, now)
	if problem := m.problem(now); problem != nil || m.prepared && m.workloads != nil || m.pool.Draining {
		p.report(m, Status{
			Counts: decision.Counts, Problem: problem, Limit: decision.Limit,
			Waiting: decision.Waiting, OldestQueued: decision.OldestQueued, Released: m.released,
		})
	}
}

func (p *Provisioner) report(m *member, status Status) {
	status.Pool, status.Generation = m.pool.Name, m.pool.Generation
	if m.reported && status.equal(m.status) {
		return
	}
	if problem := status.Problem; problem != nil && (m.status.Problem == nil || *m.status.Problem != *problem) {
		p.Log.Warn(problem.Message, "pool", m.pool.Name, "reason", problem.Reason)
	}
	m.status, m.reported = status, true
	if p.Report != nil {
		p.Report(m.pool, status)
	}
}

// retireLeftOvers removes the nodes of pools that were deleted by force, or that came back with a backup.
func (p *Provisioner) retireLeftOvers(ctx context.Context, now time.Time) {
	for id, nodes := range p.view.byPool {
		if slices.ContainsFunc(p.pools, func(m *member) bool { return m.pool.ID == id }) {
			continue
		}
		if p.OwnsPrefix == "" || !strings.HasPrefix(id, p.OwnsPrefix) {
			if !p.strangers[id] && len(p.strangers) < maxRemembered {
				p.Log.Info("an agent of another pool is left alone; if nothing serves that pool any more, run majordomo agents remove with its file", "agent", nodes[0].Name)
				p.strangers[id] = true
			}
			continue
		}
		gone := newMember()
		gone.pool = &Pool{ID: id, Name: id, Draining: true}
		c := clock{contact: p.view.contact(), boot: p.view.state.ReadyFor.Duration()}
		for _, node := range nodes {
			if action := judge(gone.pool, node, Workload{}, c); action.Verb != Keep {
				p.act(ctx, gone, action, now)
			}
		}
	}
}
