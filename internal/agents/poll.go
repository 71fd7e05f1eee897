package agents

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"
)

const (
	// Deadlines are read off each state, so this is their precision.
	waitWithAgents = 3 * time.Second
	waitWithout    = 25 * time.Second
	// States are built under Jenkins' queue lock, so a long queue is read less often.
	pollGap        = 5 * time.Millisecond
	pollGapPerItem = 20 * time.Microsecond
)

// jenkinsView is the latest answer from Jenkins.
type jenkinsView struct {
	selectors []Selector
	// current is true if state answers for these selectors, and no poll has failed since.
	current bool
	problem *Problem
	state   *State
	nodes   map[string]*Node
	byPool  map[string][]*Node
	// The state was taken at some time between these two.
	askedAt, answeredAt time.Time
	contactSince        time.Time

	// cancel is set while a poll is under way.
	cancel context.CancelFunc
	polls  int
	// hurry makes the next poll answer at once.
	hurry   bool
	retryAt time.Time
}

func (v *jenkinsView) setPools(pools []Pool) {
	selectors := make([]Selector, len(pools))
	for i := range pools {
		selectors[i] = pools[i].selector()
	}
	if !reflect.DeepEqual(selectors, v.selectors) {
		v.selectors, v.current = selectors, false
		v.interrupt()
	}
}

func (v *jenkinsView) contact() time.Duration { return v.answeredAt.Sub(v.contactSince) }

func (p *Pool) selector() Selector {
	return Selector{Labels: append([]string{}, p.Labels...), Unlabelled: p.Unlabelled}
}

// interrupt gives up the poll that is under way.
func (v *jenkinsView) interrupt() {
	if v.cancel != nil {
		v.cancel()
		v.cancel = nil
		v.polls++
	}
}

func (p *Provisioner) poll(ctx context.Context, now time.Time) {
	v := &p.view
	if v.cancel != nil || now.Before(v.retryAt) || len(p.pools) == 0 {
		return
	}
	query, gap := Query{Pools: v.selectors}, pollGap
	if v.current && !v.hurry {
		wait := waitWithout
		if len(v.nodes) > 0 {
			wait = waitWithAgents
		}
		query.Since, query.Wait = v.state.Cursor, Millis(wait.Milliseconds())
		gap += time.Duration(len(v.state.Queue)+len(v.nodes)) * pollGapPerItem
	}
	ctx, v.cancel = context.WithCancel(ctx)
	poll := v.polls
	v.hurry = false
	p.spawn(ctx, func(ctx context.Context) func() {
		time.Sleep(gap)
		ctx, cancel := context.WithTimeout(ctx, query.Wait.Duration()+30*time.Second)
		defer cancel()
		askedAt := time.Now()
		state, err := p.Jenkins.State(ctx, query)
		return func() {
			if poll == v.polls {
				v.interrupt()
				p.recordState(state, askedAt, err)
			}
		}
	})
}

func (s *State) check(pools int) error {
	if !s.Ready {
		return errors.New("it is starting or stopping")
	}
	outside := func(indexes []int, length int) bool {
		return slices.ContainsFunc(indexes, func(i int) bool { return i < 0 || i >= length })
	}
	if len(s.WaitingSince) > len(s.Matches) || outside(s.Queue, len(s.Matches)) || slices.ContainsFunc(s.Matches, func(match []int) bool { return len(match) > pools || outside(match, pools) }) {
		return errors.New("its answer names pools or labels that do not exist")
	}
	return nil
}

func (p *Provisioner) recordState(state *State, askedAt time.Time, err error) {
	v, now := &p.view, time.Now()
	if err == nil {
		err = state.check(len(v.selectors))
	}
	if err != nil {
		v.problem = AsProblem(err, ReasonJenkinsUnreachable)
		v.problem.Message = "Jenkins cannot be used, so no agent is added or removed: " + v.problem.Message
		v.current, v.retryAt = false, now.Add(time.Second)
		if v.problem.Reason != ReasonJenkinsUnreachable {
			v.retryAt = now.Add(15 * time.Second)
		}
		return
	}
	if v.problem != nil || v.state == nil || v.state.Cursor.Boot != state.Cursor.Boot {
		v.contactSince = now
		clear(p.leaving)
	}
	former := v.nodes
	v.state, v.askedAt, v.answeredAt, v.current, v.problem = state, askedAt, now, true, nil
	v.nodes, v.byPool = make(map[string]*Node, len(state.Nodes)), map[string][]*Node{}
	for i := range state.Nodes {
		node := &state.Nodes[i]
		v.nodes[node.Name] = node
		v.byPool[node.Pool] = append(v.byPool[node.Pool], node)
	}

	members := make(map[string]*member, len(p.pools))
	for _, m := range p.pools {
		members[m.pool.ID] = m
	}
	for name, before := range former {
		node, m := v.nodes[name], members[before.Pool]
		switch {
		case node == nil:
			delete(p.leaving, name)
			delete(p.nodeRetries, name)
			if m != nil {
				m.doom(name)
			}
		case m != nil && node.connected() && !before.connected():
			m.starts.succeeded()
		}
	}
}
