package notify

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"majordomo/api/v1alpha2"
)

const (
	patience = time.Minute
	// hush is in every secret value, and must be in no complaint.
	hush   = "hush"
	markup = `<!channel> <b onclick="x">&</b> [link](http://example.com)`
)

var warning = Event{Namespace: "ci", Name: "main", Warning: true, Phase: "user", Reason: "UserConfigurationFailed", Message: markup + "\nlog line"}

// fixture is a dispatcher with short pauses, and the owner of its channels.
type fixture struct {
	*testing.T
	*Dispatcher
	secrets    map[string][]byte
	ca         string
	complaints chan string
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, Dispatcher: NewDispatcher(prometheus.NewRegistry()), secrets: map[string][]byte{}, complaints: make(chan string, 100)}
	f.timeout, f.pauses = patience, []time.Duration{time.Millisecond, time.Millisecond, time.Millisecond}
	t.Cleanup(f.abandon)
	return f
}

func (f *fixture) Secret(context.Context, string) (map[string][]byte, error) { return f.secrets, nil }
func (f *fixture) TrustedCA(context.Context) (string, error)                 { return f.ca, nil }
func (f *fixture) Failed(message string)                                     { f.complaints <- message }

func (f *fixture) secret(key, value string) v1alpha2.SecretKeySelector {
	f.secrets[key] = []byte(value)
	return v1alpha2.SecretKeySelector{Secret: v1alpha2.Reference{Name: "channels"}, Key: key}
}

func (f *fixture) hook(key, url string) *v1alpha2.WebhookChannel {
	return &v1alpha2.WebhookChannel{WebHookURLSecretKeySelector: f.secret(key, url)}
}

// send delivers the events, and returns the complaints.
func (f *fixture) send(entry v1alpha2.Notification, events ...Event) string {
	f.Helper()
	for _, event := range events {
		f.Send(Channel{Notification: entry, Owner: f}, event)
	}
	for deadline := time.Now().Add(2 * patience); f.pending() > 0; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatal("the queue does not empty")
		}
	}
	all := ""
	for len(f.complaints) > 0 {
		all += <-f.complaints + "\n"
	}
	expect(f.T, all, "!"+hush, "!127.0.0.1")
	return all
}

type request struct {
	*http.Request
	body string
}

// endpoint answers with the codes in turn, and then with the last.
func endpoint(t *testing.T, start func(http.Handler) *httptest.Server, codes ...int) (*httptest.Server, chan request) {
	requests := make(chan request, 100)
	server := start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(codes[min(len(requests), len(codes)-1)])
		requests <- request{r, string(body)}
		_, _ = io.WriteString(w, r.URL.String())
	}))
	t.Cleanup(server.Close)
	return server, requests
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

func freeAddress(t *testing.T) string {
	listener := listen(t)
	defer listener.Close()
	return listener.Addr().String()
}

// expect wants each of the words in the text, but for those that begin with "!".
func expect(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if bare, unwanted := strings.CutPrefix(word, "!"); strings.Contains(text, bare) == unwanted {
			t.Errorf("wanted %q in:\n%s", word, text)
		}
	}
}
