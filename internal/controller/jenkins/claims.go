package jenkins

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
	"majordomo/internal/instance"
)

const doomedAdvice = "claim %s is being deleted, and takes the history with it when the pod ends: " +
	"name another claim in spec.history.volume.claimName, or delete the pod to go on without history"

// makeClaim creates a claim if it is missing. It reports false if the cluster has no class to fill it from.
func (p *pass) makeClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) (bool, error) {
	if claim == nil {
		return true, nil
	}
	var existing corev1.PersistentVolumeClaim
	found, err := p.findAnywhere(ctx, claim.Name, &existing)
	if found && existing.DeletionTimestamp != nil {
		if claim.Name == p.doomed {
			return false, stalled(bundle.HistoryUnsafe, "the pod is kept: "+doomedAdvice, claim.Name)
		}
		return false, waiting("ClaimTerminating", "claim %s is being deleted; a new one is made when it is gone", claim.Name)
	} else if found || err != nil {
		return found, err
	}
	// Admission fills in the default class, which spares us the right to list classes.
	if trial := claim.DeepCopy(); claim.Spec.StorageClassName == nil {
		if err = p.client.Create(ctx, trial, client.DryRunAll); err == nil && trial.Spec.StorageClassName == nil {
			return false, nil
		}
	}
	if err == nil {
		err = p.client.Create(ctx, claim)
	}
	if err != nil {
		return false, fmt.Errorf("claim %s: %w", claim.Name, err)
	}
	return true, nil
}

// doomedClaim names the pod's history claim if someone has deleted it. It lasts only as long as the pod.
func (p *pass) doomedClaim(ctx context.Context) string {
	name := p.state.Former("").HistoryClaim
	if p.pod == nil || name == "" || instance.VolumeOf(&p.pod.Spec, name) == "" {
		return ""
	}
	var claim corev1.PersistentVolumeClaim
	if found, _ := find(ctx, p.client, p.key(name), &claim); !found || claim.DeletionTimestamp == nil {
		return ""
	}
	return name
}

// usableClaim returns the name back if a pod can mount that claim, and otherwise nothing.
func (p *pass) usableClaim(ctx context.Context, name string) (string, error) {
	if name == "" {
		return "", nil
	}
	var claim corev1.PersistentVolumeClaim
	if found, err := p.findAnywhere(ctx, name, &claim); !found || claim.DeletionTimestamp != nil || claim.Status.Phase != corev1.ClaimBound {
		return "", err
	}
	return name, nil
}

func (p *pass) makeHomeClaim(ctx context.Context, in *instance.Instance) error {
	if made, err := p.makeClaim(ctx, in.HomeClaim()); made || err != nil {
		return err
	}
	p.lookAgain(10 * recheck)
	return stalled("NoStorageClass", "the cluster has no default storage class: set storageClassName or claimName in spec.master.persistence")
}

// growClaims passes a larger size on. Claims never shrink.
func (p *pass) growClaims(ctx context.Context) error {
	var failures error
	for claim, spec := range map[*corev1.PersistentVolumeClaim]*v1alpha2.Claim{
		p.in.HistoryClaim(): p.in.Spec.History.Volume, p.in.HomeClaim(): p.in.Spec.Master.Persistence,
	} {
		if claim == nil || spec.Size == nil {
			continue
		}
		var existing corev1.PersistentVolumeClaim
		found, err := find(ctx, p.client, p.key(claim.Name), &existing)
		if size := spec.Size; found && size.Cmp(*existing.Spec.Resources.Requests.Storage()) > 0 {
			before := existing.DeepCopy()
			existing.Spec.Resources.Requests[corev1.ResourceStorage] = *size
			if err = p.client.Patch(ctx, &existing, client.MergeFrom(before)); err != nil {
				err = fmt.Errorf("growing claim %s to %s: %w", claim.Name, size, err)
			}
		}
		failures = errors.Join(failures, err)
	}
	return failures
}
