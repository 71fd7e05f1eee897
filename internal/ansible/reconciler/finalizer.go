package reconciler

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// A resource that leaves the selector keeps its finalizer, which runs when it is deleted. Operators
// that divide a kind by selectors share the finalizer's name, so an annotation of that name holds
// the selector that last picked the resource, and only that operator finalizes it.

func (r *reconciler) selects(object metav1.Object) bool {
	return r.selector.Matches(labels.Set(object.GetLabels()))
}

func (r *reconciler) inService(object metav1.Object) bool {
	return r.selects(object) && object.GetDeletionTimestamp() == nil
}

func (r *reconciler) awaitsFinalizer(object metav1.Object) bool {
	return r.watch.Finalizer != nil && object.GetDeletionTimestamp() != nil && slices.Contains(object.GetFinalizers(), r.watch.Finalizer.Name)
}

// mustFinalize decides for a resource outside the selector.
func (r *reconciler) mustFinalize(object metav1.Object) bool {
	if !r.awaitsFinalizer(object) {
		return false
	}
	claimant := object.GetAnnotations()[r.watch.Finalizer.Name]
	if claimant != r.selector.String() {
		r.log.Info("Leaving a deleted resource to the operator that last selected it; if there is none, give it labels that this one selects",
			"namespace", object.GetNamespace(), "name", object.GetName(), "lastSelector", claimant, "selector", r.selector.String())
	}
	return claimant == r.selector.String()
}

func (r *reconciler) claim(object *unstructured.Unstructured) (changed bool) {
	if !r.inService(object) { // no longer: another writer came between
		return false
	}
	name, selector := r.watch.Finalizer.Name, r.selector.String()
	if changed = object.GetAnnotations()[name] != selector; changed {
		annotations := labels.Merge(object.GetAnnotations(), labels.Set{name: selector})
		if selector == "" {
			delete(annotations, name)
		}
		object.SetAnnotations(annotations)
	}
	return controllerutil.AddFinalizer(object, name) || changed
}

func (r *reconciler) release(object *unstructured.Unstructured) (changed bool) {
	return controllerutil.RemoveFinalizer(object, r.watch.Finalizer.Name)
}

// usersAnnotations leaves out the claim, which must not set off a run.
func (r *reconciler) usersAnnotations(object metav1.Object) map[string]string {
	annotations := labels.Merge(object.GetAnnotations(), nil)
	if r.watch.Finalizer != nil {
		delete(annotations, r.watch.Finalizer.Name)
	}
	return annotations
}
