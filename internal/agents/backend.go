package agents

import (
	"context"
	"errors"
	"fmt"
)

// A Backend runs one pool's agents. It touches only what carries that pool's tag.
// Its methods are called concurrently, and each can be repeated.
type Backend interface {
	// Prepare checks access and settings, and makes what all the pool's agents share.
	Prepare(ctx context.Context) error
	// Create starts an agent. After an error, parts of it may exist.
	Create(ctx context.Context, name, secret string) error
	// Delete removes all that exists of an agent.
	Delete(ctx context.Context, name string) error
	// Survey returns what exists, which may lag, and the present health of the agents named in
	// inspect. It reports Absent only on proof.
	Survey(ctx context.Context, inspect []string) (map[string]Workload, error)
	// Release removes what Prepare made, once no agent is left.
	Release(ctx context.Context) error
}

// A Watcher is a Backend that can tell when a new Survey is worthwhile.
type Watcher interface {
	// Watch calls changed after each change, until ctx ends.
	Watch(ctx context.Context, changed func())
}

// Health is a back end's word on one agent. Only Jenkins knows whether an agent is ready.
type Health int

// The values of Health.
const (
	// Uninspected workloads are listed, and no more is known.
	Uninspected Health = iota
	Alive
	// Unstartable says nothing against an agent that has connected all the same.
	Unstartable
	// Dead agents exited, or were restarted with an empty disk.
	Dead
	// Stopping agents have been deleted, and may run on for their grace period.
	Stopping
	Absent
)

// A Workload is an agent's pod or Control Plane workload.
type Workload struct {
	Health Health
	// Message says why it died, or what it waits for.
	Message string
	// RestartedAt is set if it died and was started again, in Unix milliseconds.
	RestartedAt int64
}

// Why a pool cannot grow. These are the reasons of its conditions.
const (
	ReasonAtMax       = "AtMax"
	ReasonCooldown    = "Cooldown"
	ReasonSwitchedOff = "SwitchedOff"
	ReasonDraining    = "Draining"
	ReasonPreparing   = "Preparing"

	ReasonInvalidSpec        = "InvalidSpec"
	ReasonJenkinsUnreachable = "JenkinsUnreachable"
	ReasonBackendUnreachable = "BackendUnreachable"
	ReasonBadKey             = "BadKey"
	ReasonForbidden          = "Forbidden"
	ReasonRefused            = "Refused"
	ReasonQuotaExceeded      = "QuotaExceeded"
	ReasonAgentFailed        = "AgentFailed"
)

// A Problem is an error with a reason for a condition. Its message ends with the fix.
type Problem struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// Problemf makes a Problem.
func Problemf(reason, format string, args ...any) *Problem {
	return &Problem{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func (p *Problem) Error() string { return p.Message }

// AsProblem gives err the reason that it carries, or else fallback.
func AsProblem(err error, fallback string) *Problem {
	if problem, ok := errors.AsType[*Problem](err); ok {
		fallback = problem.Reason
	}
	return &Problem{Reason: fallback, Message: err.Error()}
}
