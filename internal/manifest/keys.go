package manifest

import (
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// fewKeys is the number up to which looking through a mapping is faster than indexing it.
const fewKeys = 16

// A keyIndex finds the children of nodes.
type keyIndex struct {
	byNode map[*yaml.Node]map[string]entry
}

// child looks up a key or a list index; the entry is zero if there is none.
func (x *keyIndex) child(node *yaml.Node, step string) entry {
	switch {
	case node == nil:
	case node.Kind == yaml.SequenceNode:
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(node.Content) {
			return entry{key: node.Content[i], value: resolve(node.Content[i])}
		}
	case node.Kind != yaml.MappingNode:
	case x.byNode[node] != nil || len(node.Content) > 2*fewKeys || slices.ContainsFunc(node.Content, isMerge):
		return x.of(node)[step]
	default:
		for i := len(node.Content) - 2; i >= 0; i -= 2 {
			if key := resolve(node.Content[i]); key.Value == step {
				return entry{key: key, value: resolve(node.Content[i+1])}
			}
		}
	}
	return entry{}
}

func (x *keyIndex) of(mapping *yaml.Node) map[string]entry {
	if x.byNode == nil {
		x.byNode = map[*yaml.Node]map[string]entry{}
	}
	if x.byNode[mapping] == nil {
		x.byNode[mapping] = map[string]entry{}
		for _, e := range entries(mapping) {
			x.byNode[mapping][e.key.Value] = e
		}
	}
	return x.byNode[mapping]
}

func (x *keyIndex) text(mapping *yaml.Node, key string) string {
	if value := x.child(mapping, key).value; value != nil && !isNull(value) {
		return value.Value
	}
	return ""
}

// respell lets lookups find a misspelt key under the name that was meant.
func (x *keyIndex) respell(mapping *yaml.Node, misspelt entry, name string) {
	x.of(mapping)[name] = misspelt
}
