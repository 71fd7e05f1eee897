// Package cpln is a stand-in for the API of Control Plane (controlplane.com), written from its
// published schemas and guides. It has never been compared with the real service.
package cpln

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"time"
)

// The keys that a server knows at first.
const (
	AdminKey = "admin-key.4f1c9e"
	// PluginKey has the rights that the Jenkins plugin asks for, and no more.
	PluginKey = "plugin-key.b7d202"
)

// The org and GVC that a server has at first.
const (
	Org      = "acme"
	GVC      = "west"
	Location = "aws-us-west-2"
	OrgPath  = "/org/" + Org
	GVCPath  = OrgPath + "/gvc/" + GVC
)

// Options shape a Server.
type Options struct {
	// Run stands for a container. Without it, containers run until they are stopped.
	Run Runner
	// Schemas, if set, validate each body.
	Schemas *Schemas
	// PageSize defaults to 3.
	PageSize int
	// Linger is how long a deleted object stays visible, and QueryLag how late queries see a new one.
	Linger, QueryLag time.Duration
}

// A Request is one call that the server got.
type Request struct {
	Method, Path string
	At           time.Time
}

// A Fault replaces or spoils the answer to one request.
type Fault struct {
	Status     int
	Message    string
	RetryAfter string
	// Applied requests take effect all the same.
	Applied bool
}

// Server is the stand-in. It is an http.Handler and, without a network, an http.RoundTripper.
type Server struct {
	Options
	ctx      context.Context
	stop     context.CancelFunc
	replicas sync.WaitGroup

	mu       sync.Mutex
	objects  map[string]map[string]*object // by collection, then name
	serial   int
	quota    int
	inject   func(Request) *Fault
	requests []Request
}

// New returns a server with one org and one GVC in one location.
func New(options Options) *Server {
	s := &Server{Options: options, objects: map[string]map[string]*object{}, quota: -1}
	s.ctx, s.stop = context.WithCancel(context.Background())
	if s.PageSize == 0 {
		s.PageSize = 3
	}
	s.Put(OrgPath, `{}`)
	s.Put(GVCPath, `{"spec":{"staticPlacement":{"locationLinks":["`+OrgPath+`/location/`+Location+`"]}}}`)
	return s
}

// Close stops all containers.
func (s *Server) Close() {
	s.stop()
	s.replicas.Wait()
}

// Inject makes decide choose a fault, or nil, for each request. It runs under the server's lock.
func (s *Server) Inject(decide func(Request) *Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inject = decide
}

// SetQuota limits the workloads of a GVC. A negative quota is none.
func (s *Server) SetQuota(workloads int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.quota = workloads
}

// Requests returns the calls so far that have this method, and this text in their path.
func (s *Server) Requests(method, inPath string) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r Request) bool { return r.Method != method || !strings.Contains(r.Path, inPath) })
}

// RoundTrip implements http.RoundTripper.
func (s *Server) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	recorder := httptest.NewRecorder()
	s.ServeHTTP(recorder, request)
	return recorder.Result(), nil
}

type answer struct {
	status int
	body   []byte
}

func refusal(status int, format string, args ...any) answer {
	body, _ := json.Marshal(map[string]any{"status": status, "message": fmt.Sprintf(format, args...), "code": "stand-in"})
	return answer{status, body}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mu.Lock()
	request := Request{Method: r.Method, Path: r.URL.Path, At: time.Now()}
	s.requests = append(s.requests, request)
	var fault *Fault
	if s.inject != nil {
		fault = s.inject(request)
	}
	var result answer
	if fault == nil || fault.Applied {
		result = s.route(r, body)
	}
	s.mu.Unlock()
	if fault != nil {
		result = refusal(fault.Status, "%s", fault.Message)
		w.Header().Set("Retry-After", fault.RetryAfter)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(result.status)
	_, _ = io.Copy(w, bytes.NewReader(result.body))
}

func (s *Server) route(r *http.Request, body []byte) answer {
	address := r.URL.Path
	isItem := strings.Count(address, "/")%2 == 0
	collection := address
	if isItem {
		collection = path.Dir(address)
	}
	kind, isQuery := path.Base(collection), path.Base(address) == "-query"
	if refused, ok := authorize(r.Header.Get("Authorization"), r.Method, kind); !ok {
		return refused
	}
	if parent := path.Dir(collection); parent != "/" && s.find(parent) == nil {
		return refusal(http.StatusNotFound, "%s was not found", parent)
	}
	switch {
	case isQuery:
		return s.query(collection, body, r.URL.Query())
	case r.Method == http.MethodGet && kind == "deployment":
		return s.deployments(s.find(path.Dir(collection)))
	case r.Method == http.MethodGet && !isItem:
		return s.page(address, r.URL.Query(), s.sorted(collection))
	case r.Method == http.MethodPost && !isItem:
		return s.create(collection, body)
	case s.find(address) == nil:
		return refusal(http.StatusNotFound, "%s was not found", address)
	case r.Method == http.MethodGet:
		return answer{http.StatusOK, s.find(address).encoded}
	case r.Method == http.MethodDelete:
		return s.delete(s.find(address))
	}
	return refusal(http.StatusMethodNotAllowed, "the stand-in has no %s %s", r.Method, address)
}

func authorize(header, method, kind string) (answer, bool) {
	switch strings.TrimPrefix(header, "Bearer ") {
	case AdminKey:
		return answer{}, true
	case PluginKey:
		viewable := slices.Contains([]string{"org", "gvc", "volumeset", "identity", "deployment"}, kind)
		return refusal(http.StatusForbidden, "the key may not %s a %s", method, kind), kind == "workload" || viewable && method == http.MethodGet
	}
	// A service may well repeat what it was sent, and a client must not pass that on.
	return refusal(http.StatusUnauthorized, "invalid authorization %q", header), false
}
