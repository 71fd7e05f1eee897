package webhook

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	lifetime    = 365 * 24 * time.Hour
	renewBefore = 90 * 24 * time.Hour
	// A new certificate is served only once every API server has surely seen it in the bundle.
	settling      = time.Minute
	clockSkew     = time.Hour
	checkInterval = 10 * time.Minute
	bundleKey     = "ca.crt"
)

// A keeper makes and renews the webhook's self-signed certificate. Replicas share it through a
// Secret and serve it from memory, so none waits for the kubelet to refresh a mount.
type keeper struct {
	client        client.WithWatch
	secret        client.ObjectKey
	configuration string
	now           func() time.Time
	serving       atomic.Pointer[tls.Certificate]
}

func newKeeper(direct client.WithWatch, secret client.ObjectKey, configuration string) *keeper {
	return &keeper{client: direct, secret: secret, configuration: configuration, now: time.Now}
}

func (k *keeper) certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if certificate := k.serving.Load(); certificate != nil {
		return certificate, nil
	}
	return nil, errors.New("the webhook has no certificate yet")
}

func (*keeper) NeedLeaderElection() bool { return false }

func (k *keeper) Start(ctx context.Context) error {
	for failures := 0; ctx.Err() == nil; {
		version, err := k.sync(ctx)
		if err == nil {
			failures, err = 0, k.awaitChange(ctx, version)
		}
		if err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Cannot keep the webhook's certificate")
			select {
			case <-ctx.Done():
			case <-time.After(100 * time.Millisecond << min(failures, 7)):
				failures++
			}
		}
	}
	return nil
}

// awaitChange returns when the configuration changes, as an upgrade that drops the bundle makes it.
func (k *keeper) awaitChange(ctx context.Context, version string) error {
	ctx, cancel := context.WithTimeout(ctx, checkInterval)
	defer cancel()
	// Watching from the present state first yields that state, and cannot be refused as too old.
	watcher, err := k.client.Watch(ctx, &admissionv1.ValidatingWebhookConfigurationList{}, client.MatchingFields{"metadata.name": k.configuration})
	if err != nil {
		return err
	}
	defer watcher.Stop()
	for event := range watcher.ResultChan() {
		if object, ok := event.Object.(metav1.Object); !ok || object.GetResourceVersion() != version {
			break
		}
	}
	return nil
}

// sync returns the version of the configuration that it left.
func (k *keeper) sync(ctx context.Context) (string, error) {
	certificate, bundle, err := k.ensureSecret(ctx)
	if err != nil {
		return "", fmt.Errorf("keep Secret %s: %w", k.secret, err)
	}
	version, err := k.inject(ctx, bundle)
	if err != nil {
		return "", fmt.Errorf("set the caBundle of ValidatingWebhookConfiguration %s: %w", k.configuration, err)
	}
	current := k.serving.Load()
	stillGood := current != nil && k.now().Before(current.Leaf.NotAfter) && bytes.Contains(bundle, encode(current))
	if !stillGood || k.now().After(certificate.Leaf.NotBefore.Add(clockSkew+settling)) {
		k.serving.Store(certificate)
	}
	return version, nil
}

func (k *keeper) ensureSecret(ctx context.Context) (*tls.Certificate, []byte, error) {
	secret := &corev1.Secret{}
	if err := k.client.Get(ctx, k.secret, secret); client.IgnoreNotFound(err) != nil {
		return nil, nil, err
	}
	host := serviceName + "." + k.secret.Namespace + ".svc"
	var outgoing []byte
	if stored, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey]); err == nil {
		outgoing = encode(&stored)
		bundle := secret.Data[bundleKey]
		if k.now().Add(renewBefore).Before(stored.Leaf.NotAfter) && stored.Leaf.VerifyHostname(host) == nil && bytes.Contains(bundle, outgoing) {
			return &stored, bundle, nil
		}
	}
	certificatePEM, keyPEM, err := issue(host, k.now())
	if err != nil {
		return nil, nil, err
	}
	before, bundle := secret.DeepCopy(), slices.Concat(certificatePEM, outgoing)
	secret.Data = map[string][]byte{corev1.TLSCertKey: certificatePEM, corev1.TLSPrivateKeyKey: keyPEM, bundleKey: bundle}
	// Of replicas that race, one write succeeds, and the others read it on their next try.
	if secret.ResourceVersion == "" {
		secret.Name, secret.Namespace, secret.Type = k.secret.Name, k.secret.Namespace, corev1.SecretTypeTLS
		err = k.client.Create(ctx, secret)
	} else {
		err = k.client.Patch(ctx, secret, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	}
	if err != nil {
		return nil, nil, err
	}
	certificate, err := tls.X509KeyPair(certificatePEM, keyPEM)
	return &certificate, bundle, err
}

func (k *keeper) inject(ctx context.Context, bundle []byte) (string, error) {
	configuration := &admissionv1.ValidatingWebhookConfiguration{}
	if err := k.client.Get(ctx, client.ObjectKey{Name: k.configuration}, configuration); err != nil {
		return "", err
	}
	before, changed := configuration.DeepCopy(), false
	for i := range configuration.Webhooks {
		current := &configuration.Webhooks[i].ClientConfig.CABundle
		changed = changed || !bytes.Equal(*current, bundle)
		*current = bundle
	}
	var err error
	if changed {
		err = k.client.Patch(ctx, configuration, client.StrategicMergeFrom(before, client.MergeFromWithOptimisticLock{}))
	}
	return configuration.ResourceVersion, err
}

func issue(host string, now time.Time) (certificatePEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: serviceName}, DNSNames: []string{host},
		NotBefore: now.Add(-clockSkew), NotAfter: now.Add(lifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, nil, err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	return encode(&tls.Certificate{Certificate: [][]byte{certificate}}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), err
}

func encode(certificate *tls.Certificate) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})
}
