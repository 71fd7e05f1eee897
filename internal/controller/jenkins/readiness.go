package jenkins

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
)

// maxMessage is far below the API's limit for a condition.
const maxMessage = 4000

// set sets a condition, and reports whether it now says something new.
func (p *pass) set(kind string, status metav1.ConditionStatus, reason, message string) bool {
	message = bundle.Shorten(message, maxMessage)
	old := meta.FindStatusCondition(p.jenkins.Status.Conditions, kind)
	meta.SetStatusCondition(&p.status.Conditions, metav1.Condition{
		Type: kind, Status: status, Reason: reason, Message: message, ObservedGeneration: p.jenkins.Generation,
	})
	return old == nil || old.Status != status || old.Reason != reason || old.Message != message
}

func (p *pass) unset(kind string) { meta.RemoveStatusCondition(&p.status.Conditions, kind) }

// obstacle is the one problem to show: first what a person must fix, then what may pass.
func (p *pass) obstacle() *bundle.Problem {
	reported := p.report.Problem
	if reported != nil && reported.Revision != "" && reported.Revision != p.target().ID && reported.Revision != p.state.Wanted.ID {
		reported = nil
	}
	if p.problem != nil && !p.problem.Passing {
		return p.problem
	}
	if failed := p.state.Failed; failed != nil && p.state.Good.ID != "" && p.state.Good.ID != p.state.Wanted.ID {
		explained := *failed
		if p.target().ID == p.state.Good.ID {
			explained.Message += " (the last good revision is kept)"
		} else {
			explained.Message += " (not rolled back, since the new Jenkins may have rewritten the persistent home)"
		}
		return &explained
	}
	return cmp.Or(p.state.Failed, p.problem, reported)
}

// progress says what a Jenkins without a problem is busy with. It is empty for one that is ready.
func (p *pass) progress() (reason, message string) {
	switch {
	case p.pod == nil && p.jenkins.Spec.Suspend:
		return "Suspended", "Jenkins is stopped; remove spec.suspend to start it"
	case p.pod == nil:
		return "PodPending", "waiting for the pod to be created"
	case p.pod.DeletionTimestamp != nil:
		return "PodTerminating", "waiting for the pod to end"
	case len(p.report.WaitingFor) > 0:
		return "Draining", "restarting after these builds: " + joinSome(p.report.WaitingFor)
	case p.report.Phase == bundle.Draining || p.state.Stop == string(p.pod.UID):
		return "Draining", "Jenkins is saving its state before a restart"
	case p.report.Phase == "":
		return "PodPending", "waiting for the pod to start"
	case p.report.Phase == bundle.Preparing || p.report.Phase == bundle.Stopped:
		return "Preparing", "restoring history and installing plugins"
	case !p.available():
		return "Starting", "Jenkins is starting"
	case p.report.Revision != p.state.Wanted.ID:
		return "Applying", "applying a change"
	}
	return "", ""
}

// setReadiness sets Ready, and the conditions that explain it, by the rules of kstatus.
func (p *pass) setReadiness() {
	problem := p.obstacle()
	reason, message := p.progress()
	if p.available() {
		p.set(v1alpha2.ConditionAvailable, metav1.ConditionTrue, "Serving", "Jenkins is serving")
	} else {
		p.set(v1alpha2.ConditionAvailable, metav1.ConditionFalse, reason, message)
	}
	suspended := reason == "Suspended"
	if problem != nil && !(suspended && problem == p.state.Failed) {
		reason, message = problem.Reason, problem.Message
	} else {
		problem = nil
	}

	if reason == "" && p.adopted() {
		p.set(v1alpha2.ConditionReady, metav1.ConditionTrue, "Ready", p.adoptedMessage())
	} else if reason == "" {
		p.set(v1alpha2.ConditionReady, metav1.ConditionTrue, "Ready", fmt.Sprintf("Jenkins %s is serving", p.report.Version))
	} else if p.set(v1alpha2.ConditionReady, metav1.ConditionFalse, reason, message) && problem != nil {
		p.warnOf(problem)
	}
	isStalled := problem != nil && !problem.Passing
	for kind, present := range map[string]bool{
		v1alpha2.ConditionStalled: isStalled, v1alpha2.ConditionReconciling: reason != "" && !isStalled && !suspended,
	} {
		if present {
			p.set(kind, metav1.ConditionTrue, reason, message)
		} else {
			p.unset(kind)
		}
	}
	p.setStage(v1alpha2.ConditionBaseConfigured, bundle.BaseStage, problem, "plugins, credentials and hardening are in force")
	p.setStage(v1alpha2.ConditionUserConfigured, bundle.UserStage, problem, "CasC, Groovy and seed jobs are in force"+p.backslashHint())
}

func (p *pass) setStage(kind string, stage bundle.Stage, problem *bundle.Problem, done string) {
	reason, message := p.progress()
	switch {
	case problem != nil && problem.Stage == stage && !problem.Passing:
		p.set(kind, metav1.ConditionFalse, problem.Reason, problem.Message)
	case !p.available():
		p.set(kind, metav1.ConditionFalse, reason, message)
	default:
		p.set(kind, metav1.ConditionTrue, "Applied", done)
	}
}

// backslashHint is for files written around the Jenkins Operator's unescaping.
func (p *pass) backslashHint() string {
	if p.bundle == nil || p.jenkins.Spec.ConfigurationAsCode.UnescapeBackslashes {
		return ""
	}
	at := slices.IndexFunc(p.bundle.CasC.Files, func(file bundle.File) bool { return strings.Contains(file.Text, `\\`) })
	if at < 0 {
		return ""
	}
	return fmt.Sprintf(". %s has doubled backslashes, which reach Jenkins as they are: if you doubled them for the Jenkins Operator, "+
		"set spec.configurationAsCode.unescapeBackslashes", p.bundle.CasC.Files[at].Source())
}
