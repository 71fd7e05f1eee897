package agentpool

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/api/v1alpha2"
	"majordomo/internal/agents"
)

// A burst changes the counts hundreds of times; a pool's status is written at most this often.
const statusInterval = 500 * time.Millisecond

// A fleet is the provisioner of one Jenkins.
type fleet struct {
	provisioner *agents.Provisioner
	stop        context.CancelFunc
	// These are used only by the passes for this Jenkins, which never overlap.
	backends map[string]builtBackend
	written  map[string]v1alpha2.AgentPoolStatus

	mu       sync.Mutex
	statuses map[string]agents.Status
}

func (r *reconciler) fleet(key client.ObjectKey) *fleet {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.fleets[key] != nil {
		return r.fleets[key]
	}
	ctx, stop := context.WithCancel(r.leading)
	f := &fleet{stop: stop, backends: map[string]builtBackend{}, written: map[string]v1alpha2.AgentPoolStatus{}, statuses: map[string]agents.Status{}}
	f.provisioner = agents.NewProvisioner(agents.Options{
		Jenkins: r.newManagedJenkins(key), Log: r.log.With("jenkins", key.String()), OwnsPrefix: idPrefix,
		Report: func(pool *agents.Pool, status agents.Status) {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.statuses[pool.ID] = status
			r.queue.AddAfter(ctrl.Request{NamespacedName: key}, statusInterval)
		},
	})
	go f.provisioner.Run(ctx)
	r.fleets[key] = f
	return f
}

func (r *reconciler) disband(key client.ObjectKey) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if f := r.fleets[key]; f != nil {
		f.stop()
		delete(r.fleets, key)
	}
}

func (f *fleet) setPools(pools []agents.Pool) {
	f.provisioner.SetPools(pools)
	gone := func(id string) bool {
		return !slices.ContainsFunc(pools, func(pool agents.Pool) bool { return pool.ID == id })
	}
	maps.DeleteFunc(f.backends, func(id string, _ builtBackend) bool { return gone(id) })
	maps.DeleteFunc(f.written, func(id string, _ v1alpha2.AgentPoolStatus) bool { return gone(id) })
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.statuses, func(id string, _ agents.Status) bool { return gone(id) })
}

func (f *fleet) status(id string) (agents.Status, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	status, reported := f.statuses[id]
	return status, reported
}
