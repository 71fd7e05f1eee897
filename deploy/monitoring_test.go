package deploy_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func decodeMonitoring(t *testing.T, name string, into any) {
	t.Helper()
	text, err := os.ReadFile("chart/monitoring/" + name)
	if err == nil {
		err = yaml.Unmarshal(text, into)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestAlertRules(t *testing.T) {
	offline(t).must("promtool", "test", "rules", "testdata/rules_test.yaml")
}

func TestDashboardQueriesParse(t *testing.T) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	decodeMonitoring(t, "dashboard.json", &dashboard)
	rules := "groups:\n- name: panels\n  rules:\n"
	for i, panel := range dashboard.Panels {
		rules += fmt.Sprintf("  - {record: panel%d, expr: %q}\n", i, panel.Targets[0].Expr)
	}
	s := offline(t)
	if output := s.must("promtool", "check", "rules", s.file(rules)); strings.Contains(output, " 0 rules") {
		t.Error(output)
	}
}

func TestArgoCDHealth(t *testing.T) {
	var patch struct{ Data map[string]string }
	decodeMonitoring(t, "argocd-health.yaml", &patch)
	const seen = "observedGeneration = 2, "
	s := offline(t)
	for status, want := range map[string]string{
		`observedGeneration = -1`: "Progressing",
		`observedGeneration = 1, conditions = {{type = "Ready", status = "True"}}`: "Progressing",
		seen: "Progressing",
		seen + `conditions = {{type = "Ready", status = "True"}}`:                                                        "Healthy",
		seen + `conditions = {{type = "Ready", status = "False", reason = "Starting"}}`:                                  "Progressing",
		seen + `conditions = {{type = "Ready", status = "False", reason = "Suspended"}}`:                                 "Suspended",
		seen + `conditions = {{type = "Stalled", status = "True", message = "why"}, {type = "Ready", status = "False"}}`: "Degraded\twhy",
	} {
		for _, kind := range []string{"Jenkins", "AgentPool"} {
			script := fmt.Sprintf("obj = {metadata = {generation = 2}, status = {%s}}\nlocal health = (function() %s end)()\nprint(health.status, health.message)",
				status, patch.Data["resource.customizations.health.jenkins.io_"+kind])
			if got := s.must("lua", "-e", script); !strings.HasPrefix(got, want) {
				t.Errorf("%s with %s: got %q, want %q", kind, status, got, want)
			}
		}
	}
}

func TestChartOffersMonitoring(t *testing.T) {
	s := offline(t)
	rendered := s.must("helm", "template", "a", "chart", "--kube-version=1.34.0", "--show-only=templates/monitoring.yaml",
		"--set=monitoring.podMonitor.enabled=true,monitoring.rules.enabled=true,monitoring.dashboard.enabled=true,monitoring.rules.labels.release=mine")
	var rules, dashboard, fromChart, dashboardFromChart any
	decodeMonitoring(t, "rules.yaml", &rules)
	decodeMonitoring(t, "dashboard.json", &dashboard)
	for document := range strings.SplitSeq(rendered, "\n---\n") {
		var object struct {
			Kind string
			Spec any
			Data map[string]string
		}
		err := yaml.Unmarshal([]byte(document), &object)
		switch object.Kind {
		case "PrometheusRule":
			fromChart = object.Spec
		case "ConfigMap":
			err = yaml.Unmarshal([]byte(object.Data["majordomo.json"]), &dashboardFromChart)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if fmt.Sprint(rules, dashboard) != fmt.Sprint(fromChart, dashboardFromChart) {
		t.Error("the rendered rules or dashboard differ from the files in chart/monitoring")
	}
	for _, word := range []string{"honorLabels: true", "release: mine", "grafana_dashboard"} {
		if !strings.Contains(rendered, word) {
			t.Errorf("the chart renders no %q", word)
		}
	}
}
