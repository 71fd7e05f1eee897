package instance

import (
	"cmp"
	"net"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
)

// The kinds that a cluster may lack. They are rendered untyped, which spares every program two API modules.
var (
	HTTPRoute = schema.GroupVersionKind{Group: "gateway.networking.k8s.io", Version: "v1", Kind: v1alpha2.HTTPRouteKind}
	Route     = schema.GroupVersionKind{Group: "route.openshift.io", Version: "v1", Kind: v1alpha2.RouteKind}
)

// hostAnnotation marks a Route whose host came from spec.expose.
const hostAnnotation = "jenkins.io/host"

// fields is an object in untyped JSON.
type fields = map[string]any

// EntranceName names the Ingress, HTTPRoute or Route.
func EntranceName(jenkins string) string { return bundle.PodName(jenkins) }

// GivesUpHost reports whether a Route must be made anew to lose the host that we gave it: OpenShift
// ignores an attempt to clear one.
func GivesUpHost(existing, wanted metav1.Object) bool {
	return existing.GetAnnotations()[hostAnnotation] != "" && wanted.GetAnnotations()[hostAnnotation] == ""
}

func (in *Instance) defaultExpose() {
	expose := in.Spec.Expose
	if expose == nil {
		return
	}
	expose.Host, expose.Scheme = strings.ToLower(expose.Host), cmp.Or(expose.Scheme, "https")
	switch {
	case expose.Kind != "":
	case expose.Gateway != nil:
		expose.Kind = v1alpha2.HTTPRouteKind
	case in.Platform.OpenShift && expose.IngressClassName == nil && expose.TLSSecretName == "":
		expose.Kind = v1alpha2.RouteKind
	default:
		expose.Kind = v1alpha2.IngressKind
	}
}

// ExposedBy is the kind that spec.expose asks for, or empty.
func (in *Instance) ExposedBy() string {
	if in.Spec.Expose == nil {
		return ""
	}
	return in.Spec.Expose.Kind
}

func (in *Instance) hostName() string {
	if name, _, err := net.SplitHostPort(in.Spec.Expose.Host); err == nil {
		return name
	}
	return in.Spec.Expose.Host
}

// entrances renders the ways in from outside. On OpenShift there is always a Route, as the Jenkins Operator has it.
func (in *Instance) entrances() []Object {
	var objects []Object
	switch in.ExposedBy() {
	case v1alpha2.IngressKind:
		objects = append(objects, in.ingress())
	case v1alpha2.HTTPRouteKind:
		objects = append(objects, in.httpRoute())
	}
	if in.Platform.OpenShift || in.ExposedBy() == v1alpha2.RouteKind {
		objects = append(objects, in.route())
	}
	return objects
}

func (in *Instance) ingress() *networkingv1.Ingress {
	expose := in.Spec.Expose
	path := networkingv1.HTTPIngressPath{
		Path: cmp.Or(in.Prefix, "/"), PathType: new(networkingv1.PathTypePrefix),
		Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{
			Name: HTTPServiceName(in.Name), Port: networkingv1.ServiceBackendPort{Number: in.Spec.Service.Port},
		}},
	}
	ingress := &networkingv1.Ingress{
		TypeMeta:   metav1.TypeMeta{APIVersion: networkingv1.SchemeGroupVersion.String(), Kind: v1alpha2.IngressKind},
		ObjectMeta: in.Meta(EntranceName(in.Name)),
		Spec: networkingv1.IngressSpec{
			IngressClassName: expose.IngressClassName,
			Rules: []networkingv1.IngressRule{{Host: in.hostName(), IngressRuleValue: networkingv1.IngressRuleValue{
				HTTP: &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{path}},
			}}},
		},
	}
	ingress.Annotations = expose.Annotations
	if expose.TLSSecretName != "" {
		ingress.Spec.TLS = []networkingv1.IngressTLS{{Hosts: []string{in.hostName()}, SecretName: expose.TLSSecretName}}
	}
	return ingress
}

func (in *Instance) httpRoute() *unstructured.Unstructured {
	gateway := in.Spec.Expose.Gateway
	parent := fields{"name": gateway.Name}
	if gateway.Namespace != "" {
		parent["namespace"] = gateway.Namespace
	}
	if gateway.SectionName != "" {
		parent["sectionName"] = gateway.SectionName
	}
	return in.untyped(HTTPRoute, in.Spec.Expose.Annotations, fields{
		"parentRefs": []any{parent},
		"hostnames":  []any{in.hostName()},
		"rules": []any{fields{
			"matches":     []any{fields{"path": fields{"type": "PathPrefix", "value": cmp.Or(in.Prefix, "/")}}},
			"backendRefs": []any{fields{"name": HTTPServiceName(in.Name), "port": int64(in.Spec.Service.Port)}},
		}},
	})
}

// route names a host only if spec.expose does, so that one which OpenShift or a user chose is left alone.
func (in *Instance) route() *unstructured.Unstructured {
	tls := fields{"termination": "edge", "insecureEdgeTerminationPolicy": "Redirect"}
	spec := fields{
		"to":   fields{"kind": "Service", "name": HTTPServiceName(in.Name)},
		"port": fields{"targetPort": int64(bundle.HTTPPort)}, // the pod's port, not the Service's
		"tls":  tls,
	}
	if in.ExposedBy() != v1alpha2.RouteKind {
		return in.untyped(Route, nil, spec)
	}
	spec["host"] = in.hostName()
	if in.Prefix != "" {
		spec["path"] = in.Prefix
	}
	if in.Spec.Expose.Scheme == "http" {
		tls["insecureEdgeTerminationPolicy"] = "Allow"
	}
	return in.untyped(Route, merged(in.Spec.Expose.Annotations, map[string]string{hostAnnotation: in.hostName()}), spec)
}

func (in *Instance) untyped(kind schema.GroupVersionKind, annotations map[string]string, spec fields) *unstructured.Unstructured {
	meta := in.Meta(EntranceName(in.Name))
	object := &unstructured.Unstructured{Object: fields{"spec": spec}}
	object.SetGroupVersionKind(kind)
	object.SetName(meta.Name)
	object.SetNamespace(meta.Namespace)
	object.SetLabels(meta.Labels)
	object.SetAnnotations(annotations)
	return object
}
