package operations_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	agentpods "majordomo/internal/agents/kubernetes"
	"majordomo/test/fakenode"
	"majordomo/test/machine"
)

const (
	ready    = "Ready=True"
	prefixed = "master: {containers: [{name: jenkins-master, env: [{name: JENKINS_OPTS, value: --prefix=/ci}]}]}, "
)

func TestKubernetes(t *testing.T) {
	c := start(t)
	for name, test := range map[string]func(cluster){
		"Ingress and policies": testIngress, "Route without its API": testMissingRoute, "HTTPRoute": testHTTPRoute,
		"notifications": testNotifications, "metrics": testMetrics,
		"a stored revision": testStoredRevision, "a stranger's Role": testStrangersRole,
	} {
		t.Run(name, func(t *testing.T) { test(c.in(t)) })
	}
}

func testIngress(c cluster) {
	c.jenkins("a", prefixed+`service: {port: 80}, disruptionBudget: true, networkPolicy: {from: [{ipBlock: {cidr: 192.0.2.0/24}}]},
  expose: {host: "CI.example.com:8443", ingressClassName: edge, tlsSecretName: ci-tls, annotations: {ours: "1"}}`)
	c.awaitStatus("a", ready, "https://ci.example.com:8443/ci/")
	pod := c.await("pod/jenkins-a", "{.metadata.uid}")
	c.await("ingress/jenkins-a", "{.spec}", `"host":"ci.example.com"`, `"path":"/ci"`, `"number":80}`, `"secretName":"ci-tls"`, `"ingressClassName":"edge"`)
	c.await("networkpolicy/jenkins-a", "{.spec}", `{"podSelector":{}}`, "192.0.2.0/24", `"jenkins-cr":"a"`, "builds", agentpods.PoolLabel+`"`, "!elsewhere")
	c.await("pdb/jenkins-a", "{.spec}", `"minAvailable":1`, "AlwaysAllow")

	c.kubectl("patch", "ingress/jenkins-a", "--type=merge", "--patch", `{"metadata":{"annotations":{"theirs":"1"}},"spec":{"ingressClassName":"other"}}`)
	c.await("ingress/jenkins-a", "{.spec.ingressClassName}", "edge")
	c.jenkins("a", prefixed+"expose: {host: ci.example.com}")
	c.await("ingress/jenkins-a", "{.metadata.annotations}{.spec}", "theirs", `!"ours"`, "!ci-tls", `"number":8080`)
	c.await("networkpolicy/jenkins-a", "{.spec}", "NotFound")
	c.await("pdb/jenkins-a", "{.spec}", "NotFound")

	c.jenkins("a", prefixed+`expose: {host: "https://ci.example.com"}`)
	c.awaitStatus("a", "Stalled=True/InvalidSpec", "spec.expose.host", "Available=True")
	c.await("ingress/jenkins-a", "{.spec}", "ci.example.com")
	c.jenkins("a", prefixed)
	c.await("ingress/jenkins-a", "{.spec}", "NotFound")
	c.awaitStatus("a", ready)
	c.await("pod/jenkins-a", "{.metadata.uid}", pod)
}

func testMissingRoute(c cluster) {
	c.jenkins("b", "expose: {host: ci.example.com, kind: Route}")
	c.awaitStatus("b", "Stalled=True/APIMissing", "route.openshift.io/v1", "Available=True")
}

func testHTTPRoute(c cluster) {
	c.jenkins("c", prefixed+"expose: {host: ci.example.com, gateway: {name: edge, namespace: gateways, sectionName: https}}")
	c.awaitStatus("c", "Stalled=True/APIMissing", "install the Gateway API", "Available=True")

	c.installRoutes("httproutes")
	c.awaitStatus("c", ready)
	c.await("httproute/jenkins-c", "{.spec}", `"hostnames":["ci.example.com"]`, `"value":"/ci"`, `"sectionName":"https"`, `"name":"jenkins-operator-http-c"`)

	verdict := func(status, reason string) {
		c.kubectl("patch", "httproute/jenkins-c", "--subresource=status", "--type=merge", "--patch", fmt.Sprintf(
			`{"status":{"parents":[{"controllerName":"example.com/gateway","parentRef":{"name":"edge"},"conditions":[
			{"type":"Accepted","status":%q,"reason":%q,"message":"see the listener","lastTransitionTime":"2020-01-01T00:00:00Z"}]}]}}`, status, reason))
	}
	verdict("False", "NotAllowedByListeners")
	c.awaitStatus("c", "Stalled=True/RouteRefused", "NotAllowedByListeners", "Available=True")
	verdict("True", "Accepted")
	c.awaitStatus("c", ready)

	c.jenkins("c", prefixed+"expose: {host: ci.example.com}")
	c.await("httproute/jenkins-c", "{.spec}", "NotFound")
	c.await("ingress/jenkins-c", "{.spec}", "ci.example.com")
}

func TestOpenShift(t *testing.T) {
	c := start(t, "routes", "httproutes")
	c.jenkins("a", "service: {port: 80}, networkPolicy: {}")
	c.awaitStatus("a", ready)
	c.await("route/jenkins-a", "{.spec}", `"targetPort":8080`, `"termination":"edge"`, "Redirect", `!"host"`)
	c.await("networkpolicy/jenkins-a", "{.spec}", "policy-group.network.openshift.io/ingress")

	c.kubectl("patch", "route/jenkins-a", "--type=merge", "--patch", `{"spec":{"host":"mine.example.com","port":{"targetPort":80}}}`)
	c.await("route/jenkins-a", "{.spec}", `"targetPort":8080`, "mine.example.com")

	c.jenkins("a", prefixed+"expose: {host: ci.example.com}")
	c.awaitStatus("a", ready)
	c.await("route/jenkins-a", "{.spec}", `"host":"ci.example.com"`, `"path":"/ci"`)
	published := c.await("route/jenkins-a", "{.metadata.uid}")
	c.kubectl("patch", "route/jenkins-a", "--subresource=status", "--type=merge", "--patch",
		`{"status":{"ingress":[{"conditions":[{"type":"Admitted","status":"False","reason":"HostAlreadyClaimed"}]}]}}`)
	c.awaitStatus("a", "Stalled=True/RouteRefused", "HostAlreadyClaimed")

	c.jenkins("a", prefixed+"expose: {host: ci.example.com, gateway: {name: edge}}")
	c.awaitStatus("a", ready)
	c.await("route/jenkins-a", "{.metadata.uid} {.spec}", "!"+published, "!ci.example.com", "edge")
	c.await("httproute/jenkins-a", "{.spec}", "ci.example.com")

	// Defaults that the server fills in must not look like drift.
	applies := regexp.MustCompile(`rest_client_requests_total.*"PATCH".*`)
	c.jenkins("a", prefixed+"expose: {host: ci.example.com, gateway: {name: edge}}, networkPolicy: {}, disruptionBudget: true")
	c.awaitStatus("a", ready)
	c.eventually(func() string {
		before := applies.FindAllString(c.scrape(), -1)
		c.kubectl("annotate", "jenkins/a", "--overwrite", "look="+freeAddress(t))
		c.awaitStatus("a", ready)
		return fmt.Sprint("quiet=", len(before) > 0 && fmt.Sprint(before) == fmt.Sprint(applies.FindAllString(c.scrape(), -1)))
	}, "quiet=true")
}

func testNotifications(c cluster) {
	var mutex sync.Mutex
	var bodies strings.Builder
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		_, _ = io.Copy(&bodies, r.Body)
	}))
	defer server.Close()
	received := func() string {
		mutex.Lock()
		defer mutex.Unlock()
		return bodies.String()
	}
	// The near end of a connection refuses others, and no other test can take its port.
	held, err := net.Dial("tcp", server.Listener.Addr().String())
	c.check(err)
	defer held.Close()
	dead := held.LocalAddr().String()
	c.kubectl("create", "secret", "generic", "hooks", "--from-literal=live="+server.URL+"/hush", "--from-literal=dead=http://"+dead+"/hush")
	const channels = `notifications: [{name: gone, slack: {webHookURLSecretKeySelector: {secret: {name: hooks}, key: dead}}},
  {webhook: {webHookURLSecretKeySelector: {secret: {name: hooks}, key: live}}}]`

	c.jenkins("d", channels)
	c.awaitStatus("d", ready)
	c.eventually(received, "PodCreation", "BaseConfigurationComplete", "UserConfigurationComplete")
	c.jenkins("d", channels+", service: {port: 70000}")
	c.eventually(received, "BaseConfigurationFailed", "spec.service.port")

	events := c.await("events", "{range .items[*]}{.involvedObject.name} {.reason} {.message}; {end}",
		"d NotificationFailed spec.notifications[0].slack (gone)", "connection was refused")
	if shown := events + c.log() + c.kubectl("get", "jenkins/d", "--output=jsonpath={.status}"); strings.Contains(shown, "hush") || strings.Contains(shown, dead) {
		c.Errorf("a webhook's URL is shown:\n%s", shown)
	}
	for _, reason := range []string{"PodCreation", "BaseConfigurationComplete", "BaseConfigurationFailed"} {
		if count := strings.Count(received(), reason); count != 1 {
			c.Errorf("%s was sent %d times", reason, count)
		}
	}
}

func testMetrics(c cluster) {
	c.jenkins("e", "history: {s3: {bucket: history, secret: {name: bucket}}}")
	series := func(name string, value any) string {
		return fmt.Sprintf("majordomo_jenkins_%s{jenkins=\"e\",namespace=\"default\"} %v\n", name, value)
	}
	c.eventually(c.scrape, series("ready", 0), series("stalled", 1), `reason="ReferenceMissing"`)
	c.kubectl("create", "secret", "generic", "bucket")
	scraped := c.eventually(c.scrape, series("ready", 1), series("available", 1), series("stalled", 0), series("backed_up", 1), series("security_warnings", 0),
		series("last_snapshot_timestamp_seconds", float64(fakenode.Started.Unix())), `majordomo_jenkins_start_step_seconds{jenkins="e",namespace="default",step="jvm"} 12`)

	for _, file := range []string{"rules.yaml", "dashboard.json"} {
		text, err := os.ReadFile(machine.Repository("deploy", "chart", "monitoring", file))
		c.check(err)
		for _, name := range regexp.MustCompile(`majordomo_(jenkins|notifications)_\w+`).FindAllString(string(text), -1) {
			if !strings.Contains(scraped, "# TYPE "+name+" ") && name != "majordomo_jenkins_seeded" { // which needs a seed job
				c.Errorf("%s uses %s, which the manager does not serve", file, name)
			}
		}
	}
	c.kubectl("delete", "jenkins/e")
	c.eventually(c.scrape, "majordomo_notifications_total", `!jenkins="e"`)
}
