package jenkins

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
	"majordomo/internal/instance"
)

// appliedAnnotation holds a hash of what was applied, which shows that a field has since been removed.
const appliedAnnotation = "jenkins.io/applied"

func (p *pass) own(object metav1.Object) {
	object.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(p.jenkins, v1alpha2.GroupVersion.WithKind("Jenkins"))})
}

// apply makes an object as rendered, with no request if it is so already. Others' fields are left alone.
func (p *pass) apply(ctx context.Context, object instance.Object) error {
	gvk := object.GetObjectKind().GroupVersionKind()
	p.own(object)
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{appliedAnnotation: bundle.Hash(object)}))
	wanted, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return err
	}
	delete(wanted, "status")

	existing := p.emptyLike(object)
	found, err := p.findAnywhere(ctx, object.GetName(), existing)
	if err == nil && found {
		existing.GetObjectKind().SetGroupVersionKind(gvk)
		if actual, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(existing); contains(actual, wanted) {
			return nil
		}
		err = p.makeWay(ctx, existing, object)
	}
	if err == nil {
		err = p.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(&unstructured.Unstructured{Object: wanted}), client.ForceOwnership)
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w", gvk.Kind, object.GetName(), err)
	}
	return nil
}

func (p *pass) emptyLike(object instance.Object) client.Object {
	gvk := object.GetObjectKind().GroupVersionKind()
	if gvk.Kind == instance.SecretKind {
		return metadataOf(gvk.Kind)
	}
	made, _ := p.client.Scheme().New(gvk)
	if typed, known := made.(client.Object); known {
		return typed
	}
	return untyped(gvk)
}

// makeWay refuses to take over a stranger's object, and deletes one of ours that cannot be changed in place.
func (p *pass) makeWay(ctx context.Context, existing client.Object, wanted instance.Object) error {
	if !p.claims(existing) {
		p.lookAgain(10 * recheck)
		return nameTaken(wanted.GetObjectKind().GroupVersionKind().Kind, existing.GetName())
	}
	if instance.GivesUpHost(existing, wanted) {
		return p.delete(ctx, existing)
	}
	if old, ok := existing.(*appsv1.Deployment); ok {
		if next, _ := wanted.(*appsv1.Deployment); !equality.Semantic.DeepEqual(old.Spec.Selector, next.Spec.Selector) {
			return p.delete(ctx, old)
		}
	}
	return p.inheritFields(ctx, existing)
}

func nameTaken(kind, name string) error {
	return stalled("NameTaken", "%s %s exists and does not belong to this Jenkins: delete it, or give the resource another name", kind, name)
}

// claims reports whether an object was made for a Jenkins of this name, by us or by the Jenkins Operator.
func (p *pass) claims(object client.Object) bool {
	if owner := metav1.GetControllerOf(object); owner != nil {
		return owner.Kind == "Jenkins" && owner.Name == p.jenkins.Name
	}
	if binding, ok := object.(*rbacv1.RoleBinding); ok {
		return slices.ContainsFunc(binding.Subjects, func(s rbacv1.Subject) bool { return s.Name == instance.AccountName(p.jenkins.Name) })
	}
	return object.GetLabels()[instance.NameLabel] == p.jenkins.Name
}

// contains reports whether actual has all of wanted. It may have more in a map, but not in a list.
func contains(actual, wanted any) bool {
	switch wanted := wanted.(type) {
	case nil:
		return true
	case map[string]any:
		fields, _ := actual.(map[string]any)
		for key, value := range wanted {
			if !contains(fields[key], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := actual.([]any)
		return slices.EqualFunc(items, wanted, contains)
	default:
		return actual == wanted
	}
}
