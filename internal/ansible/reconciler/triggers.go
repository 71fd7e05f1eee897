package reconciler

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"majordomo/internal/ansible/catalog"
	"majordomo/internal/ansible/dependents"
)

// Periodic runs, retries and the pass over all resources at start yield to changes.
const (
	changePriority  = 0
	routinePriority = handler.LowPriority
)

// startTriggers is the controller's one source. A kind that is not yet installed holds up no other.
func (r *reconciler) startTriggers(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	r.queue = queue.(priorityqueue.PriorityQueue[reconcile.Request])
	go func() {
		if !r.awaitKind(ctx) {
			return
		}
		if r.Tracker != nil {
			r.Tracker.Subscribe(ctx, r.watch, r.kind, func(name types.NamespacedName) { r.enqueue(name, changePriority) })
		}
		// Those that went while no operator ran lose their artifacts this way.
		for _, name := range r.artifacts.Resources(r.kind.Namespaced) {
			r.enqueue(name, routinePriority)
		}
		namespaces := r.Namespaces
		if !r.kind.Namespaced {
			namespaces = []string{metav1.NamespaceAll}
		}
		for _, namespace := range namespaces {
			go r.follow(ctx, namespace)
		}
	}()
	return nil
}

func (r *reconciler) awaitKind(ctx context.Context) bool {
	for attempt := 0; ; attempt++ {
		var err error
		if r.kind, err = r.Catalog.ByKind(ctx, r.watch.GVK()); err == nil {
			return true
		}
		if attempt%30 == 0 {
			message := "Waiting for the API server"
			if errors.Is(err, catalog.ErrUnknown) {
				message = "Waiting for a kind; apply its CRD, or correct group, version and kind in watches.yaml"
			}
			r.log.Error(err, message)
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(time.Second):
		}
	}
}

// follow treats a resource that is labelled into the selector as a new one. The API server applies
// the selector, unless resources that have left it must still be finalized.
func (r *reconciler) follow(ctx context.Context, namespace string) {
	selector := r.selector.String()
	if r.watch.Finalizer != nil {
		selector = ""
	}
	informer := dependents.MetadataInformer(r.Metadata, r.kind.Resource, namespace, selector)
	_ = informer.SetTransform(func(item any) (any, error) {
		item.(metav1.Object).SetManagedFields(nil)
		return item, nil
	})
	enqueue := func(item any, priority int) {
		if name, err := cache.DeletionHandlingObjectToName(item); err == nil {
			r.enqueue(name.AsNamespacedName(), priority)
		}
	}
	handlers := cache.ResourceEventHandlerDetailedFuncs{
		AddFunc: func(item any, atStart bool) {
			if atStart && item.(metav1.Object).GetDeletionTimestamp() == nil {
				enqueue(item, routinePriority)
			} else {
				enqueue(item, changePriority)
			}
		},
		UpdateFunc: func(before, after any) {
			if r.calledFor(before.(metav1.Object), after.(metav1.Object)) {
				enqueue(after, changePriority)
			}
		},
		DeleteFunc: func(item any) { enqueue(item, changePriority) },
	}
	_, _ = informer.AddEventHandler(cache.FilteringResourceEventHandler{Handler: handlers, FilterFunc: func(item any) bool {
		object, known := item.(metav1.Object) // not so for a deletion that the watch missed
		return !known || r.selects(object) || r.awaitsFinalizer(object)
	}})
	informer.RunWithContext(ctx)
}

// calledFor reports whether an update needs a run.
func (r *reconciler) calledFor(before, after metav1.Object) bool {
	if before.GetResourceVersion() == after.GetResourceVersion() {
		return false
	}
	// Correcting a bad period must not wait for the retry.
	_, periodBefore, _ := annotation(before.GetAnnotations(), "reconcile-period")
	_, periodAfter, _ := annotation(after.GetAnnotations(), "reconcile-period")
	return after.GetGeneration() == 0 || before.GetGeneration() != after.GetGeneration() || before.GetUID() != after.GetUID() ||
		periodBefore != periodAfter || r.selects(before) != r.selects(after) ||
		r.watch.WatchAnnotationsChanges && !maps.Equal(r.usersAnnotations(before), r.usersAnnotations(after))
}

func (r *reconciler) enqueue(name types.NamespacedName, priority int) {
	if r.kind.Namespaced != (name.Namespace != "") ||
		r.kind.Namespaced && !slices.Contains(r.Namespaces, metav1.NamespaceAll) && !slices.Contains(r.Namespaces, name.Namespace) {
		return
	}
	// A dependent's annotation can name anything, and the name becomes part of a path.
	if name.Name == "" || len(content.IsPathSegmentName(name.Name))+len(content.IsPathSegmentName(name.Namespace)) > 0 {
		return
	}
	if priority == changePriority {
		r.changed.Store(name, nil)
	}
	r.queue.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, reconcile.Request{NamespacedName: name})
}
