package jenkins

import (
	"errors"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
	"majordomo/internal/instance"
)

func podFrom(t *testing.T, text string) *corev1.Pod {
	t.Helper()
	ago := func(duration time.Duration) string { return time.Now().Add(-duration).Format(time.RFC3339) }
	var pod corev1.Pod
	if err := yaml.UnmarshalStrict([]byte(strings.NewReplacer("OLD", ago(time.Hour), "NEW", ago(time.Minute)).Replace(text)), &pod); err != nil {
		t.Fatal(err)
	}
	return &pod
}

func TestOnlyAPodsOwnDelaysCountAgainstItsDeadline(t *testing.T) {
	const unready = `{phase: Running, conditions: [{type: ContainersReady, status: "False", lastTransitionTime: "OLD"}], containerStatuses: [{name: a}]}`
	old, recent := time.Now().Add(-time.Hour), time.Now().Add(-time.Minute)
	in, _ := instance.New(&v1alpha2.Jenkins{}, instance.Platform{})
	for name, test := range map[string]struct {
		status string
		report bundle.Report
		fatal  bool
	}{
		"no node":                 {status: `{conditions: [{type: PodScheduled, reason: Unschedulable, lastTransitionTime: "OLD"}]}`, fatal: true},
		"no node yet":             {status: `{conditions: [{type: PodScheduled, reason: Unschedulable, lastTransitionTime: "NEW"}]}`},
		"hanging init":            {status: `{phase: Pending, initContainerStatuses: [{name: a, state: {running: {startedAt: "OLD"}}}]}`, fatal: true},
		"second init":             {status: `{phase: Pending, initContainerStatuses: [{name: a, state: {running: {startedAt: "OLD"}}}, {name: b, state: {running: {startedAt: "NEW"}}}]}`},
		"slow volume":             {status: `{phase: Pending, startTime: "OLD", initContainerStatuses: [{name: a, state: {waiting: {reason: PodInitializing}}}]}`},
		"slow restore":            {status: unready, report: bundle.Report{Phase: bundle.Preparing, Since: old}},
		"serving after a restore": {status: unready, report: bundle.Report{Phase: bundle.Serving, Since: recent}},
		"older supervisor":        {status: unready, report: bundle.Report{Phase: bundle.Serving}},
		"failing probe":           {status: unready, report: bundle.Report{Phase: bundle.Serving, Since: old}, fatal: true},
	} {
		p := &pass{in: in, pod: podFrom(t, "status: "+test.status), report: test.report}
		if trouble, fatal := p.trouble(); fatal != test.fatal {
			t.Errorf("%s: fatal is %v, with %v", name, fatal, trouble)
		}
	}
}

func TestAQuotaCountsThePodThatLeaves(t *testing.T) {
	leaving := podFrom(t, `spec: {containers: [{name: a, resources: {requests: {cpu: 1}, limits: {memory: 3Gi}}}]}`)
	for figures, fits := range map[string]bool{
		"requested: pods=1, used: pods=4, limited: pods=4":                                                            true,
		"requested: pods=1, used: pods=5, limited: pods=4":                                                            false,
		"requested: cpu=1500m,limits.memory=3Gi, used: cpu=1500m,limits.memory=3Gi, limited: cpu=2,limits.memory=3Gi": true,
		"requested: cpu=1,limits.memory=4Gi, used: cpu=2,limits.memory=3Gi, limited: cpu=2,limits.memory=3Gi":         false,
		"requested: requests.cpu=2, used: requests.cpu=1001m, limited: requests.cpu=2":                                false,
	} {
		excess, found := parseExcess(errors.New(`pods "jenkins-a" is forbidden: exceeded quota: small, ` + figures))
		if !found || excess.fitsWithout(leaving) != fits {
			t.Errorf("%s: read as %v; want fits = %v", figures, excess, fits)
		}
	}
}
