package jenkins

import (
	"context"
	"crypto/sha256"
	"encoding/base64"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
)

// writeStatus writes only a status that changed, so a settled Jenkins costs nothing.
func (p *pass) writeStatus(ctx context.Context) error {
	p.status.ObservedGeneration = p.jenkins.Generation
	p.describePod()
	p.describeConfiguration()
	p.setReadiness()
	p.setSeeded(ctx)
	p.setBackedUp()
	p.setSecure()

	if !equality.Semantic.DeepEqual(*p.status, p.jenkins.Status) {
		next := p.jenkins.DeepCopy()
		next.Status = *p.status
		if err := p.client.Status().Patch(ctx, next, client.MergeFromWithOptions(p.jenkins, client.MergeFromWithOptimisticLock{})); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	for _, announcement := range p.announcements {
		p.announce(announcement)
	}
	return nil
}

// describePod fills in the fields that begin anew with each pod.
func (p *pass) describePod() {
	status := p.status
	if p.pod == nil || p.pod.DeletionTimestamp != nil || !p.pod.CreationTimestamp.Equal(status.ProvisionStartTime) {
		status.ProvisionStartTime, status.BaseConfigurationCompletedTime, status.UserConfigurationCompletedTime = nil, nil, nil
		status.AppliedGroovyScripts, status.CreatedSeedJobs = nil, nil
	}
	if p.pod != nil && p.pod.DeletionTimestamp == nil {
		status.ProvisionStartTime = &p.pod.CreationTimestamp
	}
	if p.available() && status.UserConfigurationCompletedTime == nil {
		status.BaseConfigurationCompletedTime, status.UserConfigurationCompletedTime = new(metav1.Now()), new(metav1.Now())
		p.inform(bundle.BaseStage, "BaseConfigurationComplete", "Plugins, credentials and hardening are in force")
		p.inform(bundle.UserStage, "UserConfigurationComplete", "CasC, Groovy and seed jobs are in force")
	}
	status.WaitingFor, status.Revision = p.report.WaitingFor, p.report.Revision
	if p.report.Version != "" {
		status.Version, status.UserAndPasswordHash = p.report.Version, p.report.Credentials
	}
	if taken := p.report.History.LastSnapshot; !taken.IsZero() {
		status.LastSnapshotTime = &metav1.Time{Time: taken}
	}
}

func (p *pass) describeConfiguration() {
	if p.in != nil {
		p.status.URL = p.in.URL()
	}
	if p.bundle == nil || p.report.Revision != p.state.Wanted.ID || !p.available() {
		return
	}
	p.status.AppliedGroovyScripts = append(appliedScripts("user-casc", p.bundle.CasC), appliedScripts("user-groovy", p.bundle.Groovy)...)
	p.status.CreatedSeedJobs = nil
	for _, seed := range p.bundle.Seeds {
		p.status.CreatedSeedJobs = append(p.status.CreatedSeedJobs, seed.ID)
	}
}

func appliedScripts(kind string, files bundle.Files) []v1alpha2.AppliedScript {
	var applied []v1alpha2.AppliedScript
	for _, file := range files.Files {
		digest := sha256.Sum256([]byte(file.Text))
		applied = append(applied, v1alpha2.AppliedScript{
			ConfigurationType: kind, Source: file.ConfigMap, Name: file.Key, Hash: base64.StdEncoding.EncodeToString(digest[:]),
		})
	}
	return applied
}
