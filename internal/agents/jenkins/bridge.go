package jenkins

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync/atomic"

	"majordomo/internal/bridge"
	"majordomo/internal/bundle"
)

// Bridge calls the agent verbs of a managed Jenkins.
type Bridge struct {
	// Transport reaches the pod's loopback.
	Transport http.RoundTripper
	// Token is called at first, and again when the bridge has refused its last result.
	Token func(context.Context) (string, error)

	token atomic.Pointer[string]
}

// Call implements Caller.
func (b *Bridge) Call(ctx context.Context, verb string, request, answer any) error {
	token := b.token.Load()
	if token == nil {
		read, err := b.Token(ctx)
		if err != nil {
			return err
		}
		token = &read
		b.token.Store(token)
	}
	encoded, err := json.Marshal(request)
	if err != nil {
		return err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, fmt.Sprintf("http://127.0.0.1:%d/agents/%s", bundle.BridgePort, verb), bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	post.Header.Set(bridge.TokenHeader, *token)
	status, body, err := exchange(b.Transport, post)
	switch {
	case err != nil:
		return err
	case status == http.StatusOK:
		return json.Unmarshal(body, answer)
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		b.token.Store(nil)
	}
	var failure struct{ Error string }
	_ = json.Unmarshal(body, &failure)
	return fmt.Errorf("the bridge answered %d: %s", status, failure.Error)
}
