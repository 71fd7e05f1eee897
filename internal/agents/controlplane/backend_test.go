package controlplane_test

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"majordomo/api/v1alpha2"
	"majordomo/internal/agents"
	"majordomo/internal/agents/controlplane"
	"majordomo/test/cpln"
	"majordomo/test/machine"
)

const workloads = cpln.GVCPath + "/workload"

func newBackend(transport http.RoundTripper, spec v1alpha2.ControlPlaneAgents) *controlplane.Backend {
	client := controlplane.NewClient("https://stand-in.invalid", cpln.AdminKey)
	client.Transport = transport
	spec.Org, spec.GVC, spec.JenkinsURL = cpln.Org, cpln.GVC, "https://ci.example.org/"
	return &controlplane.Backend{Client: client, PoolID: "id", PoolName: "pool", Spec: &spec}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryRequestFitsThePublishedSchemas(t *testing.T) {
	schemas, err := cpln.LoadSchemas(machine.Shared(t, "data", "control-plane"))
	must(t, err)
	service := cpln.New(cpln.Options{Schemas: schemas})
	defer service.Close()
	service.Put(cpln.GVCPath+"/volumeset/cache", `{"spec":{"fileSystemType":"shared"}}`)
	backend := newBackend(service, v1alpha2.ControlPlaneAgents{
		Location: cpln.Location, VolumeSet: &v1alpha2.VolumeSetMount{Name: "cache", Path: "/cache"},
		Env: map[string]string{"A": "b"}, Tags: map[string]string{"cpln/largeDisk": "true"},
	})
	must(t, backend.Prepare(t.Context()))
	must(t, backend.Create(t.Context(), "pool-a", "secret"))
	found, err := backend.Survey(t.Context(), []string{"pool-a", "pool-b"})
	if err != nil || found["pool-a"].Health != agents.Alive || found["pool-b"].Health != agents.Absent {
		t.Errorf("the survey gave %v, %v", found, err)
	}
}

func TestAgentRunsInOneLocationAsTheGivenIdentity(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		started := make(chan cpln.Container, 2)
		service := cpln.New(cpln.Options{Linger: time.Second, Run: func(ctx context.Context, c cpln.Container) cpln.Exit {
			started <- c
			<-ctx.Done()
			return cpln.Exit{}
		}})
		defer service.Close()
		service.Put(cpln.GVCPath, `{"spec":{"staticPlacement":{"locationLinks":["//location/east","//location/north"]}}}`)
		service.Put(cpln.GVCPath+"/identity/builder", `{}`)
		must(t, newBackend(service, v1alpha2.ControlPlaneAgents{Location: "north"}).Prepare(t.Context()))

		// The policy for the pool's own identity must give way, and lingers as it does.
		backend := newBackend(service, v1alpha2.ControlPlaneAgents{Location: "north", Identity: "builder"})
		if backend.Prepare(t.Context()) == nil {
			t.Error("the pool is ready while its policy names another identity")
		}
		time.Sleep(2 * time.Second)
		must(t, backend.Prepare(t.Context()))
		must(t, backend.Create(t.Context(), "pool-a", "hush"))
		synctest.Wait()
		if c := <-started; len(started) > 0 || c.Location != "north" || c.Env["JENKINS_SECRET"] != "hush" || c.Env["JENKINS_WEB_SOCKET"] != "true" {
			t.Errorf("%d more ran beside %+v", len(started), c)
		}
		must(t, backend.Release(t.Context()))
		time.Sleep(2 * time.Second)
		if left := service.Names(cpln.GVCPath + "/identity"); !slices.Equal(left, []string{"builder"}) {
			t.Errorf("the identities are %s", left)
		}
	})
}

func TestOnePassingFault(t *testing.T) {
	for name, c := range map[string]struct {
		method string
		fault  cpln.Fault
		calls  int
		takes  time.Duration
		reason string
	}{
		"a lost reply is not posted again": {http.MethodPost, cpln.Fault{Status: 504, Applied: true}, 1, 500 * time.Millisecond, ""},
		"a failed post is":                 {http.MethodPost, cpln.Fault{Status: 500}, 2, 500 * time.Millisecond, ""},
		"Retry-After is obeyed":            {http.MethodPost, cpln.Fault{Status: 429, RetryAfter: "7"}, 2, 7 * time.Second, ""},
		"a quota is not retried":           {http.MethodPost, cpln.Fault{Status: 429, Message: "Quota exceeded"}, 1, 0, agents.ReasonQuotaExceeded},
		"a refusal repeats no secret":      {http.MethodPost, cpln.Fault{Status: 400, Message: "hush " + cpln.AdminKey}, 1, 0, agents.ReasonRefused},
		"409 on delete is retried":         {http.MethodDelete, cpln.Fault{Status: 409}, 2, 500 * time.Millisecond, ""},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				service, injected, start := cpln.New(cpln.Options{}), false, time.Now()
				defer service.Close()
				service.Inject(func(r cpln.Request) *cpln.Fault {
					if injected || r.Method != c.method {
						return nil
					}
					injected = true
					return &c.fault
				})
				backend, reason := newBackend(service, v1alpha2.ControlPlaneAgents{AgentSecret: v1alpha2.AgentSecretInline}), ""
				if err := backend.Create(t.Context(), "pool-a", "hush"); err != nil {
					reason = agents.AsProblem(err, "").Reason
					if strings.Contains(err.Error(), "hush") || strings.Contains(err.Error(), cpln.AdminKey) {
						t.Errorf("a secret is in %q", err)
					}
				}
				must(t, backend.Delete(t.Context(), "pool-a"))
				if calls := len(service.Requests(c.method, workloads)); calls != c.calls || reason != c.reason || time.Since(start) != c.takes || len(service.Names(workloads)) > 0 {
					t.Errorf("%d calls in %s gave %q, and left %s", calls, time.Since(start), reason, service.Names(workloads))
				}
			})
		})
	}
}

func TestAnothersWorkloadIsNeitherAdoptedNorDeleted(t *testing.T) {
	service := cpln.New(cpln.Options{})
	service.Put(workloads+"/pool-a", `{}`)
	backend := newBackend(service, v1alpha2.ControlPlaneAgents{})
	if err := backend.Create(t.Context(), "pool-a", "secret"); err == nil || !strings.Contains(err.Error(), "is not this pool's") {
		t.Errorf("Create gave %v", err)
	}
	must(t, backend.Delete(t.Context(), "pool-a"))
	if service.Get(workloads+"/pool-a") == "" || service.Get(cpln.OrgPath+"/secret/pool-a") != "" {
		t.Error("the workload should stay, and our secret go")
	}
}

type transportFunc func(*http.Request) *http.Response

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r), nil }

func TestKeyGoesToNoOtherHost(t *testing.T) {
	for _, next := range []string{"https://other.invalid/next", "//other.invalid/next", "https://stand-in.invalid.other.invalid/next", "@other.invalid/", "redirect"} {
		backend := newBackend(transportFunc(func(r *http.Request) *http.Response {
			if r.URL.Host != "stand-in.invalid" {
				t.Errorf("the key went to %s", r.URL)
			}
			if next == "redirect" {
				return &http.Response{StatusCode: http.StatusTemporaryRedirect, Header: http.Header{"Location": {"https://other.invalid/"}}, Body: http.NoBody}
			}
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(`{"links":[{"rel":"next","href":"` + next + `"}]}`))}
		}), v1alpha2.ControlPlaneAgents{})
		if _, err := backend.Survey(t.Context(), nil); err == nil {
			t.Errorf("with %s, half a listing passed for a whole one", next)
		}
	}
}

func TestNamesCannotChooseTheAddress(t *testing.T) {
	backend := newBackend(transportFunc(func(r *http.Request) *http.Response {
		if r.URL.RawQuery != "" || strings.Contains(r.URL.EscapedPath(), "/other") {
			t.Errorf("a request went to %s", r.URL)
		}
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(`{}`))}
	}), v1alpha2.ControlPlaneAgents{})
	backend.Spec.Org, backend.Spec.GVC = "../other?", "../other?"
	_, err := backend.Survey(t.Context(), []string{"../other?"})
	must(t, err)
	must(t, backend.Delete(t.Context(), "../other?"))
}

func TestEndlessListIsGivenUp(t *testing.T) {
	for _, items := range []string{"", strings.Repeat("{},", 10_000) + "{}"} {
		synctest.Test(t, func(t *testing.T) {
			page := `{"items":[` + items + `],"links":[{"rel":"next","href":"/again"}]}`
			backend := newBackend(transportFunc(func(*http.Request) *http.Response {
				return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(page))}
			}), v1alpha2.ControlPlaneAgents{})
			if _, err := backend.Survey(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "a list has more than") {
				t.Errorf("the survey gave %v", err)
			}
		})
	}
}

func TestCallsKeepToTheirRates(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		backend := newBackend(transportFunc(func(*http.Request) *http.Response {
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(`{}`))}
		}), v1alpha2.ControlPlaneAgents{AgentSecret: v1alpha2.AgentSecretInline})
		for name, c := range map[string]struct {
			call func() error
			want time.Duration
		}{
			"writes": {func() error { return backend.Create(t.Context(), "a", "hush") }, 20 * time.Second},
			"reads":  {func() error { return backend.Check(t.Context()) }, 10 * time.Second},
		} {
			start := time.Now()
			for range 600 {
				_ = c.call()
			}
			if took := time.Since(start).Round(time.Second); took != c.want {
				t.Errorf("600 %s took %s on the virtual clock, want %s", name, took, c.want)
			}
		}
	})
}
