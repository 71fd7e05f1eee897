// Package gitserver serves one real Git repository, read-only, over HTTP, HTTPS and SSH.
package gitserver

import (
	"crypto/rand"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/util/cert"

	"majordomo/test/machine"
)

// Server is a repository, whose first branch is master, and the ways to reach it.
type Server struct {
	// URL needs no credentials.
	URL string
	// PrivateURL (HTTP) and TLSURL (HTTPS) need Username and Password.
	PrivateURL, TLSURL string
	Username, Password string
	// CA is the PEM that TLSURL's certificate chains to.
	CA string
	// SSHURL needs PrivateKey. KnownHosts is the server's line for a known_hosts file.
	SSHURL, PrivateKey, KnownHosts string
	// Folder is the repository's work tree.
	Folder string

	t   testing.TB
	git string
}

// Start serves an empty repository on an IP address until the test ends.
func Start(t testing.TB, ip string) *Server {
	t.Helper()
	s := &Server{Username: "git", Password: rand.Text(), Folder: filepath.Join(t.TempDir(), "repository.git"), t: t, git: machine.Tool(t, "git")}
	s.check(os.Mkdir(s.Folder, 0o755))
	s.Git("init", "--initial-branch=master")

	backend := &cgi.Handler{Path: s.git, Args: []string{"http-backend"}, Env: []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + filepath.Dir(s.Folder)}}
	s.URL = "http://" + s.serve(s.listen(ip), backend) + "/repository.git"
	s.PrivateURL = "http://" + s.serve(s.listen(ip), s.guard(backend)) + "/repository.git"

	chain, key, err := cert.GenerateSelfSignedCertKey(ip, nil, nil)
	s.check(err)
	certificate, err := tls.X509KeyPair(chain, key)
	s.check(err)
	s.CA = string(chain[strings.LastIndex(string(chain), "-----BEGIN"):])
	secure := tls.NewListener(s.listen(ip), &tls.Config{Certificates: []tls.Certificate{certificate}})
	s.TLSURL = "https://" + s.serve(secure, s.guard(backend)) + "/repository.git"

	s.serveSSH(s.listen(ip))
	return s
}

// Commit writes files, by their path in the repository, to the current branch. Empty text deletes a file.
func (s *Server) Commit(files map[string]string) {
	s.t.Helper()
	for name, text := range files {
		path := filepath.Join(s.Folder, name)
		if text == "" {
			s.check(os.Remove(path))
			continue
		}
		s.check(os.MkdirAll(filepath.Dir(path), 0o755))
		s.check(os.WriteFile(path, []byte(text), 0o644))
	}
	s.Git("add", "--all")
	s.Git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--allow-empty", "--message=Change files")
}

// Git runs git in the repository, without the user's own settings, and returns its output.
func (s *Server) Git(args ...string) string {
	s.t.Helper()
	output, err := s.command(args...).CombinedOutput()
	if err != nil {
		s.t.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (s *Server) command(args ...string) *exec.Cmd {
	cmd := exec.Command(s.git, args...)
	cmd.Dir, cmd.Env = s.Folder, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	return cmd
}

func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if username, password, _ := r.BasicAuth(); username != s.Username || password != s.Password {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			http.Error(w, "wrong or missing credentials", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (s *Server) listen(ip string) net.Listener {
	listener, err := net.Listen("tcp", net.JoinHostPort(ip, "0"))
	s.check(err)
	s.t.Cleanup(func() { listener.Close() })
	return listener
}

func (s *Server) serve(listener net.Listener, handler http.Handler) string {
	server := &http.Server{Handler: handler}
	go server.Serve(listener) //nolint:errcheck // it fails when the test ends
	s.t.Cleanup(func() { server.Close() })
	return listener.Addr().String()
}

func (s *Server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}
