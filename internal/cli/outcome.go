package cli

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// An effect is how a change reaches what is running.
type effect string

const (
	noEffect   effect = "none"
	created    effect = "create"
	live       effect = "live"
	jvmRestart effect = "jvm-restart"
	newPod     effect = "new-pod"
	suspended  effect = "suspended"
)

var effectPhrases = map[effect]string{
	noEffect:   "no change",
	created:    "would be created",
	live:       "applies live, with no restart",
	jvmRestart: "the JVM restarts in the same pod, when running builds have ended",
	newPod:     "needs a new pod, when running builds have ended",
	suspended:  "suspended, so it has no pod afterwards",
}

func liveIf(changed bool) effect {
	if changed {
		return live
	}
	return noEffect
}

// An outcome is what applying the files would do to one resource.
type outcome struct {
	Kind      string   `json:"kind"`
	Namespace string   `json:"namespace"`
	Name      string   `json:"name"`
	Effect    effect   `json:"effect"`
	Changes   []change `json:"changes,omitempty"`
	// Missing names what the resource needs, and neither the files nor the cluster hold.
	Missing []string `json:"missing,omitempty"`
}

// A change has either values, of which an absent one is nil, or the edit of a text.
type change struct {
	Path string `json:"path"`
	From any    `json:"from,omitempty"`
	To   any    `json:"to,omitempty"`
	Diff string `json:"diff,omitempty"`
}

func (c change) String() string {
	switch {
	case c.Diff != "":
		return "~ " + c.Path + "\n    " + indented(c.Diff)
	case c.From == nil:
		return fmt.Sprintf("+ %s: %s", c.Path, compact(c.To))
	case c.To == nil:
		return fmt.Sprintf("- %s: %s", c.Path, compact(c.From))
	default:
		return fmt.Sprintf("~ %s: %s -> %s", c.Path, compact(c.From), compact(c.To))
	}
}

func (s *session) printOutcomes(outcomes []outcome) {
	if len(outcomes) == 0 {
		s.cmd.PrintErrln("The files hold no Jenkins or AgentPool, and nothing that a Jenkins uses.")
	}
	for _, o := range outcomes {
		s.printf("%s %s/%s: %s\n", o.Kind, o.Namespace, o.Name, effectPhrases[o.Effect])
		for _, c := range o.Changes {
			s.printf("  %s\n", c)
		}
		for _, missing := range o.Missing {
			s.printf("  ! %s does not exist; create it, or the change waits for it\n", missing)
		}
	}
}

func compact(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err) // only API types are compared
	}
	return strings.TrimSpace(text.String())
}

// changesIn compares two values as JSON.
func changesIn(path string, before, after any) []change {
	var pair [2]any
	decoder := json.NewDecoder(strings.NewReader(compact([]any{before, after})))
	decoder.UseNumber()
	if err := decoder.Decode(&pair); err != nil {
		panic(err) // it has just been encoded
	}
	return compare(path, pair[0], pair[1])
}

func compare(path string, before, after any) []change {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	old, oldOK := parts(before)
	next, nextOK := parts(after)
	var changes []change
	if oldOK && nextOK {
		for _, step := range keysOf(old, next) {
			changes = append(changes, compare(path+step, old[step], next[step])...)
		}
	}
	if changes == nil { // plain values, or the same items in another order
		changes = []change{{Path: path, From: before, To: after}}
	}
	return changes
}

// parts splits a mapping by its keys, and a list by its items' names or ids, if each has its own.
func parts(value any) (map[string]any, bool) {
	byStep := map[string]any{}
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			byStep["."+key] = child
		}
		return byStep, true
	case []any:
		for _, item := range value {
			fields, _ := item.(map[string]any)
			for _, key := range []string{"name", "id"} {
				if name, ok := fields[key].(string); ok {
					byStep["["+name+"]"] = item
					break
				}
			}
		}
		return byStep, len(byStep) == len(value)
	}
	return nil, false
}

func keysOf[V any](a, b map[string]V) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
