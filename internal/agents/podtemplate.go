package agents

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/json"

	"majordomo/api/v1alpha2"
	"majordomo/internal/podguard"
)

// PodTemplate decodes a pool's template. The result has at least one container.
func PodTemplate(pod *v1alpha2.PodAgents) (*corev1.PodTemplateSpec, error) {
	template := &corev1.PodTemplateSpec{}
	if pod != nil && pod.Template != nil && len(pod.Template.Raw) > 0 {
		var plain any
		err := json.UnmarshalCaseSensitivePreserveInts(pod.Template.Raw, &plain)
		if err := errors.Join(err, podguard.CheckQuantities(plain)); err != nil {
			return nil, err
		}
		unknown, err := json.UnmarshalStrict(pod.Template.Raw, template)
		if err := errors.Join(append(unknown, err)...); err != nil {
			return nil, err
		}
	}
	if len(template.Spec.Containers) == 0 {
		template.Spec.Containers = []corev1.Container{{Name: "agent"}}
	}
	return template, nil
}

// AgentContainer is the container that runs the agent. The Kubernetes plugin calls it jnlp.
func AgentContainer(spec *corev1.PodSpec) *corev1.Container {
	named := slices.IndexFunc(spec.Containers, func(c corev1.Container) bool { return c.Name == "jnlp" || c.Name == "agent" })
	return &spec.Containers[max(named, 0)]
}
