// Package variables turns a resource into the variables of its run.
package variables

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"majordomo/internal/ansible/watches"
)

const (
	// Ansible walks values by recursion, which Python ends not far beyond this.
	maxDepth    = 100
	maxWarnings = 5
)

// Variables are Ansible's extra variables for one run.
type Variables struct {
	Values map[string]any
	// Warnings are for the operator's log. They name fields, never values.
	Warnings []string
}

func (v *Variables) warn(format string, args ...any) {
	if len(v.Warnings) < maxWarnings {
		v.Warnings = append(v.Warnings, fmt.Sprintf(format, args...))
	}
}

// ansibleOwn matches the variables that choose where, as whom and with what a task runs, and
// what Ansible believes about the host. Other names, such as ansible_image, stay free for specs.
var ansibleOwn = regexp.MustCompile(`^(ansible_(` +
	`connection|host|port|user|password|pass|timeout|pipelining|executable|facts|private_key|private_key_file|` +
	`become|sudo|su|system_tmpdirs|admin_users|async_dir|common_remote_group|search_path|network_os|socket|` +
	`config_file|playbook_python|delegated_vars|host_key_checking|inject_invocation|\w+_interpreter\w*|interpreter_\w+|` +
	`(become|sudo|su|ssh|scp|sftp|paramiko|shell|remote|local|module|winrm|psrp|runas|doas|kubectl|docker|podman|httpapi)_\w+` +
	`)|discovered_interpreter_\w+)$`)

// Build returns the variables for a resource. An error says which field of its spec is refused.
func Build(watch *watches.Watch, resource *unstructured.Unstructured, finalizing bool) (*Variables, error) {
	spec, _ := resource.Object["spec"].(map[string]any)
	if spec == nil {
		spec = map[string]any{}
	}
	v := &Variables{}
	if err := v.inspect(spec, field.NewPath("spec"), 0, watch.MarkUnsafe); err != nil {
		return nil, err
	}
	givenSpec := any(spec)
	if watch.MarkUnsafe {
		givenSpec = literal(spec)
	}
	if err := v.fromSpec(givenSpec.(map[string]any), watch.SnakeCaseParameters); err != nil {
		return nil, err
	}
	if _, outranked := watch.Vars["meta"]; !outranked && posesAsMeta(v.Values["meta"]) {
		return nil, errors.New("spec.meta would replace the resource's own name and namespace in the variable meta; rename the field, or set meta under vars in watches.yaml")
	}

	meta := map[string]any{"name": resource.GetName(), "namespace": resource.GetNamespace()}
	if strings.Contains(resource.GetName(), "{") { // some built-in kinds allow it
		meta["name"] = literal(resource.GetName())
	}
	v.Values["ansible_operator_meta"] = meta

	whole := literal(resource.Object).(map[string]any)
	if _, present := whole["spec"]; present {
		whole["spec"] = givenSpec
	}
	name := strings.NewReplacer(".", "_", "-", "_").Replace("_" + watch.Group + "_" + strings.ToLower(watch.Kind))
	v.Values[name], v.Values[name+"_spec"] = whole, givenSpec

	maps.Copy(v.Values, watch.Vars)
	if finalizing {
		maps.Copy(v.Values, watch.Finalizer.Vars)
	}
	return v, nil
}

// posesAsMeta reports whether a role in the old dialect would take value for its resource's identity.
func posesAsMeta(value any) bool {
	fields, _ := value.(map[string]any)
	_, name := fields["name"]
	_, namespace := fields["namespace"]
	return name || namespace
}

func (v *Variables) fromSpec(spec map[string]any, snakeCase bool) error {
	v.Values = maps.Clone(spec)
	if snakeCase {
		v.Values = v.rename(spec, field.NewPath("spec")).(map[string]any)
	}
	for _, key := range slices.Sorted(maps.Keys(spec)) {
		names := []string{key}
		if snakeCase {
			names = append([]string{SnakeCase(key)}, olderSpellings(key)...)
		}
		for _, name := range names {
			if ansibleOwn.MatchString(name) {
				return fmt.Errorf("spec.%s would set Ansible's own variable %s; remove the field, or set the variable under vars in watches.yaml", key, name)
			}
			if _, taken := v.Values[name]; !taken {
				v.Values[name] = v.Values[names[0]]
			}
		}
	}
	return nil
}

func (v *Variables) rename(value any, path *field.Path) any {
	switch value := value.(type) {
	case map[string]any:
		renamed, sources := make(map[string]any, len(value)), make(map[string]string, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			name := SnakeCase(key)
			if earlier, taken := sources[name]; taken {
				v.warn("%s and %s both become %s, and the second wins; remove one", path.Child(earlier), path.Child(key), name)
			}
			renamed[name], sources[name] = v.rename(value[key], path.Child(key)), key
		}
		return renamed
	case []any:
		renamed := make([]any, len(value))
		for i, item := range value {
			renamed[i] = v.rename(item, path.Index(i))
		}
		return renamed
	}
	return value
}
