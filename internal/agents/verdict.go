package agents

import (
	"cmp"
	"fmt"
	"time"
)

const (
	// Another provisioner, or a request of one that crashed, may be about to create the workload.
	creationGrace = 15 * time.Second
	// A ping this old makes an agent suspect: it is no longer counted on.
	pingLimit          = 5 * time.Second
	idlePingLimit      = time.Minute
	idleReconnectGrace = 30 * time.Second
	// Builds starve CPUs, and Pipeline itself waits this long for an agent to come back.
	buildGrace = 5 * time.Minute
	// Pipelines queue for their nodes soon after a boot. A dead node waits for that, to end its build.
	resumeQueueGrace = 20 * time.Second
)

// A Verb is something to do to a node.
type Verb int

// The verbs. Retire and Kill are followed by the deletion of the workload.
const (
	Keep Verb = iota
	Drain
	Retire
	Kill
)

// An Action changes one node.
type Action struct {
	Verb Verb
	Node string
	Why  string
	// FailedStart marks an agent that never connected, which counts against its pool.
	FailedStart bool
}

// clock holds the two times by which deadlines are paused.
type clock struct {
	// contact is how long Jenkins has answered without a break: an agent may have been cut off as we were.
	contact time.Duration
	boot    time.Duration
}

func (c clock) elapsed(span Millis) time.Duration { return min(span.Duration(), c.contact) }

// mayResume reports whether a Pipeline from before Jenkins' restart could still come back to the node.
func (c clock) mayResume(node *Node, within time.Duration) bool {
	return node.Used && !node.Finished && c.boot < within && node.Age.Duration() > c.boot
}

// judge decides a node's fate, but for idling out, which depends on demand.
func judge(pool *Pool, node *Node, workload Workload, c clock) Action {
	working := !node.Idle || node.Wanted
	if action, dead := judgeDead(node, workload, c, working); dead {
		return action
	}
	if working {
		return judgeWorking(pool, node, c)
	}
	if c.mayResume(node, buildGrace) {
		return drainIfUnwanted(pool, node)
	}
	action := Action{Verb: Retire, Node: node.Name}
	switch {
	case node.SingleUse && node.Used:
		action.Why = "its build has ended"
	case unwanted(pool, node):
		action.Why = "its pool has changed, or it was drained"
	case !node.connected() && c.elapsed(node.Age) > pool.ConnectTimeout:
		action.FailedStart = true
		action.Why = fmt.Sprintf("it did not connect in %s: %s", pool.ConnectTimeout,
			cmp.Or(workload.Message, "check that it can reach jenkinsURL, and that proxies pass WebSockets"))
	case node.connected() && !node.Online && c.elapsed(node.OfflineFor) > idleReconnectGrace:
		action.Why = "it lost its connection"
	case c.elapsed(node.Unanswered) > idlePingLimit:
		action.Why = "it stopped answering pings"
	case (node.Suspended || node.Revision != pool.Revision) && node.connected() && node.IdleFor.Duration() > pool.IdleTimeout:
		action.Why = "it is out of service, and has idled out"
	default:
		action.Verb = Keep
	}
	return action
}

func judgeDead(node *Node, workload Workload, c clock, working bool) (Action, bool) {
	action := Action{Verb: Retire, Node: node.Name}
	switch {
	case died(node, workload):
		action.Why, action.FailedStart = workload.Message, !node.connected()
	case deleted(node, workload) && working && node.Online && node.Unanswered.Duration() <= pingLimit:
		// Its builds may yet finish: in a grace period, or in another cluster than the one we look at.
		if node.Drained || node.SingleUse {
			return Action{}, true
		}
		return Action{Verb: Drain, Node: node.Name, Why: "its pod or workload was deleted"}, true
	case deleted(node, workload):
		action.Why = "its pod or workload was deleted"
	default:
		return Action{}, false
	}
	if working {
		action.Verb = Kill
	} else if c.mayResume(node, resumeQueueGrace) {
		action.Verb = Keep
	}
	return action, true
}

// died forgives a restart before the first connection, which lost no workspace.
func died(node *Node, workload Workload) bool {
	return workload.Health == Unstartable && !node.connected() ||
		workload.Health == Dead && (workload.RestartedAt == 0 || workload.RestartedAt >= node.FirstConnectedAt)
}

func deleted(node *Node, workload Workload) bool {
	return workload.Health == Stopping || workload.Health == Absent && (node.connected() || node.Age.Duration() > creationGrace)
}

// judgeWorking never looks at a build's log: a quiet build is not a stalled one.
func judgeWorking(pool *Pool, node *Node, c clock) Action {
	switch {
	case !node.Online && c.elapsed(node.OfflineFor) > buildGrace:
		return Action{Verb: Kill, Node: node.Name, Why: fmt.Sprintf("it has been disconnected for %s", buildGrace)}
	case c.elapsed(min(node.Unanswered, node.Silent)) > buildGrace:
		return Action{Verb: Kill, Node: node.Name, Why: fmt.Sprintf("it has not answered for %s", buildGrace)}
	}
	return drainIfUnwanted(pool, node)
}

func drainIfUnwanted(pool *Pool, node *Node) Action {
	if unwanted(pool, node) && !node.Drained && !node.SingleUse {
		return Action{Verb: Drain, Node: node.Name, Why: "its pool has changed"}
	}
	return Action{}
}

// unwanted spares outdated agents while the pool cannot grow, since they could not be replaced.
func unwanted(pool *Pool, node *Node) bool {
	return node.Drained || pool.Draining || pool.Executors == 0 || node.Revision != pool.Revision && pool.Problem == nil
}

// free counts the executors that a queued build can count on, now or once the agent connects.
func free(pool *Pool, node *Node, workload Workload) int {
	spent := node.SingleUse && node.Used
	lost := died(node, workload) || deleted(node, workload) || node.connected() && !node.Online
	if spent || lost || node.Drained || node.Suspended || node.Wanted || node.Revision != pool.Revision || node.Unanswered.Duration() > pingLimit {
		return 0
	}
	return max(node.Executors-node.Busy, 0)
}
