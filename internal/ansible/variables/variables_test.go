package variables

import (
	"encoding/json"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"majordomo/internal/ansible/watches"
)

func TestSnakeCase(t *testing.T) {
	for key, want := range map[string]string{
		"newParameter": "new_parameter", "my-key": "my_key", "Size": "_size", "myJSONData": "my_json_data",
		"AWS_KEY": "_aws_key", "HTTPServer": "http_server", "baseURL": "base_url", "URL": "__url", "my_URL": "my__url",
		"egressIPs": "egress_ips", "useHTTPS": "use_http_s", "ZIPCode": "_z_ip_code", "podCIDRs": "pod_cid_rs", "aB": "ab",
		"s3Bucket": "s3_bucket", "db2_init": "db2_init", "x509v3Cert": "x_509_v3_cert",
		"app.kubernetes.io/partOf": "app.kubernetes.io/part_of", "": "", " ": "", "größeMax": "größe_max",
	} {
		if got := SnakeCase(key); got != want {
			t.Errorf("%q became %q, want %q", key, got, want)
		}
	}
}

func FuzzSnakeCaseMovesOnlySeparators(f *testing.F) {
	for _, key := range []string{"egressIPs", "x509v3Cert", " URLs-HTTP_é", "Ab.cD", "IP"} {
		f.Add(key)
	}
	f.Fuzz(func(t *testing.T, key string) {
		if utf8.ValidString(key) {
			checkSeparators(t, key)
		}
	})
}

func TestSnakeCaseMovesOnlySeparators(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkSeparators(t, rapid.StringMatching(`(HTTP|URL|IP|[abs]|[ABS]|[19]|[-_ .é])*`).Draw(t, "key"))
	})
}

func checkSeparators(t rapid.TB, key string) {
	bare := strings.NewReplacer("_", "", "-", "", " ", "")
	if got := SnakeCase(key); bare.Replace(got) != bare.Replace(strings.ToLower(key)) || strings.ContainsAny(got, "- ") {
		t.Fatalf("%q became %q", key, got)
	}
}

func build(t *testing.T, edit func(*watches.Watch), spec string) (*Variables, error) {
	t.Helper()
	watch := &watches.Watch{Group: "my-cache.example.com", Kind: "Cache", SnakeCaseParameters: true, MarkUnsafe: true}
	if edit != nil {
		edit(watch)
	}
	resource := &unstructured.Unstructured{}
	if err := resource.UnmarshalJSON([]byte(`{"kind":"Cache","metadata":{"name":"a","namespace":"b"},"status":{"note":"{{ x }}"},"spec":` + spec + `}`)); err != nil {
		t.Fatal(err)
	}
	return Build(watch, resource, watch.Finalizer != nil)
}

func expect(t *testing.T, v *Variables, name, want string) {
	t.Helper()
	if got, _ := json.Marshal(v.Values[name]); !strings.Contains(string(got), want) {
		t.Errorf("%s is %s, want %s", name, got, want)
	}
}

func TestVariablesOfAResource(t *testing.T) {
	v, err := build(t, func(w *watches.Watch) {
		w.Vars = map[string]any{"size": "{{ 1 }}", "state": "present"}
		w.Finalizer = &watches.Finalizer{Vars: map[string]any{"state": "absent"}}
	}, `{"size":3,"egressIPs":[{"podName":"{{ 1+1 }}","":1}],"s3Bucket":true,"ansibleImage":1,"my-key":1,"myKey":2}`)
	if err != nil {
		t.Fatal(err)
	}
	const addresses = `[{"":1,"pod_name":{"__ansible_unsafe":"{{ 1+1 }}"}}]`
	for name, want := range map[string]string{
		"egress_ips": addresses, "egress_i_ps": addresses, "s_3_bucket": "true", "ansible_image": "1", "my_key": "2",
		"size": `"{{ 1 }}"`, "state": `"absent"`, "ansible_operator_meta": `{"name":"a","namespace":"b"}`,
		"_my_cache_example_com_cache_spec": `"podName":{"__ansible_unsafe"`, "_my_cache_example_com_cache": `"kind":{"__ansible_unsafe":"Cache"}`,
	} {
		expect(t, v, name, want)
	}
	if warnings := strings.Join(v.Warnings, "\n"); !strings.Contains(warnings, "spec.egressIPs[0].podName holds template") || !strings.Contains(warnings, "both become my_key") {
		t.Errorf("warnings: %s", warnings)
	}
}

func TestOptingOutLeavesStatusLiteral(t *testing.T) {
	v, err := build(t, func(w *watches.Watch) { w.MarkUnsafe, w.SnakeCaseParameters = false, false }, `{"myText":"{{ 1+1 }}"}`)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, v, "myText", `"{{ 1+1 }}"`)
	expect(t, v, "_my_cache_example_com_cache", `"spec":{"myText":"{{ 1+1 }}"},"status":{"note":{"__ansible_unsafe"`)
}

func TestSpecCannotSteerAnsible(t *testing.T) {
	for _, key := range []string{"ansibleConnection", "ansible_host", "ansible-become-exe", "ansiblePythonInterpreter", "ansibleSSHCommonArgs",
		"ansibleShellExecutable", "ansibleFacts", "ansiblePlaybookPython", "__ansible_vault", "{{ 1 }}"} {
		quoted, _ := json.Marshal(key)
		if _, err := build(t, nil, `{`+string(quoted)+`:"x"}`); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%s: %v", key, err)
		}
	}
}

func TestSpecCannotPoseAsMeta(t *testing.T) {
	for _, spec := range []string{`{"meta":{"name":"x"}}`, `{"meta":{"namespace":"other"}}`} {
		if _, err := build(t, nil, spec); err == nil || !strings.Contains(err.Error(), "spec.meta") {
			t.Errorf("%s: %v", spec, err)
		}
		v, err := build(t, func(w *watches.Watch) { w.Vars = map[string]any{"meta": "own"} }, spec)
		if err != nil {
			t.Fatal(err)
		}
		expect(t, v, "meta", `"own"`)
	}
	if _, err := build(t, nil, `{"meta":{"colour":"red"},"inner":{"meta":{"name":"x"}}}`); err != nil {
		t.Error(err)
	}
}

func TestCostFollowsTheSizeOfTheSpec(t *testing.T) {
	nested := func(depth int) string {
		return strings.Repeat(`{"`+strings.Repeat("k", 100)+`":`, depth) + "1" + strings.Repeat("}", depth)
	}
	if _, err := build(t, nil, nested(maxDepth)); err != nil {
		t.Error(err)
	}
	if _, err := build(t, nil, nested(9000)); err == nil || !strings.Contains(err.Error(), "nested more than 100 deep") {
		t.Errorf("a deep spec gave %.300v", err)
	}

	spec := `{"` + strings.Repeat("k", 50_000) + `":[` + strings.Repeat(`"{{",`, 10_000) + `1]}`
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	v, err := build(t, nil, spec)
	runtime.ReadMemStats(&after)
	if allocated := int(after.TotalAlloc - before.TotalAlloc); err != nil || len(v.Warnings) != maxWarnings || allocated > 1000*len(spec) {
		t.Errorf("%d bytes were allocated for %d: %v", allocated, len(spec), err)
	}
}

func FuzzNothingOfASpecIsAnInstruction(f *testing.F) {
	f.Add("ansible_ssh2Args", "_ Ansible-vault", "{{ 1 }}")
	f.Add("egressIPs", "podName", "{% raw %}")
	f.Add("ansible_hosT", "{_{", "")
	f.Fuzz(func(t *testing.T, outer, inner, value string) {
		spec, _ := json.Marshal(map[string]any{outer: []any{map[string]any{inner: value}}})
		v, err := build(t, nil, string(spec))
		if err != nil {
			return
		}
		delete(v.Values, "ansible_operator_meta")
		for name := range v.Values {
			if ansibleOwn.MatchString(name) {
				t.Errorf("%s sets %s", spec, name)
			}
		}
		wantInert(t, v.Values)
	})
}

func wantInert(t *testing.T, value any) {
	switch value := value.(type) {
	case string:
		t.Errorf("%q would be evaluated", value)
	case []any:
		for _, item := range value {
			wantInert(t, item)
		}
	case map[string]any:
		for key, item := range value {
			if strings.HasPrefix(key, "__ansible_") || isTemplate(key) {
				t.Errorf("Ansible would act on the key %q", key)
			}
			wantInert(t, item)
		}
	}
}
