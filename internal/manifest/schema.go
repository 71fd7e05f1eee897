package manifest

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A Schema is the part of a CRD's schema that Go types cannot say. Its CEL rules are left out,
// since each resource's own validation says the same with a fix. Required names no field with a default.
type Schema struct {
	Properties           map[string]*Schema `json:"properties,omitzero"`
	AdditionalProperties *Schema            `json:"additionalProperties,omitzero"`
	Items                *Schema            `json:"items,omitzero"`
	Required             []string           `json:"required,omitzero"`
	Default              any                `json:"default,omitzero"`
	Enum                 []string           `json:"enum,omitzero"`
	Pattern              *Pattern           `json:"pattern,omitzero"`
	Minimum              *int64             `json:"minimum,omitzero"`
	Maximum              *int64             `json:"maximum,omitzero"`
	MinLength            int                `json:"minLength,omitzero"`
	MaxLength            int                `json:"maxLength,omitzero"`
	MaxItems             int                `json:"maxItems,omitzero"`
	ListMapKeys          []string           `json:"x-kubernetes-list-map-keys,omitzero"`
}

// A Pattern is compiled when it is first needed, as few are.
type Pattern struct {
	text     string
	compiled func() *regexp.Regexp
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Pattern) UnmarshalText(text []byte) error {
	p.text = string(text)
	p.compiled = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(p.text) })
	return nil
}

// MarshalText implements encoding.TextMarshaler.
func (p *Pattern) MarshalText() ([]byte, error) { return []byte(p.text), nil }

// FillDefaults adds to a decoded JSON value what the API server would add.
func (s *Schema) FillDefaults(value any) {
	if s == nil {
		return
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			s.Items.FillDefaults(item)
		}
	case map[string]any:
		for name, child := range s.Properties {
			if value[name] != nil {
				child.FillDefaults(value[name])
			} else if child.Default != nil {
				value[name] = child.Default
			}
		}
	}
}

// Check returns what the API server would refuse beyond the wrong keys and types that Decode finds.
func (d *Document) Check(schema *Schema) field.ErrorList {
	c := checker{Document: d, trail: make(trail, 0, 8)}
	c.check(d.root, schema)
	return c.errs
}

type checker struct {
	*Document
	trail
	errs field.ErrorList
}

func (c *checker) check(node *yaml.Node, schema *Schema) {
	switch node = resolve(node); {
	case isNull(node):
	case node.Kind == yaml.MappingNode:
		c.checkMapping(node, schema)
	case node.Kind == yaml.SequenceNode:
		c.checkList(node, schema)
	default:
		c.checkScalar(scalar(node), schema)
	}
}

func (c *checker) checkAt(s step, node *yaml.Node, schema *Schema) {
	if schema != nil {
		c.enter(s)
		c.check(node, schema)
		c.leave()
	}
}

func (c *checker) checkMapping(node *yaml.Node, schema *Schema) {
	for _, e := range entries(node) {
		if name := e.key.Value; schema.AdditionalProperties != nil {
			c.checkAt(step{in: reflect.Map, name: name}, e.value, schema.AdditionalProperties)
		} else {
			c.checkAt(step{in: reflect.Struct, name: name}, e.value, schema.Properties[name])
		}
	}
	for _, name := range schema.Required {
		if value := c.child(node, name).value; value == nil || isNull(value) {
			c.errs = append(c.errs, field.Required(c.path().Child(name), "add it"))
		}
	}
}

func (c *checker) checkList(node *yaml.Node, schema *Schema) {
	if schema.MaxItems > 0 && len(node.Content) > schema.MaxItems {
		c.errs = append(c.errs, field.TooMany(c.path(), len(node.Content), schema.MaxItems))
	}
	seen := map[string]bool{}
	for i, item := range node.Content {
		c.checkAt(step{index: i}, item, schema.Items)
		var key []string
		for _, name := range schema.ListMapKeys {
			key = append(key, c.text(resolve(item), name))
		}
		if joined := strings.Join(key, "/"); key != nil {
			if seen[joined] {
				c.errs = append(c.errs, field.Invalid(c.path().Index(i), joined, "an earlier item has the same "+strings.Join(schema.ListMapKeys, " and ")+"; keep one"))
			}
			seen[joined] = true
		}
	}
}

func (c *checker) checkScalar(value any, schema *Schema) {
	var fix string
	switch value := value.(type) {
	case string:
		switch length := utf8.RuneCountInString(value); {
		case schema.Enum != nil && !slices.Contains(schema.Enum, value):
			c.errs = append(c.errs, field.NotSupported(c.path(), value, schema.Enum))
		case schema.Pattern != nil && !schema.Pattern.compiled().MatchString(value):
			fix = "write it in the form " + schema.Pattern.text
		case length < schema.MinLength:
			fix = fmt.Sprintf("use at least %d characters", schema.MinLength)
		case schema.MaxLength > 0 && length > schema.MaxLength:
			fix = fmt.Sprintf("use at most %d characters", schema.MaxLength)
		}
	case int64:
		switch {
		case schema.Minimum != nil && value < *schema.Minimum:
			fix = fmt.Sprintf("use %d or more", *schema.Minimum)
		case schema.Maximum != nil && value > *schema.Maximum:
			fix = fmt.Sprintf("use %d or less", *schema.Maximum)
		}
	}
	if fix != "" {
		c.errs = append(c.errs, field.Invalid(c.path(), value, fix))
	}
}
