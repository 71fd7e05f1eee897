package agents_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"majordomo/internal/agents"
)

// fakeJenkins models the queue and the agent verbs. Its builds behave as Pipelines do: they outlast
// a restart, and hang on a dead agent until they are ended. test/standalone tests the real verbs.
type fakeJenkins struct {
	sync.Mutex
	// call wraps each verb, to delay it or make it fail.
	call func(ctx context.Context, verb string, effect func()) error

	boot, changes int64
	changed       chan struct{}
	bootedAt      time.Time
	down, quiet   bool
	// stalled keeps the queue from assigning builds.
	stalled bool
	queue   []*build
	nodes   map[string]*fakeNode
	// history holds every node there ever was.
	history []*fakeNode
}

type build struct {
	label    string
	length   time.Duration
	node     *fakeNode
	process  *process
	resuming bool
	// done is set once its work is, and result once Jenkins knows.
	done   bool
	result string
}

type fakeNode struct {
	agents.NodeSpec
	process                                              *process
	createdAt, connectedAt, firstAt, offlineAt, idleFrom time.Time
	running                                              []*build
	builds                                               int
	drained, finished, suspended, refuses                bool
}

// A process is one run of an agent's container.
type process struct {
	dead bool
	// Pings go unanswered from starvedAt; from frozenAt no byte comes at all.
	starvedAt, frozenAt time.Time
}

func newFakeJenkins() *fakeJenkins {
	return &fakeJenkins{changed: make(chan struct{}), nodes: map[string]*fakeNode{}, bootedAt: time.Now().Add(-time.Hour)}
}

func (j *fakeJenkins) change(mutate func()) {
	j.Lock()
	defer j.Unlock()
	mutate()
	j.schedule()
	j.changes++
	close(j.changed)
	j.changed = make(chan struct{})
}

func matches(expression string, pool agents.Selector) bool {
	if expression == "" {
		return pool.Unlabelled
	}
	return slices.ContainsFunc(strings.Split(expression, "||"), func(choice string) bool {
		return !slices.ContainsFunc(strings.Split(choice, "&&"), func(label string) bool { return !slices.Contains(pool.Labels, label) })
	})
}

func (j *fakeJenkins) schedule() {
	var available []*fakeNode
	for _, n := range j.nodes {
		if !j.down && !j.quiet && !j.stalled && n.process != nil && !n.suspended && len(n.running) < n.Executors {
			available = append(available, n)
		}
	}
	j.queue = slices.DeleteFunc(j.queue, func(b *build) bool {
		for _, n := range available {
			fenced := n.drained || n.SingleUse && n.builds > 0
			if len(n.running) < n.Executors && (b.resuming && b.node == n || !b.resuming && !fenced && matches(b.label, n.Selector)) {
				j.start(b, n)
				return true
			}
		}
		return false
	})
}

func (j *fakeJenkins) start(b *build, n *fakeNode) {
	n.running = append(n.running, b)
	if b.resuming {
		b.resuming = false
		j.finish(b)
		return
	}
	n.builds++
	b.node, b.process = n, n.process
	time.AfterFunc(b.length, func() {
		j.change(func() {
			b.done = !b.process.dead && b.process.frozenAt.IsZero()
			j.finish(b)
		})
	})
}

func (j *fakeJenkins) finish(b *build) {
	if n := b.node; b.done && b.result == "" && slices.Contains(n.running, b) {
		b.result, n.finished, n.idleFrom = "SUCCESS", n.SingleUse, time.Now()
		n.running = slices.DeleteFunc(n.running, func(other *build) bool { return other == b })
	}
}

func (j *fakeJenkins) enqueue(label string, length time.Duration) *build {
	b := &build{label: label, length: length}
	j.change(func() { j.queue = append(j.queue, b) })
	return b
}

// restart takes Jenkins down. Its builds queue for their nodes a while after it is back.
func (j *fakeJenkins) restart(downtime, untilResumed time.Duration) {
	var suspended []*build
	j.change(func() {
		j.down = true
		for _, n := range j.nodes {
			suspended = append(suspended, n.running...)
			n.running, n.process = nil, nil
		}
	})
	time.Sleep(downtime)
	j.change(func() {
		j.down, j.bootedAt = false, time.Now()
		j.boot++
		for _, n := range j.nodes {
			n.offlineAt, n.idleFrom, n.connectedAt = j.bootedAt, j.bootedAt, time.Time{}
		}
	})
	time.Sleep(untilResumed)
	j.change(func() {
		for _, b := range suspended {
			if b.resuming = j.nodes[b.node.Name] != nil; b.resuming {
				j.queue = append(j.queue, b)
			} else {
				b.result = "ABORTED"
			}
		}
	})
}

func (j *fakeJenkins) connect(name, secret string, p *process) {
	j.Lock()
	n := j.nodes[name]
	open := !j.down && n != nil && n.process == nil && !n.refuses && secret == "secret-of-"+name
	j.Unlock()
	if open {
		j.change(func() {
			n.process, n.connectedAt = p, time.Now()
			if n.firstAt.IsZero() {
				n.firstAt, n.idleFrom = n.connectedAt, n.connectedAt
			}
		})
	}
}

func (j *fakeJenkins) exited(name string, p *process) {
	j.change(func() {
		p.dead = true
		if n := j.nodes[name]; n != nil && n.process == p && p.frozenAt.IsZero() {
			n.process, n.offlineAt = nil, time.Now()
		}
	})
}

func (j *fakeJenkins) remove(name string) {
	n := j.nodes[name]
	if n == nil {
		return
	}
	for _, b := range n.running {
		b.result = "ABORTED"
	}
	j.queue = slices.DeleteFunc(j.queue, func(b *build) bool {
		if b.node == n {
			b.result = "ABORTED"
		}
		return b.node == n
	})
	n.running = nil
	delete(j.nodes, name)
}

func (j *fakeJenkins) wanted(n *fakeNode) bool {
	return n.builds > 0 && slices.ContainsFunc(j.queue, func(b *build) bool { return b.node == n })
}

var errDown = errors.New("connection refused")

func (j *fakeJenkins) verb(ctx context.Context, verb string, mutate func()) (err error) {
	callErr := j.call(ctx, verb, func() {
		j.change(func() {
			if err = errDown; !j.down {
				err = nil
				mutate()
			}
		})
	})
	return errors.Join(callErr, err)
}

func (j *fakeJenkins) Create(ctx context.Context, specs ...agents.NodeSpec) (secrets []string, err error) {
	err = j.verb(ctx, "create", func() {
		for _, spec := range specs {
			n := &fakeNode{NodeSpec: spec, createdAt: time.Now(), offlineAt: time.Now(), idleFrom: time.Now()}
			j.nodes[spec.Name], j.history = n, append(j.history, n)
			secrets = append(secrets, "secret-of-"+spec.Name)
		}
	})
	return secrets, err
}

func (j *fakeJenkins) Drain(ctx context.Context, name string) error {
	return j.verb(ctx, "drain", func() {
		if n := j.nodes[name]; n != nil {
			n.drained = true
		}
	})
}

func (j *fakeJenkins) Retire(ctx context.Context, name string) (removed bool, err error) {
	err = j.verb(ctx, "retire", func() {
		if n := j.nodes[name]; n == nil || len(n.running) == 0 && !j.wanted(n) {
			j.remove(name)
			removed = true
		}
	})
	return removed && err == nil, err
}

func (j *fakeJenkins) Kill(ctx context.Context, name, _ string) error {
	return j.verb(ctx, "kill", func() { j.remove(name) })
}

func (j *fakeJenkins) cursor() agents.Cursor {
	return agents.Cursor{Boot: strconv.FormatInt(j.boot, 10), Changes: j.changes}
}

func (j *fakeJenkins) State(ctx context.Context, query agents.Query) (state *agents.State, err error) {
	j.Lock()
	unchanged, changed := query.Since == j.cursor(), j.changed
	j.Unlock()
	if unchanged {
		select {
		case <-changed:
		case <-time.After(query.Wait.Duration()):
		case <-ctx.Done():
		}
	}
	err = j.call(ctx, "state", func() {
		j.Lock()
		defer j.Unlock()
		state = j.describe(query)
	})
	return state, err
}

func since(t time.Time) agents.Millis {
	if t.IsZero() {
		return 0
	}
	return agents.Millis(time.Since(t).Milliseconds())
}

func unix(t time.Time) int64 { return max(t.UnixMilli(), 0) }

func (j *fakeJenkins) describe(query agents.Query) *agents.State {
	state := &agents.State{Cursor: j.cursor(), Ready: !j.down, ReadyFor: since(j.bootedAt), QuietingDown: j.quiet}
	var labels []string
	for _, b := range j.queue {
		if b.resuming {
			continue
		}
		if !slices.Contains(labels, b.label) {
			var pools []int
			for i, pool := range query.Pools {
				if matches(b.label, pool) {
					pools = append(pools, i)
				}
			}
			labels, state.Matches = append(labels, b.label), append(state.Matches, pools)
		}
		state.Queue = append(state.Queue, slices.Index(labels, b.label))
	}
	for n := range maps.Values(j.nodes) {
		node := agents.Node{
			Name: n.Name, Pool: n.Pool, Revision: n.Revision, Executors: n.Executors, SingleUse: n.SingleUse, Age: since(n.createdAt),
			FirstConnectedAt: unix(n.firstAt), ConnectedAt: unix(n.connectedAt), Online: n.process != nil, Suspended: n.suspended, Drained: n.drained,
			Busy: len(n.running), Idle: len(n.running) == 0, IdleFor: since(n.idleFrom), Used: n.builds > 0, Finished: n.finished, Wanted: j.wanted(n),
		}
		if p := n.process; p != nil {
			node.Unanswered, node.Silent = max(since(p.starvedAt), since(p.frozenAt)), since(p.frozenAt)
		} else {
			node.OfflineFor = since(n.offlineAt)
		}
		state.Nodes = append(state.Nodes, node)
	}
	return state
}
