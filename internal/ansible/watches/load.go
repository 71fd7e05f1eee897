package watches

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"majordomo/internal/manifest"
)

// Load reads a watches file and finds its roles and playbooks from the project's folder.
// Unknown keys are warnings; the error holds every other problem, each with its line.
func Load(path, project string) (watches []Watch, warnings manifest.Problems, err error) {
	text, err := read(path)
	if err != nil {
		return nil, nil, err
	}
	entries, err := manifest.Entries(path, bytes.NewReader(text))
	if err != nil {
		return nil, nil, err
	}
	if len(entries) == 0 {
		return nil, nil, fmt.Errorf("%s: nothing is watched; add an entry with `majordomo ansible add`", path)
	}
	var problems manifest.Problems
	lines := map[schema.GroupVersionKind]int{}
	for _, entry := range entries {
		watch, found := decode(entry)
		if found.Err() == nil {
			found = append(found, complete(&watch, entry, project)...)
		}
		if line, repeated := lines[watch.GVK()]; repeated && watch.Kind != "" {
			found = append(found, entry.Problem("kind", fmt.Sprintf("line %d already watches %s; keep one of the two entries", line, watch.Kind)))
		}
		lines[watch.GVK()] = entry.Line
		watches, problems = append(watches, watch), append(problems, found...)
	}
	problems.Sort()
	if err := problems.Err(); err != nil {
		return nil, nil, err
	}
	return watches, problems, nil
}

func decode(entry *manifest.Document) (Watch, manifest.Problems) {
	problems := entry.Decode(&Watch{})
	for i, problem := range problems {
		problems[i].Warning = strings.HasPrefix(problem.Message, "unknown field")
	}
	watch := defaults()
	if problems.Err() != nil {
		return watch, problems
	}
	// Decode reads a misspelt key as the one it resembles. Existing files rely on its being ignored.
	var raw map[string]json.RawMessage
	_ = entry.Decode(&raw)
	data, _ := json.Marshal(raw)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&watch); err != nil {
		problems = append(problems, entry.Problem("", err.Error()))
	}
	return watch, problems
}

func complete(watch *Watch, entry *manifest.Document, project string) (problems manifest.Problems) {
	refuse := func(field, format string, args ...any) {
		problems = append(problems, entry.Problem(field, fmt.Sprintf(format, args...)))
	}
	locate := func(prefix string, playbook, role *string) {
		var err error
		if *playbook != "" {
			*role = ""
			if *playbook, err = findPlaybook(*playbook, project); err != nil {
				refuse(prefix+"playbook", "%v", err)
			}
		} else if *role != "" {
			if *role, err = findRole(*role, project); err != nil {
				refuse(prefix+"role", "%v", err)
			}
		}
	}

	switch {
	case watch.Version == "":
		refuse("version", "is missing; add the kind's API version, such as v1alpha1")
	case strings.Contains(watch.Group+watch.Version, "/"):
		refuse("version", "write the two halves of an apiVersion apart, as in group: cache.example.com and version: v1alpha1")
	}
	if watch.Kind == "" {
		refuse("kind", "is missing; add the kind to watch, such as Memcached")
	}
	if watch.Playbook == "" && watch.Role == "" {
		refuse("role", "there is nothing to run; add role or playbook")
	}
	locate("", &watch.Playbook, &watch.Role)
	if watch.MaxRunnerArtifacts < 0 {
		refuse("maxRunnerArtifacts", "is negative; give the number of runs to keep")
	}
	watch.MaxRunnerArtifacts = cmp.Or(watch.MaxRunnerArtifacts, defaultArtifacts)
	if _, err := metav1.LabelSelectorAsSelector(&watch.Selector); err != nil {
		refuse("selector", "%v; the operators are In and NotIn, with values, and Exists and DoesNotExist, without", err)
	}

	if finalizer := watch.Finalizer; finalizer != nil {
		if len(validation.IsQualifiedName(finalizer.Name)) > 0 {
			refuse("finalizer.name", "%q is not a finalizer's name; use one like %s/finalizer", finalizer.Name, cmp.Or(watch.Group, "example.com"))
		}
		if finalizer.Playbook == "" && finalizer.Role == "" && len(finalizer.Vars) == 0 {
			refuse("finalizer", "there is nothing to run on deletion; add playbook, role or vars")
		}
		locate("finalizer.", &finalizer.Playbook, &finalizer.Role)
	}
	return problems
}
