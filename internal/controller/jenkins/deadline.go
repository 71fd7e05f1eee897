package jenkins

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"majordomo/internal/bundle"
)

const progressDeadlineExceeded = "ProgressDeadlineExceeded"

// trouble is podTrouble for the Jenkins pod, for which waiting too long is a fault as well.
func (p *pass) trouble() (trouble *bundle.Problem, fatal bool) {
	trouble, fatal = podTrouble(p.pod)
	if fatal || p.pod == nil || p.pod.DeletionTimestamp != nil || p.in == nil {
		return trouble, fatal
	}
	awaited, since := awaitedBy(p.pod, p.report)
	if since.IsZero() {
		return trouble, false
	}
	deadline := p.in.Spec.ProgressDeadline.Duration
	if wait := time.Until(since.Add(deadline)); wait > 0 {
		p.lookAgain(wait)
		return trouble, false
	}
	if trouble != nil {
		return trouble, trouble.Reason == unschedulable
	}
	return stalled(progressDeadlineExceeded, "pod %s has waited over %v for %s: see its log and settings, or raise spec.progressDeadline",
		p.pod.Name, deadline, awaited), true
}

// awaitedBy names what a pod waits for that its own settings may keep away for ever, and since when.
// Volumes, pulls, the restore and plugin downloads depend on others, and may take any time.
func awaitedBy(pod *corev1.Pod, report bundle.Report) (what string, since time.Time) {
	if scheduled := podCondition(pod, corev1.PodScheduled); scheduled.Reason == corev1.PodReasonUnschedulable {
		return "a node", scheduled.LastTransitionTime.Time
	}
	for _, status := range slices.Backward(pod.Status.InitContainerStatuses) {
		if running := status.State.Running; running != nil && !status.Ready && pod.Status.Phase == corev1.PodPending && report.Phase == "" {
			return "its init container " + status.Name, running.StartedAt.Time
		}
	}
	if report.Phase != bundle.Serving || report.Since.IsZero() {
		return "", time.Time{}
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if !status.Ready {
			unready := podCondition(pod, corev1.ContainersReady).LastTransitionTime.Time
			return fmt.Sprintf("its container %s to be ready", status.Name), slices.MaxFunc([]time.Time{report.Since, unready}, time.Time.Compare)
		}
	}
	return "", time.Time{}
}
