package manifest

import (
	"encoding/json"
	"math"
	"reflect"
	"regexp"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"majordomo/api/v1alpha2"
)

func (d *decoder) fillScalar(node *yaml.Node, target reflect.Value) bool {
	if target.Kind() == reflect.String && isText(node) {
		target.SetString(node.Value)
		return true
	}
	value := d.scalar(node, target.Type())
	if value != nil {
		target.Set(reflect.ValueOf(value).Convert(target.Type()))
	}
	return value != nil
}

// scalar returns a value that fits the type, or nil.
func (d *decoder) scalar(node *yaml.Node, t reflect.Type) any {
	if node.Kind == yaml.ScalarNode {
		value := scalar(node)
		if fits(value, t) {
			return value
		}
		if t.Kind() == reflect.String {
			return d.needsQuotes(node)
		}
		if _, quoted := value.(string); quoted {
			if bare := scalar(&yaml.Node{Kind: yaml.ScalarNode, Value: node.Value}); fits(bare, t) {
				d.report(node, "%q is text where %s is due; remove the quotes", node.Value, expectation(t))
				return bare
			}
		}
	}
	d.mismatch(node, t)
	return nil
}

func (d *decoder) mismatch(node *yaml.Node, t reflect.Type) {
	if t == reflect.TypeFor[v1alpha2.SecretSource]() {
		// What stands here may be the secret itself.
		d.report(node, "say where the secret is kept, not what it is: {env: NAME}, {file: PATH} or, in a cluster, {secretKeyRef: {name: NAME, key: KEY}}")
		return
	}
	d.report(node, "found %s; write %s", describe(node), expectation(t))
}

// needsQuotes returns the text as it was typed, which is what its author meant.
func (d *decoder) needsQuotes(node *yaml.Node) string {
	value, kind := scalar(node), "number"
	if _, isBool := value.(bool); isBool {
		kind = "boolean"
	}
	d.report(node, "without quotes, Kubernetes reads %s as the %s %v; write %q", node.Value, kind, value, node.Value)
	return node.Value
}

func fits(value any, t reflect.Type) bool {
	zero := reflect.Zero(t)
	switch value := value.(type) {
	case string:
		return t == anyType || t.Kind() == reflect.String
	case bool:
		return t == anyType || t.Kind() == reflect.Bool
	case int64:
		return t == anyType || zero.CanFloat() || zero.CanInt() && !t.OverflowInt(value) ||
			zero.CanUint() && value >= 0 && !t.OverflowUint(uint64(value))
	case uint64:
		return t == anyType || zero.CanFloat() || zero.CanUint() && !t.OverflowUint(value)
	case float64:
		return (t == anyType || zero.CanFloat()) && !math.IsNaN(value) && !math.IsInf(value, 0)
	}
	return false
}

// Kubernetes works a quantity out to its last digit, which for 1e-999999999 does not end.
const maxQuantityLength = 100

var (
	longExponent = regexp.MustCompile(`[eE][+-]?\d{4}`)
	quantityType = reflect.TypeFor[resource.Quantity]()
)

// fillViaJSON asks a type that decodes itself whether it takes the value.
func (d *decoder) fillViaJSON(node *yaml.Node, target reflect.Value) bool {
	t, value := target.Type(), d.plain(node)
	if _, isFraction := value.(float64); isFraction && t == quantityType {
		// A custom resource's schema has only integers and strings for a quantity.
		value = d.needsQuotes(node)
	}
	if text, _ := value.(string); t == quantityType && (len(text) > maxQuantityLength || longExponent.MatchString(text)) {
		d.mismatch(node, t)
		return false
	}
	fresh := reflect.New(t)
	data, err := json.Marshal(value)
	if own, ok := fresh.Interface().(json.Unmarshaler); ok && err == nil {
		err = own.UnmarshalJSON(data)
	} else if err == nil {
		err = json.Unmarshal(data, fresh.Interface())
	}
	switch {
	case err == nil:
		target.Set(fresh.Elem())
		return value != nil
	case expectations[t] != "":
		d.mismatch(node, t)
	default:
		d.report(node, "found %s: %v", describe(node), err)
	}
	return false
}

// plain returns the node as maps, slices and scalars.
func (d *decoder) plain(node *yaml.Node) any {
	switch node = resolve(node); {
	case isNull(node):
		return nil
	case node.Kind == yaml.MappingNode:
		mapping := map[string]any{}
		for _, e := range d.keyed(node) {
			d.enter(step{in: reflect.Map, name: e.key.Value})
			mapping[e.key.Value] = d.plain(e.value)
			d.leave()
		}
		return mapping
	case node.Kind == yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			d.enter(step{index: i})
			list[i] = d.plain(item)
			d.leave()
		}
		return list
	}
	return d.scalar(node, anyType)
}

var expectations = map[reflect.Type]string{
	quantityType:                          "a quantity, such as 500m, 2 or 3Gi",
	reflect.TypeFor[metav1.Duration]():    "a duration with its unit, such as 90s, 10m or 24h",
	reflect.TypeFor[metav1.Time]():        "a time, such as 2026-01-31T12:00:00Z",
	reflect.TypeFor[intstr.IntOrString](): "a whole number or a name",
	reflect.TypeFor[[]byte]():             "text in base64",
}

func expectation(t reflect.Type) string {
	zero := reflect.Zero(t)
	switch {
	case expectations[t] != "":
		return expectations[t]
	case t.Kind() == reflect.String:
		return "text, in quotes if it starts with [ or {"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.Slice:
		return `a list, each item after "- "`
	case t.Kind() == reflect.Int32:
		return "a whole number below 2147483648"
	case zero.CanInt():
		return "a whole number"
	case zero.CanUint():
		return "a whole number, 0 or more"
	case zero.CanFloat() || t == anyType:
		return "a finite number"
	default:
		return `a mapping of "key: value" lines, with no "- " before them`
	}
}
