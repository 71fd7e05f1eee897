package image_test

import (
	"archive/tar"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"majordomo/internal/image"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func programs(t *testing.T) string {
	folder := t.TempDir()
	for _, name := range []string{"manager", "supervisor"} {
		check(t, os.WriteFile(filepath.Join(folder, name), []byte(name), 0o600))
	}
	return folder
}

func listing(t *testing.T, built v1.Image) map[string]string {
	t.Helper()
	flattened := mutate.Extract(built)
	defer flattened.Close()
	entries := map[string]string{}
	for archive := tar.NewReader(flattened); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return entries
		}
		check(t, err)
		content, err := io.ReadAll(io.LimitReader(archive, 10))
		check(t, err)
		entries[header.Name] = fmt.Sprintf("%o %d %s%s", header.Mode, header.Uid, header.Linkname, content)
	}
}

func TestImageTravelsThroughRegistryAndArchive(t *testing.T) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	reference := server.Listener.Addr().String() + "/manager:1"
	manager, err := image.Manager(t.Context(), programs(t), "arm64", image.Layer)
	check(t, err)
	check(t, image.Push(t.Context(), reference, manager))

	pulled, err := image.Base(t.Context(), reference, "arm64")
	check(t, err)
	layer, err := image.UncompressedLayer(
		image.File{Path: "/opt/copy", From: programs(t), UID: 1000},
		image.File{Path: "/opt/link", Link: "copy"},
		image.File{Path: "/opt/empty", Content: []byte{}},
	)
	check(t, err)
	derived, err := image.Build(pulled, func(config *v1.Config) { config.Env = []string{"A=b"} }, layer)
	check(t, err)
	archive, err := os.Create(filepath.Join(t.TempDir(), "image.tar"))
	check(t, err)
	defer archive.Close()
	check(t, image.WriteArchive(archive, map[string]v1.Image{"derived:1": derived}))

	loaded, err := image.Base(t.Context(), archive.Name(), "arm64")
	check(t, err)
	want := map[string]string{
		"etc/ssl/certs/ca-certificates.crt": "644 0 -----BEGIN",
		"tmp":                               "1777 0 ",
		"manager":                           "755 0 manager",
		"supervisor":                        "755 0 supervisor",
		"opt/copy":                          "755 1000 ",
		"opt/copy/manager":                  "644 1000 manager",
		"opt/copy/supervisor":               "644 1000 supervisor",
		"opt/link":                          "777 0 copy",
		"opt/empty":                         "644 0 ",
	}
	if diff := cmp.Diff(want, listing(t, loaded)); diff != "" {
		t.Error(diff)
	}
	file, err := loaded.ConfigFile()
	check(t, err)
	wantConfig := v1.Config{User: "65532:65532", Entrypoint: []string{"/manager"}, Env: []string{"A=b"}}
	if diff := cmp.Diff(wantConfig, file.Config); diff != "" || file.Architecture != "arm64" {
		t.Errorf("architecture %s; %s", file.Architecture, diff)
	}
}

func TestDigestIgnoresTimesAndPlace(t *testing.T) {
	older := programs(t)
	check(t, os.Chtimes(filepath.Join(older, "manager"), time.Time{}, time.Unix(1e9, 0)))
	var digests []v1.Hash
	for _, folder := range []string{older, programs(t)} {
		built, err := image.Manager(t.Context(), folder, "amd64", image.Layer)
		check(t, err)
		digest, err := built.Digest()
		check(t, err)
		digests = append(digests, digest)
	}
	if digests[0] != digests[1] {
		t.Errorf("the same files gave %v", digests)
	}
}

func TestUnpackableFilesAreNamed(t *testing.T) {
	folder := t.TempDir()
	check(t, os.Symlink(".", filepath.Join(folder, "loop")))
	for from, want := range map[string]string{folder: "loop links to a folder that holds it", folder + "/absent": "absent"} {
		for _, pack := range []image.Packer{image.Layer, image.UncompressedLayer} {
			if _, err := pack(image.File{Path: "/x", From: from}); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("packing %s: got %v, want %q", from, err, want)
			}
		}
	}
}

func TestPublicRootsParse(t *testing.T) {
	if !x509.NewCertPool().AppendCertsFromPEM(image.PublicRoots()) {
		t.Error("no root certificate")
	}
}
