// Package usermetrics takes the metrics that roles report with osdk_metric.
package usermetrics

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
)

const (
	maxMetrics = 10_000
	maxRequest = 8 << 10
)

// suffixes end the names of the further series that a kind of metric has.
var suffixes = map[string][]string{"histogram": {"_bucket", "_count", "_sum"}, "summary": {"_count", "_sum"}}

// A Handler keeps the reported metrics in a registry.
type Handler struct {
	Registry prometheus.Registerer

	mutex   sync.Mutex
	metrics map[string]metric
	series  map[string]bool
}

type metric struct {
	kind      string
	collector prometheus.Collector
}

type report struct {
	Name, Description                  string
	Counter, Gauge, Histogram, Summary *change
}

type change struct {
	Set, Add, Subtract, Observe *float64
	Increment, Decrement        bool
	SetToCurrentTime            bool `json:"set_to_current_time"`
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var r report
	err := json.NewDecoder(http.MaxBytesReader(w, request.Body, maxRequest)).Decode(&r)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		err = fmt.Errorf("its report is larger than %d KiB; shorten the name or the description", maxRequest>>10)
	} else if err == nil {
		err = h.record(r)
	}
	if err != nil {
		http.Error(w, fmt.Sprintf("metric %q: %v", r.Name, err), http.StatusBadRequest)
	}
}

func (h *Handler) record(r report) error {
	var kind string
	var c *change
	for name, given := range map[string]*change{"counter": r.Counter, "gauge": r.Gauge, "histogram": r.Histogram, "summary": r.Summary} {
		if given != nil && c != nil {
			return errors.New("it has several types; give one of counter, gauge, histogram and summary")
		} else if given != nil {
			kind, c = name, given
		}
	}
	if c == nil {
		return errors.New("it has no type; give one of counter, gauge, histogram and summary")
	}
	if kind == "counter" && c.Add != nil && *c.Add < 0 {
		return errors.New("a counter cannot fall; use a gauge")
	}
	collector, err := h.collector(r, kind)
	if err == nil {
		c.apply(collector)
	}
	return err
}

func (h *Handler) collector(r report, kind string) (prometheus.Collector, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if known, found := h.metrics[r.Name]; found {
		if known.kind != kind {
			return nil, fmt.Errorf("it is a %s, and cannot become a %s; use another name", known.kind, kind)
		}
		return known.collector, nil
	}
	if len(h.metrics) >= maxMetrics {
		return nil, fmt.Errorf("there are already %d metrics; use fewer names", maxMetrics)
	}
	series := []string{r.Name}
	for _, suffix := range suffixes[kind] {
		series = append(series, r.Name+suffix)
	}
	// The registry would notice only at a scrape, and then refuse every metric.
	if i := slices.IndexFunc(series, func(name string) bool { return h.series[name] }); i >= 0 {
		return nil, fmt.Errorf("another metric has the series %s; use another name", series[i])
	}
	var collector prometheus.Collector
	switch kind {
	case "counter":
		collector = prometheus.NewCounter(prometheus.CounterOpts{Name: r.Name, Help: r.Description})
	case "gauge":
		collector = prometheus.NewGauge(prometheus.GaugeOpts{Name: r.Name, Help: r.Description})
	case "histogram":
		collector = prometheus.NewHistogram(prometheus.HistogramOpts{Name: r.Name, Help: r.Description})
	default:
		collector = prometheus.NewSummary(prometheus.SummaryOpts{Name: r.Name, Help: r.Description})
	}
	if err := h.Registry.Register(collector); err != nil {
		return nil, fmt.Errorf("%w; use another name", err)
	}
	if h.metrics == nil {
		h.metrics, h.series = map[string]metric{}, map[string]bool{}
	}
	for _, name := range series {
		h.series[name] = true
	}
	h.metrics[r.Name] = metric{kind, collector}
	return collector, nil
}

func (c *change) apply(collector prometheus.Collector) {
	switch metric := collector.(type) {
	case prometheus.Gauge:
		switch {
		case c.Increment:
			metric.Inc()
		case c.Decrement:
			metric.Dec()
		case c.Add != nil:
			metric.Add(*c.Add)
		case c.Subtract != nil:
			metric.Sub(*c.Subtract)
		case c.Set != nil:
			metric.Set(*c.Set)
		case c.SetToCurrentTime:
			metric.SetToCurrentTime()
		}
	case prometheus.Counter:
		if c.Increment {
			metric.Inc()
		} else if c.Add != nil {
			metric.Add(*c.Add)
		}
	case prometheus.Observer:
		if c.Observe != nil {
			metric.Observe(*c.Observe)
		}
	}
}
