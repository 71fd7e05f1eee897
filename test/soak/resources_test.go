//go:build linux

package soak

import (
	"cmp"
	"fmt"
)

const (
	// secretPrefix starts every secret that the soak makes up.
	secretPrefix = "soak-secret-"
	// quickJVM is for agents, which live for a build or a few.
	quickJVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
	notified = `notifications: [{name: all, verbose: true, webhook: {webHookURLSecretKeySelector: {secret: {name: access}, key: url}}}]`
)

// wishes is what the user has asked for. Each counter stands for the latest of a kind of good change.
type wishes struct {
	image                     string
	edit, secret, plugin, pod int
	// These are mistakes, or empty.
	badScript, badCasC, badPlugin, badVariable string
}

func (w wishes) secretValue() string { return fmt.Sprintf("%s%04d", secretPrefix, w.secret) }

func (w wishes) message(value string) string { return fmt.Sprintf("edit %d. %s.", w.edit, value) }

func (s *soak) change(edit func(*wishes)) {
	edit(&s.wishes)
	w := s.wishes
	casc := fmt.Sprintf(`jenkins: {%s numExecutors: 1, mode: NORMAL, quietPeriod: 0, systemMessage: %q}`, w.badCasC, w.message("${VALUE}"))
	s.apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: values}, stringData: {VALUE: %s}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: files}, data: {a.groovy: %q, a.yaml: %q}}
---
{apiVersion: jenkins.io/v1alpha2, kind: Jenkins, metadata: {name: a}, spec: {
  master: {image: %q, resources: {requests: {cpu: 100m}}, plugins: [{name: %s}],
    env: [%s {name: POD, value: "%d"}, {name: JENKINS_UC, value: %q}]},
  drainTimeout: 20s, %s,
  configurationAsCode: {configurations: [{name: files}], secret: {name: values}},
  groovyScripts: {configurations: [{name: files}], secret: {name: values}},
  history: {s3: {endpoint: %q, bucket: %s, region: none, secret: {name: access}}}}}`,
		w.secretValue(), w.badScript, casc, w.image, cmp.Or(w.badPlugin, extraPlugin(w.plugin)),
		w.badVariable, w.pod, s.servers.centreURL, notified, s.servers.storeURL, bucket))
}

// applyFixed makes what no fault changes: the keys, the pools and two invalid resources.
func (s *soak) applyFixed() {
	manifests := fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: access},
  stringData: {AWS_ACCESS_KEY_ID: soak, AWS_SECRET_ACCESS_KEY: %sstore, url: "%s/%[1]shook"}}
---
{apiVersion: jenkins.io/v1alpha2, kind: Jenkins, metadata: {name: invalid}, spec: {master: {env: [{name: JAVA_OPTS, value: -Xmx1g}]}, %[3]s}}
---
{apiVersion: jenkins.io/v1alpha2, kind: AgentPool, metadata: {name: invalid}, spec: {jenkins: {name: absent}, pod: {}}}`,
		secretPrefix, s.servers.hookURL, notified)
	for _, pool := range pools() {
		manifests += fmt.Sprintf(`
---
{apiVersion: jenkins.io/v1alpha2, kind: AgentPool, metadata: {name: %s}, spec: {jenkins: {name: a}, labels: [%[1]s], reuse: %t, max: 2, idleTimeout: 20s,
  pod: {template: {spec: {containers: [{name: agent, resources: {requests: {cpu: 50m}}, env: [{name: JENKINS_JAVA_OPTS, value: %q}]}]}}}}}`,
			pool, pool == reusedPool, quickJVM)
	}
	s.apply(manifests)
}

// apply outlasts an API server that has only just come back.
func (s *soak) apply(manifests string) {
	s.Eventually("a change to be accepted", func() error { return s.TryApply(manifests) })
}
