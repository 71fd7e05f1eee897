// Package dependents marks the objects that a run makes as its resource's, and watches them.
package dependents

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"majordomo/internal/ansible/catalog"
)

// An owner reference cannot leave its namespace. These stand in for it there.
const (
	nameAnnotation = "operator-sdk/primary-resource"
	kindAnnotation = "operator-sdk/primary-resource-type"
)

// An Owner is the resource that a run is for.
type Owner struct {
	GVK schema.GroupVersionKind
	types.NamespacedName
	UID types.UID
}

// Mark makes an object the owner's, once. Its namespace is given, since a request's body may lack it.
func (o Owner) Mark(object metav1.Object, namespace string) {
	switch {
	case o.Owns(object):
	case o.Namespace == "" || o.Namespace == namespace:
		object.SetOwnerReferences(append(object.GetOwnerReferences(), metav1.OwnerReference{
			APIVersion: o.GVK.GroupVersion().String(), Kind: o.GVK.Kind, Name: o.Name, UID: o.UID,
		}))
	default:
		annotations := object.GetAnnotations()
		if annotations == nil {
			annotations = map[string]string{}
		}
		annotations[nameAnnotation], annotations[kindAnnotation] = o.String(), o.GVK.GroupKind().String()
		object.SetAnnotations(annotations)
	}
}

// Owns reports whether an object bears the owner's mark.
func (o Owner) Owns(object metav1.Object) bool {
	annotated, found := annotatedOwner(object, o.GVK.GroupKind())
	return found && annotated == o.NamespacedName ||
		slices.ContainsFunc(object.GetOwnerReferences(), func(reference metav1.OwnerReference) bool { return reference.UID == o.UID })
}

func annotatedOwner(object metav1.Object, kind schema.GroupKind) (types.NamespacedName, bool) {
	annotations := object.GetAnnotations()
	namespace, name, _ := strings.Cut(annotations[nameAnnotation], "/")
	return types.NamespacedName{Namespace: namespace, Name: name}, name != "" && annotations[kindAnnotation] == kind.String()
}

// referencedOwners lists an object's owners of one kind.
func referencedOwners(object metav1.Object, kind catalog.Kind) (owners []types.NamespacedName) {
	for _, reference := range object.GetOwnerReferences() {
		if schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).GroupKind() != kind.GVK.GroupKind() {
			continue
		}
		owner := types.NamespacedName{Name: reference.Name}
		if kind.Namespaced {
			owner.Namespace = object.GetNamespace()
		}
		owners = append(owners, owner)
	}
	return owners
}
