package controlplane

import (
	"context"
	"encoding/json"
	"net/http"
	"path"
	"slices"
	"strings"

	"majordomo/internal/agents"
)

// The reasons for which a pool's settings do not fit its org.
const (
	ReasonNotFound           = "NotFound"
	ReasonAmbiguousLocation  = "AmbiguousLocation"
	ReasonVolumeSetNotShared = "VolumeSetNotShared"
)

type gvc struct {
	Name string
	Spec struct {
		StaticPlacement struct {
			LocationLinks []string
			LocationQuery struct {
				Spec struct{ Terms []json.RawMessage }
			}
		}
	}
}

func (g gvc) locations() []string {
	names := []string{}
	for _, link := range g.Spec.StaticPlacement.LocationLinks {
		names = append(names, path.Base(link))
	}
	return names
}

type volumeSet struct {
	Name string
	Spec struct{ FileSystemType string }
}

// Check tests the key and the settings, and changes nothing.
func (b *Backend) Check(ctx context.Context) error {
	var placement gvc
	if err := b.require(ctx, b.gvc(), "gvc", &placement); err != nil {
		return err
	}
	if err := b.checkLocation(placement); err != nil {
		return err
	}
	if mount := b.Spec.VolumeSet; mount != nil {
		var set volumeSet
		if err := b.require(ctx, b.gvc("volumeset", mount.Name), "volumeSet.name", &set); err != nil {
			return err
		}
		if set.Spec.FileSystemType != "shared" {
			return agents.Problemf(ReasonVolumeSetNotShared, "volume set %s has the file system type %s, which agents cannot mount; use one of type shared", mount.Name, set.Spec.FileSystemType)
		}
	}
	if b.Spec.Identity != "" {
		if err := b.require(ctx, b.gvc("identity", b.Spec.Identity), "identity", nil); err != nil {
			return err
		}
	}
	if !b.byReference() {
		return nil
	}
	_, err := b.Client.find(ctx, b.org("policy", b.sharedName()), nil)
	return explain(err)
}

func (b *Backend) require(ctx context.Context, path, field string, answer any) error {
	found, err := b.Client.find(ctx, path, answer)
	if err == nil && !found {
		return agents.Problemf(ReasonNotFound, "Control Plane has no %s; correct controlPlane.%s (majordomo agents check lists the names)", path, field)
	}
	return explain(err)
}

// checkLocation insists on one location: a workload runs in each, and all would claim the same node.
func (b *Backend) checkLocation(placement gvc) error {
	locations, wanted := placement.locations(), b.Spec.Location
	byQuery := len(placement.Spec.StaticPlacement.LocationQuery.Spec.Terms) > 0
	switch {
	case byQuery && wanted == "":
		return agents.Problemf(ReasonAmbiguousLocation, "GVC %s chooses its locations by a query, and an agent runs in one; set controlPlane.location", b.Spec.GVC)
	case byQuery:
	case len(locations) == 0:
		return agents.Problemf(ReasonAmbiguousLocation, "GVC %s has no location; add one to it", b.Spec.GVC)
	case wanted == "" && len(locations) > 1:
		return agents.Problemf(ReasonAmbiguousLocation, "GVC %s has several locations, and an agent runs in one; set controlPlane.location to one of %s", b.Spec.GVC, strings.Join(locations, ", "))
	case wanted != "" && !slices.Contains(locations, wanted):
		return agents.Problemf(ReasonAmbiguousLocation, "GVC %s is not in %s; set controlPlane.location to one of %s", b.Spec.GVC, wanted, strings.Join(locations, ", "))
	}
	return nil
}

// Prepare also makes the identity and the policy by which agents read their secrets.
func (b *Backend) Prepare(ctx context.Context) error {
	if err := b.Check(ctx); err != nil || !b.byReference() {
		return err
	}
	if b.Spec.Identity == "" {
		found, err := b.Client.find(ctx, b.identityLink(), nil)
		if err == nil && !found {
			err = b.create(ctx, b.gvc("identity"), b.sharedName(), b.owned("identity", b.sharedName()))
		}
		if err != nil {
			return explain(err)
		}
	}
	return explain(b.ensurePolicy(ctx))
}

func (b *Backend) ensurePolicy(ctx context.Context) error {
	path := b.org("policy", b.sharedName())
	current := func() (found, fits bool, err error) {
		var existing struct{ Bindings []binding }
		found, err = b.Client.find(ctx, path, &existing)
		return found, slices.ContainsFunc(existing.Bindings, func(bound binding) bool { return slices.Contains(bound.PrincipalLinks, b.identityLink()) }), err
	}
	found, fits, err := current()
	if fits || err != nil {
		return err
	}
	if found {
		if err := b.delete(ctx, path); err != nil {
			return err
		}
	}
	if err := b.create(ctx, b.org("policy"), b.sharedName(), b.policy()); err != nil || !found {
		return err
	}
	if _, fits, err = current(); err == nil && !fits {
		return &apiError{status: http.StatusConflict, call: http.MethodDelete + " " + path, message: "the policy for the former identity is still being deleted"}
	}
	return err
}
