package cli

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"majordomo/api/v1alpha2"
	"majordomo/internal/cli/command"
)

// A verdict is a resource's conditions at a glance.
type verdict struct {
	Ready bool `json:"ready"`
	// Stalled means that waiting will not help.
	Stalled bool   `json:"stalled"`
	Reason  string `json:"reason"`
	Message string `json:"message,omitempty"`
}

func (v verdict) String() string {
	if v.Message == "" {
		return v.Reason
	}
	return v.Reason + ": " + v.Message
}

func verdictOn(jenkins *v1alpha2.Jenkins) verdict {
	return judge(jenkins, jenkins.Status.ObservedGeneration, jenkins.Status.Conditions)
}

// judge never calls a resource ready on conditions that describe an earlier spec.
func judge(object metav1.Object, observed int64, conditions []metav1.Condition) verdict {
	ready := meta.FindStatusCondition(conditions, v1alpha2.ConditionReady)
	switch stalled := meta.FindStatusCondition(conditions, v1alpha2.ConditionStalled); {
	case object.GetDeletionTimestamp() != nil:
		return verdict{Reason: "Deleting"}
	case ready == nil:
		return verdict{Reason: "NotSeen", Message: fmt.Sprintf("no Majordomo manager has reported on it; check that one runs and watches "+
			"namespace %s (the chart's operator.watchNamespaces)", object.GetNamespace())}
	case observed < object.GetGeneration():
		return verdict{Reason: "ChangeNotSeen", Message: "the manager has not reported on the latest change; if this lasts, check that it runs"}
	case stalled != nil && stalled.Status == metav1.ConditionTrue:
		return verdict{Stalled: true, Reason: stalled.Reason, Message: stalled.Message}
	default:
		return verdict{Ready: ready.Status == metav1.ConditionTrue, Reason: ready.Reason, Message: ready.Message}
	}
}

// stallGrace outlasts the stalls that clear by themselves, as when a ConfigMap is applied after its Jenkins.
const stallGrace = 10 * time.Second

// await refreshes jenkins until done, which is told whether a stall has lasted, and shows each step on
// a terminal. It reports false if time ran out.
func (s *session) await(ctx context.Context, jenkins *v1alpha2.Jenkins, limit time.Duration, done func(stuck bool) (bool, error)) (bool, error) {
	var last verdict
	var since time.Time
	err := wait.PollUntilContextTimeout(ctx, 500*time.Millisecond, limit, true, func(context.Context) (bool, error) {
		var latest v1alpha2.Jenkins
		if err := s.get(ctx, jenkins.Name, &latest); err != nil {
			return false, err
		}
		*jenkins = latest
		if now := verdictOn(jenkins); now != last {
			last, since = now, time.Now()
			if !now.Ready {
				_, _ = fmt.Fprintln(command.Progress(s.cmd), indented(now.String()))
			}
		}
		return done(last.Stalled && time.Since(since) > stallGrace)
	})
	if wait.Interrupted(err) {
		return false, ctx.Err()
	}
	return err == nil, err
}
