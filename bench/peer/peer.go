// Package peer prepares a cluster for the Jenkins Operator.
package peer

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// LetSettle works around a fault of its main branch: with no seed jobs, it compares an empty list with an
// absent one, and reconciles for ever. A default in the CRD makes the two equal.
func LetSettle(ctx context.Context, admin client.Client) error {
	crd := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}}
	crd.SetName("jenkins.jenkins.io")
	return admin.Patch(ctx, crd, client.RawPatch(types.JSONPatchType, []byte(`[{"op": "add", "value": [],
		"path": "/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/createdSeedJobs/default"}]`)))
}
