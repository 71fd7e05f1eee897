package reconciler

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Metrics count and time runs, under the names that existing dashboards use.
type Metrics struct {
	results   *prometheus.GaugeVec
	durations *prometheus.HistogramVec
}

// NewMetrics registers them.
func NewMetrics(registry prometheus.Registerer) *Metrics {
	factory := promauto.With(registry)
	return &Metrics{
		results: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: "ansible_operator_reconcile_result", Help: "Runs that have ended, by result.",
		}, []string{"GVK", "result"}),
		durations: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "ansible_operator_reconciles", Help: "Seconds that a run took.",
			Buckets: append(slices.Clone(prometheus.DefBuckets), 30, 60, 300, 1800),
		}, []string{"GVK"}),
	}
}

func (m *Metrics) observe(kind schema.GroupVersionKind, took time.Duration, failed bool) {
	result := "succeeded"
	if failed {
		result = "failed"
	}
	m.results.WithLabelValues(kind.String(), result).Inc()
	m.durations.WithLabelValues(kind.String()).Observe(took.Seconds())
}
