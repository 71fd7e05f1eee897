package life

import (
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"majordomo/bench/peer"
	"majordomo/test/harness"
	"majordomo/test/images"
	"majordomo/test/machine"
)

// installer runs the real jenkins-plugin-cli, which the test image lacks, against the image's update centre.
const installer = `#!/bin/bash
export JENKINS_PLUGIN_INFO=$JENKINS_UC/plugin-versions.json JENKINS_UC_EXPERIMENTAL=$JENKINS_UC JENKINS_UC_DOWNLOAD=$JENKINS_UC/download CACHE_DIR=/tmp/cache
exec java -jar /opt/plugin-cli.jar "$@"`

const upstreamResource = `{apiVersion: jenkins.io/v1alpha2, kind: Jenkins, metadata: {name: a}, spec: {` + usingFiles + `,
  jenkinsAPISettings: {authorizationStrategy: createUser},
  backup: {containerName: backup, interval: 30, makeBackupBeforePodDeletion: true, action: {exec: {command: [/home/user/bin/backup.sh]}}},
  restore: {containerName: backup, action: {exec: {command: [/home/user/bin/restore.sh]}}, getLatestAction: {exec: {command: [/home/user/bin/get-latest.sh]}}},
  master: {disableCSRFProtection: false, securityContext: {runAsUser: 1000, fsGroup: 1000}, basePlugins: [%s],
    volumes: [{name: backup, persistentVolumeClaim: {claimName: backup}}, {name: jar, hostPath: {path: %q, type: File}},
      {name: installer, configMap: {name: installer, defaultMode: 493}}],
    containers: [
      {name: jenkins-master, image: %q, imagePullPolicy: IfNotPresent, resources: {}, env: [` + offline + `], %s volumeMounts: [
        {name: jar, mountPath: /opt/plugin-cli.jar}, {name: installer, mountPath: /usr/local/bin/jenkins-plugin-cli, subPath: script}]},
      {name: backup, image: %q, imagePullPolicy: IfNotPresent, resources: {requests: {cpu: 100m, memory: 500Mi}, limits: {cpu: 1, memory: 2Gi}},
        env: [{name: BACKUP_DIR, value: /backup}, {name: JENKINS_HOME, value: /jenkins-home}, {name: BACKUP_COUNT, value: "3"}],
        volumeMounts: [{name: jenkins-home, mountPath: /jenkins-home}, {name: backup, mountPath: /backup}]}]}}}`

var basePlugin = regexp.MustCompile(`(?m)^(configuration-as-code|git|job-dsl|kubernetes|kubernetes-credentials-provider|workflow-aggregator):(\S+)`)

func upstream(b *testing.B, results table, lock string) {
	jar := machine.Require(b, "JENKINS_PLUGIN_CLI")
	ns := installUpstream(b)
	var pins []string
	for _, pin := range basePlugin.FindAllStringSubmatch(lock, -1) {
		pins = append(pins, fmt.Sprintf("{name: %s, version: %q}", pin[1], pin[2]))
	}
	ns.Kubectl("create", "configmap", "installer", "--from-literal=script="+installer)
	for _, setting := range []struct{ who, probes string }{
		{defaultPeer, ""},
		{tunedPeer, `readinessProbe: {httpGet: {path: /login, port: http, scheme: HTTP}, periodSeconds: 1, timeoutSeconds: 5, successThreshold: 1, failureThreshold: 10},
      livenessProbe: {httpGet: {path: /login, port: http, scheme: HTTP}, initialDelaySeconds: 600, periodSeconds: 10, timeoutSeconds: 5, successThreshold: 1, failureThreshold: 10},`},
	} {
		ns.Apply(fmt.Sprintf(files, "first") + "\n---\n" + fmt.Sprintf(secret, "first") + `
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: backup}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}}}`)
		ns.Apply(fmt.Sprintf(upstreamResource, strings.Join(pins, ", "), jar, images.Jenkins, setting.probes, images.UpstreamSidecar))
		results.time(configured, setting.who, func() {
			ns.Kubectl("wait", "--for=jsonpath={.status.userConfigurationCompletedTime}", "jenkins/a", "--timeout=5m")
		})
		if setting.probes != "" {
			timeEdits(b, ns, results, defaultPeer, 1)
		}
		addHistory(b, ns)
		lastBackup := func() int {
			number, _ := strconv.Atoi(ns.Kubectl("get", "jenkins/a", "--output=jsonpath={.status.lastBackup}"))
			return number
		}
		before := lastBackup()
		poll(b, 2*time.Second, func() bool { return lastBackup() > before+1 })
		timeReturn(b, ns, results, setting.who)
		ns.Kubectl("delete", "jenkins", "a")  // In a foreground deletion, it would make new pods for ever.
		ns.Kubectl("delete", "pvc", "backup") // This waits for the pod.
	}
	results.reportBeside()
}

// installUpstream puts the Jenkins Operator in the place of our manager.
func installUpstream(b *testing.B) *harness.Namespace {
	chart := machine.Require(b, "UPSTREAM_CHART")
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	manager, err := images.BuildUpstreamManager(b.Context(), machine.Require(b, "UPSTREAM_MANAGER"))
	check(err)
	sidecar, err := images.BuildUpstreamSidecar(b.Context(), machine.Require(b, "UPSTREAM_BACKUP_SCRIPTS"))
	check(err)
	check(harness.Cluster(b).Import(b.Context(), map[string]v1.Image{images.UpstreamManager: manager, images.UpstreamSidecar: sidecar}))
	ns := harness.New(b)
	harness.RemoveManager(b)
	check(peer.LetSettle(b.Context(), ns.Client))
	if output, err := exec.CommandContext(b.Context(), machine.Tool(b, "helm"), "install", "peer", chart, "--namespace", ns.Name,
		"--skip-crds", "--wait", "--server-side=false", "--set",
		"jenkins.enabled=false,jenkins.backup.pvc.enabled=false,jenkins.namespace="+ns.Name+",operator.image="+images.UpstreamManager,
	).CombinedOutput(); err != nil {
		b.Fatalf("helm: %v\n%s", err, output)
	}
	return ns
}
