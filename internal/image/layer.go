package image

import (
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// A Packer makes a layer of files: Layer or UncompressedLayer. The layer reads the files again
// whenever it is written, so they must not change until then.
type Packer func(...File) (v1.Layer, error)

// Layer packs files with gzip, as registries expect.
func Layer(files ...File) (v1.Layer, error) {
	return tarball.LayerFromOpener(opener(files), tarball.WithCompressedCaching)
}

// UncompressedLayer packs files for an image that stays on this machine, where gzip only costs time.
func UncompressedLayer(files ...File) (v1.Layer, error) {
	layer := uncompressedLayer{open: opener(files)}
	content, err := layer.open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	layer.digest, layer.size, err = v1.SHA256(content)
	return &layer, err
}

func opener(files []File) tarball.Opener {
	return func() (io.ReadCloser, error) {
		reader, writer := io.Pipe()
		go func() { writer.CloseWithError(writeTar(writer, files)) }()
		return reader, nil
	}
}

type uncompressedLayer struct {
	open   tarball.Opener
	digest v1.Hash
	size   int64
}

func (l *uncompressedLayer) Digest() (v1.Hash, error)             { return l.digest, nil }
func (l *uncompressedLayer) DiffID() (v1.Hash, error)             { return l.digest, nil }
func (l *uncompressedLayer) Compressed() (io.ReadCloser, error)   { return l.open() }
func (l *uncompressedLayer) Uncompressed() (io.ReadCloser, error) { return l.open() }
func (l *uncompressedLayer) Size() (int64, error)                 { return l.size, nil }
func (*uncompressedLayer) MediaType() (types.MediaType, error) {
	return types.DockerUncompressedLayer, nil
}

// matchingType keeps Docker's layer types out of OCI manifests, a mixture that some engines refuse.
func matchingType(manifest, layer types.MediaType) types.MediaType {
	switch {
	case manifest == types.OCIManifestSchema1 && layer == types.DockerLayer:
		return types.OCILayer
	case manifest == types.OCIManifestSchema1 && layer == types.DockerUncompressedLayer:
		return types.OCIUncompressedLayer
	default:
		return layer
	}
}
