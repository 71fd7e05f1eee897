package jenkins

import (
	"context"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podresources "k8s.io/component-helpers/resource"

	"majordomo/api/v1alpha2"
	"majordomo/internal/instance"
)

// quotaLag is how long after Jenkins stopped serving a quota may still count its pod.
const quotaLag = 3 * time.Minute

// The refusal has the figures, which spares us the right to read quotas.
var quotaRefusal = regexp.MustCompile(`exceeded quota: \S+, requested: (\S+), used: (\S+), limited: (\S+)`)

// excess is the part of a quota that a pod would exceed.
type excess struct{ requested, used, limited corev1.ResourceList }

func parseExcess(refusal error) (e excess, found bool) {
	if refusal == nil {
		return e, false
	}
	match := quotaRefusal.FindStringSubmatch(refusal.Error())
	if match == nil {
		return e, false
	}
	return excess{parseAmounts(match[1]), parseAmounts(match[2]), parseAmounts(match[3])}, true
}

func parseAmounts(text string) corev1.ResourceList {
	amounts := corev1.ResourceList{}
	for pair := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(pair, "=")
		if amount, err := resource.ParseQuantity(value); err == nil {
			amounts[corev1.ResourceName(name)] = amount
		}
	}
	return amounts
}

func (e excess) hasOtherLimits(other excess) bool {
	return !equality.Semantic.DeepEqual(e.limited, other.limited)
}

// fitsWithout reports whether the request fits once these pods are gone.
func (e excess) fitsWithout(pods ...*corev1.Pod) bool {
	for name, requested := range e.requested {
		total := e.used[name].DeepCopy()
		for _, pod := range pods {
			total.Sub(chargeOf(pod, name))
		}
		if total.Add(requested); total.Cmp(e.limited[name]) > 0 {
			return false
		}
	}
	return true
}

// chargeOf is what a quota counts for a pod under one of its names.
func chargeOf(pod *corev1.Pod, name corev1.ResourceName) resource.Quantity {
	if name == corev1.ResourcePods || name == "count/pods" {
		return resource.MustParse("1")
	}
	if limit, isLimit := strings.CutPrefix(string(name), "limits."); isLimit {
		return podresources.PodLimits(pod, podresources.PodResourcesOptions{})[corev1.ResourceName(limit)]
	}
	return podresources.PodRequests(pod, podresources.PodResourcesOptions{})[corev1.ResourceName(strings.TrimPrefix(string(name), "requests."))]
}

// hasRoom reports whether the next pod fits in place of the present one, and of those that go with it.
func (p *pass) hasRoom(ctx context.Context, e excess) bool {
	leaving := []*corev1.Pod{p.pod}
	for _, name := range []string{instance.PullPodName(p.jenkins.Name), carrierName(p.jenkins.Name)} {
		var pod corev1.Pod
		if found, _ := find(ctx, p.client, p.key(name), &pod); found {
			leaving = append(leaving, &pod)
		}
	}
	return e.fitsWithout(leaving...)
}

// awaitsQuota reports whether a new pod may have been refused only because the quota still counts the last one.
func (p *pass) awaitsQuota(refusal error) bool {
	e, overQuota := parseExcess(refusal)
	if !overQuota || p.state.Good.ID == "" {
		return false
	}
	e.used = nil
	available := meta.FindStatusCondition(p.status.Conditions, v1alpha2.ConditionAvailable)
	return e.fitsWithout() && available != nil && (available.Status == metav1.ConditionTrue || time.Since(available.LastTransitionTime.Time) < quotaLag)
}
