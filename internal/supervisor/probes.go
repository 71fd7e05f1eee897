package supervisor

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"majordomo/internal/bundle"
)

// serveProbes answers the kubelet. Beside Jenkins, only this listens on the pod's address.
func (s *supervisor) serveProbes() error {
	serving := func() bool {
		running := s.jvm.Load()
		return running != nil && running.serving.Load()
	}
	probes := http.NewServeMux()
	probes.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !serving() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	// Only a JVM that has served and then hangs fails: a slow restore or download does not.
	probes.HandleFunc("GET /livez", func(w http.ResponseWriter, r *http.Request) {
		if config := s.current.Load(); config != nil && serving() {
			if _, err := askJenkins(r.Context(), config.Base.Prefix); os.IsTimeout(err) {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		}
	})
	return serve(fmt.Sprintf(":%d", bundle.ProbePort), probes)
}

func serve(address string, handler http.Handler) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	go func() {
		err := (&http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}).Serve(listener)
		slog.Error("stopped listening", "address", address, "error", err)
	}()
	return nil
}

var jenkinsClient = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true},
	Timeout:       8 * time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// askJenkins returns the status of a cheap request that Jenkins answers with 503 until it has booted.
func askJenkins(ctx context.Context, prefix string) (int, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d%s/whoAmI/api/json", bundle.HTTPPort, prefix), http.NoBody)
	if err != nil {
		return 0, err
	}
	response, err := jenkinsClient.Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}
