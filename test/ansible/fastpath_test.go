package ansible

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"majordomo/test/ansible/rig"
	"majordomo/test/machine"
)

// TestFastPathEqualsOrdinary runs one playbook both ways, and compares each task's whole result.
func TestFastPathEqualsOrdinary(t *testing.T) {
	for _, version := range []string{"current", "next"} {
		t.Run(version, func(t *testing.T) {
			if version == "next" {
				machine.Require(t, "MAJORDOMO_SLOW")
			}
			ansible := rig.Need(t, version)
			fast, ordinary := startModules(t, ansible, true), startModules(t, ansible, false)
			got, want := fast(), ordinary()
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("-ordinary +fast:\n%s", diff)
			}
			t.Run("operator_sdk.util", func(t *testing.T) {
				if !ansible.Has("operator_sdk.util") {
					t.Skip("set ANSIBLE_TEST_COLLECTIONS to a folder of collections that has operator_sdk.util")
				}
				if last := got[len(got)-1].Task; last != "requeue" {
					t.Errorf("the play ended at %q", last)
				}
			})
		})
	}
}

type taskResult struct {
	Task   string
	Failed bool
	Result map[string]any
}

func startModules(t *testing.T, ansible rig.Ansible, fast bool) (wait func() []taskResult) {
	s, file, port := newSpace(t), filepath.Join(t.TempDir(), "results"), freePort(t)
	operator := startOperator(t, rig.Options{
		Ansible: ansible, Project: "testdata/modules", Env: []string{"WATCH_NAMESPACE=" + s.name, "RESULTS=" + file, "ANSIBLE_DEBUG_LOGS=true"},
		Arguments: []string{fmt.Sprint("--fast-path=", fast), "--ansible-verbosity=3", fmt.Sprint("--user-metrics-port=", port), "--ansible-log-events=nothing"},
	})
	spec := ""
	if ansible.Has("operator_sdk.util") {
		spec = fmt.Sprintf(`spec: {metrics: "http://127.0.0.1:%d/metrics"}`, port)
	}
	s.create("Module/a", spec)
	return func() (results []taskResult) {
		s.succeeds("Module/a", "")
		if packed := strings.Contains(operator.Log(), "AnsiballZ_"); packed == fast {
			t.Errorf("fast path: %v, but modules were packed: %v", fast, packed)
		}
		text, err := os.ReadFile(file)
		s.check(err)
		for line := range strings.Lines(string(text)) {
			var r taskResult
			s.check(json.Unmarshal([]byte(incidental.ReplaceAllString(line, "*")), &r))
			if r.Failed != strings.HasPrefix(r.Task, "bad") {
				t.Errorf("fast path: %v: unexpected: %.1000s", fast, line)
			}
			forget(r.Result)
			results = append(results, r)
		}
		return results
	}
}

// incidental matches names, addresses and times that differ between any two runs.
var incidental = regexp.MustCompile(strings.Join([]string{
	`space-\w{5}`, `/absent/ansible\.\w+`, `[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`, `\d{4}-\d\d-\d\d[T ][\d:.+]+Z?`, `\w{3}, \d\d \w{3} \d{4} [\d:]+ GMT`,
	`/[\w/.-]*/op-\d+/[\w/.-]+`, `run:\w+@[\d.:]+`, `127\.0\.0\.1:\d+`,
}, "|"))

// forget removes what counts or measures. Of a traceback it keeps the exception: the frames name the packed files.
func forget(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			forget(item)
		}
	case map[string]any:
		for _, key := range []string{"resourceVersion", "managedFields", "delta", "inode", "version", "atime", "ctime", "mtime", "_original_basename"} {
			delete(value, key)
		}
		for key, item := range value {
			if text, ok := item.(string); ok && (key == "exception" || key == "module_stderr") {
				value[key] = frames.ReplaceAllString(text, "")
			}
			forget(item)
		}
	}
}

var frames = regexp.MustCompile(`(?m)^  .*\n?`)
