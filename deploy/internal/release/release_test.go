package main

import (
	"archive/zip"
	"io"
	"io/fs"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"majordomo/test/machine"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// Text files take the programs' place, since compiling for five platforms takes minutes.
func TestEveryPlatformIsPackedAndPushed(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	r := release{version: "1.2.3", commit: "abc", image: server.Listener.Addr().String() + "/manager", push: true, out: t.TempDir(), work: t.TempDir()}
	must(0, r.choosePlatforms("linux/amd64, linux/arm64 darwin/arm64 windows/amd64"))(t)
	programs := map[string]string{"linux": "majordomo manager supervisor ansible-operator", "darwin": "majordomo", "windows": "majordomo.exe"}
	for _, p := range r.platforms {
		must(0, os.Mkdir(r.programs(p), 0o700))(t)
		for program := range strings.FieldsSeq(programs[p.os]) {
			must(0, os.WriteFile(filepath.Join(r.programs(p), program), []byte(program+" for "+p.arch), 0o600))(t)
		}
	}
	must(0, r.pack(t.Context()))(t)

	run := func(program string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), machine.Tool(t, program), args...)
		cmd.Dir = r.out
		return strings.Join(strings.Fields(string(must(cmd.Output())(t))), " ")
	}
	if checked := run("sha256sum", "--check", "SHA256SUMS"); strings.Count(checked, "OK") != 6 {
		t.Errorf("want four archives and two images: %s", checked)
	}
	if files := run("tar", "-tzf", "majordomo_1.2.3_darwin_arm64.tar.gz"); files != "majordomo kubectl-majordomo kubectl_complete-majordomo" {
		t.Errorf("the archive for macOS holds %s", files)
	}
	windows := must(zip.OpenReader(filepath.Join(r.out, "majordomo_1.2.3_windows_amd64.zip")))(t)
	defer windows.Close()
	must(fs.Stat(windows, "majordomo.exe"))(t)

	for tag, arch := range map[string]string{"1.2.3": "amd64", "abc": "arm64"} {
		pulled := must(remote.Image(must(name.NewTag(r.image+":"+tag))(t), remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch})))(t)
		files := string(must(io.ReadAll(mutate.Extract(pulled)))(t))
		if must(pulled.ConfigFile())(t).Architecture != arch || !strings.Contains(files, "supervisor for "+arch) {
			t.Errorf("tag %s has no image for %s", tag, arch)
		}
	}
}

func TestBadPlatformsAreRefusedBeforeCompiling(t *testing.T) {
	for list, want := range map[string]string{"linux/amd64 macos/arm64": `"macos/arm64"`, "linux": `"linux"`, "darwin/arm64": "no image to push"} {
		if err := (&release{push: true}).choosePlatforms(list); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", list, err)
		}
	}
}
