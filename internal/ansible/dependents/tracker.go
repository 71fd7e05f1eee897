package dependents

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"

	"majordomo/internal/ansible/catalog"
	"majordomo/internal/ansible/watches"
)

// refusalPause is how long a kind stays unwatched after the cluster refused to list it.
const refusalPause = 5 * time.Minute

// A Tracker watches each kind that runs have made objects of, and wakes the owners.
type Tracker struct {
	Dynamic  dynamic.Interface
	Metadata metadata.Interface
	// Namespaces are those watched; the empty name means all.
	Namespaces []string
	Log        logr.Logger

	mutex     sync.Mutex
	owners    map[schema.GroupVersionKind]*subscriber
	informers map[scope]cache.SharedIndexInformer
}

type subscriber struct {
	ctx   context.Context
	watch *watches.Watch
	kind  catalog.Kind
	wake  func(types.NamespacedName)
}

type scope struct {
	resource  schema.GroupVersionResource
	namespace string
}

// Subscribe calls wake with each resource of a watch whose dependent changed, until ctx ends.
func (t *Tracker) Subscribe(ctx context.Context, watch *watches.Watch, kind catalog.Kind, wake func(types.NamespacedName)) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.owners == nil {
		t.owners, t.informers = map[schema.GroupVersionKind]*subscriber{}, map[scope]cache.SharedIndexInformer{}
	}
	t.owners[kind.GVK] = &subscriber{ctx, watch, kind, wake}
}

// Wants reports whether Track needs to hear of an owner's objects of a kind.
func (t *Tracker) Wants(owner Owner, kind catalog.Kind, namespace string) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	where, wanted := t.scopeOf(owner, kind, namespace)
	informer := t.informers[where]
	return wanted && (informer == nil || !informer.HasSynced() && !informer.IsStopped())
}

func (t *Tracker) scopeOf(owner Owner, kind catalog.Kind, namespace string) (scope, bool) {
	s := t.owners[owner.GVK]
	switch {
	case s == nil || !kind.Stored || s.watch.Ignores(kind.GVK):
		return scope{}, false
	case !kind.Namespaced:
		return scope{resource: kind.Resource}, !s.kind.Namespaced || s.watch.WatchClusterScopedResources
	case slices.Contains(t.Namespaces, metav1.NamespaceAll):
		return scope{resource: kind.Resource}, true
	}
	return scope{kind.Resource, namespace}, slices.Contains(t.Namespaces, namespace)
}

// Track makes sure that an owned object, as a run just saw it, is watched from that moment on.
func (t *Tracker) Track(owner Owner, kind catalog.Kind, object metav1.Object) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	where, wanted := t.scopeOf(owner, kind, object.GetNamespace())
	if !wanted {
		return
	}
	s := t.owners[owner.GVK]
	informer := t.informers[where]
	if informer == nil {
		informer = t.start(s.ctx, where, kind, object.GetGeneration() > 0)
		t.informers[where] = informer
	}
	// What happens before the watch has begun brings no event.
	go func() {
		settled := func() bool { return informer.HasSynced() || informer.IsStopped() }
		if !cache.WaitForCacheSync(s.ctx.Done(), settled) || !informer.HasSynced() {
			return
		}
		now, found, _ := informer.GetStore().GetByKey(cache.MetaObjectToName(object).String())
		if !found || revision(now.(*summary)) != revision(object) {
			s.wake(owner.NamespacedName)
		}
	}()
}

func (t *Tracker) start(ctx context.Context, where scope, kind catalog.Kind, hasGeneration bool) cache.SharedIndexInformer {
	ctx, stop := context.WithCancel(ctx)
	// Metadata shows every change, unless a status must be told apart without a generation.
	informer := MetadataInformer(t.Metadata, where.resource, where.namespace, "")
	if kind.HasStatus && !hasGeneration {
		informer = objectInformer(t.Dynamic, where.resource, where.namespace)
	}
	_ = informer.SetTransform(summarize)
	_ = informer.SetWatchErrorHandlerWithContext(func(ctx context.Context, reflector *cache.Reflector, err error) {
		var pause time.Duration
		switch {
		case apierrors.IsForbidden(err):
			t.Log.Error(err, "Changes to dependents go unnoticed until the next periodic run; grant the operator list and watch, or add the kind to blacklist in watches.yaml", "gvk", kind.GVK.String())
			pause = refusalPause
		case !apierrors.IsNotFound(err):
			cache.DefaultWatchErrorHandler(ctx, reflector, err)
			return
		}
		stop()
		time.AfterFunc(pause, func() {
			t.mutex.Lock()
			defer t.mutex.Unlock()
			if t.informers[where] == informer {
				delete(t.informers, where)
			}
		})
	})
	_, _ = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		UpdateFunc: func(before, after any) {
			if before.(*summary).digest != after.(*summary).digest {
				t.wakeOwners(kind, before.(*summary))
				t.wakeOwners(kind, after.(*summary))
			}
		},
		DeleteFunc: func(gone any) {
			if missed, ok := gone.(cache.DeletedFinalStateUnknown); ok {
				gone = missed.Obj
			}
			t.wakeOwners(kind, gone.(*summary))
		},
	})
	t.Log.Info("Watching dependents", "gvk", kind.GVK.String(), "namespace", where.namespace)
	go informer.RunWithContext(ctx)
	return informer
}

func (t *Tracker) wakeOwners(kind catalog.Kind, object metav1.Object) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, s := range t.owners {
		if s.watch.Ignores(kind.GVK) {
			continue
		}
		for _, owner := range referencedOwners(object, s.kind) {
			s.wake(owner)
		}
		if owner, found := annotatedOwner(object, s.kind.GVK.GroupKind()); found && (kind.Namespaced || s.watch.WatchClusterScopedResources) {
			s.wake(owner)
		}
	}
}
