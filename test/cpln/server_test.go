package cpln

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"majordomo/test/machine"
)

const workload = `{"kind":"workload","name":"agent","tags":{"on":true},"spec":{"type":"standard",
"containers":[{"name":"main","image":"agent","cpu":"200m","memory":"512Mi","env":[{"name":"A","value":"a"}]}],
"defaultOptions":{"autoscaling":{"metric":"cpu","minScale":1,"keda":{"triggers":[]}}},
"firewallConfig":{"external":{"outboundAllowCIDR":["0.0.0.0/0"]}}}}`

func send(s *Server, key, method, path, body string) int {
	request, recorder := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Authorization", key)
	s.ServeHTTP(recorder, request)
	return recorder.Code
}

func refuses(t *testing.T, options Options, edits map[string]string) {
	s := New(options)
	defer s.Close()
	for before, after := range edits {
		if status := send(s, AdminKey, http.MethodPost, GVCPath+"/workload", strings.Replace(workload, before, after, 1)); status != http.StatusBadRequest {
			t.Errorf("%s gave %d", after, status)
		}
	}
	if status := send(s, AdminKey, http.MethodPost, GVCPath+"/workload", workload); status != http.StatusCreated {
		t.Errorf("a valid workload gave %d", status)
	}
}

func TestLimits(t *testing.T) {
	refuses(t, Options{}, map[string]string{
		`"name":"agent"`: `"name":"` + strings.Repeat("a", 50) + `"`, `"200m"`: `"20m"`, `"512Mi"`: `"2Gi"`, `"main"`: `"cpln-main"`,
		`"A"`: `"CPLN_A"`, `"minScale":1`: `"minScale":0`, `"env"`: `"volumes":[{"uri":"cpln://volumeset/none","path":"/cache"}],"env"`,
	})
}

func TestSchemas(t *testing.T) {
	schemas, err := LoadSchemas(machine.Shared(t, "data", "control-plane"))
	if err != nil {
		t.Fatal(err)
	}
	refuses(t, Options{Schemas: schemas}, map[string]string{`"standard"`: `"ordinary"`, `"image"`: `"colour":"red","image"`, `"triggers":[]`: `"triggers":3`})
}

func TestStatuses(t *testing.T) {
	s := New(Options{Linger: time.Hour})
	defer s.Close()
	s.Put(GVCPath+"/workload/kept", `{"tags":{"cpln/protected":true}}`)
	for _, c := range []struct {
		key, method, path string
		status            int
	}{
		{"wrong", "GET", "/org", 401},
		{"Bearer " + PluginKey, "GET", "/org", 200},
		{PluginKey, "POST", OrgPath + "/secret", 403},
		{PluginKey, "POST", OrgPath + "/gvc/none/workload", 404},
		{PluginKey, "POST", GVCPath + "/workload", 201},
		{PluginKey, "POST", GVCPath + "/workload", 409},
		{PluginKey, "DELETE", GVCPath + "/workload/agent", 202},
		{PluginKey, "GET", GVCPath + "/workload/agent", 200},
		{PluginKey, "DELETE", GVCPath + "/workload/kept", 400},
	} {
		if status := send(s, c.key, c.method, c.path, workload); status != c.status {
			t.Errorf("%+v gave %d", c, status)
		}
	}
}

func TestContainersStartOnlyWithAccess(t *testing.T) {
	for body, want := range map[string]int32{
		workload: 4, // twice in each of two locations
		strings.Replace(workload, `"0.0.0.0/0"`, "", 1):                     0,
		strings.Replace(workload, `"a"`, `"cpln://secret/mine.payload"`, 1): 0,
	} {
		synctest.Test(t, func(t *testing.T) {
			var starts atomic.Int32
			s := New(Options{Run: func(context.Context, Container) Exit { starts.Add(1); return Exit{Code: 1} }})
			defer s.Close()
			s.Put(GVCPath, `{"spec":{"staticPlacement":{"locationLinks":["//location/a","//location/b"]}}}`)
			s.Put(OrgPath+"/secret/mine", `{"data":{"payload":"x"}}`)
			send(s, AdminKey, http.MethodPost, GVCPath+"/workload", body)
			time.Sleep(restartDelay + time.Second)
			if starts.Load() != want {
				t.Errorf("%d starts, want %d, of %s", starts.Load(), want, body)
			}
		})
	}
}
