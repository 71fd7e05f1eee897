// Package podguard holds the rules for the pods that we start: restricted by default, and a build
// gains nothing of its controller's.
package podguard

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
)

// jenkinsUser is the user and group of the official controller and agent images.
const jenkinsUser int64 = 1000

// Restrict fills in what the pod leaves unsaid, so that it passes the restricted Pod Security level.
// A container that asks for root or for privilege is left as it is. With assignedUser, the platform
// picks the user and fsGroup, as OpenShift does.
func Restrict(spec *corev1.PodSpec, assignedUser bool) {
	if (spec.OS != nil && spec.OS.Name == corev1.Windows) || spec.NodeSelector[corev1.LabelOSStable] == string(corev1.Windows) {
		return
	}
	pod := cmp.Or(spec.SecurityContext, &corev1.PodSecurityContext{})
	spec.SecurityContext = pod
	defaultUser := pod.RunAsUser == nil && !assignedUser && !is(pod.RunAsNonRoot, true)
	if !assignedUser {
		pod.RunAsUser = cmp.Or(pod.RunAsUser, new(jenkinsUser))
		pod.FSGroup = cmp.Or(pod.FSGroup, new(jenkinsUser))
	}
	// Otherwise each start walks every file of every claim.
	pod.FSGroupChangePolicy = cmp.Or(pod.FSGroupChangePolicy, new(corev1.FSGroupChangeOnRootMismatch))

	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			restrictContainer(&containers[i], pod, defaultUser)
		}
	}
}

func restrictContainer(container *corev1.Container, pod *corev1.PodSecurityContext, defaultUser bool) {
	own := cmp.Or(container.SecurityContext, &corev1.SecurityContext{})
	container.SecurityContext = own
	if is(own.Privileged, true) && own.RunAsUser == nil && !is(own.RunAsNonRoot, true) && defaultUser {
		own.RunAsUser = new(int64(0)) // privilege is of no use to the default user
	}
	if is(own.Privileged, true) || is(cmp.Or(own.RunAsUser, pod.RunAsUser), 0) {
		return
	}
	if pod.RunAsNonRoot == nil {
		own.RunAsNonRoot = cmp.Or(own.RunAsNonRoot, new(true))
	}
	if pod.SeccompProfile == nil {
		own.SeccompProfile = cmp.Or(own.SeccompProfile, &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault})
	}
	if own.Capabilities == nil {
		own.Capabilities = &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}
	}
	if len(own.Capabilities.Add) == 0 {
		own.AllowPrivilegeEscalation = cmp.Or(own.AllowPrivilegeEscalation, new(false))
	}
}

func is[T comparable](pointer *T, value T) bool { return pointer != nil && *pointer == value }
