// Package watches reads watches.yaml, which says what to run for each kind of resource.
package watches

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A Watch is one entry. After Load, its paths are absolute.
type Watch struct {
	Group    string         `json:"group"`
	Version  string         `json:"version"`
	Kind     string         `json:"kind"`
	Playbook string         `json:"playbook"`
	Role     string         `json:"role"`
	Vars     map[string]any `json:"vars"`

	ReconcilePeriod             Duration `json:"reconcilePeriod"`
	RunTimeout                  Duration `json:"runTimeout"`
	ManageStatus                bool     `json:"manageStatus"`
	WatchDependentResources     bool     `json:"watchDependentResources"`
	WatchClusterScopedResources bool     `json:"watchClusterScopedResources"`
	WatchAnnotationsChanges     bool     `json:"watchAnnotationsChanges"`
	SnakeCaseParameters         bool     `json:"snakeCaseParameters"`
	MarkUnsafe                  bool     `json:"markUnsafe"`
	MaxRunnerArtifacts          int      `json:"maxRunnerArtifacts"`

	Selector  metav1.LabelSelector      `json:"selector"`
	Blacklist []metav1.GroupVersionKind `json:"blacklist"`
	Finalizer *Finalizer                `json:"finalizer"`
}

// A Finalizer runs before a resource is deleted. With neither playbook nor role, the watch's own runs.
type Finalizer struct {
	Name     string         `json:"name"`
	Playbook string         `json:"playbook"`
	Role     string         `json:"role"`
	Vars     map[string]any `json:"vars"`
}

const defaultArtifacts = 20

func defaults() Watch {
	return Watch{ManageStatus: true, WatchDependentResources: true, SnakeCaseParameters: true, MarkUnsafe: true}
}

// GVK names the watched kind.
func (w *Watch) GVK() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: w.Group, Version: w.Version, Kind: w.Kind}
}

// Ignores reports whether dependents of a kind are left unwatched.
func (w *Watch) Ignores(kind schema.GroupVersionKind) bool {
	return !w.WatchDependentResources || slices.Contains(w.Blacklist, metav1.GroupVersionKind(kind))
}

// EnvironmentName returns the name of a per-kind setting, such as ANSIBLE_VERBOSITY_MEMCACHED_CACHE_EXAMPLE_COM.
func (w *Watch) EnvironmentName(prefix string) string {
	return strings.ToUpper(strings.ReplaceAll(prefix+"_"+w.Kind+"_"+w.Group, ".", "_"))
}

// A Duration is written as Go writes one. A bare 0 needs no quotes.
type Duration time.Duration

// UnmarshalJSON implements json.Unmarshaler.
func (d *Duration) UnmarshalJSON(data []byte) error {
	text := string(data)
	_ = json.Unmarshal(data, &text) // a number stays as it is written
	parsed, err := time.ParseDuration(text)
	if err != nil && string(data) != "null" || parsed < 0 {
		return fmt.Errorf("%q is not a duration; write it with a unit, such as 30s, 5m or 1h", text)
	}
	*d = Duration(parsed)
	return nil
}
