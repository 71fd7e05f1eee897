package jenkins

import (
	"context"
	"slices"

	"majordomo/internal/bundle"
	"majordomo/internal/instance"
)

// A pod can fail for what lies outside its resource. This file tells when that has changed, so that the
// revision gets another try, and no sooner: each try takes Jenkins down.

// isMended reports whether the cause of a pod's rollback may be gone.
func (p *pass) isMended(ctx context.Context) bool {
	failed := p.state.Failed
	if failed == nil || p.in == nil || p.state.Good.ID == "" || p.state.Good.PodHash == p.state.Wanted.PodHash {
		return false
	}
	if failed.Reason == referenceMissing {
		_, missing := p.readReferences(ctx, p.in, false)
		return missing == nil
	}
	// The pod that failed would only report the same again.
	if p.pod != nil && podHash(p.pod) == p.state.Wanted.PodHash {
		return false
	}
	p.lookAgain(3 * recheck)
	if failed.Reason == podRefused && p.available() {
		refusal := p.tryPod(ctx, p.in.Pod(instance.PodOptions{Good: p.state.Good}))
		excess, overQuota := parseExcess(refusal)
		if before, _ := parseExcess(failed); refusal == nil || (overQuota && excess.hasOtherLimits(before) && p.hasRoom(ctx, excess)) {
			return true
		}
	}
	now, err := p.surroundings(ctx, p.in)
	return err == nil && p.state.Tried != "" && now != p.state.Tried
}

// recordTry notes the surroundings in which a changed pod is about to be made.
func (p *pass) recordTry(ctx context.Context, in *instance.Instance) (err error) {
	if p.state.Good.ID == "" || in.PodHash == p.state.Good.PodHash {
		return nil
	}
	if p.state.Tried, err = p.surroundings(ctx, in); err != nil {
		return err
	}
	return p.saveState(ctx)
}

// surroundings covers the ConfigMaps and Secrets that only a pod reads, and the time that it gets.
func (p *pass) surroundings(ctx context.Context, in *instance.Instance) (string, error) {
	references := slices.DeleteFunc(in.References(), func(r instance.Reference) bool { return r.Watched || r.Kind == instance.ClaimKind })
	for _, secret := range in.Spec.Master.ImagePullSecrets {
		if secret.Name != "" {
			references = append(references, instance.Reference{Kind: instance.SecretKind, Name: secret.Name})
		}
	}
	versions := map[string]string{"deadline": in.Spec.ProgressDeadline.Duration.String()}
	for _, reference := range references {
		object := metadataOf(reference.Kind)
		if _, err := find(ctx, p.live, p.key(reference.Name), object); err != nil {
			return "", err
		}
		versions[reference.Kind+"/"+reference.Name] = object.ResourceVersion
	}
	return bundle.Fingerprint(versions), nil
}
