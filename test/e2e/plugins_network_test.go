package e2e

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/util/cert"

	"majordomo/test/harness"
	"majordomo/test/machine"
	"majordomo/test/updatecenter"
)

const closedMirrorHost = "mirror.test"

// A closedNetwork has one way out, a proxy, and behind it one host: a mirror of the real plugins,
// under a path, with a private authority.
type closedNetwork struct {
	*updatecenter.Center
	proxyURL, authority string

	mu        sync.Mutex
	elsewhere []string
}

func newClosedNetwork(t *testing.T, ns *harness.Namespace) *closedNetwork {
	network := &closedNetwork{Center: updatecenter.New()}
	network.URL = "https://" + closedMirrorHost + "/artifacts/jenkins"
	if err := network.AddDir(machine.Require(t, "JENKINS_PLUGINS")); err != nil {
		t.Fatal(err)
	}
	chain, key, err := cert.GenerateSelfSignedCertKey(closedMirrorHost, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	certificate, err := tls.X509KeyPair(chain, key)
	if err != nil {
		t.Fatal(err)
	}
	network.authority = string(chain[strings.LastIndex(string(chain), "-----BEGIN"):])
	mirror := httptest.NewUnstartedServer(network.Center)
	mirror.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	mirror.StartTLS()
	t.Cleanup(mirror.Close)

	network.proxyURL = ns.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect && r.Host == closedMirrorHost+":443" {
			tunnel(w, mirror.Listener.Addr().String())
			return
		}
		network.mu.Lock()
		defer network.mu.Unlock()
		network.elsewhere = append(network.elsewhere, r.Host)
		http.Error(w, "closed network", http.StatusForbidden)
	}))
	return network
}

func tunnel(w http.ResponseWriter, address string) {
	server, err := net.Dial("tcp", address)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer server.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(server, client)
		server.Close()
	}()
	_, _ = io.Copy(client, server)
}

// javaOptions send the JVM through the proxy too, so that its own requests are seen.
func (n *closedNetwork) javaOptions() string {
	host, port, _ := net.SplitHostPort(strings.TrimPrefix(n.proxyURL, "http://"))
	return fmt.Sprintf("-Djenkins.install.runSetupWizard=false -Djava.awt.headless=true -Dhttps.proxyHost=%s -Dhttps.proxyPort=%s "+
		"-Dhttp.proxyHost=%[1]s -Dhttp.proxyPort=%[2]s -Dhttp.nonProxyHosts=localhost|127.*|10.*|*.svc|*.cluster.local", host, port)
}

func (n *closedNetwork) checkNoOtherHost(t *testing.T) {
	t.Helper()
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.elsewhere) > 0 {
		t.Errorf("other hosts were asked for: %v", n.elsewhere)
	}
}

// slowDown makes one real plugin's download last for a time. The channel closes when it has ended.
func (n *closedNetwork) slowDown(t *testing.T, name string, duration time.Duration) <-chan struct{} {
	content, err := os.ReadFile(filepath.Join(machine.Require(t, "JENKINS_PLUGINS"), name+".hpi"))
	if err != nil {
		t.Fatal(err)
	}
	const pieces = 100
	done := make(chan struct{})
	finish := sync.OnceFunc(func() { close(done) })
	n.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, "/"+name+".hpi") {
			return false
		}
		defer finish()
		ticker := time.NewTicker(duration / pieces)
		defer ticker.Stop()
		for piece := range slices.Chunk(content, len(content)/pieces) {
			<-ticker.C
			if _, err := w.Write(piece); err != nil || http.NewResponseController(w).Flush() != nil {
				break
			}
		}
		return true
	})
	return done
}
