package agents

import (
	"context"
	"slices"
	"time"
)

const (
	listInterval = 30 * time.Second
	// How often the back end is asked about an agent. One that Jenkins hears from needs it least.
	inspectSuspect = 3 * time.Second
	inspectBusy    = 15 * time.Second
	inspectIdle    = time.Minute
	// Each inspection is a request, and a long survey would hold up the news of a death.
	maxInspections = 100
	surveyGap      = 500 * time.Millisecond
)

// surveyor holds what a back end last showed.
type surveyor struct {
	// workloads holds when each was first listed. It is nil while the back end cannot be seen.
	workloads   map[string]time.Time
	inspections map[string]inspection

	surveying, changed bool
	surveyedAt         time.Time
	surveys            backoff
}

type inspection struct {
	Workload
	at time.Time
	// An agent that connects after an inspection began may have outlived its verdict.
	connectedAt int64
}

// health returns the verdicts that still hold.
func (s *surveyor) health(nodes []*Node) map[string]Workload {
	if s.workloads == nil {
		return nil
	}
	health := make(map[string]Workload, len(nodes))
	for _, node := range nodes {
		if last, ok := s.inspections[node.Name]; ok && last.connectedAt == node.ConnectedAt {
			health[node.Name] = last.Workload
		}
	}
	return health
}

// A watcher's verdicts hold until it tells of a change; others' grow old.
func (s *surveyor) inspectionDue(node *Node, watched bool, now time.Time) bool {
	last, inspected := s.inspections[node.Name]
	_, listed := s.workloads[node.Name]
	interval := inspectIdle
	switch {
	case !node.connected() && node.Age.Duration() < inspectSuspect:
		return false
	case !inspected || last.connectedAt != node.ConnectedAt:
		return true
	case watched:
		return false
	case !node.Online || !listed || node.Unanswered.Duration() > pingLimit:
		interval = inspectSuspect
	case !node.Idle:
		interval = inspectBusy
	}
	return now.Sub(last.at) >= interval
}

// toInspect chooses the agents for the next survey, and says whether any of them needs it.
func (p *Provisioner) toInspect(m *member, now time.Time) (nodes []*Node, due bool) {
	_, watched := m.pool.Backend.(Watcher)
	for _, node := range p.view.byPool[m.pool.ID] {
		if m.launches[node.Name] != nil || p.leaving[node.Name] {
			continue
		}
		wanted := p.view.current && m.inspectionDue(node, watched, now)
		// A watcher inspects by listing, so asking about every agent costs it nothing more.
		if due = due || wanted; wanted || watched {
			nodes = append(nodes, node)
		}
	}
	if watched || len(nodes) <= maxInspections {
		return nodes, due
	}
	// Builds that may have lost their agent come first, then whatever has waited longest.
	urgency := func(node *Node) time.Time {
		if last := m.inspections[node.Name]; node.Idle || node.Online && node.Unanswered.Duration() <= pingLimit && last.connectedAt == node.ConnectedAt {
			return last.at
		}
		return time.Time{}.Add(-time.Hour)
	}
	slices.SortFunc(nodes, func(a, b *Node) int { return urgency(a).Compare(urgency(b)) })
	return nodes[:maxInspections], due
}

func (p *Provisioner) survey(ctx context.Context, m *member, now time.Time) {
	backend, epoch, since := m.pool.Backend, m.epoch, now.Sub(m.surveyedAt)
	if backend == nil || m.surveying || m.surveys.waiting(now) || since < surveyGap {
		return
	}
	nodes, due := p.toInspect(m, now)
	emptying := m.pool.Draining && !m.released && len(p.view.byPool[m.pool.ID]) == 0 && since >= inspectSuspect
	if !due && !m.changed && !emptying && m.workloads != nil && since < listInterval {
		return
	}
	inspect, connectedAt := make([]string, len(nodes)), make(map[string]int64, len(nodes))
	for i, node := range nodes {
		inspect[i], connectedAt[node.Name] = node.Name, node.ConnectedAt
	}
	m.surveying, m.changed = true, false
	p.spawn(ctx, func(ctx context.Context) func() {
		found, err := backend.Survey(ctx, inspect)
		return func() {
			if epoch == m.epoch {
				p.recordSurvey(m, found, connectedAt, err)
			}
		}
	})
}

func (p *Provisioner) recordSurvey(m *member, found map[string]Workload, connectedAt map[string]int64, err error) {
	now := time.Now()
	m.surveying, m.surveyedAt = false, now
	if err != nil {
		m.workloads, m.inspections = nil, nil
		m.surveys.failed(AsProblem(err, ReasonBackendUnreachable))
		// A dead agent's build waits for the next survey, so only a refusal is retried slowly.
		if m.surveys.problem.Reason == ReasonBackendUnreachable {
			m.surveys.failures = min(m.surveys.failures, 2)
		}
		return
	}
	m.surveys = backoff{}
	workloads, inspections := make(map[string]time.Time, len(found)), make(map[string]inspection, len(found))
	for name, last := range m.inspections {
		if p.view.nodes[name] != nil {
			inspections[name] = last
		}
	}
	for name, workload := range found {
		if at, asked := connectedAt[name]; asked {
			inspections[name] = inspection{Workload: workload, at: now, connectedAt: at}
		}
		if workload.Health == Absent {
			continue
		}
		listedAt, known := m.workloads[name]
		if !known {
			listedAt = now
			if p.view.nodes[name] == nil && m.launches[name] == nil && m.doomed[name] == nil && p.view.current {
				p.view.interrupt()
				p.view.hurry = true
			}
		}
		workloads[name] = listedAt
	}
	m.workloads, m.inspections = workloads, inspections
}
