package v1alpha2

import (
	"encoding/json"
	"os"
	"testing"

	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"
)

// One resource that does not decode would hide all others from the manager.
func TestTheCRDAdmitsOnlyPortsThatDecode(t *testing.T) {
	var crd any
	text, err := os.ReadFile("../../deploy/crds/jenkins.io_jenkins.yaml")
	if err == nil {
		err = yaml.Unmarshal(text, &crd)
	}
	if err != nil {
		t.Fatal(err)
	}
	ports := 0
	var walk func(path string, node any)
	walk = func(path string, node any) {
		items, _ := node.([]any)
		for _, item := range items {
			walk(path, item)
		}
		schema, _ := node.(map[string]any)
		for key, child := range schema {
			walk(path+"."+key, child)
		}
		if schema["x-kubernetes-int-or-string"] != true || schema["pattern"] != nil {
			return
		}
		ports++
		for _, bound := range []string{"minimum", "maximum"} {
			if number, err := json.Marshal(schema[bound]); err != nil || schema[bound] == nil || json.Unmarshal(number, new(intstr.IntOrString)) != nil {
				t.Errorf("%s has the %s %s", path, bound, number)
			}
		}
	}
	if walk("", crd); ports == 0 {
		t.Error("the CRD has no ports")
	}
}
