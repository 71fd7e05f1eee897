package supervisor

import (
	"context"
	"encoding/json"
	"log/slog"
	"regexp"
	"slices"
	"sync"
	"time"

	"majordomo/internal/bundle"
)

const (
	// maxMessage keeps a message readable in a condition.
	maxMessage = 1500
	// maxSeedDetails is shared by all failed seed jobs: a pod's annotations may have only 256 KiB.
	maxSeedDetails = 16 << 10
)

// urlLogin is in no Secret if it was written into a repository's URL, and Git repeats it when it fails.
var urlLogin = regexp.MustCompile(`(https?://)[^/\s]+@`)

// reporter keeps the pod's annotation equal to the report, and writes only when that changes.
type reporter struct {
	cluster  *cluster
	redactor *redactor
	changed  chan struct{}

	mutex  sync.Mutex
	report bundle.Report
}

func startReporter(ctx context.Context, cluster *cluster, redactor *redactor) *reporter {
	r := &reporter{cluster: cluster, redactor: redactor, changed: make(chan struct{}, 1), report: bundle.Report{Phase: bundle.Preparing}}
	go r.run(ctx)
	return r
}

func (r *reporter) update(change func(*bundle.Report)) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	before := r.report.Phase
	if change(&r.report); r.report.Phase != before {
		r.report.Since = time.Now().UTC().Truncate(time.Second)
	}
	signalOnce(r.changed)
}

func (r *reporter) setPhase(phase bundle.Phase) {
	r.update(func(report *bundle.Report) { report.Phase, report.WaitingFor = phase, nil })
}

func (r *reporter) run(ctx context.Context) {
	for written := ""; ; {
		select {
		case <-r.changed:
		case <-r.cluster.stateChanged:
		}
		text, err := r.encode()
		if err == nil && text != written {
			err = r.cluster.annotate(ctx, bundle.ReportAnnotation, text)
		}
		if err != nil {
			slog.Warn("cannot report to the manager", "error", err)
			time.Sleep(2 * time.Second)
			signalOnce(r.changed)
			continue
		}
		written = text
	}
}

// encode is the one way out for text, so it is where secrets are removed.
func (r *reporter) encode() (string, error) {
	r.mutex.Lock()
	report := r.report
	r.mutex.Unlock()

	if report.Lock == r.cluster.latest().Lock {
		report.Lock = ""
	}
	clean := func(text string, limit int) string {
		return bundle.Shorten(urlLogin.ReplaceAllString(r.redactor.text(text), "$1****@"), limit)
	}
	report.History.Message, report.History.Notice = clean(report.History.Message, maxMessage), clean(report.History.Notice, maxMessage)
	if report.Problem != nil {
		report.Problem = new(*report.Problem)
		report.Problem.Message = clean(report.Problem.Message, maxMessage)
	}
	failed := 0
	for _, seed := range report.Seeds {
		if seed.Detail != "" {
			failed++
		}
	}
	report.Seeds = slices.Clone(report.Seeds)
	for i, seed := range report.Seeds {
		report.Seeds[i].Detail = clean(seed.Detail, min(maxMessage, maxSeedDetails/max(failed, 1)))
	}
	encoded, err := json.Marshal(report)
	return string(encoded), err
}
