package agents

import (
	"context"
	"time"
)

// Jenkins is the agent verbs of the Groovy in internal/bridge. Each can be repeated.
type Jenkins interface {
	// State answers once Jenkins differs from query.Since, or after query.Wait.
	State(ctx context.Context, query Query) (*State, error)
	// Create adds nodes and returns their agents' secrets. After an error, some of them may exist.
	Create(ctx context.Context, nodes ...NodeSpec) (secrets []string, err error)
	// Drain keeps new builds off a node.
	Drain(ctx context.Context, name string) error
	// Retire removes a node, unless a build runs on it or waits for it.
	Retire(ctx context.Context, name string) (removed bool, err error)
	// Kill ends a node's builds, telling them why, and removes it.
	Kill(ctx context.Context, name, why string) error
}

// Millis is a duration as the Groovy counts it. All are measured on Jenkins' own clock.
type Millis int64

// Duration converts m.
func (m Millis) Duration() time.Duration { return time.Duration(m) * time.Millisecond }

// A Query asks for the state as it concerns some pools.
type Query struct {
	Pools []Selector `json:"pools"`
	Since Cursor     `json:"since"`
	Wait  Millis     `json:"wait"`
}

// A Selector says which builds a pool can run.
type Selector struct {
	Labels     []string `json:"labels"`
	Unlabelled bool     `json:"unlabelled"`
}

// A Cursor names one state of one run of Jenkins.
type Cursor struct {
	Boot    string `json:"boot"`
	Changes int64  `json:"changes"`
}

// State is Jenkins' queue and the nodes of all pools, at one instant.
type State struct {
	Cursor Cursor `json:"cursor"`
	// Ready is false while Jenkins starts or stops; the rest then means nothing.
	Ready        bool   `json:"ready"`
	ReadyFor     Millis `json:"readyFor"`
	QuietingDown bool   `json:"quietingDown"`
	// Matches holds, for each label expression in the queue, the matching pools as indexes
	// into Query.Pools, in ascending order.
	Matches [][]int `json:"matches"`
	// WaitingSince holds, for each of Matches, when its oldest build was queued, in Unix milliseconds.
	WaitingSince []int64 `json:"waitingSince"`
	// Queue holds the builds that lack only an executor, oldest first, as indexes into Matches.
	Queue []int  `json:"queue"`
	Nodes []Node `json:"nodes"`
}

// A NodeSpec describes a node to add.
type NodeSpec struct {
	Selector
	Name      string `json:"name"`
	Pool      string `json:"pool"`
	PoolName  string `json:"poolName"`
	Revision  string `json:"revision"`
	Executors int    `json:"executors"`
	SingleUse bool   `json:"singleUse"`
	WorkDir   string `json:"workDir"`
}

// A Node is an agent as Jenkins sees it.
type Node struct {
	Name      string `json:"name"`
	Pool      string `json:"pool"`
	Revision  string `json:"revision"`
	Executors int    `json:"executors"`
	SingleUse bool   `json:"singleUse"`
	Age       Millis `json:"age"`

	// FirstConnectedAt is in Unix milliseconds, and 0 until the agent has been online.
	FirstConnectedAt int64 `json:"firstConnectedAt"`
	Online           bool  `json:"online"`
	// OfflineFor counts from the loss of the connection.
	OfflineFor Millis `json:"offlineFor"`
	// ConnectedAt changes with each new connection.
	ConnectedAt int64 `json:"connectedAt"`
	// Suspended nodes were taken offline by a person or a monitor.
	Suspended bool `json:"suspended"`
	Drained   bool `json:"drained"`

	// Busy counts executors at work. A node without any may still not be Idle: some tasks need none.
	Busy    int    `json:"busy"`
	Idle    bool   `json:"idle"`
	IdleFor Millis `json:"idleFor"`
	Used    bool   `json:"used"`
	// Finished is set when the one build of a single-use agent has ended.
	Finished bool `json:"finished"`
	// Wanted nodes have a resumed Pipeline waiting for them.
	Wanted bool `json:"wanted"`

	// Unanswered is the age of the ping in flight, and Silent the time since any byte came.
	Unanswered Millis `json:"unanswered"`
	Silent     Millis `json:"silent"`
}

func (n *Node) connected() bool { return n.FirstConnectedAt != 0 }
