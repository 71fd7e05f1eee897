package manifest

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}

// oldBoolean reads what only YAML 1.1, and so Kubernetes, takes for a boolean.
func oldBoolean(node *yaml.Node) (value, is bool) {
	switch node.Value {
	case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON":
		return true, node.Style == 0
	case "n", "N", "no", "No", "NO", "off", "Off", "OFF":
		return false, node.Style == 0
	}
	return false, false
}

// isText reports whether the node's value is its text, as most are.
func isText(node *yaml.Node) bool {
	_, isBoolean := oldBoolean(node)
	return !isBoolean && node.Kind == yaml.ScalarNode && node.ShortTag() == "!!str"
}

// scalar returns nil, a bool, an int64, a uint64, a float64 or a string. Kubernetes takes a whole
// float as an integer.
func scalar(node *yaml.Node) any {
	if value, is := oldBoolean(node); is {
		return value
	}
	var value any
	switch node.ShortTag() {
	case "!!null":
		return nil
	case "!!int":
		if number, err := strconv.ParseInt(node.Value, 0, 64); err == nil {
			return number
		}
		fallthrough
	case "!!bool", "!!float", "!!binary":
		if node.Decode(&value) != nil {
			return node.Value
		}
	default:
		return node.Value
	}
	switch number := value.(type) {
	case int:
		return int64(number)
	case float64:
		if number == math.Trunc(number) && math.Abs(number) < 1<<53 {
			return int64(number)
		}
	}
	return value
}

func describe(node *yaml.Node) string {
	switch node.Kind {
	case yaml.MappingNode:
		return "a mapping"
	case yaml.SequenceNode:
		return "a list"
	}
	switch scalar(node).(type) {
	case nil:
		return "nothing"
	case string:
		return fmt.Sprintf("the text %.60q", node.Value)
	default:
		return fmt.Sprintf("%.60s", node.Value)
	}
}

type entry struct {
	key, value *yaml.Node
	merged     bool // it came through <<, so it may repeat a key
}

// entries lists a mapping with its merge keys expanded. As in Kubernetes, a later entry wins.
func entries(mapping *yaml.Node) []entry {
	list := make([]entry, 0, len(mapping.Content)/2)
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := resolve(pair[0]), resolve(pair[1])
		sources := mergeSources(key, value)
		if sources == nil {
			list = append(list, entry{key: key, value: value})
		}
		for _, source := range slices.Backward(sources) {
			for _, inherited := range entries(resolve(source)) {
				inherited.merged = true
				list = append(list, inherited)
			}
		}
	}
	return list
}

func isMerge(key *yaml.Node) bool { return resolve(key).Tag == "!!merge" }

func mergeSources(key, value *yaml.Node) []*yaml.Node {
	if !isMerge(key) {
		return nil
	}
	sources := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		sources = value.Content
	}
	if slices.ContainsFunc(sources, func(source *yaml.Node) bool { return resolve(source).Kind != yaml.MappingNode }) {
		return nil
	}
	return sources
}
