package supervisor

import (
	"fmt"
	"strings"
	"testing"

	"majordomo/internal/bridge"
	"majordomo/internal/bundle"
	"majordomo/internal/instance"
)

func encoded(t *testing.T, report bundle.Report) string {
	t.Helper()
	r := &reporter{cluster: &cluster{}, redactor: &redactor{}, report: report}
	r.redactor.learn(map[string][]byte{"key": []byte("s3cret-value")})
	text, err := r.encode()
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestAReportHoldsNoSecret(t *testing.T) {
	text := encoded(t, bundle.Report{
		Problem: &bundle.Problem{Message: strings.Repeat("x", maxMessage-6) + "s3cret-value"},
		History: bundle.HistoryReport{Message: "s3cret-value", Notice: "s3cret-value"},
		Seeds: seedResults([]bridge.SeedBuild{{Log: []string{
			"ERROR: cannot fetch https://me:s3cret@pass@git.example.com/a@b.git, http://s3cret@git.example.com or ssh://git@git.example.com",
		}}}),
	})
	if strings.Contains(text, "s3cret") || !strings.Contains(text, "https://****@git.example.com/a@b.git, http://****@git.example.com or ssh://git@") {
		t.Error(text)
	}
}

func TestAReportFitsItsAnnotationWhenEverySeedFails(t *testing.T) {
	long := strings.Repeat("<", 10_000) // six bytes each in JSON
	report := bundle.Report{Problem: &bundle.Problem{Message: long}}
	for i := range instance.MaxSeedJobs {
		report.Seeds = append(report.Seeds, bundle.SeedResult{ID: fmt.Sprintf("%0*d", instance.MaxSeedIDLength, i), Result: "FAILURE", Number: 1000, Detail: long[:maxMessage]})
	}
	if size := len(encoded(t, report)); size > 256<<10 {
		t.Errorf("the report has %d KiB", size>>10)
	}
	report.Seeds = report.Seeds[:8]
	if read := bundle.ParseReport(map[string]string{bundle.ReportAnnotation: encoded(t, report)}); read.Seeds[7].Detail != long[:maxMessage] {
		t.Errorf("with few failures, a detail is cut to %d bytes", len(read.Seeds[7].Detail))
	}
}
