package manifest

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"strings"
	"sync"
)

// A shape is what decoding needs to know of a Go type.
type shape struct {
	// fields is nil unless the type is a struct that is read key by key.
	fields        map[string]reflect.Type
	decodesItself bool
}

var shapes sync.Map

func shapeOf(t reflect.Type) *shape {
	if known, ok := shapes.Load(t); ok {
		return known.(*shape)
	}
	s := &shape{
		decodesItself: t == reflect.TypeFor[[]byte]() || reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()),
	}
	if t.Kind() == reflect.Struct {
		fields, tagged := jsonFields(t)
		// Quantities, times and raw JSON are structs in Go only; no tag names their fields.
		if tagged || !s.decodesItself {
			s.fields = fields
		}
	}
	shapes.Store(t, s)
	return s
}

func jsonFields(t reflect.Type) (fields map[string]reflect.Type, tagged bool) {
	fields = map[string]reflect.Type{}
	own := map[string]reflect.Type{}
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		inner := f.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch {
		case f.Anonymous && name == "" && inner.Kind() == reflect.Struct:
			embedded, embeddedTagged := jsonFields(inner)
			maps.Copy(fields, embedded)
			tagged = tagged || embeddedTagged
		case f.IsExported() && name != "-":
			own[cmp.Or(name, f.Name)] = f.Type
			tagged = tagged || name != ""
		}
	}
	maps.Copy(fields, own)
	return fields, tagged
}
