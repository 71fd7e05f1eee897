package instance

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"majordomo/internal/bundle"
)

// openShiftRouters labels the namespaces that a Route's traffic comes from.
const openShiftRouters = "policy-group.network.openshift.io/ingress"

func (in *Instance) policies() []Object {
	var objects []Object
	if in.Spec.NetworkPolicy != nil {
		objects = append(objects, in.networkPolicy())
	}
	if in.Spec.DisruptionBudget {
		objects = append(objects, in.disruptionBudget())
	}
	return objects
}

// networkPolicy has no peer for the manager, which comes by port-forward.
func (in *Instance) networkPolicy() *networkingv1.NetworkPolicy {
	peers := []networkingv1.NetworkPolicyPeer{{PodSelector: &metav1.LabelSelector{}}}
	for _, consent := range in.Platform.AgentNamespaces {
		if to, ours := strings.CutPrefix(consent, in.Namespace+":"); ours {
			peers = append(peers, networkingv1.NetworkPolicyPeer{
				NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: to}},
				PodSelector:       &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: PoolLabel, Operator: metav1.LabelSelectorOpExists}}},
			})
		}
	}
	if in.Platform.OpenShift {
		peers = append(peers, networkingv1.NetworkPolicyPeer{NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{openShiftRouters: ""}}})
	}
	return &networkingv1.NetworkPolicy{
		TypeMeta:   metav1.TypeMeta{APIVersion: networkingv1.SchemeGroupVersion.String(), Kind: "NetworkPolicy"},
		ObjectMeta: in.Meta(bundle.PodName(in.Name)),
		Spec: networkingv1.NetworkPolicySpec{
			PodSelector: metav1.LabelSelector{MatchLabels: in.Selector()},
			PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
			Ingress:     []networkingv1.NetworkPolicyIngressRule{{From: append(peers, in.Spec.NetworkPolicy.From...)}},
		},
	}
}

func (in *Instance) disruptionBudget() *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		TypeMeta:   metav1.TypeMeta{APIVersion: policyv1.SchemeGroupVersion.String(), Kind: "PodDisruptionBudget"},
		ObjectMeta: in.Meta(bundle.PodName(in.Name)),
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: in.Selector()},
			// A whole minAvailable is the only form that works for a pod whose owner has no scale.
			MinAvailable: new(intstr.FromInt32(1)),
			// A Jenkins that does not serve must not hold up a drain.
			UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
		},
	}
}
