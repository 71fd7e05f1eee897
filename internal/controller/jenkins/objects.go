package jenkins

import (
	"context"
	"errors"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/internal/instance"
)

// kind makes empty objects and lists of one kind.
type kind struct {
	object func() client.Object
	list   func() client.ObjectList
}

func kindOf[O, L any, PO interface {
	*O
	client.Object
}, PL interface {
	*L
	client.ObjectList
}]() kind {
	return kind{func() client.Object { return PO(new(O)) }, func() client.ObjectList { return PL(new(L)) }}
}

// appliedKinds are kept as rendered, and deleted once they are no longer rendered.
func (r *reconciler) appliedKinds() []kind {
	return append(r.routeKinds(),
		kindOf[corev1.ServiceAccount, corev1.ServiceAccountList](),
		kindOf[corev1.Service, corev1.ServiceList](),
		kindOf[rbacv1.Role, rbacv1.RoleList](),
		kindOf[rbacv1.RoleBinding, rbacv1.RoleBindingList](),
		kindOf[appsv1.Deployment, appsv1.DeploymentList](),
		kindOf[networkingv1.Ingress, networkingv1.IngressList](),
		kindOf[networkingv1.NetworkPolicy, networkingv1.NetworkPolicyList](),
		kindOf[policyv1.PodDisruptionBudget, policyv1.PodDisruptionBudgetList](),
	)
}

// keepObjects keeps all that surrounds the pod.
func (p *pass) keepObjects(ctx context.Context) error {
	if p.in == nil {
		return nil
	}
	keysVersion, err := p.keepSecrets(ctx)
	if err != nil {
		return err
	}
	objects, unexposed := p.checkRoute(ctx, p.in.Objects())
	// Not before Jenkins has served: the agent would take CPU from its start, and then back off for seconds.
	// An adopted Jenkins knows only the secret of the agent that it has.
	if p.in.HasSeedAgent() && !p.adopted() && (p.available() || p.state.Good.ID != "") {
		err = p.keepSeedAgentSecret(ctx, keysVersion)
		objects = append(objects, p.in.SeedAgent(keysVersion))
	}
	return errors.Join(err, p.applyAll(ctx, objects), p.prune(ctx, objects), p.growClaims(ctx), unexposed)
}

// applyAll binds no Role that it could not make its own: a stranger's of that name may grant anything.
func (p *pass) applyAll(ctx context.Context, objects []instance.Object) error {
	var failures error
	var refusedRole string
	for _, object := range objects {
		if binding, ok := object.(*rbacv1.RoleBinding); ok && binding.RoleRef.Name == refusedRole {
			continue
		}
		err := p.apply(ctx, object)
		if _, isRole := object.(*rbacv1.Role); isRole && err != nil {
			refusedRole = object.GetName()
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

func (p *pass) prune(ctx context.Context, kept []instance.Object) error {
	var failures error
	for _, kind := range p.appliedKinds() {
		failures = errors.Join(failures, p.eachOwned(ctx, kind.list(), func(object client.Object) error {
			if slices.ContainsFunc(kept, func(wanted instance.Object) bool { return sameObject(wanted, object) }) {
				return nil
			}
			return p.delete(ctx, object)
		}))
	}
	return failures
}

func sameObject(a, b instance.Object) bool {
	_, isUntyped := a.(runtime.Unstructured)
	return a.GetName() == b.GetName() && reflect.TypeOf(a) == reflect.TypeOf(b) &&
		(!isUntyped || a.GetObjectKind().GroupVersionKind() == b.GetObjectKind().GroupVersionKind())
}

// eachOwned visits the cached objects of this Jenkins, which must not be changed.
func (p *pass) eachOwned(ctx context.Context, list client.ObjectList, visit func(client.Object) error) error {
	if err := p.listLabelled(ctx, list); err != nil {
		return err
	}
	return meta.EachListItem(list, func(item runtime.Object) error {
		if object, ok := item.(client.Object); ok && p.owns(object) && object.GetDeletionTimestamp() == nil {
			return visit(object)
		}
		return nil
	})
}

func (p *pass) listLabelled(ctx context.Context, list client.ObjectList) error {
	return p.client.List(ctx, list, client.InNamespace(p.jenkins.Namespace), client.MatchingFields{ownerIndex: p.jenkins.Name}, client.UnsafeDisableDeepCopy)
}

func (p *pass) owns(object metav1.Object) bool { return metav1.IsControlledBy(object, p.jenkins) }

// delete deletes this very object, and never a successor of the same name.
func (p *pass) delete(ctx context.Context, object client.Object) error {
	return client.IgnoreNotFound(p.client.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID())}))
}

// dismiss deletes a temporary pod of ours, if it is still there.
func (p *pass) dismiss(ctx context.Context, name string) error {
	var pod corev1.Pod
	found, err := find(ctx, p.client, p.key(name), &pod)
	if found && p.owns(&pod) && pod.DeletionTimestamp == nil {
		return p.delete(ctx, &pod)
	}
	return err
}
