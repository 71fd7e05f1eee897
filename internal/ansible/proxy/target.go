package proxy

import (
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A target is the object, or the collection, that a request is about.
type target struct {
	resource        schema.GroupVersionResource
	namespace, name string
}

// parseTarget reports false for what passes untouched: discovery, subresources, watches and deletions.
func parseTarget(request *http.Request) (t target, isObject bool) {
	var watching bool
	_ = runtime.Convert_Slice_string_To_bool(new(request.URL.Query()["watch"]), &watching, nil) // as the API server reads it
	if watching || request.Method == http.MethodDelete {
		return t, false
	}
	steps := strings.Split(strings.Trim(request.URL.Path, "/"), "/")
	switch {
	case len(steps) > 2 && steps[0] == "api":
		t.resource.Version, steps = steps[1], steps[2:]
	case len(steps) > 3 && steps[0] == "apis":
		t.resource.Group, t.resource.Version, steps = steps[1], steps[2], steps[3:]
	default:
		return t, false
	}
	if len(steps) > 2 && steps[0] == "namespaces" && steps[2] != "status" && steps[2] != "finalize" {
		t.namespace, steps = steps[1], steps[2:]
	}
	t.resource.Resource = steps[0]
	if len(steps) > 1 {
		t.name = steps[1]
	}
	return t, len(steps) <= 2 && steps[0] != "watch"
}
