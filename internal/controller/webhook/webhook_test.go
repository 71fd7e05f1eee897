package webhook

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	crwebhook "sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/yaml"

	"majordomo/test/controlplane"
	"majordomo/test/updatecenter"
)

var plane controlplane.Shared

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	plane.Main(m)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, attempt func() error) {
	t.Helper()
	var last error
	_ = wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
		last = attempt()
		return last == nil, nil
	})
	check(t, last)
}

// An installation is a namespace with a webhook configuration of the same name, whose Service
// leads to a port on loopback.
type installation struct {
	client.WithWatch
	t      *testing.T
	name   string
	port   int
	centre *updatecenter.Center
}

var warning = updatecenter.Warning{ID: "SECURITY-1849", Name: "github", Pattern: `1\.3[0-6]\..*`}

func install(t *testing.T, name string, bundle []byte) *installation {
	direct, err := client.NewWithWatch(plane.Get(t).Config, client.Options{})
	check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	check(t, listener.Close())
	in := &installation{direct, t, name, listener.Addr().(*net.TCPAddr).Port, updatecenter.Start(t, "")}
	in.centre.Warn(warning, updatecenter.Warning{ID: "SECURITY-2", Name: "git", Pattern: "1"})
	check(t, in.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	check(t, in.Create(t.Context(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: serviceName},
		Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "localhost"},
	}))
	check(t, in.Create(t.Context(), &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name: "vjenkins.kb.io", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(admissionv1.SideEffectClassNone),
			TimeoutSeconds:    new(int32(30)),
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: name}},
			ClientConfig: admissionv1.WebhookClientConfig{CABundle: bundle, Service: &admissionv1.ServiceReference{
				Namespace: name, Name: serviceName, Path: new(servicePath), Port: new(int32(in.port)),
			}},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
				Rule:       admissionv1.Rule{APIGroups: []string{"jenkins.io"}, APIVersions: []string{"v1alpha2"}, Resources: []string{"jenkins"}},
			}},
		}},
	}))
	return in
}

// run starts a manager with the webhook. Without certDir, it keeps its own certificate.
func (in *installation) run(certDir string) (stop func()) {
	env := in.centre.Env()
	if certDir == "" {
		env["WEBHOOK_CONFIGURATION"], env["POD_NAMESPACE"], env["WEBHOOK_SECRET"] = in.name, in.name, "certificate"
	}
	mgr, err := manager.New(plane.Get(in.t).Config, manager.Options{Metrics: metrics.Options{BindAddress: "0"}})
	check(in.t, err)
	check(in.t, Setup(mgr, Options{
		Getenv: func(name string) string { return env[name] },
		Server: crwebhook.Options{Host: "127.0.0.1", Port: in.port, CertDir: certDir},
	}))
	ctx, cancel := context.WithCancel(in.t.Context())
	var group wait.Group
	group.Start(func() {
		if err := mgr.Start(ctx); err != nil {
			in.t.Error(err)
		}
	})
	stop = func() { cancel(); group.Wait() }
	in.t.Cleanup(stop)
	return stop
}

func (in *installation) apply(name, spec string, options ...client.ApplyOption) error {
	object := &unstructured.Unstructured{}
	check(in.t, yaml.Unmarshal(fmt.Appendf(nil, `{apiVersion: jenkins.io/v1alpha2, kind: Jenkins, metadata: {namespace: %s, name: %s}, spec: {%s}}`, in.name, name, spec), object))
	return in.Apply(in.t.Context(), client.ApplyConfigurationFromUnstructured(object), append(options, client.FieldOwner("test"))...)
}

// denies waits for a denial, since a configuration takes a moment to reach the API server's admission.
func (in *installation) denies(name, spec string, phrases ...string) {
	in.t.Helper()
	eventually(in.t, func() error {
		err := in.apply(name, spec, client.DryRunAll)
		for _, phrase := range phrases {
			if err == nil || !strings.Contains(err.Error(), phrase) {
				return fmt.Errorf("want a denial with %q, got: %w", phrase, err)
			}
		}
		return nil
	})
}

func pinning(version string) string {
	return `validateSecurityWarnings: true, master: {plugins: [{name: github, version: "` + version + `"}]}`
}

func TestAdmission(t *testing.T) {
	in := install(t, "own-certificate", nil)
	stop := in.run("")
	in.denies("a", pinning("1.36.0"), "following user-defined plugins: \ngithub:1.36.0", warning.ID, warning.Link())
	in.denies("a", `validateSecurityWarnings: true, master: {basePlugins: [{name: git, version: "1"}]}`, "base plugins: \ngit:1")
	check(t, in.apply("clean", pinning("1.37.0")))
	check(t, in.apply("unpinned", pinning("latest")))
	check(t, in.apply("excepted", pinning("1.36.0")+", ignoredSecurityWarnings: [SECURITY-1849]"))
	check(t, in.apply("unchecked", strings.Replace(pinning("1.36.0"), "true", "false", 1)))
	for _, name := range []string{"clean", "excepted", "unchecked"} {
		in.denies(name, pinning("1.36.0"), warning.ID)
	}

	stop()
	in.centre.Warn(updatecenter.Warning{ID: "SECURITY-3", Name: "github", Pattern: ".*"})
	stop = in.run("")
	in.denies("new", pinning("1.37.0"), "SECURITY-3")
	check(t, in.apply("clean", pinning("1.37.0")+", seedJobAgentImage: other"))

	stop()
	in.centre.SetDown(true)
	in.run("")
	eventually(t, func() error { return in.apply("during-an-outage", pinning("1.36.0")) })
}

func TestACertificateFromFiles(t *testing.T) {
	certificate, key, err := issue(serviceName+".given-certificate.svc", time.Now())
	check(t, err)
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "tls.crt"), certificate, 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600))
	in := install(t, "given-certificate", certificate)
	in.run(dir)
	in.denies("a", pinning("1.36.0"), warning.ID)
}

func (in *installation) configuration() *admissionv1.ValidatingWebhookConfiguration {
	configuration := &admissionv1.ValidatingWebhookConfiguration{}
	check(in.t, in.Get(in.t.Context(), client.ObjectKey{Name: in.name}, configuration))
	return configuration
}

func TestADroppedBundleComesBack(t *testing.T) {
	in := install(t, "dropped-bundle", nil)
	in.run("")
	in.denies("a", pinning("1.36.0"), warning.ID)
	configuration := in.configuration()
	configuration.Webhooks[0].ClientConfig.CABundle = nil
	check(t, in.Update(t.Context(), configuration))
	eventually(t, func() error {
		if len(in.configuration().Webhooks[0].ClientConfig.CABundle) == 0 {
			return fmt.Errorf("the bundle is still empty")
		}
		return nil
	})
}

func TestRotationNeverServesAnUntrustedCertificate(t *testing.T) {
	in := install(t, "rotation", nil)
	now := time.Now()
	var replicas []*keeper
	for range 2 {
		replica := newKeeper(in.WithWatch, client.ObjectKey{Namespace: in.name, Name: "certificate"}, in.name)
		replica.now = func() time.Time { return now }
		_, err := replica.sync(t.Context())
		check(t, err)
		replicas = append(replicas, replica)
	}
	served := map[string]*tls.Certificate{}
	for range 2 * lifetime / (20 * 24 * time.Hour) {
		now = now.Add(20 * 24 * time.Hour)
		for _, replica := range replicas {
			// An API server may still hold the bundle from before the step.
			bundles := [][]byte{in.configuration().Webhooks[0].ClientConfig.CABundle}
			_, err := replica.sync(t.Context())
			check(t, err)
			for _, bundle := range append(bundles, in.configuration().Webhooks[0].ClientConfig.CABundle) {
				roots := x509.NewCertPool()
				roots.AppendCertsFromPEM(bundle)
				for _, serving := range replicas {
					certificate := serving.serving.Load()
					_, err := certificate.Leaf.Verify(x509.VerifyOptions{Roots: roots, CurrentTime: now, DNSName: serviceName + ".rotation.svc"})
					check(t, err)
					served[certificate.Leaf.SerialNumber.String()] = certificate
				}
			}
		}
	}
	if len(served) != 3 {
		t.Errorf("%d certificates were served in two years, want 3", len(served))
	}
}
