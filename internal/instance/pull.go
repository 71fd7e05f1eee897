package instance

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"majordomo/internal/podguard"
)

// PullPodName names the pod that fetches new images ahead of a replacement.
func PullPodName(jenkins string) string { return "jenkins-operator-pull-" + jenkins }

// PullPod renders a pod with a container for each image of next that present lacks. It does no work:
// that its containers were created at all shows that the images can be had.
func (in *Instance) PullPod(next, present *corev1.Pod) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: in.Meta(PullPodName(in.Name)), Spec: corev1.PodSpec{
		NodeName:                      present.Spec.NodeName,
		RestartPolicy:                 corev1.RestartPolicyNever,
		ServiceAccountName:            next.Spec.ServiceAccountName,
		AutomountServiceAccountToken:  new(false),
		ImagePullSecrets:              next.Spec.ImagePullSecrets,
		Tolerations:                   present.Spec.Tolerations,
		TerminationGracePeriodSeconds: new(int64(0)),
	}}
	pod.Labels["app"] = "jenkins-image-pull" // the Services must not select it
	pod.Annotations = map[string]string{PodHashAnnotation: in.PodHash}
	for _, container := range slices.Concat(next.Spec.InitContainers, next.Spec.Containers) {
		known := slices.ContainsFunc(slices.Concat(present.Spec.InitContainers, present.Spec.Containers), func(old corev1.Container) bool {
			return old.Image == container.Image || strings.HasPrefix(container.Image, old.Image+"@")
		})
		if !known {
			pull := corev1.Container{
				Name: fmt.Sprintf("image-%d", len(pod.Spec.Containers)), Image: container.Image, ImagePullPolicy: container.ImagePullPolicy,
				Command: []string{"true"},
			}
			defaultResources(&pull.Resources, "1m", "16Mi", "100m", "64Mi")
			pod.Spec.Containers = append(pod.Spec.Containers, pull)
		}
	}
	podguard.Restrict(&pod.Spec, in.Platform.OpenShift)
	return pod
}
