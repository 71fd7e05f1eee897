package reconciler

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"
)

// A resource is the latest that we have seen of a watched object.
type resource struct {
	client dynamic.ResourceInterface
	*unstructured.Unstructured
}

var errReplaced = errors.New("the resource was deleted and created again during the run")

// update writes an edit, and repeats it on a fresh copy if another writer came between.
func (r *resource) update(ctx context.Context, edit func(*unstructured.Unstructured) (changed bool), subresources ...string) error {
	stale := false
	return retry.RetryOnConflict(wait.Backoff{Steps: 10, Duration: time.Millisecond, Factor: 2, Jitter: 0.5}, func() error {
		if stale {
			fresh, err := r.client.Get(ctx, r.GetName(), metav1.GetOptions{})
			if err != nil {
				return err
			}
			if fresh.GetUID() != r.GetUID() {
				return errReplaced
			}
			r.Unstructured = fresh
		}
		if stale = true; !edit(r.Unstructured) {
			return nil
		}
		r.SetManagedFields(nil) // the server keeps its own
		updated, err := r.client.Update(ctx, r.Unstructured, metav1.UpdateOptions{}, subresources...)
		if err == nil {
			r.Unstructured = updated
		}
		return err
	})
}
