// Package jenkins calls the agent verbs: through the bridge of a managed Jenkins, or through a root
// action that it installs in any other.
package jenkins

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"

	"majordomo/internal/agents"
)

// Whoever controls a Jenkins writes its answers, and one manager reads them for many. An empty
// object takes fifty times as much memory once decoded, so bytes alone are no bound.
const (
	maxAnswer  = 16 << 20
	maxObjects = 50_000
	maxValues  = 2_000_000
)

var errTooLarge = errors.New("its answer is larger than 16 MiB, or has over 50,000 agents and labels or 2 million values; shorten its queue, or remove agents")

// A Caller sends one verb and decodes its answer.
type Caller interface {
	Call(ctx context.Context, verb string, request, answer any) error
}

// Client implements agents.Jenkins.
type Client struct{ Caller }

type nodeRequest struct {
	Name string `json:"name"`
	Why  string `json:"why,omitempty"`
}

// State implements agents.Jenkins.
func (c Client) State(ctx context.Context, query agents.Query) (*agents.State, error) {
	state := &agents.State{}
	return state, c.Call(ctx, "state", query, state)
}

// Create implements agents.Jenkins.
func (c Client) Create(ctx context.Context, nodes ...agents.NodeSpec) ([]string, error) {
	var answer struct{ Secrets []string }
	if err := c.Call(ctx, "create", map[string]any{"nodes": nodes}, &answer); err != nil {
		return nil, err
	}
	if len(answer.Secrets) != len(nodes) {
		return nil, errors.New("Jenkins did not return a secret for each node")
	}
	return answer.Secrets, nil
}

// Drain implements agents.Jenkins.
func (c Client) Drain(ctx context.Context, name string) error {
	return c.Call(ctx, "drain", nodeRequest{Name: name}, &struct{}{})
}

// Retire implements agents.Jenkins.
func (c Client) Retire(ctx context.Context, name string) (bool, error) {
	var answer struct{ Removed bool }
	err := c.Call(ctx, "retire", nodeRequest{Name: name}, &answer)
	return answer.Removed, err
}

// Kill implements agents.Jenkins.
func (c Client) Kill(ctx context.Context, name, why string) error {
	return c.Call(ctx, "kill", nodeRequest{Name: name, Why: why}, &struct{}{})
}

// exchange follows no redirect, which could carry a token to another host.
func exchange(transport http.RoundTripper, request *http.Request) (status int, body []byte, err error) {
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	count := func(mark byte) int { return bytes.Count(body, []byte{mark}) }
	if len(body) > maxAnswer || count('{')+count('[') > maxObjects || count(',') > maxValues {
		return response.StatusCode, nil, errTooLarge
	}
	return response.StatusCode, body, err
}
