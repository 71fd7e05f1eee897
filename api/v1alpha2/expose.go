package v1alpha2

import networkingv1 "k8s.io/api/networking/v1"

// Values of Expose.Kind.
const (
	IngressKind   = "Ingress"
	HTTPRouteKind = "HTTPRoute"
	RouteKind     = "Route"
)

// Expose publishes Jenkins under a host name, and sets its root URL.
type Expose struct {
	// Host is the public host name. A port after it goes only into the root URL.
	Host string `json:"host"`
	// Kind is Ingress, HTTPRoute or Route. Default: HTTPRoute if a gateway is named, Route on
	// OpenShift unless a field of the Ingress is set, otherwise Ingress.
	// +kubebuilder:validation:Enum=Ingress;HTTPRoute;Route
	Kind string `json:"kind,omitempty"`
	// Scheme of the root URL. Default https.
	// +kubebuilder:validation:Enum=http;https
	Scheme string `json:"scheme,omitempty"`
	// IngressClassName is the Ingress's class.
	IngressClassName *string `json:"ingressClassName,omitempty"`
	// TLSSecretName holds the Ingress's certificate.
	TLSSecretName string `json:"tlsSecretName,omitempty"`
	// Gateway is the HTTPRoute's parent.
	Gateway *Gateway `json:"gateway,omitempty"`
	// Annotations are added to the object.
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Gateway names a Gateway API gateway.
type Gateway struct {
	// Name is the gateway's.
	Name string `json:"name"`
	// Namespace defaults to the resource's.
	Namespace string `json:"namespace,omitempty"`
	// SectionName picks one listener.
	SectionName string `json:"sectionName,omitempty"`
}

// NetworkPolicy limits who may connect to Jenkins. Pods of its own namespace always may.
type NetworkPolicy struct {
	// From lists further peers, such as the ingress controller.
	From []networkingv1.NetworkPolicyPeer `json:"from,omitempty"`
}
