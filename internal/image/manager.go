package image

import (
	"context"
	"encoding/pem"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// Manager builds the manager's image from a folder that holds the static Linux programs manager and supervisor.
func Manager(ctx context.Context, programs, architecture string, pack Packer) (v1.Image, error) {
	base, err := Base(ctx, "scratch", architecture)
	if err != nil {
		return nil, err
	}
	layer, err := pack(
		File{Path: "/etc/ssl/certs/ca-certificates.crt", Content: PublicRoots()},
		File{Path: "/tmp", Mode: 0o1777},
		File{Path: "/manager", From: filepath.Join(programs, "manager"), Mode: 0o755},
		File{Path: "/supervisor", From: filepath.Join(programs, "supervisor"), Mode: 0o755},
	)
	if err != nil {
		return nil, err
	}
	return Build(base, func(config *v1.Config) {
		config.User = "65532:65532"
		config.Entrypoint = []string{"/manager"}
	}, layer)
}

// PublicRoots returns Mozilla's root certificates as PEM. The building machine's own would make the
// image depend on that machine, and trust whatever it was told to trust.
func PublicRoots() []byte {
	var roots []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil { // PEM cannot say "distrusted after a date"
			roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return roots
}
