// Package proxy stands between runs and the API server. It lends them the operator's credentials,
// and marks what they create as their resource's. Reads are always live.
package proxy

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"majordomo/internal/ansible/catalog"
	"majordomo/internal/ansible/dependents"
)

// Options are what a Proxy works with.
type Options struct {
	Config *rest.Config
	// Address is the host and port on which the caller serves the proxy.
	Address  string
	Catalog  *catalog.Catalog
	Metadata metadata.Interface
	// Tracker is nil if objects are to be neither marked nor watched.
	Tracker *dependents.Tracker
}

// A Proxy is an http.Handler that serves only the runs that it has admitted.
type Proxy struct {
	Options
	forward httputil.ReverseProxy
	runs    sync.Map // token to run
}

type run struct {
	ctx   context.Context
	owner dependents.Owner
}

// New returns a proxy to the configured API server.
func New(options Options) (*Proxy, error) {
	config := rest.CopyConfig(options.Config)
	config.NextProtos = []string{"http/1.1"} // exec and cp upgrade their connection
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	return &Proxy{Options: options, forward: httputil.ReverseProxy{
		Transport:  transport,
		BufferPool: &buffers{},
		Rewrite: func(request *httputil.ProxyRequest) {
			request.SetURL(server)
			request.Out.Header.Del("Authorization")
			request.Out.Header.Del("Accept-Encoding") // the transport then hands us plain bodies
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			refuse(w, http.StatusBadGateway, "the operator could not reach the API server: %v", err)
		},
	}}, nil
}

// Admit lets a run in until ctx ends, and returns the server and token for its kubeconfig.
// The token is in the URL too, since kubectl and Helm send no other credentials over plain HTTP.
func (p *Proxy) Admit(ctx context.Context, owner dependents.Owner) (server, token string) {
	token = rand.Text()
	p.runs.Store(token, run{ctx, owner})
	context.AfterFunc(ctx, func() { p.runs.Delete(token) })
	return "http://run:" + token + "@" + p.Address, token
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	_, token, basic := request.BasicAuth()
	if !basic {
		token = strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer ")
	}
	value, _ := p.runs.Load(token)
	caller, admitted := value.(run)
	if !admitted || caller.ctx.Err() != nil {
		refuse(w, http.StatusUnauthorized, "the operator's proxy serves only a run in progress; use the kubeconfig that K8S_AUTH_KUBECONFIG names")
		return
	}
	ctx, cancel := context.WithCancel(request.Context())
	defer cancel()
	defer context.AfterFunc(caller.ctx, cancel)()
	request = request.WithContext(ctx)

	forward := p.forward
	if target, isObject := parseTarget(request); isObject && p.Tracker != nil {
		exchange, err := p.begin(ctx, caller.owner, target)
		if err == nil && exchange != nil {
			forward.ModifyResponse = exchange.track
			err = exchange.mark(request)
		}
		// A write that went on unmarked would leave an orphan.
		if err != nil && request.Method != http.MethodGet {
			refuse(w, http.StatusServiceUnavailable, "the operator could not set the object's owner: %v", err)
			return
		}
	}
	forward.ServeHTTP(w, request)
}

func refuse(w http.ResponseWriter, code int, format string, args ...any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Code: int32(code), Message: fmt.Sprintf(format, args...),
	})
}

type buffers struct{ pool sync.Pool }

const bufferSize = 32 << 10

func (b *buffers) Get() []byte {
	if buffer, ok := b.pool.Get().(*[bufferSize]byte); ok {
		return buffer[:]
	}
	return make([]byte, bufferSize)
}

func (b *buffers) Put(buffer []byte) { b.pool.Put((*[bufferSize]byte)(buffer)) }
