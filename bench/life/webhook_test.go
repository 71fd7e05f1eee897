package life

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"majordomo/bench/figure"
	"majordomo/internal/plugins"
	"majordomo/test/harness"
	"majordomo/test/updatecenter"
)

// askForWebhook makes NeedManager install it, with about as many warnings as the public update centre has.
func askForWebhook(b *testing.B) {
	centre := updatecenter.New()
	for i := range 2000 {
		centre.Warn(updatecenter.Warning{ID: fmt.Sprint("SECURITY-", i), Name: fmt.Sprint("plugin-", i/2), Pattern: fmt.Sprintf(`(0|1[.][0-%d])(|[.-].+)`, i%10)})
	}
	centre.URL = harness.New(b).Serve(centre)
	harness.ManagerValues = []string{"webhook.enabled=true", "operator.env[0].name=JENKINS_UC", "operator.env[0].value=" + centre.URL,
		"operator.env[1].name=" + plugins.RootCAVariable, "operator.env[1].value=" + string(updatecenter.RootPEM())}
}

// timeWebhook times dry runs of a create with the webhook, and again once it is removed.
func timeWebhook(b *testing.B) {
	ns, sizes := harness.New(b), []int{6, 300}
	measure := func(denies bool) (medians []float64) {
		poll(b, 100*time.Millisecond, func() bool {
			_, err := create(b, ns, 1, "1.0")
			return strings.Contains(fmt.Sprint(err), "SECURITY-") == denies
		})
		for _, pins := range sizes {
			times := make([]float64, 51)
			for i := range times {
				took, err := create(b, ns, pins, "2.0")
				if err != nil {
					b.Fatal(err)
				}
				times[i] = 1000 * took.Seconds()
			}
			medians = append(medians, figure.Median(times))
		}
		return medians
	}
	with := measure(true)
	ns.Kubectl("delete", "validatingwebhookconfiguration", "majordomo-webhook")
	for i, without := range measure(false) {
		figure.Alone(fmt.Sprintf("What the webhook adds to a create with %d pinned plugins", sizes[i]), "ms", with[i]-without)
	}
}

func create(b *testing.B, ns *harness.Namespace, pins int, version string) (time.Duration, error) {
	var list []string
	for i := range pins {
		list = append(list, fmt.Sprintf("{name: plugin-%d, version: %q}", i, version))
	}
	resource := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(fmt.Appendf(nil, `{apiVersion: jenkins.io/v1alpha2, kind: Jenkins, metadata: {name: a, namespace: %s},
  spec: {validateSecurityWarnings: true, master: {plugins: [%s]}}}`, ns.Name, strings.Join(list, ", ")), resource); err != nil {
		b.Fatal(err)
	}
	began := time.Now()
	err := ns.Client.Create(b.Context(), resource, client.DryRunAll)
	return time.Since(began), err
}
