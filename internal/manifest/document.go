package manifest

import (
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A Document is one object in a file. It is not safe for concurrent use.
type Document struct {
	File string
	Line int
	// These are empty where the document has no such key.
	APIVersion, Kind, Name, Namespace string

	root    *yaml.Node
	offset  int
	indexes map[*yaml.Node]map[string]entry
	// reported holds the fields that Decode refused: later complaints about them are only echoes.
	reported map[string]bool
}

func newDocument(p part, root *yaml.Node) *Document {
	d := &Document{File: p.file, Line: p.offset + root.Line, root: root, offset: p.offset, indexes: map[*yaml.Node]map[string]entry{}}
	metadata := d.child(root, "metadata").value
	d.APIVersion, d.Kind = d.text(root, "apiVersion"), d.text(root, "kind")
	d.Name, d.Namespace = d.text(metadata, "name"), d.text(metadata, "namespace")
	return d
}

func (d *Document) text(mapping *yaml.Node, key string) string {
	if value := d.child(mapping, key).value; value != nil && !isNull(value) {
		return value.Value
	}
	return ""
}

// child looks up a key or a list index; the entry is zero if there is none.
func (d *Document) child(node *yaml.Node, step string) entry {
	switch {
	case node == nil:
	case node.Kind == yaml.SequenceNode:
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(node.Content) {
			return entry{key: node.Content[i], value: resolve(node.Content[i])}
		}
	case node.Kind == yaml.MappingNode:
		if d.indexes[node] == nil {
			d.indexes[node] = map[string]entry{}
			for _, e := range entries(node) {
				d.indexes[node][e.key.Value] = e
			}
		}
		return d.indexes[node][step]
	}
	return entry{}
}

// respell lets lookups find a misspelt key under the name that was meant.
func (d *Document) respell(mapping *yaml.Node, misspelt entry, name string) {
	d.indexes[mapping][name] = misspelt
}

var pathStep = regexp.MustCompile(`\[[^\]]*\]|[^.\[]+`)

// LineOf returns the line of a field, written as field.Path prints it. For a field that is
// absent, it returns the line of the nearest parent that is present.
func (d *Document) LineOf(path string) int {
	_, line := d.find(path)
	return d.offset + line
}

func (d *Document) find(path string) (node *yaml.Node, line int) {
	node, line = d.root, d.root.Line
	for _, step := range pathStep.FindAllString(path, -1) {
		found := d.child(node, strings.Trim(step, "[]"))
		if found.key == nil {
			break
		}
		node, line = found.value, found.key.Line
	}
	return node, line
}

// LineIn returns the line in the file of a line of the text in a field. It can count only in a
// literal block; for any other string it returns the field's line.
func (d *Document) LineIn(path string, line int) int {
	if node, _ := d.find(path); node.Style == yaml.LiteralStyle {
		return d.offset + node.Line + line
	}
	return d.LineOf(path)
}

// Outline returns a small copy that knows only the lines of the fields down to a depth.
func (d *Document) Outline(depth int) *Document {
	outline := *d
	outline.root, outline.indexes = prune(d.root, depth), map[*yaml.Node]map[string]entry{}
	return &outline
}

func prune(node *yaml.Node, depth int) *yaml.Node {
	pruned := *resolve(node)
	children := pruned.Content
	pruned.Content = nil
	if depth > 0 {
		for _, child := range children {
			pruned.Content = append(pruned.Content, prune(child, depth-1))
		}
	}
	return &pruned
}

// Problem places a message at a field.
func (d *Document) Problem(path, message string) Problem {
	return Problem{File: d.File, Line: d.LineOf(path), Field: path, Message: message}
}

// Locate gives validation errors their lines. It leaves out those that only follow from a
// problem that Decode has reported.
func (d *Document) Locate(errs field.ErrorList) Problems {
	var problems Problems
	for _, err := range errs {
		if !d.isReported(err.Field) {
			problems = append(problems, d.Problem(err.Field, lowerFirst(err.ErrorBody())))
		}
	}
	return problems
}

func (d *Document) isReported(path string) bool {
	for ; path != ""; path = path[:max(strings.LastIndexAny(path, ".["), 0)] {
		if d.reported[path] {
			return true
		}
	}
	return false
}

func lowerFirst(text string) string {
	first := min(len(text), 1)
	return strings.ToLower(text[:first]) + text[first:]
}
