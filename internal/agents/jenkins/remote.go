package jenkins

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"majordomo/internal/agents"
)

// Remote calls the agent verbs of any Jenkins, and installs the hook when it is missing or outdated.
type Remote struct {
	URL, User, Token string
	// SkipInitScript leaves Jenkins' home alone. After a restart, used agents are then not fenced
	// until the hook is installed again.
	SkipInitScript bool
	Log            *slog.Logger

	installing sync.Mutex
}

var (
	errNoHook = errors.New("the agent hook is not installed")
	transport = func() *http.Transport {
		transport := http.DefaultTransport.(*http.Transport).Clone()
		transport.MaxIdleConnsPerHost = 16
		return transport
	}()
)

// Call implements Caller.
func (r *Remote) Call(ctx context.Context, verb string, request, answer any) error {
	if err := r.call(ctx, verb, request, answer); !errors.Is(err, errNoHook) {
		return err
	}
	if err := r.installOnce(ctx); err != nil {
		return err
	}
	return r.call(ctx, verb, request, answer)
}

func (r *Remote) installOnce(ctx context.Context) error {
	r.installing.Lock()
	defer r.installing.Unlock()
	if err := r.probe(ctx); !errors.Is(err, errNoHook) {
		return err
	}
	return r.install(ctx)
}

func (r *Remote) probe(ctx context.Context) error {
	return r.call(ctx, "state", agents.Query{Pools: []agents.Selector{}}, &agents.State{})
}

func (r *Remote) call(ctx context.Context, verb string, request, answer any) error {
	encoded, err := json.Marshal(request)
	if err != nil {
		return err
	}
	status, body, err := r.post(ctx, "majordomo-agents/verb", url.Values{"verb": {verb}, "request": {string(encoded)}})
	if status == http.StatusNotFound {
		return errNoHook
	} else if err != nil {
		return err
	}
	var envelope struct {
		Version int
		Result  json.RawMessage
		Error   string
	}
	switch {
	case json.Unmarshal(body, &envelope) != nil:
		return fmt.Errorf("%s did not answer as Jenkins does; check jenkins.url, and that no sign-on page stands before it", r.URL)
	case envelope.Version < hookVersion:
		return errNoHook
	case envelope.Error != "":
		return errors.New(envelope.Error)
	}
	return json.Unmarshal(envelope.Result, answer)
}

func (r *Remote) post(ctx context.Context, path string, form url.Values) (status int, body []byte, err error) {
	address := strings.TrimRight(r.URL, "/") + "/" + path
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(form.Encode()))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded; charset=UTF-8")
	request.SetBasicAuth(r.User, r.Token)
	status, body, err = exchange(transport, request)
	switch {
	case err != nil:
		err = fmt.Errorf("reaching %s: %w", r.URL, err)
	case status == http.StatusUnauthorized:
		err = agents.Problemf(agents.ReasonBadKey, "%s refused the token of %s; make an API token on that user's Security page", r.URL, r.User)
	case status == http.StatusForbidden:
		err = agents.Problemf(agents.ReasonForbidden, "%s answered 403; give %s the Overall/Administer permission, and use an API token, not a password", r.URL, r.User)
	case status == http.StatusServiceUnavailable:
		err = fmt.Errorf("%s is starting or stopping", r.URL)
	case status/100 == 3:
		err = fmt.Errorf("%s answered with a redirect; set jenkins.url to the address that it leads to", r.URL)
	case status != http.StatusOK:
		err = fmt.Errorf("%s answered %d; check jenkins.url", address, status)
	}
	return status, body, err
}
