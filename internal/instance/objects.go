package instance

import (
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
)

// Object is a rendered object, with its kind filled in.
type Object interface {
	metav1.Object
	runtime.Object
}

// Objects renders what surrounds the pod and is kept as rendered: its account, rights, Services, routes and policies.
func (in *Instance) Objects() []Object {
	account := &corev1.ServiceAccount{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"}, ObjectMeta: in.Meta(AccountName(in.Name))}
	account.Annotations = in.Spec.ServiceAccount.Annotations
	objects := []Object{
		account,
		in.role(),
		in.roleBinding(account.Name, rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: account.Name}),
		in.service(HTTPServiceName(in.Name), in.Spec.Service, bundle.HTTPPort),
		in.service(AgentServiceName(in.Name), in.Spec.SlaveService, bundle.AgentPort),
	}
	for _, role := range in.Spec.Roles {
		objects = append(objects, in.roleBinding(roleBindingName(in.Name, role), role))
	}
	return append(append(objects, in.entrances()...), in.policies()...)
}

// role is what the Kubernetes plugin, the credentials provider and the supervisor need.
func (in *Instance) role() *rbacv1.Role {
	read := []string{"get", "list", "watch"}
	role := &rbacv1.Role{
		TypeMeta:   metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "Role"},
		ObjectMeta: in.Meta(AccountName(in.Name)),
		Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"create", "delete", "get", "list", "patch", "watch"}},
			{APIGroups: []string{""}, Resources: []string{"pods/exec"}, Verbs: []string{"create", "get"}},
			{APIGroups: []string{""}, Resources: []string{"pods/log"}, Verbs: []string{"get"}},
			{APIGroups: []string{""}, Resources: []string{"events"}, Verbs: []string{"list", "watch"}},
			{APIGroups: []string{""}, Resources: []string{"configmaps", "secrets"}, Verbs: read},
		},
	}
	if in.Platform.OpenShift {
		role.Rules = append(role.Rules,
			rbacv1.PolicyRule{APIGroups: []string{"image.openshift.io"}, Resources: []string{"imagestreams"}, Verbs: read},
			rbacv1.PolicyRule{APIGroups: []string{"build.openshift.io"}, Resources: []string{"buildconfigs", "builds"}, Verbs: read})
	}
	return role
}

func (in *Instance) roleBinding(name string, role rbacv1.RoleRef) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		TypeMeta:   metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "RoleBinding"},
		ObjectMeta: in.Meta(name),
		RoleRef:    role,
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: AccountName(in.Name), Namespace: in.Namespace}},
	}
}

func (in *Instance) service(name string, spec v1alpha2.Service, targetPort int32) *corev1.Service {
	service := &corev1.Service{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
		ObjectMeta: in.Meta(name),
		Spec: corev1.ServiceSpec{
			Type:     spec.Type,
			Selector: in.Selector(),
			Ports:    []corev1.ServicePort{{Protocol: corev1.ProtocolTCP, Port: spec.Port, TargetPort: intstr.FromInt32(targetPort)}},
		},
	}
	service.Labels, service.Annotations = merged(spec.Labels, service.Labels), spec.Annotations
	if spec.Type != corev1.ServiceTypeClusterIP {
		service.Spec.Ports[0].NodePort = spec.NodePort
	}
	if spec.Type == corev1.ServiceTypeLoadBalancer {
		service.Spec.LoadBalancerIP, service.Spec.LoadBalancerSourceRanges = spec.LoadBalancerIP, spec.LoadBalancerSourceRanges
	}
	return service
}
