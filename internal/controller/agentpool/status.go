package agentpool

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/api/v1alpha2"
	"majordomo/internal/agents"
)

// An event's note may not be longer than 1024 bytes.
const maxMessage = 1000

// writeStatus leaves the new status in pool.
func (r *reconciler) writeStatus(ctx context.Context, pool *v1alpha2.AgentPool, reported agents.Status) error {
	status := pool.Status.DeepCopy()
	status.ObservedGeneration = reported.Generation
	status.Queued, status.Starting, status.Idle, status.Busy = int32(reported.Queued), int32(reported.Starting), int32(reported.Idle), int32(reported.Busy)

	serving := "Jenkins and the back end answer"
	if reported.Waiting != "" {
		serving = "an agent is slow to start: " + reported.Waiting
	}
	ready := condition(v1alpha2.AgentPoolReady, reported.Problem, &agents.Problem{Reason: "Serving", Message: serving})
	canGrow := condition(v1alpha2.AgentPoolCanGrow, reported.Limit, &agents.Problem{Reason: "BelowMax", Message: "a queued build gets an agent"})
	before := meta.FindStatusCondition(pool.Status.Conditions, ready.Type).DeepCopy()
	for _, c := range []metav1.Condition{ready, canGrow} {
		c.ObservedGeneration = reported.Generation
		meta.SetStatusCondition(&status.Conditions, c)
	}
	if equality.Semantic.DeepEqual(status, &pool.Status) {
		return nil
	}
	patch, _ := json.Marshal(map[string]any{"status": status})
	if err := r.client.Status().Patch(ctx, pool, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return client.IgnoreNotFound(err)
	}
	// A pool that is applied with its Jenkins has to wait for it, which is worth no warning.
	expected := before == nil && ready.Reason == agents.ReasonJenkinsUnreachable
	if reported.Problem != nil && !expected && (before == nil || before.Message != ready.Message) {
		r.events.Eventf(pool, nil, corev1.EventTypeWarning, ready.Reason, "Provision", "%s", ready.Message)
	}
	return nil
}

func condition(kind string, against, otherwise *agents.Problem) metav1.Condition {
	why, status := cmp.Or(against, otherwise), metav1.ConditionTrue
	if against != nil {
		status = metav1.ConditionFalse
	}
	return metav1.Condition{Type: kind, Status: status, Reason: why.Reason, Message: strings.ToValidUTF8(why.Message[:min(len(why.Message), maxMessage)], "")}
}
