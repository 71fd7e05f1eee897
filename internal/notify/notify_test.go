package notify

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"majordomo/api/v1alpha2"
)

func TestPayloads(t *testing.T) {
	type entry = v1alpha2.Notification
	for name, test := range map[string]struct {
		path  string
		entry func(*v1alpha2.WebhookChannel) entry
		words []string
	}{
		"slack": {"/services/hush", func(c *v1alpha2.WebhookChannel) entry { return entry{Slack: c, Webhook: &v1alpha2.WebhookChannel{}} },
			[]string{"color:danger", "title:Jenkins Operator reconciliation warning", "&lt;!channel&gt;", "!<", "title:CR Name value:main", "kubectl describe", "!log line"}},
		"teams connector": {"/webhookb2/hush", func(c *v1alpha2.WebhookChannel) entry { return entry{Teams: c, Verbose: true} },
			[]string{"@type:MessageCard", "themeColor:E81123", "markdown:false", "&lt;b onclick", "<br>log line", "name:Phase value:user"}},
		"teams workflow": {"/workflows/1/triggers/manual/paths/invoke?sig=hush", func(c *v1alpha2.WebhookChannel) entry { return entry{Teams: c} },
			[]string{"type:message", "contentType:application/vnd.microsoft.card.adaptive", markup + " type:TextRun", "title:Namespace value:ci"}},
		"webhook": {"/hush", func(c *v1alpha2.WebhookChannel) entry { return entry{Webhook: c} },
			[]string{"version:1", "level:warning", "message:" + markup + " name:main", "reason:UserConfigurationFailed"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			server, requests := endpoint(t, httptest.NewServer, http.StatusAccepted)
			if complaints := f.send(test.entry(f.hook("url", "\ufeff"+server.URL+test.path+" \r\n")), warning); complaints != "" || len(requests) != 1 {
				t.Fatalf("%d requests: %s", len(requests), complaints)
			}
			got := <-requests
			var payload any
			if err := json.Unmarshal([]byte(got.body), &payload); err != nil || got.RequestURI != test.path || got.Header.Get("Content-Type") != "application/json" {
				t.Errorf("%s, %v, %v", got.RequestURI, got.Header, err)
			}
			expect(t, fmt.Sprint(payload), test.words...)
		})
	}
}

func TestLongestMessageFitsTeams(t *testing.T) {
	event := warning
	event.Message = strings.Repeat("<", 100_000)
	for _, path := range []string{"/workflows/1", "/webhookb2"} {
		if body, _ := json.Marshal(teamsMessage(newNotice(event, true), &url.URL{Path: path})); len(body) > 28_000 {
			t.Errorf("%s gets %d bytes", path, len(body))
		}
	}
}

func TestMailgun(t *testing.T) {
	f := newFixture(t)
	server, requests := endpoint(t, httptest.NewTLSServer, http.StatusOK)
	entry := v1alpha2.Notification{Mailgun: &v1alpha2.Mailgun{
		APIURL: server.URL + "/v3/", Domain: "mg.example.com", From: "ci@example.com", Recipient: "ops@example.com", APIKeySecretKeySelector: f.secret("key", hush+"\n"),
	}}
	expect(t, f.send(entry, warning), "certificate is not trusted", "spec.trustedCA")

	f.ca = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	if complaints := f.send(entry, warning); len(requests) != 1 {
		t.Fatalf("%d requests: %s", len(requests), complaints)
	}
	got := <-requests
	if user, key, _ := got.BasicAuth(); user != "api" || key != hush || got.URL.Path != "/v3/mg.example.com/messages" {
		t.Errorf("%s:%s at %s", user, key, got.URL)
	}
	form, _ := url.ParseQuery(got.body)
	expect(t, fmt.Sprint(form), `"Jenkins Operator Notifier" <ci@example.com>`, "to:[ops@example.com]", "subject:[Jenkins Operator reconciliation warning]")
	expect(t, form.Get("html"), "color: red", "&lt;b onclick", "!<b ")
}

func TestAnswers(t *testing.T) {
	for _, test := range []struct {
		codes []int
		tries int
		words []string
	}{
		{[]int{503, 204}, 2, []string{"!spec"}},
		{[]int{429, 500, 200}, 3, []string{"is tried again", "!not delivered"}},
		{[]int{502}, 4, []string{"spec.notifications[0].webhook (ops): a notification was not delivered", "502"}},
		{[]int{404}, 1, []string{"404", "check the URL in Secret channels"}},
		{[]int{307}, 1, []string{"redirects"}},
	} {
		f := newFixture(t)
		server, requests := endpoint(t, httptest.NewServer, test.codes...)
		expect(t, f.send(v1alpha2.Notification{Name: "ops", Webhook: f.hook("url", server.URL+"/"+hush)}, warning), test.words...)
		if len(requests) != test.tries {
			t.Errorf("%v: %d tries", test.codes, len(requests))
		}
		for first := <-requests; len(requests) > 0; {
			expect(t, (<-requests).body, first.body)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	times := make(chan time.Time, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if times <- time.Now(); len(times) == 1 {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}))
	defer server.Close()
	f := newFixture(t)
	f.send(v1alpha2.Notification{Slack: f.hook("url", server.URL)}, warning)
	if first := <-times; len(times) != 1 || (<-times).Sub(first) < time.Second {
		t.Error("the server's pause was not kept")
	}
}

func TestDeadEndpoints(t *testing.T) {
	for url, word := range map[string]string{
		"":                                   "there is no Secret channels with a value for the key url",
		"hooks.example.com/" + hush:          "holds no http or https URL",
		"http://[" + hush:                    "holds no http or https URL",
		"http://" + freeAddress(t) + "/hush": "refused",
		"http://" + listen(t).Addr().String() + "/hush": "did not answer in time",
	} {
		f := newFixture(t)
		if strings.Contains(word, "in time") {
			f.timeout = 50 * time.Millisecond
		}
		expect(t, f.send(v1alpha2.Notification{Slack: f.hook("url", url)}, warning), word)
	}
}

func TestLevelsOrderAndRepeats(t *testing.T) {
	f := newFixture(t)
	server, requests := endpoint(t, httptest.NewServer, http.StatusOK)
	entry := v1alpha2.Notification{Level: "warning", Webhook: f.hook("url", server.URL)}
	first, second, otherLog := Event{Reason: "PodCreation", Occasion: "1"}, Event{Reason: "PodCreation", Occasion: "2"}, warning
	otherLog.Message += " again"
	f.send(entry, first, warning, warning, otherLog)
	entry.Level = "info"
	f.send(entry, first, first, second, warning)
	if len(requests) != 3 {
		t.Fatalf("%d were sent", len(requests))
	}
	for _, reason := range []string{warning.Reason, first.Reason, second.Reason} {
		expect(t, (<-requests).body, reason)
	}
}

func TestSilentEndpointHoldsUpNoOther(t *testing.T) {
	f := newFixture(t)
	f.timeout = time.Hour
	server, requests := endpoint(t, httptest.NewServer, http.StatusOK)
	silent := Channel{Notification: v1alpha2.Notification{Slack: f.hook("silent", "http://"+listen(t).Addr().String())}, Owner: f}
	working := Channel{Notification: v1alpha2.Notification{Slack: f.hook("working", server.URL)}, Owner: f, Index: 1}
	for i := range 1000 {
		f.Send(silent, Event{Message: fmt.Sprint(i)})
	}
	if f.pending() != maxQueuedEach || len(f.complaints) != 1 {
		t.Fatalf("%d wait, with %d complaints", f.pending(), len(f.complaints))
	}
	expect(t, <-f.complaints, "dropped")
	f.Send(working, warning)
	select {
	case <-requests:
	case <-time.After(patience):
		t.Error("the working channel got nothing")
	}
}

// This asks only the predicate, and connects to nothing.
func TestBarredAddresses(t *testing.T) {
	for text, want := range map[string]bool{"169.254.1.1": true, "::ffff:169.254.1.1": true, "fe80::1%eth0": true, "10.0.0.1": false, "2001:db8::1": false} {
		if barred(netip.MustParseAddr(text)) != want {
			t.Errorf("%s: want barred = %v", text, want)
		}
	}
}

func TestHugeHeadersAreNotRead(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X", strings.Repeat("x", 2*maxAnswer)) }))
	defer server.Close()
	f := newFixture(t)
	expect(t, f.send(v1alpha2.Notification{Slack: f.hook("url", server.URL)}, warning), "was not delivered")
}
