package manifest

import (
	"fmt"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"majordomo/api/v1alpha2"
)

// Decode fills the value that into points to, by its JSON tags, as a strict API server would.
// It fills what it can in spite of the problems that it returns, so that validation can go on.
func (d *Document) Decode(into any) Problems {
	d.reported = map[string]bool{}
	target := reflect.ValueOf(into).Elem()
	decoder := decoder{document: d, root: target.Type(), trail: make(trail, 0, 8)}
	decoder.fill(d.root, target)
	return decoder.problems
}

type decoder struct {
	document *Document
	root     reflect.Type
	trail
	problems Problems
}

func (d *decoder) report(node *yaml.Node, format string, args ...any) {
	problem := *d.document.part.problem(node.Line, format, args...)
	if path := d.path(); path != nil {
		problem.Field = path.String()
		d.document.reported[problem.Field] = true
	}
	d.problems = append(d.problems, problem)
}

func (d *decoder) reportAt(s step, node *yaml.Node, format string, args ...any) {
	d.enter(s)
	d.report(node, format, args...)
	d.leave()
}

var (
	anyType = reflect.TypeFor[any]()
	// A PluginList takes any JSON, since it has an older shape too; as a list, its items are known.
	pluginListType = reflect.TypeFor[v1alpha2.PluginList]()
)

// fill reports false, and leaves the target alone, if the node is null or does not fit.
func (d *decoder) fill(node *yaml.Node, target reflect.Value) bool {
	node, t := resolve(node), target.Type()
	if isNull(node) {
		return false
	}
	isMapping, isList := node.Kind == yaml.MappingNode, node.Kind == yaml.SequenceNode
	switch shape := shapeOf(t); {
	case t.Kind() == reflect.Pointer:
		fresh := reflect.New(t.Elem())
		if !d.fill(node, fresh.Elem()) {
			return false
		}
		target.Set(fresh)
	case isList && t == pluginListType:
		var plugins []v1alpha2.Plugin
		d.fillList(node, reflect.ValueOf(&plugins).Elem())
		target.Set(reflect.ValueOf(v1alpha2.NewPluginList(plugins...)))
	case isList && t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		d.fillList(node, target)
	case shape.viaJSON:
		return d.fillViaJSON(node, target)
	case isMapping && t.Kind() == reflect.Struct:
		d.fillStruct(node, shape, target)
	case isMapping && t.Kind() == reflect.Map:
		d.fillMap(node, target)
	default:
		return d.fillScalar(node, target)
	}
	return true
}

func (d *decoder) fillAt(s step, node *yaml.Node, target reflect.Value) bool {
	d.enter(s)
	defer d.leave()
	return d.fill(node, target)
}

func (d *decoder) fillStruct(node *yaml.Node, shape *shape, target reflect.Value) {
	for _, e := range d.unique(node, reflect.Struct) {
		name := e.key.Value
		index, known := shape.fields[name]
		if !known {
			if name = d.unknown(node, e.key, shape); name == "" {
				continue
			}
			d.document.respell(node, e, name)
			index = shape.fields[name]
		}
		d.fillAt(step{in: reflect.Struct, name: name}, e.value, target.FieldByIndex(index))
	}
}

func (d *decoder) fillMap(node *yaml.Node, target reflect.Value) {
	t := target.Type()
	target.Set(reflect.MakeMap(t))
	for _, e := range d.keyed(node) {
		value := reflect.New(t.Elem()).Elem()
		if d.fillAt(step{in: reflect.Map, name: e.key.Value}, e.value, value) || t.Elem() == anyType {
			target.SetMapIndex(reflect.ValueOf(e.key.Value).Convert(t.Key()), value)
		}
	}
}

// fillList keeps a place for an item that it refuses, so that later indexes still match the file.
func (d *decoder) fillList(node *yaml.Node, target reflect.Value) {
	target.Set(reflect.MakeSlice(target.Type(), len(node.Content), len(node.Content)))
	for i, item := range node.Content {
		if isNull(resolve(item)) && target.Type().Elem() != anyType {
			d.reportAt(step{index: i}, item, "the item is empty; fill it in or remove it")
		}
		d.fillAt(step{index: i}, item, target.Index(i))
	}
}

// keyed is unique for a mapping whose keys are the author's own.
func (d *decoder) keyed(node *yaml.Node) []entry {
	kept := d.unique(node, reflect.Map)
	for _, e := range kept {
		if name := e.key.Value; !isText(e.key) {
			if read := scalar(e.key); fmt.Sprint(read) != name {
				d.reportAt(step{in: reflect.Map, name: name}, e.key, "Kubernetes reads this key as %v; quote it: %q", read, name)
			}
		}
	}
	return kept
}

// unique reports and drops repeated keys, and keys that are not text.
func (d *decoder) unique(node *yaml.Node, in reflect.Kind) []entry {
	all := entries(node)
	kept := all[:0]
	var places map[string]int
	if len(all) > fewKeys {
		places = make(map[string]int, len(all))
	}
	for _, e := range all {
		name := e.key.Value
		place, repeated := places[name]
		if places == nil {
			place = slices.IndexFunc(kept, func(earlier entry) bool { return earlier.key.Value == name })
			repeated = place >= 0
		}
		switch {
		case e.key.Kind != yaml.ScalarNode:
			d.reportAt(step{in: in, name: "?"}, e.key, "found %s as a key; if this is a template's placeholder, render the template first", describe(e.key))
		case !repeated:
			if places != nil {
				places[name] = len(kept)
			}
			kept = append(kept, e)
		case e.merged || kept[place].merged:
			kept[place] = e
		default:
			d.reportAt(step{in: in, name: name}, e.key, "repeats the key on line %d; keep one of the two", d.document.part.offset+kept[place].key.Line)
		}
	}
	return kept
}
