package variables

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// text is a string that Ansible never evaluates, nor anything that a role makes from it.
type text string

func (t text) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Text string `json:"__ansible_unsafe"`
	}{string(t)})
}

// literal copies a value with every string as text. Keys cannot be marked so: the few that
// Ansible would act on are left out.
func literal(value any) any {
	switch value := value.(type) {
	case string:
		return text(value)
	case map[string]any:
		copied := make(map[string]any, len(value))
		for key, item := range value {
			if !isDirective(key) && !isTemplate(key) {
				copied[key] = literal(item)
			}
		}
		return copied
	case []any:
		copied := make([]any, len(value))
		for i, item := range value {
			copied[i] = literal(item)
		}
		return copied
	}
	return value
}

// isDirective spots the keys that mark a value's type in Ansible's JSON, in any spelling that becomes one.
func isDirective(key string) bool {
	return strings.Contains(strings.ToLower(key), "ansible") && strings.HasPrefix(SnakeCase(key), "__ansible_")
}

func isTemplate(s string) bool {
	return strings.Contains(s, "{{") || strings.Contains(s, "{%") || strings.Contains(s, "{#")
}

// inspect refuses the keys that literal would leave out, and notes text that looks like a template.
func (v *Variables) inspect(value any, path *field.Path, depth int, keepText bool) error {
	if depth > maxDepth {
		return fmt.Errorf("%.200s is nested more than %d deep; flatten it, or give it as text", path, maxDepth)
	}
	switch value := value.(type) {
	case string:
		if keepText && isTemplate(value) {
			v.warn("%s holds template syntax, which stays text; to evaluate it with the operator's rights, set markUnsafe: false in watches.yaml", path)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if isDirective(key) || keepText && isTemplate(key) {
				return fmt.Errorf("%s has the key %q, which Ansible would take as an instruction; rename the key, or put its text in a value", path, key)
			}
			if err := v.inspect(value[key], path.Child(key), depth+1, keepText); err != nil {
				return err
			}
		}
	case []any:
		for i, item := range value {
			if err := v.inspect(item, path.Index(i), depth+1, keepText); err != nil {
				return err
			}
		}
	}
	return nil
}
