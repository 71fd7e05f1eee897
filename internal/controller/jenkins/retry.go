package jenkins

import (
	"context"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"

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
	if failed.Reason == bundle.ReferenceMissing {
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
	inputs, pullSecrets := map[string]instance.Reference{}, map[string]instance.Reference{}
	for _, reference := range in.References() {
		if !reference.Watched && reference.Kind != instance.ClaimKind {
			inputs[reference.Kind+"/"+reference.Name] = reference
		}
	}
	for _, secret := range in.Spec.Master.ImagePullSecrets {
		if secret.Name != "" {
			pullSecrets[instance.SecretKind+"/"+secret.Name] = instance.Reference{Kind: instance.SecretKind, Name: secret.Name}
		}
	}
	inputsNow, inputsErr := p.fingerprint(ctx, p.live, inputs)
	pullSecretsNow, pullErr := p.fingerprint(ctx, p.live, pullSecrets)
	return bundle.Try{Inputs: inputsNow, PullSecrets: pullSecretsNow}, errors.Join(inputsErr, pullErr)
}

// secretsFingerprint covers the Secrets of a revision as they are now, just as its supervisor does.
func (p *pass) secretsFingerprint(ctx context.Context, revision bundle.Revision) (string, error) {
	secrets := map[string]instance.Reference{}
	for _, name := range revision.Secrets {
		secrets[name] = instance.Reference{Kind: instance.SecretKind, Name: name}
	}
	return p.fingerprint(ctx, p.client, secrets)
}

// fingerprint covers the versions of some objects. It is stored, so their keys must not change.
func (p *pass) fingerprint(ctx context.Context, reader client.Reader, objects map[string]instance.Reference) (string, error) {
	versions := map[string]string{}
	for key, reference := range objects {
		object := metadataOf(reference.Kind)
		if _, err := find(ctx, reader, p.key(reference.Name), object); err != nil {
			return "", err
		}
		versions[key] = object.ResourceVersion
	}
	return bundle.Fingerprint(versions), nil
}
