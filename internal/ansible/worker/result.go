package worker

import (
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"time"
)

// A Result is how a run ended.
type Result struct {
	// Recap is that of localhost, and nil if the play did not reach its end.
	Recap *Recap
	// Failures has a message for each cause. It is empty if the run succeeded.
	Failures []string
	// RequeueAfter is what the role asked for, if it called requeue_after.
	RequeueAfter *time.Duration
	ExitCode     int
}

// A tally follows a run's events to its result.
type tally struct {
	Result
	task, lastText string
	failed         []string
	// standing is how many of the failed tasks the recap still counts: the others were rescued.
	standing int
}

func (t *tally) add(event Event) {
	switch event.Type {
	case TaskStart:
		t.task = event.Task
	case TaskFailed, HostUnreachable:
		if !event.Ignored {
			t.failed = append(t.failed, fmt.Sprintf("task %q: %s", event.Task, event.Message))
		}
	case Stats:
		t.Recap = new(event.Hosts["localhost"])
		for _, host := range event.Hosts {
			t.standing += host.Failures + host.Unreachable
		}
	case exited:
		t.ExitCode, t.lastText = event.Code, event.Text
	}
	if event.PeriodHidden {
		t.Failures = append(t.Failures, fmt.Sprintf("task %q: no_log hides the time of requeue_after; set no_log: false on this task", event.Task))
	}
	if event.Period != nil {
		if period, err := time.ParseDuration(*event.Period); err == nil {
			t.RequeueAfter = &period
		} else {
			t.Failures = append(t.Failures, fmt.Sprintf("task %q: %q is not a duration; write the time with a unit, such as 30s", event.Task, *event.Period))
		}
	}
}

func (t *tally) result(err error) Result {
	during := ""
	if t.task != "" {
		during = fmt.Sprintf("task %q: ", t.task)
	}
	if t.standing > 0 { // the recap does not say which ones were rescued
		t.Failures = append(t.Failures, t.failed...)
	}
	switch {
	case err != nil:
		t.ExitCode = 1
		t.Failures = append(t.Failures, during+err.Error())
	case t.ExitCode < 0:
		t.Failures = append(t.Failures, fmt.Sprintf("%sthe run's process ended by signal (%v); if that repeats, raise the operator's memory limit", during, syscall.Signal(-t.ExitCode)))
	case len(t.Failures) == 0 && (t.ExitCode != 0 || t.Recap == nil):
		t.Failures = []string{ansibleError(t.lastText, t.ExitCode)}
	}
	return t.Result
}

var (
	errorStart = regexp.MustCompile(`(?m)^(ERROR!|\[ERROR\]:|Traceback|usage:)`)
	colour     = regexp.MustCompile("\x1b\\[[0-9;]*m")
)

// ansibleError picks Ansible's own words from the end of its output.
func ansibleError(text string, code int) string {
	text = colour.ReplaceAllString(text, "")
	start := errorStart.FindStringIndex(text)
	if start == nil {
		return fmt.Sprintf("ansible-playbook ended with status %d; see the run's output", code)
	}
	// What follows quotes the role's source, which may hold what no_log would hide.
	message, _, _ := strings.Cut(text[start[0]:], "\nThe offending line appears to be")
	if before, origin, found := strings.Cut(message, "\nOrigin: "); found {
		origin, _, _ = strings.Cut(origin, "\n")
		message = before + "\nOrigin: " + origin
	}
	return strings.TrimSpace(message)
}
