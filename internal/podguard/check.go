package podguard

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// reserved begins the names of what the manager, its chart and any Jenkins in a namespace own.
var reserved = []string{"jenkins-operator", "jenkins-webhook-", "sh.helm.release."}

// KeyLabel marks a Secret that holds an agent pool's API key.
const KeyLabel = "jenkins.io/api-key"

// Protected names the user's own objects that belong to a controller.
type Protected struct {
	Secrets []string
	Claims  []string
}

// Check lists what a build pod would gain of a controller's.
func Check(pod *corev1.Pod, protected Protected) []string {
	var found []string
	refuse := func(kind string, listed []string, names ...string) {
		for _, name := range names {
			isReserved := slices.ContainsFunc(reserved, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
			if isReserved || slices.Contains(listed, name) {
				found = append(found, fmt.Sprintf("%s %s", kind, name))
			}
		}
	}
	refuse("service account", nil, pod.Spec.ServiceAccountName, pod.Spec.DeprecatedServiceAccount)
	refuse("Secret", protected.Secrets, Secrets(&pod.Spec)...)
	for _, volume := range pod.Spec.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil {
			refuse("claim", protected.Claims, claim.ClaimName)
		}
		if volume.Ephemeral != nil && volume.Ephemeral.VolumeClaimTemplate != nil {
			spec := volume.Ephemeral.VolumeClaimTemplate.Spec
			if spec.DataSource != nil {
				refuse("claim", protected.Claims, spec.DataSource.Name)
			}
			if spec.DataSourceRef != nil {
				refuse("claim", protected.Claims, spec.DataSourceRef.Name)
			}
		}
	}
	// The controller's Services select on this label: a pod that wore it would receive logins.
	if _, wears := pod.Labels["jenkins-cr"]; wears && pod.Labels["app"] == "jenkins-operator" {
		found = append(found, "labels app=jenkins-operator and jenkins-cr")
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// Secrets lists the Secrets whose values a pod can read.
func Secrets(spec *corev1.PodSpec) []string {
	var names []string
	for _, volume := range spec.Volumes {
		if volume.Secret != nil {
			names = append(names, volume.Secret.SecretName)
		}
		if volume.CSI != nil && volume.CSI.NodePublishSecretRef != nil {
			names = append(names, volume.CSI.NodePublishSecretRef.Name)
		}
		if volume.Projected != nil {
			for _, source := range volume.Projected.Sources {
				if source.Secret != nil {
					names = append(names, source.Secret.Name)
				}
			}
		}
	}
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		for _, variable := range container.Env {
			if variable.ValueFrom != nil && variable.ValueFrom.SecretKeyRef != nil {
				names = append(names, variable.ValueFrom.SecretKeyRef.Name)
			}
		}
		for _, source := range container.EnvFrom {
			if source.SecretRef != nil {
				names = append(names, source.SecretRef.Name)
			}
		}
	}
	return names
}
