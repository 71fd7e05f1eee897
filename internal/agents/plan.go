package agents

import (
	"cmp"
	"slices"
	"time"
)

// An Observation is all that Plan looks at.
type Observation struct {
	State *State
	// Contact is how long Jenkins has answered without a break.
	Contact time.Duration
	// Pools are in the order of the Query, which is the order of preference.
	Pools []PoolObservation
}

// A PoolObservation is one pool, its back end, and what is under way for it.
type PoolObservation struct {
	Pool *Pool
	// Workloads is nil while the back end cannot be seen. Then nothing is removed.
	Workloads map[string]Workload
	// Launching counts agents being created whose nodes State does not show yet.
	Launching int
	// Leaving holds the nodes that are being removed.
	Leaving map[string]bool
	// Hold keeps the pool from growing.
	Hold *Problem
	// Preparing says that Hold is only the first check, which is worth waiting for.
	Preparing bool
	// OnTrial pools have failed repeatedly, and start one agent at a time until one connects.
	OnTrial bool
}

// Counts sums up a pool's work and agents.
type Counts struct {
	Queued, Starting, Idle, Busy int
}

// A Decision is what to do for one pool.
type Decision struct {
	Counts
	Create  int
	Actions []Action
	// Limit says why one more build would get no new agent, or is nil.
	Limit *Problem
	// Waiting is the back end's word on an agent that is slow to start.
	Waiting string
	// OldestQueued is when the oldest build that the pool could run was queued, in Unix milliseconds, or 0.
	OldestQueued int64
}

// ledger is the arithmetic of one pool.
type ledger struct {
	Decision
	PoolObservation

	agents int
	// spare counts executors, free or on their way, that no queued build has claimed.
	spare int
	// room counts the agents that may still be added in this round.
	room int
	// youngest is the age of the agent that began to start last.
	youngest time.Duration
	idle     []*Node
}

// Plan decides what each pool creates and removes. It does no I/O and keeps nothing.
func Plan(seen Observation) []Decision {
	ledgers := make([]ledger, len(seen.Pools))
	byID := make(map[string]*ledger, len(seen.Pools))
	for i, pool := range seen.Pools {
		ledgers[i].open(pool)
		byID[pool.Pool.ID] = &ledgers[i]
	}
	c := clock{contact: seen.Contact, boot: seen.State.ReadyFor.Duration()}
	for i := range seen.State.Nodes {
		if node := &seen.State.Nodes[i]; byID[node.Pool] != nil {
			byID[node.Pool].enter(node, c)
		}
	}
	for i := range ledgers {
		ledgers[i].measureRoom()
	}
	assign(seen.State, ledgers)
	for label, since := range slices.Backward(seen.State.WaitingSince) {
		for _, pool := range seen.State.Matches[label] {
			ledgers[pool].OldestQueued = since
		}
	}

	decisions := make([]Decision, len(ledgers))
	for i := range ledgers {
		ledgers[i].close()
		decisions[i] = ledgers[i].Decision
	}
	return decisions
}

func (l *ledger) open(pool PoolObservation) {
	l.PoolObservation = pool
	held := *pool.Pool
	held.Problem, l.Pool = pool.Hold, &held
	l.agents, l.Starting, l.spare = pool.Launching, pool.Launching, pool.Launching*pool.Pool.Executors
	if pool.Launching == 0 {
		l.youngest = pool.Pool.Cooldown
	}
}

func (l *ledger) enter(node *Node, c clock) {
	l.agents++
	if l.Leaving[node.Name] {
		return
	}
	workload := l.Workloads[node.Name]
	if action := judge(l.Pool, node, workload, c); action.Verb != Keep && (l.Workloads != nil || action.Verb == Drain) {
		l.Actions = append(l.Actions, action)
		if action.FailedStart && l.Hold == nil {
			l.Hold = failedStart(action)
		}
		if action.Verb != Drain {
			return
		}
	}
	executors := free(l.Pool, node, workload)
	l.spare += executors
	switch {
	case !node.Idle || node.Wanted:
		l.Busy++
	case !node.connected():
		l.Starting++
		l.youngest = min(l.youngest, node.Age.Duration())
		l.Waiting = cmp.Or(l.Waiting, workload.Message)
	case node.Online:
		l.Idle++
		if executors > 0 && !c.mayResume(node, buildGrace) {
			l.idle = append(l.idle, node)
		}
	}
}

func failedStart(action Action) *Problem {
	return Problemf(ReasonAgentFailed, "agent %s failed to start: %s", action.Node, action.Why)
}

func (l *ledger) measureRoom() {
	pool := l.Pool
	switch {
	case pool.Draining:
		l.Limit, l.spare = Problemf(ReasonDraining, "the pool is being removed, and waits for its builds to end"), 0
	case pool.Executors == 0:
		l.Limit, l.spare = Problemf(ReasonSwitchedOff, "executors is 0; raise it to switch the pool on"), 0
	case l.Hold != nil:
		l.Limit = l.Hold
	case l.OnTrial && l.Starting > 0, l.youngest < pool.Cooldown:
	case l.OnTrial, pool.Cooldown > 0:
		l.room = min(pool.Max-l.agents, 1)
	default:
		l.room = pool.Max - l.agents
	}
}

func (l *ledger) take() bool {
	if l.spare > 0 || l.grow() {
		l.spare--
	} else if !l.Preparing || l.Limit != l.Hold {
		return false
	}
	l.Queued++
	return true
}

func (l *ledger) grow() bool {
	if l.room <= 0 {
		return false
	}
	l.room--
	l.agents++
	l.Create++
	l.Starting++
	l.spare += l.Pool.Executors
	return true
}

func (l *ledger) warm() int { return l.Pool.Warm * l.Pool.Executors }

func (l *ledger) close() {
	pool, warm := l.Pool, l.warm()
	for l.spare < warm && l.room > 0 {
		l.grow()
	}
	if l.Workloads != nil {
		l.retireSurplus(warm)
	}
	switch {
	case l.Limit != nil || l.room > 0:
	case l.agents >= pool.Max:
		l.Limit = Problemf(ReasonAtMax, "the pool has its %d agents; raise max to run more builds at once", pool.Max)
	case l.OnTrial:
		l.Limit = Problemf(ReasonAgentFailed, "after repeated failures, agents start one at a time until one connects")
	default:
		l.Limit = Problemf(ReasonCooldown, "agents start one at a time; remove cooldown to start them at once")
	}
}

func (l *ledger) retireSurplus(warm int) {
	slices.SortStableFunc(l.idle, func(a, b *Node) int { return cmp.Compare(b.IdleFor, a.IdleFor) })
	excess := l.Starting + l.Idle + l.Busy - l.Pool.Max
	for _, node := range l.idle {
		idledOut := node.IdleFor.Duration() > l.Pool.IdleTimeout && l.spare-node.Executors >= warm
		if !idledOut && excess <= 0 {
			return
		}
		l.Actions = append(l.Actions, Action{Verb: Retire, Node: node.Name, Why: "it is idle and not needed"})
		l.spare -= node.Executors
		l.Idle--
		excess--
	}
}
