package packaging

import (
	"context"
	"errors"
	"os"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"majordomo/internal/image"
)

// Push uploads one image for each architecture, under one name.
func Push(ctx context.Context, name string, images []v1.Image) error {
	var manifests []mutate.IndexAddendum
	for _, built := range images {
		config, err := built.ConfigFile()
		if err != nil {
			return err
		}
		manifests = append(manifests, mutate.IndexAddendum{Add: built, Descriptor: v1.Descriptor{Platform: config.Platform()}})
	}
	return image.Push(ctx, name, mutate.AppendManifests(empty.Index, manifests...))
}

// Save writes an archive. It takes the place of an earlier one, which may be its base, only when it is whole.
func Save(path, name string, built v1.Image) error {
	file, err := os.Create(path + ".partial")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(image.WriteArchive(file, map[string]v1.Image{name: built}), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
