package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
	"majordomo/internal/cli/command"
	"majordomo/internal/instance"
)

type details struct {
	summary
	Pod        string              `json:"pod,omitempty"`
	WaitingFor []string            `json:"waitingFor,omitempty"`
	Seeds      []bundle.SeedResult `json:"seeds,omitempty"`
	Warnings   []string            `json:"warnings,omitempty"`
	Next       []string            `json:"next,omitempty"`
}

// detail shows what it may: a reader of the resource need not have the right to its pod or events.
func (s *session) detail(ctx context.Context, jenkins *v1alpha2.Jenkins, format *command.Format) error {
	d := details{summary: summarize(jenkins), WaitingFor: jenkins.Status.WaitingFor}
	if pod, err := s.pod(ctx, jenkins); err == nil {
		d.Pod, d.Seeds = describePod(pod), bundle.ParseReport(pod.Annotations).Seeds
		if !d.well() {
			d.Warnings = s.warnings(ctx, pod)
			d.Next = append(d.Next, s.logHint(jenkins, pod))
		}
	}
	for _, seed := range d.Seeds {
		if seed.Result != "" && seed.Result != "SUCCESS" {
			d.Next = append(d.Next, s.hint("logs", jenkins)+" --seed "+seed.ID)
		}
	}
	if meta.IsStatusConditionTrue(d.Conditions, v1alpha2.ConditionAvailable) {
		d.Next = append(d.Next, s.hint("open", jenkins))
	}

	var err error
	if format.JSON() {
		err = command.PrintJSON(s.cmd, d)
	} else {
		err = s.printDetails(d)
	}
	if err == nil && !d.well() {
		return command.ErrFinding
	}
	return err
}

func masterStatus(pod *corev1.Pod) corev1.ContainerStatus {
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == instance.MasterContainer {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

func (s *session) logHint(jenkins *v1alpha2.Jenkins, pod *corev1.Pod) string {
	switch master := masterStatus(pod); {
	case master.State.Running != nil || master.State.Terminated != nil:
		return s.hint("logs", jenkins)
	case master.RestartCount > 0:
		return s.hint("logs", jenkins) + " --previous"
	default:
		return fmt.Sprintf("kubectl describe pod %s -n %s", pod.Name, pod.Namespace)
	}
}

func describePod(pod *corev1.Pod) string {
	parts := []string{pod.Name, string(pod.Status.Phase), "created " + ago(&pod.CreationTimestamp)}
	if pod.DeletionTimestamp != nil {
		parts[1] = "Terminating"
	}
	if pod.Spec.NodeName != "" {
		parts[1] += " on " + pod.Spec.NodeName
	}
	if master := masterStatus(pod); master.RestartCount > 0 {
		restarts := command.Plural(int(master.RestartCount), "restart")
		if last := master.LastTerminationState.Terminated; last != nil {
			restarts += " (last: " + last.Reason + ")"
		}
		parts = append(parts, restarts)
	}
	return strings.Join(parts, ", ")
}

// warnings returns the pod's newest warning events.
func (s *session) warnings(ctx context.Context, pod *corev1.Pod) []string {
	var events corev1.EventList
	ofPod := client.MatchingFields{"involvedObject.uid": string(pod.UID), "type": corev1.EventTypeWarning}
	if s.client.List(ctx, &events, client.InNamespace(pod.Namespace), ofPod) != nil {
		return nil
	}
	lastSeen := func(event corev1.Event) time.Time {
		return slices.MaxFunc([]time.Time{event.CreationTimestamp.Time, event.LastTimestamp.Time}, time.Time.Compare)
	}
	slices.SortFunc(events.Items, func(a, b corev1.Event) int { return lastSeen(b).Compare(lastSeen(a)) })
	var lines []string
	for _, event := range events.Items[:min(len(events.Items), 3)] {
		lines = append(lines, fmt.Sprintf("%s, %s: %s", ago(&metav1.Time{Time: lastSeen(event)}), event.Reason, event.Message))
	}
	return lines
}

func (s *session) printDetails(d details) error {
	var headline string
	switch {
	case d.Ready:
		headline = "is ready"
	case d.well():
		headline = "is suspended; set spec.suspend to false to start it"
	case meta.IsStatusConditionTrue(d.Conditions, v1alpha2.ConditionAvailable):
		headline = "serves, but not yet as its resource says"
	default:
		headline = "is not ready"
	}
	s.printf("Jenkins %s/%s %s.\n", d.Namespace, d.Name, headline)
	for _, trouble := range d.troubles() {
		s.printf("  %s\n", indented(trouble))
	}

	rows := []string{""}
	add := func(label string, values ...string) {
		for _, value := range values {
			if value != "" {
				rows = append(rows, label+"\t"+indented(value))
				label = ""
			}
		}
	}
	add("Version:", d.Version)
	add("URL:", d.URL)
	add("Pod:", d.Pod)
	add("Last snapshot:", ago(d.LastSnapshot))
	add("Waiting for:", d.WaitingFor...)
	for _, seed := range d.Seeds {
		result := "under way"
		if seed.Result != "" {
			result = fmt.Sprintf("#%d %s", seed.Number, seed.Result)
		}
		add("Seed job "+seed.ID+":", result)
	}
	add("Pod warnings:", d.Warnings...)
	add("Next:", d.Next...)
	if len(d.Conditions) > 0 {
		rows = append(rows, "", "CONDITION\tSTATUS\tREASON\tCHANGED")
	}
	for _, c := range d.Conditions {
		rows = append(rows, strings.Join([]string{c.Type, string(c.Status), c.Reason, ago(&c.LastTransitionTime)}, "\t"))
	}
	return command.PrintTable(s.cmd, rows)
}
