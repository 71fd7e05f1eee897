package worker

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
)

// The types of event that the operator acts on, under ansible-runner's names.
const (
	TaskStart       = "playbook_on_task_start"
	TaskOK          = "runner_on_ok"
	TaskFailed      = "runner_on_failed"
	HostUnreachable = "runner_on_unreachable"
	Stats           = "playbook_on_stats"

	exited = "exited"
)

// These bound the output of one event: what is held for the run's file, and what goes to the log.
const (
	maxHeldText  = 16 << 20
	maxEventText = 256 << 10
)

// An Event is a step of a run.
type Event struct {
	Type    string `json:"event"`
	Task    string `json:"task,omitempty"`
	Action  string `json:"action,omitempty"`
	Path    string `json:"path,omitempty"`
	Message string `json:"message,omitempty"`
	Ignored bool   `json:"ignored,omitempty"`
	Hidden  bool   `json:"hidden,omitempty"`
	// Period is the argument of requeue_after.
	Period *string          `json:"period,omitempty"`
	Hosts  map[string]Recap `json:"hosts,omitempty"`
	Code   int              `json:"code,omitempty"`
	// PeriodHidden is set if no_log censored the result of requeue_after.
	PeriodHidden bool `json:"periodHidden,omitempty"`
	// Text is what Ansible printed since the previous event.
	Text string `json:"-"`
}

// A Recap counts the tasks of one host.
type Recap struct {
	OK          int `json:"ok"`
	Changed     int `json:"changed"`
	Skipped     int `json:"skipped"`
	Failures    int `json:"failures"`
	Unreachable int `json:"unreachable"`
}

// A stream separates a run's events from its text.
type stream struct {
	reader *bufio.Reader
	mark   []byte
	output io.Writer
}

func newStream(r io.Reader, mark string, output io.Writer) *stream {
	return &stream{reader: bufio.NewReaderSize(r, 16<<10), mark: []byte(mark), output: output}
}

// next returns the next event. With an error, it returns the text that came last.
func (s *stream) next() (event Event, err error) {
	text, err := s.readText()
	if err == nil {
		var line []byte
		if line, err = s.reader.ReadBytes('\n'); err == nil {
			err = json.Unmarshal(line[len(s.mark)-1:], &event)
		}
	}
	if event.Hidden { // ansible-core 2.19 prints a failure's message in spite of no_log
		text = []byte("failed: " + event.Message + "\n")
	}
	_, _ = s.output.Write(text)
	event.Text = string(text[:min(len(text), maxEventText)])
	if len(event.Message) > maxEventText {
		event.Message = strings.Clone(event.Message[:maxEventText])
	}
	return event, err
}

// readText reads up to and including the first byte of the next mark.
func (s *stream) readText() (text []byte, err error) {
	for {
		chunk, err := s.reader.ReadSlice(s.mark[0])
		start := len(text)
		text = append(text, chunk[:min(len(chunk), maxHeldText-start)]...)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		} else if err != nil {
			return text, err
		}
		if rest, _ := s.reader.Peek(len(s.mark) - 1); bytes.Equal(rest, s.mark[1:]) {
			return text[:min(len(text), start+len(chunk)-1)], nil
		}
	}
}
