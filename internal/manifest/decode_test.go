package manifest_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"majordomo/internal/manifest"
)

func only(t interface{ Fatalf(string, ...any) }, text string) *manifest.Document {
	documents, err := manifest.Read("f", strings.NewReader(text))
	if err != nil || len(documents) != 1 {
		t.Fatalf("read %d documents, %v, from:\n%s", len(documents), err, text)
	}
	return documents[0]
}

const faultyPod = `---
kind: Pod
metadata:
  labels:
    version: 0.20
    on: "yes"
spec:
  hostNetwork: "true"
  Containers:
  - name: a
    name: b
    imagePulPolicy: Always
    args: --verbose
    securityContext: {fsGroup: 0}
    ports: [{containerPort: 99999999999}]
    resources: {limits: {cpu: 0.5, memory: 3 GB}}
    env:
    -
    - {name: A, value: no}
  dnsConfig: {colour: red}
`

func TestDecodeReportsEveryProblemAtOnce(t *testing.T) {
	var pod corev1.Pod
	problems := only(t, faultyPod).Decode(&pod)
	problems.Sort()
	want := []string{
		`f:5: metadata.labels[version]: without quotes, Kubernetes reads 0.20 as the number 0.2; write "0.20"`,
		`f:6: metadata.labels[on]: Kubernetes reads this key as true; quote it: "on"`,
		`f:8: spec.hostNetwork: "true" is text where true or false is due; remove the quotes`,
		`f:9: spec.Containers: unknown field; did you mean "containers"?`,
		`f:11: spec.containers[0].name: repeats the key on line 10; keep one of the two`,
		`f:12: spec.containers[0].imagePulPolicy: unknown field; did you mean "imagePullPolicy"?`,
		`f:13: spec.containers[0].args: found the text "--verbose"; write a list, each item after "- "`,
		`f:14: spec.containers[0].securityContext.fsGroup: unknown field here; move it to spec.securityContext.fsGroup, or remove it`,
		`f:15: spec.containers[0].ports[0].containerPort: found 99999999999; write a whole number below 2147483648`,
		`f:16: spec.containers[0].resources.limits[cpu]: without quotes, Kubernetes reads 0.5 as the number 0.5; write "0.5"`,
		`f:16: spec.containers[0].resources.limits[memory]: found the text "3 GB"; write a quantity, such as 500m, 2 or 3Gi`,
		`f:18: spec.containers[0].env[0]: the item is empty; fill it in or remove it`,
		`f:19: spec.containers[0].env[1].value: without quotes, Kubernetes reads no as the boolean false; write "no"`,
		`f:20: spec.dnsConfig.colour: unknown field; remove it, or use one of: nameservers, options, searches`,
	}
	if diff := cmp.Diff(want, strings.Split(problems.Error(), "\n")); diff != "" {
		t.Error(diff)
	}
	if pod.Labels["version"] != "0.20" || pod.Spec.Containers[0].Env[1].Name != "A" {
		t.Errorf("what could be read was lost: %+v", pod)
	}
}

func TestAQuantityThatWouldNeverBeWorkedOutIsRefused(t *testing.T) {
	for _, text := range []string{"1e-999999999", strings.Repeat("9", 101)} {
		var limits corev1.ResourceList
		if problems := only(t, `cpu: "`+text+`"`).Decode(&limits); !strings.Contains(problems.Error(), "write a quantity") {
			t.Errorf("%s: got %v", text, problems)
		}
	}
}

func TestLocate(t *testing.T) {
	document := only(t, "---\nmetadata:\n  labels:\n    a.b/c: d\nspec:\n  volumes: 1\n  containers:\n  - name: a\n  - name: b\n    image: c\n")
	_ = document.Decode(&corev1.Pod{})
	spec := field.NewPath("spec")
	problems := document.Locate(field.ErrorList{
		field.Invalid(field.NewPath("metadata", "labels").Key("a.b/c"), "d", "use e"),
		field.Required(spec.Child("containers").Index(0).Child("image"), "name one"),
		field.Forbidden(spec.Child("containers").Index(1).Child("image"), "drop it"),
		field.Required(spec.Child("volumes").Index(0), "an echo of the wrong type"),
	})
	want := `f:4: metadata.labels[a.b/c]: invalid value: "d": use e
f:8: spec.containers[0].image: required value: name one
f:10: spec.containers[1].image: forbidden: drop it`
	if diff := cmp.Diff(want, problems.Error()); diff != "" {
		t.Error(diff)
	}
}

// yamlValue writes flow YAML from the spellings on which YAML's versions disagree.
func yamlValue(depth int) *rapid.Generator[string] {
	scalars := rapid.SampledFrom([]string{
		"yes", "No", "on", "y", "true", "~", "null", "0.20", "1.0", "1e3", "0644", "0x1F", "1_000", "-7", "1.2.3", "1:30",
		"2026-01-31", "'yes'", `"0.20"`, `"a\tb"`, "text", "!!str 12", "!!binary aGk=", "18446744073709551615", "*shared",
	})
	if depth == 0 {
		return scalars
	}
	return rapid.OneOf(scalars, rapid.Custom(func(t *rapid.T) string {
		return "[" + strings.Join(rapid.SliceOfN(yamlValue(depth-1), 0, 3).Draw(t, "items"), ", ") + "]"
	}), rapid.Custom(func(t *rapid.T) string {
		var pairs []string
		for _, key := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "12", "<<"}), 0, 4, rapid.ID).Draw(t, "keys") {
			if key == "<<" {
				pairs = append(pairs, "<<: "+rapid.SampledFrom([]string{"*shared", "[{a: 0}, *shared]"}).Draw(t, "merge"))
			} else {
				pairs = append(pairs, key+": "+yamlValue(depth-1).Draw(t, key))
			}
		}
		return "{" + strings.Join(pairs, ", ") + "}"
	}))
}

func TestValuesAreThoseThatKubernetesReads(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := "shared: &shared {a: 1, c: 2}\nvalue: " + yamlValue(3).Draw(t, "value")
		var got, want any
		if err := yaml.Unmarshal([]byte(text), &want); err != nil {
			t.Fatal(err)
		}
		if problems := only(t, text).Decode(&got); problems != nil {
			t.Fatal(problems)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatal(diff)
		}
		asJSON, _ := json.MarshalIndent(want, "", "\t")
		var again any
		if problems := only(t, string(asJSON)).Decode(&again); problems != nil || !cmp.Equal(want, again) {
			t.Fatalf("as JSON: %v, %v", again, problems)
		}
	})
}

// What Decode accepts must be what the API server's own decoder makes of the same values.
func FuzzDecodeAgreesWithJSON(f *testing.F) {
	f.Add("metadata: {name: a, labels: {a: b}}\nspec:\n  hostPID: on\n  priority: 0x10\n  volumes: [{name: v, emptyDir: {sizeLimit: 1Gi}}]\n" +
		"  containers:\n  - &c {name: c, args: [a], resources: {limits: {cpu: 2}}, livenessProbe: {tcpSocket: {port: http}}}\n  - {<<: *c, name: d}\n")
	f.Fuzz(func(t *testing.T, text string) {
		documents, _ := manifest.Read("f", strings.NewReader(text))
		for _, document := range documents {
			var got, want corev1.Pod
			var plain json.RawMessage
			if document.Decode(&got) != nil || document.Decode(&plain) != nil {
				continue
			}
			// Neither binary text nor a null in a map reaches a decoder: the API server replaces or drops them first.
			if bytes.Contains(plain, []byte(`\ufffd`)) || bytes.Contains(plain, []byte(":null")) {
				continue
			}
			if err := json.Unmarshal(plain, &want); err != nil || !equality.Semantic.DeepEqual(got, want) {
				t.Errorf("%s gives %v, and through JSON %v, error %v", plain, got, want, err)
			}
		}
	})
}

func FuzzEveryProblemHasAPlace(f *testing.F) {
	f.Add(faultyPod)
	f.Add(`{"kind": "List", "items": [{"spec": {"a": [1, null]}}]} {}`)
	f.Add("spec: {{ .Values }}\n? [a]\n: b\n<<: 1\nmetadata: {labels: {a: .inf}}")
	f.Fuzz(func(t *testing.T, text string) {
		documents, _ := manifest.Read("f", strings.NewReader(text))
		for _, document := range documents {
			for _, problem := range document.Decode(&corev1.Pod{}) {
				if problem.Line < 1 || strings.HasPrefix(problem.Message, "json:") {
					t.Errorf("not placed: %s", problem)
				}
			}
		}
	})
}

func FuzzJSONIsReadAsJSON(f *testing.F) {
	f.Add(`{"a": [1, -2.5e3, true, null, "yes", "\ud83d\ude00", {"b": {}}], "on": "0.20"}`)
	f.Fuzz(func(t *testing.T, text string) {
		var want map[string]any
		if json.Unmarshal([]byte(text), &want) != nil || want == nil || want["items"] != nil || !utf8.ValidString(text) || strings.Count(text, "[")+strings.Count(text, "{") > 90 {
			return
		}
		var got map[string]any
		problems := only(t, text).Decode(&got)
		if !strings.Contains(problems.Error(), "repeats the key") && (problems != nil || !cmp.Equal(want, got)) {
			t.Errorf("got %v, want %v; %v", got, want, problems)
		}
	})
}
