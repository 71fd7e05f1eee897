package jenkins

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/internal/backup/storekey"
	"majordomo/internal/bundle"
	"majordomo/internal/instance"
)

// keepSecrets makes the credentials and the keys, and returns the keys' version.
func (p *pass) keepSecrets(ctx context.Context) (string, error) {
	_, err := p.completeSecret(ctx, bundle.CredentialsName(p.jenkins.Name), true, func() (map[string]string, error) {
		return map[string]string{
			bundle.UserKey: "jenkins-operator", bundle.PasswordKey: rand.Text()[:20],
			bundle.TokenKey: "11" + randomHex(16), bundle.TokenTimeKey: time.Now().UTC().Format(time.RFC3339),
		}, nil
	})
	// The keys have no owner: history needs them after the resource is gone.
	version, keysErr := p.completeSecret(ctx, bundle.KeysName(p.jenkins.Name), false, func() (map[string]string, error) {
		historyKey, err := storekey.Generate()
		return map[string]string{bundle.HistoryKey: historyKey, bundle.AgentKey: randomHex(32), bundle.BridgeTokenKey: randomHex(32)}, err
	})
	return version, errors.Join(err, keysErr)
}

func randomHex(length int) string {
	random := make([]byte, length)
	rand.Read(random)
	return hex.EncodeToString(random)
}

// completeSecret generates the keys that a Secret lacks, and never changes one that it has.
func (p *pass) completeSecret(ctx context.Context, name string, owned bool, generate func() (map[string]string, error)) (string, error) {
	// The cache has no values; the supervisor says when it misses one.
	cached, incomplete := metadataOf(instance.SecretKind), p.report.Problem != nil && p.report.Problem.Reason == bundle.ReferenceMissing
	if found, err := find(ctx, p.client, p.key(name), cached); err != nil || (found && !incomplete) {
		return cached.ResourceVersion, err
	}
	secret := &corev1.Secret{}
	found, err := find(ctx, p.live, p.key(name), secret)
	values, generateErr := generate()
	if err = errors.Join(err, generateErr); err != nil {
		return "", err
	}
	before, changed := secret.DeepCopy(), secret.Labels[instance.WatchLabel] != "true"
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	for key, value := range values {
		if len(secret.Data[key]) == 0 {
			secret.Data[key], changed = []byte(value), true
		}
	}
	switch {
	case !found:
		if secret.ObjectMeta = p.in.Meta(name); owned {
			p.own(secret)
		}
		err = p.client.Create(ctx, secret)
	case changed:
		secret.Labels = labels.Merge(p.in.Meta(name).Labels, labels.Merge(secret.Labels, labels.Set{instance.WatchLabel: "true"}))
		err = p.client.Patch(ctx, secret, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	}
	if err != nil {
		return "", fmt.Errorf("Secret %s: %w", name, err)
	}
	return secret.ResourceVersion, nil
}

// keepSeedAgentSecret derives the agent's secret again whenever the keys have changed.
func (p *pass) keepSeedAgentSecret(ctx context.Context, keysVersion string) error {
	existing := metadataOf(instance.SecretKind)
	if _, err := find(ctx, p.client, p.key(p.in.SeedAgentSecret(nil).Name), existing); err != nil || existing.Annotations[instance.KeyVersionAnnotation] == keysVersion {
		return err
	}
	var keys corev1.Secret
	if err := p.live.Get(ctx, p.key(bundle.KeysName(p.jenkins.Name)), &keys); err != nil {
		return err
	}
	secret := p.in.SeedAgentSecret(keys.Data[bundle.AgentKey])
	secret.Annotations = map[string]string{instance.KeyVersionAnnotation: keys.ResourceVersion}
	return p.apply(ctx, secret)
}
