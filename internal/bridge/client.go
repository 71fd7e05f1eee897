package bridge

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"time"
)

// loopback ignores the proxy variables that users set for plugin downloads.
var loopback = &http.Client{Transport: &http.Transport{IdleConnTimeout: 20 * time.Second}}

// Client calls the bridge of the Jenkins beside it.
type Client struct {
	RunDir   string
	Settings Settings
}

// State is what the supervisor follows.
type State struct {
	// Counter rises with each change.
	Counter int64 `json:"counter"`
	// Serving is set once Jenkins answers requests.
	Serving bool   `json:"serving"`
	Version string `json:"version"`
	// Changed lists the directories of jobs and builds, relative to the home, that changed since the last call.
	Changed []string    `json:"changed"`
	Seeds   []SeedBuild `json:"seeds"`
}

// SeedBuild is a seed job's last build. It has no Result while one is queued or running.
type SeedBuild struct {
	Name   string `json:"name"`
	Number int    `json:"number"`
	Result string `json:"result"`
	// Log is the end of the log of a build that did not succeed.
	Log []string `json:"log"`
}

// Drain is how far quieting down has come.
type Drain struct {
	Ready      bool     `json:"ready"`
	WaitingFor []string `json:"waitingFor"`
}

// Apply carries out a plan. The error is a *Failure if Jenkins refused it.
func (c Client) Apply(ctx context.Context, plan Plan) error {
	if err := writeJSON(filepath.Join(c.RunDir, PlanFile), plan); err != nil {
		return err
	}
	var answer struct {
		Failure *Failure `json:"failure"`
	}
	if err := c.call(ctx, "apply", struct{}{}, &answer); err != nil || answer.Failure == nil {
		return err
	}
	return answer.Failure
}

// Open lets the boot go on: Jenkins will answer requests and start builds.
func (c Client) Open(ctx context.Context) error {
	return c.call(ctx, "open", struct{}{}, new(struct{}))
}

// State waits up to the given time for the counter to pass after.
func (c Client) State(ctx context.Context, after int64, wait time.Duration) (State, error) {
	var state State
	err := c.call(ctx, "state", map[string]int64{"after": after, "waitMillis": wait.Milliseconds()}, &state)
	return state, err
}

// Drain quiets Jenkins down, if it is not yet, and says whether it may stop.
func (c Client) Drain(ctx context.Context) (Drain, error) {
	var drain Drain
	err := c.call(ctx, "drain", struct{}{}, &drain)
	return drain, err
}

// CancelDrain lets builds start again.
func (c Client) CancelDrain(ctx context.Context) error {
	return c.call(ctx, "drain", map[string]bool{"cancel": true}, new(struct{}))
}

func (c Client) call(ctx context.Context, verb string, request, answer any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, fmt.Sprintf("http://127.0.0.1:%d/%s", c.Settings.Port, verb), bytes.NewReader(body))
	if err != nil {
		return err
	}
	post.Header.Set(TokenHeader, c.Settings.Token)
	response, err := loopback.Do(post)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(response.Body, 2000))
		return fmt.Errorf("the bridge answered %s with %s: %s", verb, response.Status, text)
	}
	return json.NewDecoder(response.Body).Decode(answer)
}
