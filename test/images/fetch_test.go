package images

import (
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"majordomo/internal/image"
	"majordomo/test/updatecenter"
)

func TestFetchTakesThePluginsThatSuitTheImage(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	reference := server.Listener.Addr().String() + "/jenkins:lts"
	scratch, err := image.Base(t.Context(), "scratch", runtime.GOARCH)
	check(err)
	controller, err := image.Build(scratch, controllerSettings("2.500"))
	check(err)
	check(image.Push(t.Context(), reference, controller))

	center := updatecenter.Start(t, "")
	suitable := updatecenter.Plugin{Name: "dependency", Version: "1"}
	center.Add(suitable, updatecenter.Plugin{Name: "dependency", Version: "2", RequiredCore: "2.501"})
	for _, want := range basePlugins() {
		center.Add(updatecenter.Plugin{Name: want.Name, Version: "1", Needs: []string{"dependency:1"}})
	}
	for name, value := range center.Env() {
		t.Setenv(name, value)
	}
	t.Setenv("JENKINS_IMAGE", reference)
	t.Setenv("JENKINS_AGENT_IMAGE", reference)
	t.Setenv("MAJORDOMO_CACHE", t.TempDir())

	published, err := Fetch(t.Context())
	check(err)
	_, err = os.Stat(filepath.Join(published.pluginDir, "kubernetes.jpi"))
	check(err)
	dependency, err := os.ReadFile(filepath.Join(published.pluginDir, "dependency.jpi"))
	check(err)
	if !slices.Equal(dependency, suitable.Archive()) {
		t.Error("the dependency is not the release that the image's core can run")
	}
}
