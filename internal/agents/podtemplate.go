package agents

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/json"

	"majordomo/api/v1alpha2"
)

// PodTemplate decodes a pool's template. The result has at least one container.
func PodTemplate(pod *v1alpha2.PodAgents) (*corev1.PodTemplateSpec, error) {
	template := &corev1.PodTemplateSpec{}
	if pod != nil && pod.Template != nil && len(pod.Template.Raw) > 0 {
		var plain any
		err := json.UnmarshalCaseSensitivePreserveInts(pod.Template.Raw, &plain)
		if err := errors.Join(err, checkQuantities(plain, false)); err != nil {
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

var (
	quantityFields = []string{"limits", "requests", "overhead", "sizeLimit", "divisor"}
	// Parsing or printing a quantity such as 1e-999999999 does not end. The CRDs bound theirs by a pattern.
	endlessQuantity = regexp.MustCompile(`[eE][-+]?[0-9]{3}|[0-9]{41}`)
)

func checkQuantities(value any, isQuantity bool) error {
	switch value := value.(type) {
	case string:
		if isQuantity && endlessQuantity.MatchString(value) {
			return fmt.Errorf("%.50q is out of range for a quantity such as 500m or 2Gi", value)
		}
	case []any:
		for _, item := range value {
			if err := checkQuantities(item, false); err != nil {
				return err
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if err := checkQuantities(value[key], isQuantity || slices.Contains(quantityFields, key)); err != nil {
				return err
			}
		}
	}
	return nil
}

// AgentContainer is the container that runs the agent. The Kubernetes plugin calls it jnlp.
func AgentContainer(spec *corev1.PodSpec) *corev1.Container {
	named := slices.IndexFunc(spec.Containers, func(c corev1.Container) bool { return c.Name == "jnlp" || c.Name == "agent" })
	return &spec.Containers[max(named, 0)]
}
