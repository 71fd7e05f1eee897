package cli

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
)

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
