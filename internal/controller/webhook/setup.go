// Package webhook denies a Jenkins resource that pins a plugin with a security warning.
package webhook

import (
	"crypto/tls"
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	crwebhook "sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"majordomo/internal/plugins"
)

// The chart's webhook configuration names both.
const (
	serviceName = "jenkins-webhook-service"
	servicePath = "/validate-jenkins-io-v1alpha2-jenkins"
)

// Options configure the webhook.
type Options struct {
	// Getenv supplies the update centre's variables. With WEBHOOK_CONFIGURATION, the name of the
	// ValidatingWebhookConfiguration, the webhook keeps a certificate of its own in WEBHOOK_SECRET
	// of POD_NAMESPACE. Without it, the certificate is read from Server.CertDir.
	Getenv func(string) string
	// Server's zero value is the usual port and folder.
	Server crwebhook.Options
}

// Setup adds the webhook to a manager. Every replica serves it, and none waits for the update centre.
func Setup(mgr manager.Manager, options Options) error {
	installer, err := plugins.New(plugins.Options{Getenv: options.Getenv})
	if err != nil {
		return fmt.Errorf("set up the webhook: %w", err)
	}
	feed := newFeed(installer.Advisories)
	if configuration := options.Getenv("WEBHOOK_CONFIGURATION"); configuration != "" {
		secret := client.ObjectKey{Namespace: options.Getenv("POD_NAMESPACE"), Name: options.Getenv("WEBHOOK_SECRET")}
		if secret.Namespace == "" || secret.Name == "" {
			return errors.New("set up the webhook: WEBHOOK_CONFIGURATION needs POD_NAMESPACE and WEBHOOK_SECRET, where its certificate is kept")
		}
		direct, err := client.NewWithWatch(mgr.GetConfig(), client.Options{HTTPClient: mgr.GetHTTPClient(), Mapper: mgr.GetRESTMapper()})
		if err != nil {
			return err
		}
		keeper := newKeeper(direct, secret, configuration)
		options.Server.TLSOpts = append(options.Server.TLSOpts, func(config *tls.Config) { config.GetCertificate = keeper.certificate })
		if err := mgr.Add(keeper); err != nil {
			return err
		}
	}
	server := crwebhook.NewServer(options.Server)
	server.Register(servicePath, &admission.Webhook{Handler: validator{feed}})
	// The check makes a TLS connection, so it also waits for the certificate.
	return errors.Join(mgr.Add(feed), mgr.Add(server), mgr.AddReadyzCheck("webhook", server.StartedChecker()))
}
