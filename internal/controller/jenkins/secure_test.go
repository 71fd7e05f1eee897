package jenkins

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
)

func TestAnImageOnlySetDropsTheLastVerdict(t *testing.T) {
	for skip, want := range map[bool]metav1.ConditionStatus{false: metav1.ConditionFalse, true: metav1.ConditionUnknown} {
		p := &pass{
			jenkins: &v1alpha2.Jenkins{},
			status:  &v1alpha2.JenkinsStatus{Conditions: []metav1.Condition{{Type: v1alpha2.ConditionSecure, Status: metav1.ConditionFalse}}},
			pod:     &corev1.Pod{Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}},
			report:  bundle.Report{Phase: bundle.Serving},
		}
		p.jenkins.Spec.Master.SkipPlugins = skip
		p.setSecure()
		if got := p.status.Conditions[0].Status; got != want {
			t.Errorf("skipPlugins %v: Secure is %s, want %s", skip, got, want)
		}
	}
}
