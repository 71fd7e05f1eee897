package manifest

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
)

// unknown reports a key that the struct lacks. It returns the key to read the value under, if
// the intent is plain, so that a misspelling hides no problem below it and causes none.
func (d *decoder) unknown(mapping, key *yaml.Node, shape *shape) string {
	at := step{in: reflect.Struct, name: key.Value}
	names := slices.Sorted(maps.Keys(shape.fields))
	nearest := Nearest(key.Value, names)
	home := homeOf(d.root, key.Value, d.trail)
	switch {
	case strings.ContainsRune(key.Value, noBreakSpace):
		d.reportAt(at, key, "the line has a no-break space; retype it as a plain one")
	case nearest != "" && (home == "" || distance(key.Value, nearest) <= 1):
		d.reportAt(at, key, "unknown field; did you mean %q?", nearest)
		if d.document.child(mapping, nearest).key == nil {
			return nearest
		}
	case home != "":
		d.reportAt(at, key, "unknown field here; move it to %s, or remove it", home)
	default:
		d.reportAt(at, key, "unknown field; remove it, or use one of: %s", strings.Join(names, ", "))
	}
	return ""
}

// Nearest returns the candidate that word is most likely a misspelling of, or "" if none is close.
func Nearest(word string, candidates []string) string {
	if slices.Contains(candidates, word) {
		return word
	}
	best, bound := "", min(len(word)/3, 4)+1
	for _, candidate := range candidates {
		if max(len(word)-len(candidate), len(candidate)-len(word)) >= bound {
			continue
		}
		if edits := distance(word, candidate); edits < bound {
			best, bound = candidate, edits
		}
	}
	return best
}

// distance counts the insertions, deletions, changes and swaps between two words, ignoring case.
func distance(a, b string) int {
	a, b = strings.ToLower(a), strings.ToLower(b)
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range len(b) {
			change := 1
			if a[i] == b[j] {
				change = 0
			}
			row[j+1] = min(previous[j+1]+1, row[j]+1, previous[j]+change)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}

// homeOf names the nearby place, or two, where a key is valid: most strays are wrongly indented.
func homeOf(root reflect.Type, key string, parent trail) string {
	var here []string
	for _, s := range parent {
		if s.in == reflect.Struct {
			here = append(here, s.name)
		}
	}
	const farthest = 3
	var homes []string
	bound := farthest
	for _, place := range placesOf(root)[key] {
		shared := 0
		for shared < min(len(here), len(place)) && here[shared] == place[shared] {
			shared++
		}
		moves := len(here) + len(place) - 2*shared
		sameParent := len(here) > 0 && len(place) > 0 && here[len(here)-1] == place[len(place)-1]
		if moves == farthest && !sameParent {
			continue
		}
		if moves < bound {
			homes, bound = nil, moves
		}
		if moves == bound {
			homes = append(homes, strings.Join(append(slices.Clone(place), key), "."))
		}
	}
	if len(homes) > 2 {
		return ""
	}
	slices.Sort(homes)
	return strings.Join(homes, " or ")
}

var places sync.Map

// placesOf maps each key below a type to the parents that have it.
func placesOf(root reflect.Type) map[string][][]string {
	if known, ok := places.Load(root); ok {
		return known.(map[string][][]string)
	}
	found := map[string][][]string{}
	entered := map[reflect.Type]bool{}
	var walk func(t reflect.Type, parent []string)
	walk = func(t reflect.Type, parent []string) {
		for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
			t = t.Elem()
		}
		if entered[t] {
			return
		}
		entered[t] = true
		for name, index := range shapeOf(t).fields {
			found[name] = append(found[name], parent)
			if name != "status" {
				walk(t.FieldByIndex(index).Type, append(slices.Clone(parent), name))
			}
		}
		entered[t] = false
	}
	walk(root, nil)
	places.Store(root, found)
	return found
}
