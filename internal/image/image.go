// Package image builds container images without a container engine: a base, layers and settings,
// written to an archive or pushed to a registry. The same input gives the same digest.
package image

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// Base opens a Linux image to build on: "scratch", an archive whose name ends in .tar, or a
// reference to a registry, which is read with the credentials of `docker login`.
func Base(ctx context.Context, source, architecture string) (base v1.Image, err error) {
	switch {
	case source == "scratch":
		base, err = mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: architecture, RootFS: v1.RootFS{Type: "layers"}})
	case strings.HasSuffix(source, ".tar"):
		base, err = tarball.ImageFromPath(source, nil)
	default:
		var reference name.Reference
		if reference, err = name.ParseReference(source); err == nil {
			platform := remote.WithPlatform(v1.Platform{OS: "linux", Architecture: architecture})
			base, err = remote.Image(reference, append(registryOptions(ctx), platform)...)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("reading the image %s: %w", source, err)
	}
	return base, nil
}

// Build puts layers on base, and lets configure change the settings that base has.
func Build(base v1.Image, configure func(*v1.Config), layers ...v1.Layer) (v1.Image, error) {
	manifestType, err := base.MediaType()
	if err != nil {
		return nil, err
	}
	var additions []mutate.Addendum
	for _, layer := range layers {
		layerType, err := layer.MediaType()
		if err != nil {
			return nil, err
		}
		additions = append(additions, mutate.Addendum{Layer: layer, MediaType: matchingType(manifestType, layerType)})
	}
	built, err := mutate.Append(base, additions...)
	if err != nil {
		return nil, err
	}
	file, err := built.ConfigFile()
	if err != nil {
		return nil, err
	}
	config := file.Config.DeepCopy()
	configure(config)
	return mutate.Config(built, *config)
}

// WriteArchive writes images by name, in the form that `docker load`, `ctr images import` and
// `kind load image-archive` read. A layer that they share is written once.
func WriteArchive(w io.Writer, images map[string]v1.Image) error {
	tagged := map[name.Tag]v1.Image{}
	for reference, content := range images {
		tag, err := name.NewTag(reference)
		if err != nil {
			return fmt.Errorf("%q is not a name and tag, such as example/operator:1.0: %w", reference, err)
		}
		tagged[tag] = content
	}
	return tarball.MultiWrite(tagged, w)
}

// Push uploads an image, or an index of one image for each architecture, with the credentials of `docker login`.
func Push(ctx context.Context, reference string, content remote.Taggable) error {
	target, err := name.ParseReference(reference)
	if err == nil {
		err = remote.Push(target, content, registryOptions(ctx)...)
	}
	if err != nil {
		return fmt.Errorf("pushing %s: %w", reference, err)
	}
	return nil
}

func registryOptions(ctx context.Context) []remote.Option {
	return []remote.Option{remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)}
}
