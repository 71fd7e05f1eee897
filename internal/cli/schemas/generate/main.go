// Command generate, run in schemas/, cuts each CRD's schema down to what says more than a Go type.
package main

import (
	"encoding/json"
	"errors"
	"log"
	"maps"
	"os"
	"reflect"
	"slices"

	"sigs.k8s.io/yaml"

	"majordomo/deploy"
	"majordomo/internal/manifest"
)

func main() {
	if err := errors.Join(generate("jenkins"), generate("agentpools")); err != nil {
		log.Fatal(err)
	}
}

func generate(plural string) error {
	text, err := deploy.CRDs.ReadFile("crds/jenkins.io_" + plural + ".yaml")
	if err != nil {
		return err
	}
	var crd struct {
		Spec struct {
			Versions []struct{ Schema map[string]*manifest.Schema }
		}
	}
	if err := yaml.Unmarshal(text, &crd); err != nil {
		return err
	}
	if len(crd.Spec.Versions) != 1 {
		return errors.New("the CRD must have exactly one version")
	}
	schema := crd.Spec.Versions[0].Schema["openAPIV3Schema"]
	delete(schema.Properties, "status") // the API server ignores what a manifest says there
	if text, err = json.Marshal(prune(schema)); err != nil {
		return err
	}
	return os.WriteFile(plural+".json", append(text, '\n'), 0o644)
}

// prune returns nil for a schema that neither checks nor fills in anything.
func prune(s *manifest.Schema) *manifest.Schema {
	if s == nil {
		return nil
	}
	s.Required = slices.DeleteFunc(s.Required, func(name string) bool { return s.Properties[name].Default != nil })
	s.Items, s.AdditionalProperties = prune(s.Items), prune(s.AdditionalProperties)
	maps.DeleteFunc(s.Properties, func(_ string, property *manifest.Schema) bool { return prune(property) == nil })
	if len(s.Properties) == 0 {
		s.Properties = nil
	}
	if reflect.ValueOf(*s).IsZero() {
		return nil
	}
	return s
}
