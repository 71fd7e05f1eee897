package jenkins

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
)

// The conditions in this file do not count towards Ready.

// fail makes a condition false, and announces it once.
func (p *pass) fail(kind string, stage bundle.Stage, reason, message string) {
	if p.set(kind, metav1.ConditionFalse, reason, message) {
		p.warn(stage, reason, message)
	}
}

func (p *pass) setSeeded(ctx context.Context) {
	const kind = v1alpha2.ConditionSeeded
	if len(p.jenkins.Spec.SeedJobs) == 0 {
		p.unset(kind)
		return
	}
	if p.adopted() {
		p.set(kind, metav1.ConditionUnknown, "Adopted", "seed builds are followed from the next pod on")
		return
	}
	var failed, pending []string
	for _, seed := range p.jenkins.Spec.SeedJobs {
		at := slices.IndexFunc(p.report.Seeds, func(result bundle.SeedResult) bool { return result.ID == seed.ID })
		if at < 0 || p.report.Seeds[at].Result == "" || !p.available() || (p.state.Failed == nil && p.report.Revision != p.state.Wanted.ID) {
			pending = append(pending, bundle.SeedJobName(seed.ID))
		} else if result := p.report.Seeds[at]; result.Result != "SUCCESS" {
			failed = append(failed, fmt.Sprintf("the last build of %s ended with %s: %s", bundle.SeedJobName(seed.ID), result.Result, result.Detail))
		}
	}
	switch trouble := p.seedAgentTrouble(ctx); {
	case len(failed) > 0:
		p.fail(kind, bundle.UserStage, "SeedJobFailed", joinSome(failed))
	case len(pending) > 0 && trouble != nil:
		p.fail(kind, bundle.UserStage, "SeedAgentUnavailable", "see spec.seedJobAgentImage and spec.seedAgent: "+trouble.Message)
	case len(pending) > 0:
		p.set(kind, metav1.ConditionUnknown, "Seeding", "waiting for "+joinSome(pending))
	default:
		p.set(kind, metav1.ConditionTrue, "Seeded", "the last build of each seed job succeeded")
	}
}

func (p *pass) seedAgentTrouble(ctx context.Context) *bundle.Problem {
	var pods corev1.PodList
	_ = p.listLabelled(ctx, &pods) // it reads the cache, and this is only a hint
	for i := range pods.Items {
		if trouble, _ := podTrouble(&pods.Items[i]); trouble != nil && pods.Items[i].Labels["app"] == bundle.SeedAgent {
			return trouble
		}
	}
	return nil
}

func (p *pass) setBackedUp() {
	const kind = v1alpha2.ConditionBackedUp
	if p.setSidecarBackedUp() || p.in == nil || p.pod == nil {
		return // what it last said still holds
	}
	spec, history := p.in.Spec.History, p.report.History
	hasVolume := slices.ContainsFunc(p.pod.Spec.Containers, func(container corev1.Container) bool {
		return slices.ContainsFunc(container.Env, func(variable corev1.EnvVar) bool { return variable.Name == bundle.VolumeEnv })
	})
	switch {
	case spec.Disabled && p.in.UsesSidecarBackup():
	case spec.Disabled:
		p.set(kind, metav1.ConditionFalse, "Disabled", "spec.history.disabled is set")
	case spec.S3 == nil && !hasVolume && podHash(p.pod) == p.in.PodHash:
		p.fail(kind, bundle.BaseStage, "NoStorageClass", "history will be lost with the pod, since the cluster has no default storage class: "+
			"set spec.history.volume.claimName or spec.history.s3, or accept the loss with spec.history.disabled")
	case p.doomed != "":
		p.fail(kind, bundle.BaseStage, "ClaimTerminating", fmt.Sprintf(doomedAdvice, p.doomed))
	case history.Reason != "":
		p.fail(kind, bundle.BaseStage, history.Reason, history.Message)
	case history.Notice != "":
		if p.set(kind, metav1.ConditionTrue, "RestoredWithNotice", history.Notice) {
			p.warn(bundle.BaseStage, "RestoredWithNotice", history.Notice)
		}
	case !history.LastSnapshot.IsZero():
		p.set(kind, metav1.ConditionTrue, "SnapshotTaken", "history is in the snapshot store")
	default:
		p.set(kind, metav1.ConditionUnknown, "NoSnapshotYet", "this pod has not taken a snapshot yet")
	}
}

func (p *pass) setSecure() {
	const kind = v1alpha2.ConditionSecure
	switch warnings := p.report.Warnings; {
	case len(warnings) > 0:
		texts := make([]string, len(warnings))
		for i, warning := range warnings {
			texts[i] = fmt.Sprintf("%s has %s (%s)", warning.Component, warning.ID, warning.URL)
		}
		p.fail(kind, bundle.BaseStage, "SecurityWarnings", "upgrade these, or list the ids in spec.ignoredSecurityWarnings: "+joinSome(texts))
	case warnings != nil:
		p.set(kind, metav1.ConditionTrue, "NoWarnings", "no security warning affects the core or a plugin")
	// The last verdict stands until the next check, but with skipPlugins none may come.
	case p.available() && (p.jenkins.Spec.Master.SkipPlugins ||
		!slices.ContainsFunc(p.status.Conditions, func(c metav1.Condition) bool { return c.Type == kind })):
		p.set(kind, metav1.ConditionUnknown, "NotChecked", "the update centre's warnings have not been read")
	}
}
