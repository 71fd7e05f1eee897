package jenkins

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/internal/bundle"
	"majordomo/internal/instance"
)

const (
	imagePullFailed = "ImagePullFailed"
	volumeInvalid   = "VolumeInvalid"
	podRefused      = "PodRefused"
	unschedulable   = "Unschedulable"
	// slowStart is when a pending pod's events are worth reading.
	slowStart = 20 * time.Second
)

// noSuchImage tells a registry's refusal from its outage.
var noSuchImage = regexp.MustCompile(`(?i)not found|manifest unknown|denied|unauthorized`)

func masterStatus(pod *corev1.Pod) *corev1.ContainerStatus {
	at := slices.IndexFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.Name == instance.MasterContainer })
	if at < 0 {
		return nil
	}
	return &pod.Status.ContainerStatuses[at]
}

func isRunning(pod *corev1.Pod, container string) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		return status.Name == container && status.State.Running != nil
	})
}

func containerOf(pod *corev1.Pod, name string) *corev1.Container {
	if at := slices.IndexFunc(pod.Spec.Containers, func(container corev1.Container) bool { return container.Name == name }); at >= 0 {
		return &pod.Spec.Containers[at]
	}
	return nil
}

func podCondition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return corev1.PodCondition{}
}

// available reports whether Jenkins serves through its Service.
func (p *pass) available() bool {
	return p.pod != nil && p.pod.DeletionTimestamp == nil && podCondition(p.pod, corev1.PodReady).Status == corev1.ConditionTrue &&
		(p.report.Phase == bundle.Serving || p.report.Phase == bundle.Draining)
}

// podTrouble says what keeps a pod from running, and whether that is the fault of its own settings.
func podTrouble(pod *corev1.Pod) (trouble *bundle.Problem, fatal bool) {
	if pod == nil || pod.DeletionTimestamp != nil {
		return nil, false
	}
	if scheduled := podCondition(pod, corev1.PodScheduled); scheduled.Reason == corev1.PodReasonUnschedulable {
		return waiting(unschedulable, "no node can take pod %s; check its resources, placement and claims: %s", pod.Name, scheduled.Message), false
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if status.State.Waiting == nil {
			continue
		}
		switch reason, detail := status.State.Waiting.Reason, status.State.Waiting.Message; reason {
		case "ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull":
			return stalled(imagePullFailed, "image %s cannot be pulled; check its name, and spec.master.imagePullSecrets: %s", status.Image, detail),
				noSuchImage.MatchString(detail) || reason == "InvalidImageName" || reason == "ErrImageNeverPull"
		case "CreateContainerConfigError", "CreateContainerError", "RunContainerError":
			return stalled("ContainerFailed", "container %s of pod %s cannot start; correct its settings: %s", status.Name, pod.Name, detail), true
		case "CrashLoopBackOff":
			last := status.LastTerminationState.Terminated
			if last == nil {
				last = &corev1.ContainerStateTerminated{}
			}
			return stalled("ContainerFailed", "container %s keeps ending (%s, status %d); see: kubectl logs %s --namespace %s --container %[1]s --previous",
				status.Name, last.Reason, last.ExitCode, pod.Name, pod.Namespace), status.RestartCount >= 2
		}
	}
	return nil, false
}

// explainWait says why a pod does not run. Only its events tell of a volume that will not attach.
func (p *pass) explainWait(ctx context.Context) error {
	pending := p.pod.Status.Phase == corev1.PodPending
	if pending {
		p.lookAgain(slowStart)
	}
	if trouble, _ := p.trouble(); trouble != nil {
		return trouble
	}
	// Once a container has run, the volumes are mounted, whatever older events say.
	if !pending || podCondition(p.pod, corev1.PodReadyToStartContainers).Status == corev1.ConditionTrue || time.Since(p.pod.CreationTimestamp.Time) < slowStart {
		return nil
	}
	var events corev1.EventList
	if err := p.live.List(ctx, &events, client.InNamespace(p.pod.Namespace),
		client.MatchingFields{"involvedObject.uid": string(p.pod.UID), "type": corev1.EventTypeWarning}); err != nil {
		return err
	}
	for _, event := range slices.Backward(events.Items) {
		switch event.Reason {
		case "FailedAttachVolume", "FailedMount":
			if strings.Contains(event.Message, "references non-existent") {
				return stalled(volumeInvalid, "correct spec.master.volumes: %s", event.Message)
			}
			return waiting("VolumeStuck", "a volume of pod %s is not ready; if a lost node still holds it, delete that Node: %s", p.pod.Name, event.Message)
		case "FailedCreatePodSandBox":
			return waiting("PodStuck", "node %s cannot set up pod %s: %s", p.pod.Spec.NodeName, p.pod.Name, event.Message)
		}
	}
	return nil
}
