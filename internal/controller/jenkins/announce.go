package jenkins

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bridge"
	"majordomo/internal/bundle"
)

// maxNote is the API's limit for an event's text.
const maxNote = 1000

// announcement is something that happened, told once.
type announcement struct {
	warning         bool
	stage           bundle.Stage
	reason, message string
}

func (p *pass) inform(stage bundle.Stage, reason, message string) {
	p.announcements = append(p.announcements, announcement{false, stage, reason, message})
}

func (p *pass) warn(stage bundle.Stage, reason, message string) {
	p.announcements = append(p.announcements, announcement{true, stage, reason, message})
}

// routine lists the waits that every start or replacement may go through.
var routine = []string{"PullingImage", "MovingHistory", "PodTerminating", "Unschedulable", bundle.AwaitingRestore}

// warnOf announces a problem under the reasons that the Jenkins Operator's users filter on.
func (p *pass) warnOf(problem *bundle.Problem) {
	switch {
	case problem.Passing && slices.Contains(routine, problem.Reason):
	case problem.Reason == bridge.GroovyFailed || problem.Reason == "ReconcileLoopFailed":
		p.warn(problem.Stage, problem.Reason, problem.Message)
	case problem.Stage == bundle.UserStage:
		p.warn(problem.Stage, "UserConfigurationFailed", problem.Reason+": "+problem.Message)
	default:
		p.warn(problem.Stage, "BaseConfigurationFailed", problem.Reason+": "+problem.Message)
	}
}

func (p *pass) announce(a announcement) {
	p.record(p.jenkins, a)
	p.notify(a)
}

func (r *reconciler) record(about *v1alpha2.Jenkins, a announcement) {
	kind := corev1.EventTypeNormal
	if a.warning {
		kind = corev1.EventTypeWarning
	}
	// The recorder folds events that differ only in their note, so the action tells them apart.
	r.events.Eventf(about, nil, kind, a.reason, "Reconcile-"+bundle.Hash(a.message), "%s", strings.ToValidUTF8(a.message[:min(len(a.message), maxNote)], ""))
}
