package agents

import (
	"context"
	"time"
)

const (
	listInterval = 30 * time.Second
	// How often the back end is asked about an agent. One that Jenkins hears from needs it least.
	inspectSuspect = 3 * time.Second
	inspectBusy    = 15 * time.Second
	inspectIdle    = time.Minute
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

func (s *surveyor) inspectionDue(node *Node, now time.Time) bool {
	last, inspected := s.inspections[node.Name]
	_, listed := s.workloads[node.Name]
	interval := inspectIdle
	switch {
	case !node.connected() && node.Age.Duration() < inspectSuspect:
		return false
	case !inspected || last.connectedAt != node.ConnectedAt:
		return true
	case !node.Online || !listed || node.Unanswered.Duration() > pingLimit:
		interval = inspectSuspect
	case !node.Idle:
		interval = inspectBusy
	}
	return now.Sub(last.at) >= interval
}

func (p *Provisioner) survey(ctx context.Context, m *member, now time.Time) {
	backend, epoch := m.pool.Backend, m.epoch
	if backend == nil || m.surveying || m.surveys.waiting(now) || now.Sub(m.surveyedAt) < surveyGap {
		return
	}
	// A watcher inspects by listing, so asking about every agent costs it nothing more.
	_, watcher := backend.(Watcher)
	var inspect []string
	due := m.changed || m.workloads == nil || now.Sub(m.surveyedAt) >= listInterval || m.pool.Draining && !m.released && now.Sub(m.surveyedAt) >= inspectSuspect
	connectedAt := map[string]int64{}
	for _, node := range p.view.byPool[m.pool.ID] {
		if m.launches[node.Name] != nil || p.leaving[node.Name] {
			continue
		}
		wanted := p.view.current && m.inspectionDue(node, now)
		due = due || wanted
		if wanted || watcher {
			inspect, connectedAt[node.Name] = append(inspect, node.Name), node.ConnectedAt
		}
	}
	if !due {
		return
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
