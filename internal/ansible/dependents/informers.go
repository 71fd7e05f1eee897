package dependents

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
)

// MetadataInformer follows the metadata of the objects that a label selector picks.
func MetadataInformer(client metadata.Interface, resource schema.GroupVersionResource, namespace, selector string) cache.SharedIndexInformer {
	objects := client.Resource(resource).Namespace(namespace)
	return newInformer(&metav1.PartialObjectMetadata{}, objects.List, objects.Watch, selector)
}

func objectInformer(client dynamic.Interface, resource schema.GroupVersionResource, namespace string) cache.SharedIndexInformer {
	objects := client.Resource(resource).Namespace(namespace)
	return newInformer(&unstructured.Unstructured{}, objects.List, objects.Watch, "")
}

// client-go's own constructors of these link in an informer for every built-in kind.
func newInformer[List runtime.Object](
	example runtime.Object,
	list func(context.Context, metav1.ListOptions) (List, error),
	follow func(context.Context, metav1.ListOptions) (watch.Interface, error),
	selector string,
) cache.SharedIndexInformer {
	return cache.NewSharedIndexInformer(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			options.LabelSelector = selector
			return list(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = selector
			return follow(ctx, options)
		},
	}, example, 0, nil)
}

// A summary is all that is kept of a dependent: who owns it, and a digest of all but its status.
type summary struct {
	metav1.PartialObjectMetadata
	digest [sha256.Size]byte
}

func summarize(item any) (any, error) {
	if done, ok := item.(*summary); ok {
		return done, nil
	}
	object := item.(metav1.Object)
	content := any(revision(object))
	if whole, ok := item.(*unstructured.Unstructured); ok {
		fields := maps.Clone(whole.Object)
		delete(fields, "metadata")
		delete(fields, "status")
		content = fields
	}
	data, err := json.Marshal([]any{
		content, object.GetUID(), object.GetLabels(), object.GetAnnotations(),
		object.GetOwnerReferences(), object.GetFinalizers(), object.GetDeletionTimestamp(),
	})
	s := &summary{digest: sha256.Sum256(data)}
	s.Name, s.Namespace, s.UID = object.GetName(), object.GetNamespace(), object.GetUID()
	s.ResourceVersion, s.Generation, s.OwnerReferences = object.GetResourceVersion(), object.GetGeneration(), object.GetOwnerReferences()
	if annotations := object.GetAnnotations(); annotations[nameAnnotation] != "" {
		s.Annotations = map[string]string{nameAnnotation: annotations[nameAnnotation], kindAnnotation: annotations[kindAnnotation]}
	}
	return s, err
}

// revision changes with an object's content.
func revision(object metav1.Object) string {
	if object.GetGeneration() > 0 {
		return fmt.Sprint(object.GetUID(), "/", object.GetGeneration())
	}
	return object.GetResourceVersion()
}
