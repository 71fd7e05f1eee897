package deploy_test

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"majordomo/api/v1alpha2"
	"majordomo/internal/manifest"
	"majordomo/test/controlplane"
	"majordomo/test/machine"
)

var plane controlplane.Shared

// cache keeps Helm and kubectl from fetching the API's description anew for each command.
var cache string

func TestMain(m *testing.M) {
	var err error
	cache, err = os.MkdirTemp("", "majordomo-kube-cache-")
	// The programs that these tests start are short-lived, and would spend much of their time collecting garbage.
	if err = errors.Join(err, os.Setenv("GOGC", "400")); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(cache)
	plane.Main(m)
}

// A shell runs helm and kubectl against one cluster, or none, and never the user's.
type shell struct {
	*testing.T
	kubeconfig string
}

func offline(t *testing.T) shell { return shell{t, os.DevNull} }

func online(t *testing.T, namespaces ...string) shell {
	s := shell{t, plane.Get(t).Kubeconfig(t)}
	for _, namespace := range namespaces {
		s.must("kubectl", "create", "namespace", namespace)
	}
	return s
}

func (s shell) try(program string, args ...string) (string, error) {
	s.Helper()
	cmd := exec.CommandContext(s.Context(), machine.Tool(s, program), args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+s.kubeconfig, "KUBECACHEDIR="+cache)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, &stderr)
	}
	return string(stdout), err
}

func (s shell) must(program string, args ...string) string {
	s.Helper()
	stdout, err := s.try(program, args...)
	if err != nil {
		s.Fatal(err)
	}
	return stdout
}

// eventually is must for a command that needs the API server's caches to have seen the last one.
func (s shell) eventually(program string, args ...string) {
	s.Helper()
	s.until(func(err error) bool { return err == nil }, program, args)
}

func (s shell) eventuallyRefused(phrase, program string, args ...string) {
	s.Helper()
	s.until(func(err error) bool { return err != nil && strings.Contains(err.Error(), phrase) }, program, args)
}

func (s shell) until(wanted func(error) bool, program string, args []string) {
	s.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		if _, err := s.try(program, args...); wanted(err) {
			return
		} else if time.Now().After(deadline) {
			s.Fatalf("%s %v: the last error is %v", program, args, err)
		}
	}
}

// refused runs helm, which must fail and say each of the words.
func (s shell) refused(args []string, words ...string) {
	s.Helper()
	_, err := s.try("helm", args...)
	if err == nil {
		s.Fatalf("helm %v succeeded", args)
	}
	_, message, _ := strings.Cut(err.Error(), "\n")
	for _, word := range words {
		if !strings.Contains(message, word) {
			s.Errorf("the message lacks %q:\n%s", word, message)
		}
	}
}

func (s shell) file(text string) string {
	s.Helper()
	path := filepath.Join(s.TempDir(), "file.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		s.Fatal(err)
	}
	return path
}

func (s shell) templateArgs(values string) []string {
	return []string{"template", "ci", "chart", "--namespace=ops", "--kube-version=1.34.0", "--values", s.file(values)}
}

// rendered maps "Kind namespace/name" to each object that the values give.
type rendered map[string]*manifest.Document

func render(t *testing.T, values string) rendered {
	t.Helper()
	s := offline(t)
	documents, err := manifest.Read("chart", strings.NewReader(s.must("helm", s.templateArgs(values)...)))
	if err != nil {
		t.Fatal(err)
	}
	objects := rendered{}
	for _, document := range documents {
		key := document.Kind + " " + document.Namespace + "/" + document.Name
		if objects[key] != nil {
			t.Errorf("%s is rendered twice", key)
		}
		objects[key] = document
	}
	return objects
}

func decode[T any](t *testing.T, objects rendered, key string) *T {
	t.Helper()
	if objects[key] == nil {
		t.Fatalf("%s is not rendered", key)
	}
	var object T
	if problems := objects[key].Decode(&object); problems != nil {
		t.Fatal(problems)
	}
	return &object
}

func renderSpec(t *testing.T, values string) v1alpha2.JenkinsSpec {
	t.Helper()
	return decode[v1alpha2.Jenkins](t, render(t, values), "Jenkins default/jenkins").Spec
}
