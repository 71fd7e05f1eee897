package supervisor

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"sync"
	"time"

	"majordomo/internal/bundle"
)

// maxMessage keeps a message readable in a condition.
const maxMessage = 1500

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
	texts := []*string{&report.History.Message, &report.History.Notice}
	if report.Problem != nil {
		report.Problem = new(*report.Problem)
		texts = append(texts, &report.Problem.Message)
	}
	report.Seeds = slices.Clone(report.Seeds)
	for i := range report.Seeds {
		texts = append(texts, &report.Seeds[i].Detail)
	}
	for _, text := range texts {
		*text = bundle.Shorten(r.redactor.text(*text), maxMessage)
	}
	encoded, err := json.Marshal(report)
	return string(encoded), err
}
