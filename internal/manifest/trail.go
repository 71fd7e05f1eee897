package manifest

import (
	"reflect"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A step is a field of a struct, a key of a map, or an index of a list.
type step struct {
	in    reflect.Kind
	name  string
	index int
}

// A trail leads to the value at hand. Only a problem makes a path of it.
type trail []step

func (t *trail) enter(s step) { *t = append(*t, s) }
func (t *trail) leave()       { *t = (*t)[:len(*t)-1] }

func (t *trail) path() (path *field.Path) {
	for _, s := range *t {
		switch s.in {
		case reflect.Struct:
			path = path.Child(s.name)
		case reflect.Map:
			path = path.Key(s.name)
		default:
			path = path.Index(s.index)
		}
	}
	return path
}
