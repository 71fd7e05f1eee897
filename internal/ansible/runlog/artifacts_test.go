package runlog

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

func TestArtifactsAreCappedAndGoWithTheirResource(t *testing.T) {
	root, name := t.TempDir(), types.NamespacedName{Namespace: "ns", Name: "a"}
	artifacts := NewArtifacts(root, schema.GroupVersionKind{Group: "g", Version: "v1", Kind: "K"})
	for job, keep := range []int{0, 0, 0, 2} {
		output := artifacts.Create(name, fmt.Sprint(job))
		fmt.Fprint(output, "run ", job, ";")
		if err := output.Close(0, keep); err != nil {
			t.Fatal(err)
		}
	}
	var followed strings.Builder
	once, cancel := context.WithCancel(t.Context())
	cancel()
	if Follow(once, root, "stdout", &followed); followed.String() != "run 2;run 3;" {
		t.Errorf("kept %q", followed.String())
	}

	output := artifacts.Create(name, "4")
	for range 3 {
		_, _ = output.Write(make([]byte, MaxOutput/2+1))
	}
	_ = output.Close(0, 1)
	info, err := os.Stat(filepath.Join(root, "g/v1/K/ns/a/artifacts/latest/stdout"))
	if err != nil || info.Size() < MaxOutput || info.Size() > MaxOutput+100 || info.Mode() != 0o600 {
		t.Errorf("latest: %v, %v", info, err)
	}
	if got := artifacts.Resources(true); !slices.Equal(got, []types.NamespacedName{name}) {
		t.Errorf("resources: %v", got)
	}
	_ = artifacts.Remove(name)
	if left, _ := os.ReadDir(filepath.Join(root, "g/v1/K")); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}
