// Package podaccess reaches into a pod through the API server: its loopback ports and its commands.
package podaccess

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/streaming/pkg/httpstream"
)

// Pod names a pod, and how to reach its cluster.
type Pod struct {
	Config          *rest.Config
	Namespace, Name string
}

func (p Pod) url(subresource string, query url.Values) (*url.URL, error) {
	server, _, err := rest.DefaultServerUrlFor(p.Config)
	if err != nil {
		return nil, err
	}
	address := server.JoinPath("/api/v1/namespaces", p.Namespace, "pods", p.Name, subresource)
	address.RawQuery = query.Encode()
	return address, nil
}

// Exec runs a command, with no shell, and waits for it. A stream may be nil.
// A status other than 0 is a k8s.io/client-go/util/exec.ExitError.
func (p Pod) Exec(ctx context.Context, container string, command []string, stdin io.Reader, stdout, stderr io.Writer) error {
	query := url.Values{"container": {container}, "command": command, "stdout": {"true"}, "stderr": {"true"}}
	if stdin != nil {
		query.Set("stdin", "true")
	}
	if stdout == nil {
		stdout = io.Discard
	}
	if stderr == nil {
		stderr = io.Discard
	}
	executor, err := p.executor(query)
	if err == nil {
		err = executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdin: stdin, Stdout: stdout, Stderr: stderr})
	}
	if err != nil {
		return fmt.Errorf("running %q in container %s of pod %s: %w", command, container, p.Name, err)
	}
	return nil
}

func (p Pod) executor(query url.Values) (remotecommand.Executor, error) {
	address, err := p.url("exec", query)
	if err != nil {
		return nil, err
	}
	websocket, err := remotecommand.NewWebSocketExecutor(p.Config, http.MethodGet, address.String())
	if err != nil {
		return nil, err
	}
	spdy, err := remotecommand.NewSPDYExecutor(p.Config, http.MethodPost, address)
	if err != nil {
		return nil, err
	}
	return remotecommand.NewFallbackExecutor(websocket, spdy, refusesWebSocket)
}

// refusesWebSocket is kubectl's test: older servers speak only SPDY, and many proxies only WebSocket.
func refusesWebSocket(err error) bool {
	return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
}
