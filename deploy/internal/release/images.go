package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"majordomo/internal/image"
)

// buildImages writes an archive for each Linux architecture, and pushes one index of them all.
func (r *release) buildImages(ctx context.Context) error {
	tags := []string{r.image + ":" + r.version, r.image + ":" + r.commit}
	var images []mutate.IndexAddendum
	for _, p := range r.platforms {
		if p.os != "linux" {
			continue
		}
		built, err := image.Manager(ctx, r.programs(p), p.arch, image.Layer)
		if err != nil {
			return err
		}
		var archive bytes.Buffer
		if err := image.WriteArchive(&archive, map[string]v1.Image{tags[0]: built, tags[1]: built}); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(r.out, fmt.Sprintf("manager-image_%s_linux_%s.tar", r.version, p.arch)), archive.Bytes(), 0o644); err != nil {
			return err
		}
		images = append(images, mutate.IndexAddendum{Add: built, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: p.os, Architecture: p.arch}}})
	}
	if !r.push {
		return nil
	}
	// Some registries refuse an OCI index of Docker manifests.
	index := mutate.IndexMediaType(mutate.AppendManifests(empty.Index, images...), types.DockerManifestList)
	for _, tag := range tags {
		log.Printf("pushing %s", tag)
		if err := image.Push(ctx, tag, index); err != nil {
			return err
		}
	}
	return nil
}
