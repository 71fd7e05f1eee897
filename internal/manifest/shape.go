package manifest

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strings"
	"sync"
)

// A shape is what decoding needs to know of a Go type.
type shape struct {
	// viaJSON is set for a type whose JSON is not that of its kind, such as a quantity.
	viaJSON bool
	// fields maps the keys of any other struct to the indexes of its fields.
	fields map[string][]int
}

var shapes sync.Map

func shapeOf(t reflect.Type) *shape {
	if known, ok := shapes.Load(t); ok {
		return known.(*shape)
	}
	s := &shape{
		viaJSON: t == anyType || t == reflect.TypeFor[[]byte]() || reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()),
	}
	if t.Kind() == reflect.Struct && !s.viaJSON {
		s.fields = jsonFields(t)
	}
	shapes.Store(t, s)
	return s
}

func jsonFields(t reflect.Type) map[string][]int {
	fields := map[string][]int{}
	for f := range t.Fields() {
		switch name, _, _ := strings.Cut(f.Tag.Get("json"), ","); {
		case f.Anonymous && name == "" && f.Type.Kind() == reflect.Struct:
			for name, index := range jsonFields(f.Type) {
				if fields[name] == nil {
					fields[name] = append([]int{f.Index[0]}, index...)
				}
			}
		case f.IsExported() && name != "-":
			fields[cmp.Or(name, f.Name)] = f.Index
		}
	}
	return fields
}
