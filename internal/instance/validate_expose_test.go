package instance_test

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"majordomo/api/v1alpha2"
	"majordomo/internal/instance"
)

func TestExposeAndNotificationsAreChecked(t *testing.T) {
	const (
		selector = "{secret: {name: s}, key: k}"
		mailgun  = "domain: mg.example.com, from: a@example.com, recipient: b@example.com, apiKeySecretKeySelector: " + selector
		relay    = `server: Mail.example.com, port: 25, from: "CI <a@example.com>", to: "b@example.com, c@example.com"`
	)
	// Each spec gives one error with this text, or none.
	for spec, want := range map[string]string{
		`expose: {host: "CI.example.com:8443"}`:                      "",
		`expose: {host: ""}`:                                         "spec.expose.host: Required",
		`expose: {host: "https://ci.example.com"}`:                   "spec.expose.scheme",
		`expose: {host: ci.example.com/ci}`:                          "--prefix=",
		`expose: {host: "*.example.com"}`:                            "use one host name",
		`expose: {host: "ci.example.com:http"}`:                      "use one host name",
		`expose: {host: 192.0.2.1}`:                                  "spec.service.type",
		`expose: {host: ci, kind: HTTPRoute}`:                        "spec.expose.gateway: Required",
		`expose: {host: ci, gateway: {name: Edge}}`:                  "spec.expose.gateway.name",
		`expose: {host: ci, gateway: {name: g}, tlsSecretName: tls}`: "only kind Ingress",
		`expose: {host: ci}, master: {containers: [{name: jenkins-master, env: [{name: JENKINS_OPTS, value: --prefix=/a/../b}]}]}`: "cannot be routed",

		`networkPolicy: {from: [{namespaceSelector: {}}]}`:                                     "",
		`networkPolicy: {from: [{}]}`:                                                          "from[0]: Invalid value: set either",
		`networkPolicy: {from: [{ipBlock: {cidr: 192.0.2.1}}]}`:                                "from[0].ipBlock.cidr",
		`networkPolicy: {from: [{ipBlock: {cidr: 192.0.2.0/24, except: [10.0.0.0/28]}}]}`:      "except[0]",
		`networkPolicy: {from: [{podSelector: {matchExpressions: [{key: a, operator: In}]}}]}`: "values",

		`notifications: [{smtp: {` + relay + `}}, {mailgun: {` + mailgun + `}}]`: "",
		`notifications: [{name: a}]`: "set one of slack",
		`notifications: [{slack: {webHookURLSecretKeySelector: {secret: {name: s}, key: "https://example.com/hush"}}}]`:              "slack.webHookURLSecretKeySelector.key",
		`notifications: [{smtp: {` + relay + `, usernameSecretKeySelector: {key: k}, passwordSecretKeySelector: ` + selector + `}}]`: "usernameSecretKeySelector.secret.name",
		`notifications: [{smtp: {server: mail, port: 25, from: a@example.com, to: "b@example.com\r\nBcc: c@example.com"}}]`:          "smtp.to",
		`notifications: [{mailgun: {` + mailgun + `, apiURL: "https://api:hush@example.com"}}]`:                                      "mailgun.apiURL",
		`notifications: [` + strings.Repeat("{}, ", instance.MaxNotifications+1) + `]`:                                               "at most 32",
	} {
		var resource v1alpha2.Jenkins
		if err := yaml.UnmarshalStrict([]byte("metadata: {name: a}\nspec: {"+spec+"}"), &resource); err != nil {
			t.Fatalf("%s: %v", spec, err)
		}
		_, errs := instance.New(&resource, instance.Platform{})
		if len(errs) != min(len(want), 1) || (want != "" && (!strings.Contains(errs[0].Error(), want) || strings.Contains(errs[0].Error(), "hush"))) {
			t.Errorf("%s: want %q, got %v", spec, want, errs)
		}
	}
}
