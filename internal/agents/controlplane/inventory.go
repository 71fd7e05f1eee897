package controlplane

import (
	"context"
	"net/http"
)

// Inventory is what a key can see, as far as it matters to a pool's settings.
type Inventory struct {
	Orgs []string `json:"orgs"`
	// GVCs are those of the pool's org, each with its locations.
	GVCs map[string][]string `json:"gvcs"`
	// VolumeSets are those of the pool's GVC, each with its file system type.
	VolumeSets map[string]string `json:"volumeSets"`
	Identities []string          `json:"identities"`
}

// Inventory leaves out what the key may not see, or what a wrong org or GVC hides.
func (b *Backend) Inventory(ctx context.Context) (*Inventory, error) {
	var failure error
	inventory := &Inventory{Orgs: []string{}, GVCs: map[string][]string{}, VolumeSets: map[string]string{}, Identities: []string{}}
	for _, org := range visible[object](ctx, b.Client, "/org", &failure) {
		inventory.Orgs = append(inventory.Orgs, org.Name)
	}
	if b.Spec.Org == "" {
		return inventory, explain(failure)
	}
	for _, gvc := range visible[gvc](ctx, b.Client, b.org("gvc"), &failure) {
		inventory.GVCs[gvc.Name] = gvc.locations()
	}
	if _, exists := inventory.GVCs[b.Spec.GVC]; !exists {
		return inventory, explain(failure)
	}
	for _, set := range visible[volumeSet](ctx, b.Client, b.gvc("volumeset"), &failure) {
		inventory.VolumeSets[set.Name] = set.Spec.FileSystemType
	}
	for _, identity := range visible[object](ctx, b.Client, b.gvc("identity"), &failure) {
		inventory.Identities = append(inventory.Identities, identity.Name)
	}
	return inventory, explain(failure)
}

func visible[T any](ctx context.Context, c *Client, path string, failure *error) []T {
	if *failure != nil {
		return nil
	}
	items, err := list[T](ctx, c, path, nil)
	if !hasStatus(err, http.StatusForbidden) && !hasStatus(err, http.StatusNotFound) {
		*failure = err
	}
	return items
}
