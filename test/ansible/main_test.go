// Package ansible tests ansible-operator as a program, on a real API server and real Ansible.
package ansible

import (
	"strings"
	"testing"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"

	"majordomo/test/ansible/rig"
	"majordomo/test/controlplane"
)

var testGroup = schema.GroupVersion{Group: "test.example.com", Version: "v1"}

var plane = controlplane.Shared{Options: []controlplane.Option{func(e *envtest.Environment) {
	e.CRDDirectoryPaths = nil
	for _, kind := range []string{"Sample", "Chosen", "Module"} {
		e.CRDs = append(e.CRDs, rig.CRD(testGroup.WithKind(kind)))
	}
}}}

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	plane.Main(m)
}

// A space is a test's namespace. Its methods end the test when they fail.
type space struct {
	*testing.T
	client client.Client
	name   string
}

func newSpace(t *testing.T) space {
	t.Helper()
	c, err := client.New(plane.Get(t).Config, client.Options{})
	s := space{T: t, client: c}
	s.check(err)
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "space-"}}
	s.check(c.Create(t.Context(), namespace))
	s.name = namespace.Name
	return s
}

func startOperator(t *testing.T, options rig.Options) *rig.Operator {
	t.Helper()
	if options.Kubeconfig == "" {
		options.Kubeconfig = plane.Get(t).Kubeconfig(t)
	}
	operator, err := rig.Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if text := operator.Log(); t.Failed() {
			t.Log(text[max(len(text)-20_000, 0):])
		}
		operator.Stop()
	})
	return operator
}

func (s space) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// ref names an object as KIND/NAME. Kinds are the core group's, or else the tests' own.
func (s space) ref(name string) *unstructured.Unstructured {
	kind, name, _ := strings.Cut(name, "/")
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(testGroup.WithKind(kind))
	if core := corev1.SchemeGroupVersion.WithKind(kind); s.client.Scheme().Recognizes(core) {
		object.SetGroupVersionKind(core)
	}
	object.SetName(name)
	object.SetNamespace(s.name)
	return object
}

func (s space) create(name, fields string) {
	s.Helper()
	object := s.ref(name)
	var content map[string]any
	s.check(yaml.Unmarshal([]byte(fields), &content))
	for key, value := range content {
		if key == "annotations" || key == "labels" {
			object.Object["metadata"].(map[string]any)[key] = value
		} else {
			object.Object[key] = value
		}
	}
	s.check(s.client.Create(s.Context(), object))
}

func (s space) patch(name, fields string) {
	s.Helper()
	patch, err := yaml.YAMLToJSON([]byte(fields))
	s.check(err)
	s.check(s.client.Patch(s.Context(), s.ref(name), client.RawPatch(types.MergePatchType, patch)))
}

func (s space) remove(name string) {
	s.Helper()
	s.check(s.client.Delete(s.Context(), s.ref(name)))
}

// get returns nil for an object that is absent.
func (s space) get(name string) *unstructured.Unstructured {
	s.Helper()
	object := s.ref(name)
	if err := s.client.Get(s.Context(), client.ObjectKeyFromObject(object), object); err != nil {
		s.check(client.IgnoreNotFound(err))
		return nil
	}
	return object
}

// succeeds waits for a successful run that ended after an earlier one, and returns its time.
func (s space) succeeds(name, after string) (completion string) {
	s.Helper()
	rig.Eventually(s, name+" to succeed", func() bool {
		object := s.get(name)
		if failure := rig.Condition(object, "Failure"); failure["status"] == "True" && after == "" {
			s.Fatal(failure["message"])
		}
		completion = rig.Completion(object)
		return completion > after
	})
	return completion
}

// fails waits for a failure, and checks its message.
func (s space) fails(name string, texts ...string) {
	s.Helper()
	var failure map[string]any
	rig.Eventually(s, name+" to fail", func() bool {
		failure = rig.Condition(s.get(name), "Failure")
		return failure["status"] == "True"
	})
	for _, text := range texts {
		if !strings.Contains(failure["message"].(string), text) {
			s.Errorf("want %q in %q", text, failure["message"])
		}
	}
}

func field(object *unstructured.Unstructured, path ...string) any {
	if object == nil {
		return nil
	}
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
	return value
}
