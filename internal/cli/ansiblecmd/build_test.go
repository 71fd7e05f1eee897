package ansiblecmd

import (
	"archive/tar"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"majordomo/internal/ansible/packaging"
	"majordomo/internal/image"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(arguments ...string) error {
	cmd := Command()
	cmd.SetArgs(arguments)
	cmd.SetOut(io.Discard)
	cmd.SetErr(io.Discard)
	return cmd.Execute()
}

// project starts a project, and a registry that has its base for two architectures.
func project(t *testing.T) (folder, host string) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	t.Cleanup(server.Close)
	folder, host = filepath.Join(t.TempDir(), "cache"), server.Listener.Addr().String()
	var bases []v1.Image
	for _, architecture := range []string{"amd64", "arm64"} {
		base, err := image.Base(t.Context(), "scratch", architecture)
		check(t, err)
		base, err = image.Build(base, func(c *v1.Config) { c.Env, c.WorkingDir = []string{"HOME=/opt/ansible"}, "/opt/ansible" })
		check(t, err)
		bases = append(bases, base)
	}
	check(t, packaging.Push(t.Context(), host+"/base:1", bases))
	check(t, run("init", folder, "--api-version=a.example.com/v1", "--kind=Cache", "--base="+host+"/base:1"))
	return folder, host
}

func files(built v1.Image) (names []string) {
	content := mutate.Extract(built)
	defer content.Close()
	for archive := tar.NewReader(content); ; {
		header, err := archive.Next()
		if err != nil {
			return names
		}
		names = append(names, header.Name)
	}
}

func TestBuildPushesEachArchitecture(t *testing.T) {
	folder, host := project(t)
	collections := t.TempDir()
	check(t, os.MkdirAll(filepath.Join(collections, "ansible_collections/acme/ops/plugins"), 0o755))
	check(t, run("build", host+"/cache:1", "-C", folder, "--push", "--arch=amd64,arm64", "--collections", collections))
	built, err := image.Base(t.Context(), host+"/cache:1", "arm64")
	check(t, err)
	for _, want := range []string{"watches.yaml", "roles/cache/tasks/main.yml", ".ansible/collections/ansible_collections/acme/ops/plugins"} {
		if names := files(built); !slices.Contains(names, "opt/ansible/"+want) {
			t.Errorf("no %s in %v", want, names)
		}
	}
}

func TestBuildReadsAnOlderDockerfileAsSaved(t *testing.T) {
	folder, host := project(t)
	check(t, os.Rename(filepath.Join(folder, "playbooks"), filepath.Join(folder, "build")))
	check(t, os.Remove(filepath.Join(folder, "Dockerfile")))
	text := "\ufeffARG TAG=1\nfrom " + host + "/base:${TAG} AS final\n# note\nENV A=\"x y\" \\\n  # between\n  B='$HOME'\nENV C z\nCOPY [\"watches.yaml\", \"$HOME\"]\nCOPY *.yml more/\nCOPY roles ${ROLES:-roles}\n"
	check(t, os.WriteFile(filepath.Join(folder, "build/Dockerfile"), []byte(strings.ReplaceAll(text, "\n", "\r\n")), 0o644))
	check(t, run("build", "cache:1", "-C", folder))
	built, err := image.Base(t.Context(), filepath.Join(folder, "image.tar"), "")
	check(t, err)
	config, err := built.ConfigFile()
	check(t, err)
	if want := []string{"HOME=/opt/ansible", "A=x y", "B=$HOME", "C=z"}; !slices.Equal(config.Config.Env, want) {
		t.Errorf("environment %q", config.Config.Env)
	}
	for _, want := range []string{"watches.yaml", "more/requirements.yml", "roles/cache/tasks/main.yml"} {
		if names := files(built); !slices.Contains(names, "opt/ansible/"+want) {
			t.Errorf("no %s in %v", want, names)
		}
	}
}

func TestBuildRefusesWhatItCannotDo(t *testing.T) {
	folder, host := project(t)
	for line, want := range map[string]string{
		"RUN pip install jq":  "Dockerfile:2: a RUN other than",
		"COPY absent /a":      "Dockerfile:2: the project has no absent",
		"COPY ../cache /a":    "the project has no ../cache",
		"COPY --from=a /a /b": "build with docker or podman",
		"FROM scratch":        "build with docker or podman",
	} {
		check(t, os.WriteFile(filepath.Join(folder, "Dockerfile"), []byte("FROM "+host+"/base:1\n"+line), 0o644))
		if err := run("build", "cache:1", "-C", folder); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", line, err)
		}
	}
	if _, err := os.Stat(filepath.Join(folder, "image.tar")); err == nil {
		t.Error("a failed build left an archive")
	}
}
