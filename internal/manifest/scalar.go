package manifest

import (
	"encoding/json"
	"math"
	"reflect"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"majordomo/api/v1alpha2"
)

func (d *decoder) scalar(node *yaml.Node, t reflect.Type, path *field.Path) any {
	if node.Kind == yaml.ScalarNode {
		value := scalar(node)
		if fits(value, t) {
			return value
		}
		if t.Kind() == reflect.String {
			return d.needsQuotes(node, path)
		}
		if _, isText := value.(string); isText {
			if bare := scalar(&yaml.Node{Kind: yaml.ScalarNode, Value: node.Value}); fits(bare, t) {
				d.report(node, path, "%q is text where %s is due; remove the quotes", node.Value, expectation(t))
				return bare
			}
		}
	}
	d.mismatch(node, t, path)
	return nil
}

func (d *decoder) mismatch(node *yaml.Node, t reflect.Type, path *field.Path) {
	if t == reflect.TypeFor[v1alpha2.SecretSource]() {
		// What stands here may be the secret itself.
		d.report(node, path, "say where the secret is kept, not what it is: {env: NAME}, {file: PATH} or, in a cluster, {secretKeyRef: {name: NAME, key: KEY}}")
		return
	}
	d.report(node, path, "found %s; write %s", describe(node), expectation(t))
}

// needsQuotes returns the text as it was typed, which is what its author meant.
func (d *decoder) needsQuotes(node *yaml.Node, path *field.Path) string {
	value, kind := scalar(node), "number"
	if _, isBool := value.(bool); isBool {
		kind = "boolean"
	}
	d.report(node, path, "without quotes, Kubernetes reads %s as the %s %v; write %q", node.Value, kind, value, node.Value)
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

var quantityType = reflect.TypeFor[resource.Quantity]()

// custom asks a type that decodes itself whether it takes the value.
func (d *decoder) custom(node *yaml.Node, t reflect.Type, path *field.Path) any {
	value := d.value(node, anyType, path)
	if _, isFraction := value.(float64); isFraction && t == quantityType {
		// A custom resource's schema has only integers and strings for a quantity.
		value = d.needsQuotes(node, path)
	}
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, reflect.New(t).Interface())
	}
	switch {
	case err == nil:
		return value
	case expectations[t] != "":
		d.mismatch(node, t, path)
	default:
		d.report(node, path, "found %s: %v", describe(node), err)
	}
	return nil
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
