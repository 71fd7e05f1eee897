// Package control carries the backup commands from the command line to a supervisor, over HTTP.
package control

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"majordomo/internal/backup"
)

// Prefix starts every path that Handler serves.
const Prefix = "/backup/"

const progressInterval = 250 * time.Millisecond

// History is a home and its store, at hand or in a pod.
type History interface {
	Create(ctx context.Context) (backup.SnapshotResult, error)
	List(ctx context.Context) ([]backup.Snapshot, error)
	Verify(ctx context.Context) (backup.VerifyResult, error)
	Restore(ctx context.Context, request RestoreRequest) (backup.RestoreResult, error)
	// Progress may be called while another method runs.
	Progress() backup.Progress
}

// RestoreRequest is the part of backup.RestoreOptions that a person chooses.
type RestoreRequest struct {
	Snapshot  int64  `json:"snapshot,omitempty"`
	Archive   int64  `json:"archive,omitempty"`
	Job       string `json:"job,omitempty"`
	Overwrite bool   `json:"overwrite,omitempty"`
	Salvage   bool   `json:"salvage,omitempty"`
}

// Options completes the request with the place of upstream's archives, which may be empty.
func (r RestoreRequest) Options(importFrom string) backup.RestoreOptions {
	return backup.RestoreOptions{Snapshot: r.Snapshot, Archive: r.Archive, Job: r.Job, Overwrite: r.Overwrite, Salvage: r.Salvage, ImportFrom: importFrom}
}

// line is one line of an answer. Progress lines also keep an idle port-forward open.
type line[T any] struct {
	Progress *backup.Progress `json:"progress,omitempty"`
	Result   *T               `json:"result,omitempty"`
	Error    string           `json:"error,omitempty"`
}

// Handler serves a History. The caller authenticates requests.
func Handler(history History) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST "+Prefix+"create", answer(history, withoutRequest(history.Create)))
	mux.Handle("POST "+Prefix+"list", answer(history, withoutRequest(history.List)))
	mux.Handle("POST "+Prefix+"verify", answer(history, withoutRequest(history.Verify)))
	mux.Handle("POST "+Prefix+"restore", answer(history, history.Restore))
	return mux
}

func withoutRequest[T any](run func(context.Context) (T, error)) func(context.Context, struct{}) (T, error) {
	return func(ctx context.Context, _ struct{}) (T, error) { return run(ctx) }
}

func answer[Request, T any](history History, run func(context.Context, Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request Request
		decoder := json.NewDecoder(http.MaxBytesReader(w, r.Body, 64<<10))
		// Ignoring a newer command line's option could restore the wrong thing.
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		last := make(chan line[T], 1)
		go func() {
			if result, err := run(r.Context(), request); err != nil {
				last <- line[T]{Error: err.Error()}
			} else {
				last <- line[T]{Result: &result}
			}
		}()
		for lines, ticks := json.NewEncoder(w), time.Tick(progressInterval); ; {
			select {
			case <-ticks:
				_ = lines.Encode(line[T]{Progress: new(history.Progress())})
				_ = http.NewResponseController(w).Flush()
			case final := <-last:
				_ = lines.Encode(final)
				return
			}
		}
	}
}

// Client is the History behind a Handler.
type Client struct {
	HTTP   *http.Client
	URL    string
	Header http.Header

	progress atomic.Value
}

// Create implements History.
func (c *Client) Create(ctx context.Context) (backup.SnapshotResult, error) {
	return call[backup.SnapshotResult](ctx, c, "create", struct{}{})
}

// List implements History.
func (c *Client) List(ctx context.Context) ([]backup.Snapshot, error) {
	return call[[]backup.Snapshot](ctx, c, "list", struct{}{})
}

// Verify implements History.
func (c *Client) Verify(ctx context.Context) (backup.VerifyResult, error) {
	return call[backup.VerifyResult](ctx, c, "verify", struct{}{})
}

// Restore implements History.
func (c *Client) Restore(ctx context.Context, request RestoreRequest) (backup.RestoreResult, error) {
	return call[backup.RestoreResult](ctx, c, "restore", request)
}

// Progress implements History.
func (c *Client) Progress() backup.Progress {
	progress, _ := c.progress.Load().(backup.Progress)
	return progress
}

func call[T any](ctx context.Context, c *Client, verb string, request any) (result T, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return result, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL+Prefix+verb, bytes.NewReader(body))
	if err != nil {
		return result, err
	}
	post.Header = c.Header
	response, err := c.HTTP.Do(post)
	if err != nil {
		return result, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		why, _ := io.ReadAll(io.LimitReader(response.Body, 1<<10))
		return result, fmt.Errorf("the supervisor answered %s: %s", response.Status, bytes.TrimSpace(why))
	}
	for lines := json.NewDecoder(response.Body); ; {
		var next line[T]
		switch err := lines.Decode(&next); {
		case err != nil:
			return result, fmt.Errorf("lost the connection to the supervisor before it had finished: %w", err)
		case next.Error != "":
			return result, errors.New(next.Error)
		case next.Result != nil:
			return *next.Result, nil
		case next.Progress != nil:
			c.progress.Store(*next.Progress)
		}
	}
}
