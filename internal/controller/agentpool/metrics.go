package agentpool

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"majordomo/internal/agents"
)

var (
	agentsMetric = prometheus.NewDesc("majordomo_pool_agents", "Agents of a pool that are starting, idle or busy.", []string{"namespace", "pool", "state"}, nil)
	queueMetric  = prometheus.NewDesc("majordomo_pool_queue_items", "Builds that wait for a pool.", []string{"namespace", "pool"}, nil)
	waitMetric   = prometheus.NewDesc("majordomo_pool_queue_wait_seconds", "How long the oldest build that a pool could run has waited.", []string{"namespace", "pool"}, nil)
	readyMetric  = prometheus.NewDesc("majordomo_pool_ready", "1 if a pool's Ready condition is true, otherwise 0.", []string{"namespace", "pool"}, nil)
)

// collector reads the provisioners' latest reports, so a deleted pool leaves no series behind.
type collector struct{ r *reconciler }

func (collector) Describe(descriptions chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{agentsMetric, queueMetric, waitMetric, readyMetric} {
		descriptions <- description
	}
}

func (c collector) Collect(samples chan<- prometheus.Metric) {
	c.r.mu.Lock()
	defer c.r.mu.Unlock()
	for key, f := range c.r.fleets {
		f.mu.Lock()
		for _, status := range f.statuses {
			sample(samples, key.Namespace, status)
		}
		f.mu.Unlock()
	}
}

func sample(samples chan<- prometheus.Metric, namespace string, status agents.Status) {
	gauge := func(description *prometheus.Desc, value float64, labels ...string) {
		samples <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, append([]string{namespace, status.Pool}, labels...)...)
	}
	var wait, ready float64
	if status.OldestQueued != 0 {
		wait = max(time.Since(time.UnixMilli(status.OldestQueued)).Seconds(), 0)
	}
	if status.Problem == nil {
		ready = 1
	}
	gauge(agentsMetric, float64(status.Starting), "starting")
	gauge(agentsMetric, float64(status.Idle), "idle")
	gauge(agentsMetric, float64(status.Busy), "busy")
	gauge(queueMetric, float64(status.Queued))
	gauge(waitMetric, wait)
	gauge(readyMetric, ready)
}
