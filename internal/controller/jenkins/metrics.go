package jenkins

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("majordomo_jenkins_"+name, help, append([]string{"namespace", "jenkins"}, labels...), nil)
}

var (
	countMetric     = prometheus.NewDesc("majordomo_jenkins_resources", "Jenkins resources that the manager serves. Only the leader gives it.", nil, nil)
	infoMetric      = describe("info", "Always 1. Gives the running core's version, and the reason of the Ready condition.", "version", "reason")
	readyMetric     = describe("ready", "1 if Jenkins serves with the current spec in force.")
	availableMetric = describe("available", "1 if Jenkins serves, even on an earlier revision.")
	stalledMetric   = describe("stalled", "1 if a person must fix something.")
	suspendedMetric = describe("suspended", "1 if spec.suspend is set.")
	seededMetric    = describe("seeded", "1 if the last build of each seed job succeeded. Absent without seed jobs, and while they run.")
	backedUpMetric  = describe("backed_up", "1 if history is safe. Absent if history is disabled, and before a pod's first snapshot.")
	snapshotMetric  = describe("last_snapshot_timestamp_seconds", "When the last good snapshot or sidecar backup was taken.")
	warningsMetric  = describe("security_warnings", "Security warnings that affect the core or a plugin. Absent until they are checked.")
	startMetric     = describe("start_step_seconds", "The length of each step of the last start.", "step")
)

// collector reads the cache at each scrape. It keeps nothing, so a resource's series go with it.
type collector struct{ cache client.Reader }

// Start runs only in the leader, so that a standby does not double every series.
func (c *collector) Start(ctx context.Context) error {
	if err := metrics.Registry.Register(c); err != nil {
		return err
	}
	<-ctx.Done()
	metrics.Registry.Unregister(c)
	return nil
}

func (c *collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{
		countMetric, infoMetric, readyMetric, availableMetric, stalledMetric, suspendedMetric, seededMetric, backedUpMetric, snapshotMetric, warningsMetric, startMetric,
	} {
		out <- desc
	}
}

func (c *collector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	var list v1alpha2.JenkinsList
	if err := c.cache.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		out <- prometheus.NewInvalidMetric(readyMetric, err)
		return
	}
	out <- prometheus.MustNewConstMetric(countMetric, prometheus.GaugeValue, float64(len(list.Items)))
	for i := range list.Items {
		jenkins := &list.Items[i]
		var pod corev1.Pod // a Jenkins without one has no report
		_ = c.cache.Get(ctx, client.ObjectKey{Namespace: jenkins.Namespace, Name: bundle.PodName(jenkins.Name)}, &pod, client.UnsafeDisableDeepCopy)
		measure(out, jenkins, bundle.ParseReport(pod.Annotations))
	}
}

func measure(out chan<- prometheus.Metric, jenkins *v1alpha2.Jenkins, report bundle.Report) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, append([]string{jenkins.Namespace, jenkins.Name}, labels...)...)
	}
	flag := func(desc *prometheus.Desc, set bool) {
		if set {
			gauge(desc, 1)
		} else {
			gauge(desc, 0)
		}
	}
	status, conditions := &jenkins.Status, jenkins.Status.Conditions
	reason := ""
	if ready := meta.FindStatusCondition(conditions, v1alpha2.ConditionReady); ready != nil {
		reason = ready.Reason
	}
	gauge(infoMetric, 1, status.Version, reason)
	flag(readyMetric, meta.IsStatusConditionTrue(conditions, v1alpha2.ConditionReady))
	flag(availableMetric, meta.IsStatusConditionTrue(conditions, v1alpha2.ConditionAvailable))
	flag(stalledMetric, meta.IsStatusConditionTrue(conditions, v1alpha2.ConditionStalled))
	flag(suspendedMetric, jenkins.Spec.Suspend)
	for kind, desc := range map[string]*prometheus.Desc{v1alpha2.ConditionSeeded: seededMetric, v1alpha2.ConditionBackedUp: backedUpMetric} {
		if c := meta.FindStatusCondition(conditions, kind); c != nil && c.Status != metav1.ConditionUnknown && c.Reason != "Disabled" {
			flag(desc, c.Status == metav1.ConditionTrue)
		}
	}
	if status.LastSnapshotTime != nil {
		gauge(snapshotMetric, float64(status.LastSnapshotTime.Unix()))
	}
	if report.Warnings != nil {
		gauge(warningsMetric, float64(len(report.Warnings)))
	}
	// Jenkins can write its own report, so it must not choose label values.
	for _, step := range []string{"restore", "plugins", "install", "jvm", "configuration", "open"} {
		if seconds, ok := report.Seconds[step]; ok {
			gauge(startMetric, seconds, step)
		}
	}
}
