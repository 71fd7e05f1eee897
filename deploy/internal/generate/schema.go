package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

type schema = map[string]any

// ownDefinitions covers what the CRD leaves open. A plugin's version may be a number here so
// that the chart's own check, whose message names the fix, is the one that refuses it.
const ownDefinitions = `
plugins:
  type: array
  items:
    type: object
    required: [name]
    properties: {name: {type: string}, version: {type: [string, number]}, downloadURL: {type: string}}
configuration:
  type: array
  items:
    type: object
    required: [configMapName]
    properties: {configMapName: {type: string}, content: {type: object, additionalProperties: {type: string}}}
`

func writeSchema(valuesFile, crdFile, target string) error {
	var values yaml.Node
	var crd struct {
		Spec struct{ Versions []struct{ Schema schema } }
	}
	var own map[string]schema
	if err := readYAML(valuesFile, &values); err != nil {
		return err
	}
	if err := readYAML(crdFile, &crd); err != nil {
		return err
	}
	if err := yaml.Unmarshal([]byte(ownDefinitions), &own); err != nil {
		return err
	}
	spec := property(crd.Spec.Versions[0].Schema["openAPIV3Schema"].(schema), "spec")
	master := property(spec, "master")["properties"].(schema)
	master["plugins"], master["basePlugins"] = own["plugins"], own["plugins"]

	root, err := infer(values.Content[0], "")
	if err != nil {
		return err
	}
	root = strict(root)
	root["$schema"] = "http://json-schema.org/draft-07/schema#"
	root["definitions"] = schema{"spec": strict(spec), "configuration": strict(own["configuration"])}
	text, err := json.MarshalIndent(root, "", " ")
	if err != nil {
		return err
	}
	return os.WriteFile(target, append(text, '\n'), 0o644)
}

func readYAML(file string, into any) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return yaml.Unmarshal(text, into)
}

func property(object schema, name string) schema {
	return object["properties"].(schema)[name].(schema)
}

// infer takes a value's schema from its trailing comment, or else from its default.
func infer(value *yaml.Node, comment string) (schema, error) {
	if stated, found := strings.CutPrefix(comment, "# @"); found {
		if !strings.HasPrefix(stated, "{") {
			return schema{"$ref": "#/definitions/" + strings.ReplaceAll(stated, ".", "/properties/")}, nil
		}
		var inline schema
		return inline, yaml.Unmarshal([]byte(stated), &inline)
	}
	if kind := map[string]string{"!!str": "string", "!!bool": "boolean", "!!int": "integer"}[value.Tag]; kind != "" {
		return schema{"type": kind}, nil
	}
	if value.Kind != yaml.MappingNode || len(value.Content) == 0 {
		return nil, fmt.Errorf("values.yaml:%d: the default does not give a schema; add a trailing # @ comment", value.Line)
	}
	properties := schema{}
	for pair := range slices.Chunk(value.Content, 2) {
		child, err := infer(pair[1], pair[0].LineComment+pair[1].LineComment)
		if err != nil {
			return nil, err
		}
		properties[pair[0].Value] = child
	}
	return schema{"type": "object", "properties": properties}, nil
}

// strict turns a CRD's schema into a JSON schema that refuses unknown keys. It admits each way
// that values files say "nothing": null, and {} for a list or [] for a mapping.
func strict(source schema) schema {
	result := schema{}
	for _, key := range []string{"$ref", "type", "enum", "pattern", "minimum", "maximum"} {
		if value, found := source[key]; found {
			result[key] = value
		}
	}
	if source["x-kubernetes-int-or-string"] == true {
		result["type"] = []string{"integer", "string"}
	}
	if properties, found := source["properties"].(schema); found {
		children := schema{}
		for name, child := range properties {
			children[name] = strict(child.(schema))
		}
		result["properties"], result["additionalProperties"] = children, false
	}
	if required, found := source["required"]; found {
		result["if"], result["then"] = schema{"minProperties": 1}, schema{"required": required}
	}
	for _, key := range []string{"items", "additionalProperties"} {
		if child, found := source[key].(schema); found {
			result[key] = strict(child)
		}
	}
	switch source["type"] {
	case "array":
		result["type"], result["maxProperties"] = []string{"array", "object", "null"}, 0
	case "object":
		result["type"], result["maxItems"] = []string{"object", "array", "null"}, 0
	}
	return result
}
