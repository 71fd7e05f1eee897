// Package deploy holds the CRDs, the Helm chart, what is generated from it, and its tests.
package deploy

import "embed"

//go:generate go run ./internal/generate

// CRDs holds crds/jenkins.io_PLURAL.yaml for each resource.
//
//go:embed crds/*.yaml
var CRDs embed.FS
