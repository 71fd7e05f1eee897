package jenkins

import (
	"context"
	"errors"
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
	tried := p.state.Tried
	if tried.Deadline > 0 && p.in.Spec.ProgressDeadline.Duration > tried.Deadline {
		return true
	}
	now, err := p.surroundings(ctx, p.in)
	// Pull secrets may rotate every hour, and mend nothing but a pull.
	return err == nil && tried.Inputs != "" && (now.Inputs != tried.Inputs || (failed.Reason == imagePullFailed && now.PullSecrets != tried.PullSecrets))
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

func (p *pass) surroundings(ctx context.Context, in *instance.Instance) (bundle.Try, error) {
	var pullSecrets []instance.Reference
	for _, secret := range in.Spec.Master.ImagePullSecrets {
		if secret.Name != "" {
			pullSecrets = append(pullSecrets, instance.Reference{Kind: instance.SecretKind, Name: secret.Name})
		}
	}
	inputs, inputsErr := p.liveFingerprint(ctx, slices.DeleteFunc(in.References(), func(r instance.Reference) bool { return r.Watched || r.Kind == instance.ClaimKind }))
	pulls, pullsErr := p.liveFingerprint(ctx, pullSecrets)
	return bundle.Try{Inputs: inputs, PullSecrets: pulls}, errors.Join(inputsErr, pullsErr)
}

func (p *pass) liveFingerprint(ctx context.Context, references []instance.Reference) (string, error) {
	versions := map[string]string{}
	for _, reference := range references {
		object := metadataOf(reference.Kind)
		if _, err := find(ctx, p.live, p.key(reference.Name), object); err != nil {
			return "", err
		}
		versions[reference.Kind+"/"+reference.Name] = object.ResourceVersion
	}
	return bundle.Fingerprint(versions), nil
}
