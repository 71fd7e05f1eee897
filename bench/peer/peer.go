// Package peer prepares a cluster for the Jenkins Operator.
package peer

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const seedJobsDefault = "/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/createdSeedJobs/default"

// LetSettle works around a fault of its main branch: with no seed jobs, it compares an empty list with an
// absent one, and reconciles for ever. A default in the CRD makes the two equal.
func LetSettle(ctx context.Context, admin client.Client) error { return patch(ctx, admin, "add") }

// LeaveAsItIs undoes LetSettle.
func LeaveAsItIs(ctx context.Context, admin client.Client) error { return patch(ctx, admin, "remove") }

func patch(ctx context.Context, admin client.Client, operation string) error {
	crd := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}}
	crd.SetName("jenkins.jenkins.io")
	return admin.Patch(ctx, crd, client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, `[{"op": %q, "path": %q, "value": []}]`, operation, seedJobsDefault)))
}
