package usermetrics

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

func TestReports(t *testing.T) {
	registry := prometheus.NewRegistry()
	handler := &Handler{Registry: registry}
	for _, step := range []struct {
		body string
		code int
	}{
		{`{"name":"c","counter":{"increment":true,"add":null}}`, 200},
		{`{"name":"c","counter":{"increment":null,"add":2}}`, 200},
		{`{"name":"g","gauge":{"set":5}}`, 200},
		{`{"name":"g","gauge":{"set":0}}`, 200},
		{`{"name":"h","histogram":{"observe":2}}`, 200},
		{`{"name":"s","summary":{"observe":4}}`, 200},
		{`{"name":"c","counter":{"add":-1}}`, 400},
		{`{"name":"c","gauge":{"set":1}}`, 400},
		{`{"name":"h_count","counter":{}}`, 400},
		{`{"name":"runs_sum","gauge":{}}`, 200},
		{`{"name":"runs","summary":{}}`, 400},
		{`{"name":"long","gauge":{},"description":"` + strings.Repeat("a", maxRequest-100) + `"}`, 200},
		{`{"name":"longer","gauge":{},"description":"` + strings.Repeat("a", 100*maxRequest) + `"}`, 400},
		{`{"name":"x"}`, 400},
		{`{"name":"x","gauge":{},"counter":{}}`, 400},
		{`{"name":"","gauge":{}}`, 400},
	} {
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, httptest.NewRequest(http.MethodPost, "/metrics", strings.NewReader(step.body)))
		if response.Code != step.code {
			t.Errorf("%.100s: %d %s", step.body, response.Code, response.Body)
		}
	}
	page := httptest.NewRecorder()
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/", nil))
	for _, line := range []string{"\nc 3\n", "\ng 0\n", "\nh_sum 2\n", "\ns_sum 4\n"} {
		if !strings.Contains(page.Body.String(), line) {
			t.Errorf("no %q in:\n%s", line, page.Body)
		}
	}
}

func TestMetricsAreCapped(t *testing.T) {
	handler := &Handler{Registry: prometheus.NewRegistry()}
	for i := range 2 * maxMetrics {
		if err := handler.record(report{Name: fmt.Sprint("m", i), Gauge: &change{}}); (err == nil) != (i < maxMetrics) {
			t.Fatalf("metric %d gave %v", i, err)
		}
	}
}
