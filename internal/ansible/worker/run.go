package worker

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
)

// Run runs a job until it ends or ctx does, which ends its processes too. Ansible's text goes to
// output, and each event to observe, in order.
func (w *Worker) Run(ctx context.Context, job Job, output io.Writer, observe func(Event)) Result {
	var t tally
	err := w.converse(ctx, job, output, func(event Event) {
		t.add(event)
		if event.Type != exited {
			observe(event)
		}
	})
	return t.result(err)
}

func (w *Worker) converse(ctx context.Context, job Job, output io.Writer, observe func(Event)) error {
	process, err := w.running(ctx)
	if err != nil {
		return err
	}
	directory, err := os.MkdirTemp(w.directory, "run-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(directory)
	request, err := w.prepare(job, directory)
	if err != nil {
		return fmt.Errorf("writing the run's files: %w", err)
	}
	connection, err := net.Dial("unix", process.socket)
	if err != nil {
		return fmt.Errorf("reaching the Ansible worker: %w", err)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-process.ended:
			cancel(errWorkerEnded)
		case <-ctx.Done():
		}
		connection.Close() // which tells the worker to end the run
	}()

	err = json.NewEncoder(connection).Encode(request)
	events := newStream(connection, w.mark, output)
	for err == nil {
		var event Event
		if event, err = events.next(); err == nil {
			if observe(event); event.Type == exited {
				return nil
			}
		}
	}
	return cmp.Or(context.Cause(ctx), errWorkerEnded)
}

var errWorkerEnded = errors.New("the Ansible worker ended during the run; if that repeats, raise the operator's memory limit")
