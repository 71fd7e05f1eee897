package agentpool

import (
	"context"
	"errors"
	"slices"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"majordomo/api/v1alpha2"
	"majordomo/internal/agents"
)

const (
	finalizer = "jenkins.io/agents"
	idPrefix  = "pool-"
	// A Secret that does not exist yet has no label by which its arrival would be seen.
	missingKeyRetry = 5 * time.Second
)

// Reconcile implements reconcile.Reconciler.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var list v1alpha2.AgentPoolList
	if err := r.client.List(ctx, &list, client.InNamespace(request.Namespace)); err != nil {
		return ctrl.Result{}, err
	}
	surroundings, err := r.survey(ctx, request.NamespacedName, list.Items)
	if err != nil {
		return ctrl.Result{}, err
	}
	resources := slices.DeleteFunc(list.Items, func(pool v1alpha2.AgentPool) bool {
		letGo := pool.DeletionTimestamp != nil && !controllerutil.ContainsFinalizer(&pool, finalizer)
		return jenkinsOf(&pool) != request.NamespacedName || letGo
	})
	if len(resources) == 0 {
		r.disband(request.NamespacedName)
		return ctrl.Result{}, nil
	}

	f := r.fleet(request.NamespacedName)
	var result ctrl.Result
	pools := make([]agents.Pool, len(resources))
	for i := range resources {
		if pools[i], err = r.resolve(ctx, f, &resources[i], surroundings); err != nil {
			return result, err
		}
		if problem := pools[i].Problem; problem != nil && problem.Reason == reasonKeyMissing {
			result.RequeueAfter = missingKeyRetry
		}
		// The finalizer stands before the first agent does. A pool that was never usable can go at once.
		if pools[i].Problem == nil && !pools[i].Draining {
			if err := r.patchFinalizer(ctx, &resources[i], controllerutil.AddFinalizer); err != nil {
				return result, err
			}
		}
	}
	f.setPools(pools)

	for i := range resources {
		switch status, reported := f.status(pools[i].ID); {
		case reported && status.Released:
			err = errors.Join(err, r.patchFinalizer(ctx, &resources[i], controllerutil.RemoveFinalizer))
		case reported:
			// The cache may not show the last write yet.
			if written, ok := f.written[pools[i].ID]; ok {
				resources[i].Status = written
			}
			err = errors.Join(err, r.writeStatus(ctx, &resources[i], status))
			f.written[pools[i].ID] = resources[i].Status
		}
	}
	return result, err
}

func (r *reconciler) patchFinalizer(ctx context.Context, pool *v1alpha2.AgentPool, change func(client.Object, string) bool) error {
	before := pool.DeepCopy()
	if !change(pool, finalizer) {
		return nil
	}
	return client.IgnoreNotFound(r.client.Patch(ctx, pool, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
}
