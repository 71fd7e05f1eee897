// Package reconciler runs a watch's role or playbook whenever one of its resources calls for it.
package reconciler

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"majordomo/internal/ansible/catalog"
	"majordomo/internal/ansible/dependents"
	"majordomo/internal/ansible/proxy"
	"majordomo/internal/ansible/runlog"
	"majordomo/internal/ansible/watches"
	"majordomo/internal/ansible/worker"
)

// Shared is what the reconcilers of all kinds have in common.
type Shared struct {
	Dynamic  dynamic.Interface
	Metadata metadata.Interface
	Catalog  *catalog.Catalog
	// Tracker is nil if dependents are not watched.
	Tracker *dependents.Tracker
	Proxy   *proxy.Proxy
	Worker  *worker.Worker
	Gate    *Gate
	Printer *runlog.Printer
	Metrics *Metrics
	// Namespaces are those watched; the empty name means all.
	Namespaces    []string
	ArtifactsRoot string
	// Grace is how long a run may go on once the operator is told to stop.
	Grace time.Duration
}

type reconciler struct {
	Shared
	watch     *watches.Watch
	settings  Settings
	selector  labels.Selector
	artifacts runlog.Artifacts
	log       logr.Logger

	// These are set before the first request is queued.
	kind  catalog.Kind
	queue priorityqueue.PriorityQueue[reconcile.Request]
	// changed holds the queued resources that wait because of a change.
	changed sync.Map
}

// Add gives the manager a controller for one watch.
func Add(mgr manager.Manager, shared Shared, watch *watches.Watch, settings Settings) error {
	selector, err := metav1.LabelSelectorAsSelector(&watch.Selector)
	if err != nil {
		return err
	}
	r := &reconciler{
		Shared: shared, watch: watch, settings: settings, selector: selector,
		artifacts: runlog.NewArtifacts(shared.ArtifactsRoot, watch.GVK()),
		log:       mgr.GetLogger().WithValues("gvk", watch.GVK().String()),
	}
	c, err := controller.New(strings.ToLower(watch.Kind+"-"+watch.Version+"-controller"), mgr, controller.Options{
		Reconciler:              r,
		MaxConcurrentReconciles: settings.Concurrency,
		UsePriorityQueue:        new(true),
		SkipNameValidation:      new(true), // two groups may have a kind of one name
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](time.Second, 1000*time.Second),
	})
	if err != nil {
		return err
	}
	return c.Watch(source.Func(r.startTriggers))
}

// errFailed asks for a retry. The cause is in the status, and has been logged.
var errFailed = errors.New("the run failed")

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	_, changed := r.changed.LoadAndDelete(request.NamespacedName)
	if r.Gate.enter(ctx, changed) != nil {
		return reconcile.Result{}, nil
	}
	defer r.Gate.leave()
	if ctx.Err() != nil {
		return reconcile.Result{}, nil
	}
	ctx, cancel := outlive(ctx, r.Grace)
	defer cancel()

	next, err := r.reconcile(ctx, request.NamespacedName)
	if apierrors.IsNotFound(err) {
		next, err = 0, r.artifacts.Remove(request.NamespacedName)
	}
	return reconcile.Result{RequeueAfter: next, Priority: new(routinePriority)}, err
}

// outlive returns a context that ends some time after its parent.
func outlive(parent context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(grace, cancel) })
	return ctx, func() { stop(); cancel() }
}

// reconcile returns the time until the next run, or 0 for none.
func (r *reconciler) reconcile(ctx context.Context, name types.NamespacedName) (time.Duration, error) {
	client := r.Dynamic.Resource(r.kind.Resource).Namespace(name.Namespace)
	object, err := client.Get(ctx, name.Name, metav1.GetOptions{})
	if err != nil {
		return 0, err
	}
	resource := &resource{client, object}
	finalizer, deleting := r.watch.Finalizer, object.GetDeletionTimestamp() != nil
	if !r.selects(object) && !r.mustFinalize(object) {
		return 0, r.artifacts.Remove(name)
	}
	if deleting && !r.awaitsFinalizer(object) {
		return 0, nil
	}
	if finalizer != nil && !deleting {
		if err := resource.update(ctx, r.claim); err != nil || !r.inService(resource) {
			return 0, err
		}
	}
	if err := r.setStatus(ctx, resource, conditions.markRunning); err != nil {
		return 0, err
	}

	result, period := r.run(ctx, resource.Unstructured, deleting)

	if err := r.setStatus(ctx, resource, func(c conditions) { c.markDone(result) }); err != nil {
		return 0, err
	}
	switch {
	case len(result.Failures) > 0:
		return 0, errFailed
	case result.RequeueAfter != nil:
		return max(*result.RequeueAfter, time.Second), nil // 0 would mean never
	case deleting:
		return 0, resource.update(ctx, r.release)
	}
	return period, nil
}

func (r *reconciler) setStatus(ctx context.Context, resource *resource, edit func(conditions)) error {
	if !r.watch.ManageStatus {
		return nil
	}
	if !r.kind.HasStatus {
		return fmt.Errorf("%s has no status subresource; add `subresources: {status: {}}` to its CRD and restart the operator, or set manageStatus: false in watches.yaml", r.watch.Kind)
	}
	return resource.update(ctx, func(object *unstructured.Unstructured) bool {
		edit(conditions{object, time.Now()})
		return true
	}, "status")
}
