package proxy

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

func TestOnlyObjectsAndCollectionsAreTargets(t *testing.T) {
	for address, want := range map[string]bool{
		"/api/v1/namespaces/a":                  true,
		"/api/v1/namespaces/a/pods?watch=False": true,
		"/apis/apps/v1/deployments":             true,
		"/apis/apps/v1":                         false,
		"/api/v1/namespaces/a/finalize":         false,
		"/api/v1/namespaces/a/pods/b/log":       false,
		"/api/v1/namespaces/a/pods?watch=1":     false,
		"/api/v1/namespaces/a/pods?watch":       false,
		"/api/v1/watch/pods":                    false,
	} {
		if _, got := parseTarget(httptest.NewRequest(http.MethodGet, address, nil)); got != want {
			t.Errorf("%s is a target: %v", address, got)
		}
	}
}

func FuzzATargetHoldsItsWholePath(f *testing.F) {
	f.Add("/api/v1/namespaces/a/pods/b")
	f.Add("/apis/apps/v1/namespaces/a/status")
	f.Add("/apis/example.com/v1/things/")
	f.Fuzz(func(t *testing.T, path string) {
		found, isObject := parseTarget(&http.Request{Method: http.MethodPut, URL: &url.URL{Path: path}})
		if !isObject || strings.Contains(path, "//") { // the API server has no route with an empty step
			return
		}
		rebuilt := "apis/" + found.resource.Group
		if found.resource.Group == "" {
			rebuilt = "api"
		}
		rebuilt += "/" + found.resource.Version
		if found.namespace != "" {
			rebuilt += "/namespaces/" + found.namespace
		}
		if rebuilt += "/" + found.resource.Resource + "/" + found.name; strings.Trim(rebuilt, "/") != strings.Trim(path, "/") {
			t.Errorf("%q was read as %+v", path, found)
		}
	})
}

func TestABodyPassesWholeWhetherOrNotItIsRead(t *testing.T) {
	text := strings.Repeat("a", maxBody+1)
	for size, want := range map[int]int{3 << 20: 3 << 20, len(text): 0} {
		body := io.NopCloser(strings.NewReader(text[:size]))
		seen := len(peek(&body))
		if passed, err := io.Copy(io.Discard, body); seen != want || int(passed) != size || err != nil {
			t.Errorf("of %d bytes, %d were read and %d passed: %v", size, seen, passed, err)
		}
	}
}
