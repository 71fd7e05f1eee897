package podaccess

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
)

// HTTPClient sends each request to the pod's loopback, at the port in the request's URL. It keeps
// connections for reuse, so keep the client.
func (p Pod) HTTPClient() *http.Client {
	return &http.Client{Transport: &http.Transport{
		IdleConnTimeout: time.Minute,
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			_, port, _ := net.SplitHostPort(address)
			number, err := strconv.Atoi(port)
			if err != nil {
				return nil, err
			}
			return p.Dial(ctx, number)
		},
	}}
}

// Dial connects to a port on the pod's loopback, and opens no local port. If nothing listens
// there, the first Read says so.
func (p Pod) Dial(ctx context.Context, port int) (net.Conn, error) {
	type result struct {
		conn net.Conn
		err  error
	}
	// client-go's dialers take no context.
	dialed := make(chan result)
	go func() {
		conn, err := p.dial(port)
		select {
		case dialed <- result{conn, err}:
		case <-ctx.Done():
			if err == nil {
				_ = conn.Close()
			}
		}
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case r := <-dialed:
		if r.err != nil {
			return nil, fmt.Errorf("forwarding port %d of pod %s: %w", port, p.Name, r.err)
		}
		return r.conn, nil
	}
}

func (p Pod) dial(port int) (net.Conn, error) {
	session, err := p.session()
	if err != nil {
		return nil, err
	}
	open := func(kind string) (httpstream.Stream, error) {
		headers := http.Header{}
		headers.Set(corev1.StreamType, kind)
		headers.Set(corev1.PortHeader, strconv.Itoa(port))
		headers.Set(corev1.PortForwardRequestIDHeader, "0")
		return session.CreateStream(headers)
	}
	failures, err := open(corev1.StreamTypeError)
	if err != nil {
		return nil, errors.Join(err, session.Close())
	}
	_ = failures.Close() // only our direction, in which nothing is sent
	data, err := open(corev1.StreamTypeData)
	if err != nil {
		return nil, errors.Join(err, session.Close())
	}
	return newTunnel(session, data, failures), nil
}

func (p Pod) session() (httpstream.Connection, error) {
	address, err := p.url("portforward", nil)
	if err != nil {
		return nil, err
	}
	websocket, err := portforward.NewSPDYOverWebsocketDialerForStreaming(address, p.Config)
	if err != nil {
		return nil, err
	}
	transport, upgrader, err := spdy.RoundTripperFor(p.Config)
	if err != nil {
		return nil, err
	}
	plain := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, address)
	session, _, err := portforward.NewFallbackDialerForStreaming(websocket, plain, refusesWebSocket).Dial(portforward.PortForwardProtocolV1Name)
	return session, err
}

// A tunnel is one end of a pipe, which supplies the deadlines that a stream lacks.
type tunnel struct {
	net.Conn
	failure atomic.Pointer[string]
}

func newTunnel(session httpstream.Connection, data, failures httpstream.Stream) *tunnel {
	near, far := net.Pipe()
	t := &tunnel{Conn: near}
	go func() {
		_, _ = io.Copy(data, far)
		_ = session.Close()
	}()
	go func() {
		defer func() { _ = far.Close() }()
		if received, _ := io.Copy(far, data); received > 0 {
			return
		}
		_ = data.Reset() // unsent data would hold the message back
		if message, _ := io.ReadAll(failures); len(message) > 0 {
			t.failure.Store(new(string(message)))
		}
	}()
	return t
}

func (t *tunnel) Read(p []byte) (int, error) {
	n, err := t.Conn.Read(p)
	if message := t.failure.Load(); err != nil && message != nil {
		err = errors.New(*message)
	}
	return n, err
}
