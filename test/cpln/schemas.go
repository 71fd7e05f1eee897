package cpln

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"

	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"sigs.k8s.io/yaml"
)

// Schemas are the vendor's published descriptions of request bodies. They may not be redistributed.
type Schemas struct{ byKind map[string]*spec.Schema }

// LoadSchemas reads core-api.openapi.json from a folder, and adds the newer fields of workload.crd.yaml.
func LoadSchemas(folder string) (*Schemas, error) {
	var api struct{ Components struct{ Schemas fields } }
	var crd struct {
		Spec struct {
			Versions []struct {
				Schema struct{ OpenAPIV3Schema fields }
			}
		}
	}
	for name, into := range map[string]any{"core-api.openapi.json": &api, "workload.crd.yaml": &crd} {
		content, err := os.ReadFile(filepath.Join(folder, name))
		if err == nil {
			err = yaml.Unmarshal(content, into)
		}
		if err != nil {
			return nil, err
		}
	}
	schemas := &Schemas{byKind: map[string]*spec.Schema{}}
	for _, kind := range []string{"workload", "secret", "identity", "policy", "query"} {
		schema := inline(api.Components.Schemas[kind], api.Components.Schemas).(fields)
		switch properties := schema["properties"].(fields); kind {
		case "workload":
			addNewerFields(properties["spec"], crd.Spec.Versions[0].Schema.OpenAPIV3Schema["properties"].(fields)["spec"])
		case "secret":
			properties["data"] = api.Components.Schemas["secret_opaque"]
		}
		encoded, _ := json.Marshal(schema)
		schemas.byKind[kind] = &spec.Schema{}
		if err := json.Unmarshal(encoded, schemas.byKind[kind]); err != nil {
			return nil, err
		}
	}
	return schemas, nil
}

// inline resolves references, and reads oneOf as anyOf, since the document's choices overlap.
func inline(value any, named fields) any {
	switch value := value.(type) {
	case fields:
		if ref, ok := value["$ref"].(string); ok {
			return inline(named[path.Base(ref)], named)
		}
		inlined := fields{}
		for key, child := range value {
			if key == "oneOf" {
				key = "anyOf"
			}
			inlined[key] = inline(child, named)
		}
		return inlined
	case []any:
		inlined := make([]any, len(value))
		for i, child := range value {
			inlined[i] = inline(child, named)
		}
		return inlined
	}
	return value
}

func addNewerFields(older, newer any) {
	olderSchema, _ := older.(fields)
	newerSchema, _ := newer.(fields)
	if olderSchema == nil {
		return
	}
	addNewerFields(olderSchema["items"], newerSchema["items"])
	known, _ := olderSchema["properties"].(fields)
	added, _ := newerSchema["properties"].(fields)
	for name, schema := range added {
		if known[name] != nil {
			addNewerFields(known[name], schema)
		} else if known != nil {
			known[name] = schema
		}
	}
}

func (s *Schemas) validate(kind string, body fields) error {
	if s == nil || s.byKind[kind] == nil {
		return nil
	}
	return validate.AgainstSchema(s.byKind[kind], body, strfmt.Default)
}
