package manifest

import (
	"encoding/json"
	"fmt"
	"reflect"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"majordomo/api/v1alpha2"
)

// Decode fills the value that into points to, by its JSON tags, as a strict API server would.
// It fills what it can in spite of the problems that it returns, so that validation can go on.
func (d *Document) Decode(into any) Problems {
	d.reported = map[string]bool{}
	decoder := decoder{document: d, root: reflect.TypeOf(into).Elem()}
	data, err := json.Marshal(decoder.value(d.root, decoder.root, nil))
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		decoder.report(d.root, nil, "%v", err)
	}
	return decoder.problems
}

// A decoder turns nodes into plain values that are sure to fit the Go type, or nil.
type decoder struct {
	document *Document
	root     reflect.Type
	problems Problems
}

func (d *decoder) report(node *yaml.Node, path *field.Path, format string, args ...any) {
	problem := Problem{File: d.document.File, Line: d.document.offset + node.Line, Message: fmt.Sprintf(format, args...)}
	if path != nil {
		problem.Field = path.String()
		d.document.reported[problem.Field] = true
	}
	d.problems = append(d.problems, problem)
}

var (
	anyType = reflect.TypeFor[any]()
	// A PluginList takes any JSON, since it has an older shape too; as a list, its items are known.
	pluginListType = reflect.TypeFor[v1alpha2.PluginList]()
)

func (d *decoder) value(node *yaml.Node, t reflect.Type, path *field.Path) any {
	node = resolve(node)
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	shape := shapeOf(t)
	isMapping, isList := node.Kind == yaml.MappingNode, node.Kind == yaml.SequenceNode
	switch {
	case isNull(node):
		return nil
	case isMapping && shape.fields != nil:
		return d.object(node, shape, path)
	case isMapping && t.Kind() == reflect.Map:
		return d.mapping(node, t.Elem(), path)
	case isMapping && t == anyType:
		return d.mapping(node, anyType, path)
	case isList && t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		return d.list(node, t.Elem(), path)
	case isList && t == pluginListType:
		return d.list(node, reflect.TypeFor[v1alpha2.Plugin](), path)
	case isList && t == anyType:
		return d.list(node, anyType, path)
	case shape.decodesItself:
		return d.custom(node, t, path)
	default:
		return d.scalar(node, t, path)
	}
}

// unique reports and drops repeated keys, and keys that are not text.
func (d *decoder) unique(node *yaml.Node, pathTo func(string) *field.Path) []entry {
	all := entries(node)
	kept := all[:0]
	places := make(map[string]int, len(all))
	for _, e := range all {
		name := e.key.Value
		place, repeated := places[name]
		switch {
		case e.key.Kind != yaml.ScalarNode:
			d.report(e.key, pathTo("?"), "found %s as a key; if this is a template's placeholder, render the template first", describe(e.key))
		case !repeated:
			places[name] = len(kept)
			kept = append(kept, e)
		case e.merged || kept[place].merged:
			kept[place] = e
		default:
			d.report(e.key, pathTo(name), "repeats the key on line %d; keep one of the two", d.document.offset+kept[place].key.Line)
		}
	}
	return kept
}

func (d *decoder) object(node *yaml.Node, shape *shape, path *field.Path) any {
	object := map[string]any{}
	for _, e := range d.unique(node, func(name string) *field.Path { return path.Child(name) }) {
		name := e.key.Value
		if shape.fields[name] == nil {
			if name = d.unknown(node, e.key, shape, path); name == "" {
				continue
			}
			d.document.respell(node, e, name)
		}
		if value := d.value(e.value, shape.fields[name], path.Child(name)); value != nil {
			object[name] = value
		}
	}
	return object
}

func (d *decoder) mapping(node *yaml.Node, t reflect.Type, path *field.Path) any {
	mapping := map[string]any{}
	for _, e := range d.unique(node, path.Key) {
		name := e.key.Value
		if read := scalar(e.key); read != name && fmt.Sprint(read) != name {
			d.report(e.key, path.Key(name), "Kubernetes reads this key as %v; quote it: %q", read, name)
		}
		if value := d.value(e.value, t, path.Key(name)); value != nil || t == anyType {
			mapping[name] = value
		}
	}
	return mapping
}

// list keeps a place for an item that it refuses, so that later indexes still match the file.
func (d *decoder) list(node *yaml.Node, t reflect.Type, path *field.Path) any {
	list := make([]any, len(node.Content))
	for i, item := range node.Content {
		if isNull(resolve(item)) && t != anyType {
			d.report(item, path.Index(i), "the item is empty; fill it in or remove it")
		}
		list[i] = d.value(item, t, path.Index(i))
	}
	return list
}
