package takeover

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/internal/plugins"
	"majordomo/test/cluster"
	"majordomo/test/harness"
	"majordomo/test/machine"
	"majordomo/test/updatecenter"
)

const fullValues = `
webhook: {enabled: true}
operator: {env: [{name: JENKINS_UC, value: %[6]q}, {name: %[7]s, value: %[8]q}]}
jenkins:
  namespace: %[1]s
  image: %[2]s
  resources: {requests: {cpu: 10m}}
  terminationGracePeriodSeconds: 2
  priorityClassName: %[1]s
  nodeSelector: {kubernetes.io/os: linux}
  lifecycle: {postStart: {exec: {command: [touch, /tmp/started]}}}
  sidecars: [{name: extra, image: %[3]q, imagePullPolicy: Never, command: [sleep, 1h]}]
  service: {type: NodePort}
  plugins: [{name: own, version: "1.0", downloadURL: "%[4]s/own.hpi"}]
  configuration:
    configurationAsCode: [{configMapName: casc, content: {a.yaml: "jenkins: {systemMessage: %[5]s}"}}]
  spec: {roles: [{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}]}
`

const limits = `
apiVersion: v1
kind: LimitRange
metadata: {name: limits}
spec:
  limits: [{type: Container, defaultRequest: {cpu: 10m, memory: 32Mi}, default: {cpu: "1", memory: 512Mi}, max: {cpu: "2", memory: 4Gi}}]`

const olderShape = `
apiVersion: jenkins.io/v1alpha2
kind: Jenkins
metadata: {name: older}
spec:
  master:
    image: %q
    resources: {requests: {cpu: 10m}}
    command: [bash, -c, "/var/jenkins/scripts/init.sh && /sbin/tini -s -- /usr/local/bin/jenkins.sh"]
    masterAnnotations: {team: a}
    plugins: {"git:1.0": ["job-dsl:1.0"]}`

// TestFamiliarSettings has the settings that the Jenkins Operator's own tests use, and then upgrades the manager.
func TestFamiliarSettings(t *testing.T) {
	t.Parallel()
	s := newSite(t, "jenkins")
	standIn := harness.NeedStandIn(t)
	plugin := s.Serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(updatecenter.Plugin{Name: "own", Version: "1.0"}.Archive())
	}))
	centre := updatecenter.New()
	centre.Warn(updatecenter.Warning{ID: "SECURITY-1849", Name: "github", Pattern: `1\.36\.0`})
	centre.URL = s.Serve(centre)
	install := func(s site, manager, message string) {
		s.helm(fmt.Sprintf(fullValues, s.Name, standIn, cluster.Busybox, plugin, message, centre.URL, plugins.RootCAVariable, updatecenter.RootPEM()),
			"upgrade", "--install", "ci", machine.Repository("deploy", "chart"), "--set=operator.image="+manager)
	}
	s.applyCRDs()
	s.Kubectl("create", "priorityclass", s.Name, "--value=10")
	t.Cleanup(func() {
		class, webhook := metav1.ObjectMeta{Name: s.Name}, metav1.ObjectMeta{Name: "ci-webhook"}
		for _, object := range []client.Object{
			&schedulingv1.PriorityClass{ObjectMeta: class}, &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: webhook},
			&rbacv1.ClusterRole{ObjectMeta: webhook}, &rbacv1.ClusterRoleBinding{ObjectMeta: webhook},
			&admissionv1.ValidatingAdmissionPolicy{ObjectMeta: webhook}, &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: webhook},
		} {
			s.check(client.IgnoreNotFound(s.Client.Delete(context.Background(), object)))
		}
	})
	s.Apply(limits)
	install(s, harness.ManagerImage(t), "first")
	s.Apply(fmt.Sprintf(olderShape, standIn))
	inJenkins := func(s site, script string) string {
		return s.Kubectl("exec", "jenkins-"+s.name, "--", "sh", "-ec", script)
	}

	s.step("a full resource runs under a LimitRange", func(s site) {
		s.WaitCondition(s.object(), "Ready", "True")
		s.WaitCondition(s.object(), "BackedUp", "True")
		spec := s.pod().Spec
		if spec.PriorityClassName != s.Name || spec.NodeSelector["kubernetes.io/os"] != "linux" || spec.Containers[1].Name != "extra" {
			s.t.Errorf("the pod is %+v", spec)
		}
		inJenkins(s, `ls /tmp/started "$JENKINS_HOME"/plugins/own.jpi`)
		s.Kubectl("auth", "can-i", "list", "deployments", "--as=system:serviceaccount:"+s.Name+":jenkins-operator-jenkins")
		jenkins := s.Jenkins(s.name).As("jenkins-operator", s.Secret("jenkins-operator-credentials-jenkins", "password"))
		jenkins.URL = "http://" + cluster.NodeIP + ":" + s.Kubectl("get", "service/jenkins-operator-http-jenkins", "--output=jsonpath={.spec.ports[0].nodePort}")
		jenkins.WaitPath("/api/json")
	})
	s.step("the older shape runs beside it", func(s site) {
		s = s.named("older")
		s.WaitCondition(s.object(), "Ready", "True")
		if s.pod().Annotations["team"] != "a" || s.resource().Generation != 1 {
			s.t.Errorf("the pod has %v, and the resource generation %d", s.pod().Annotations, s.resource().Generation)
		}
	})
	s.step("the chart's webhook denies a plugin with a warning, and admits a clean one", func(s site) {
		const pinning = `{apiVersion: jenkins.io/v1alpha2, kind: Jenkins, metadata: {name: %s},
  spec: {suspend: true, validateSecurityWarnings: true, master: {plugins: [{name: github, version: %q}]}}}`
		attempt := 0 // one that is admitted before the warnings are loaded is not checked again
		s.Eventually("a denial", func() error {
			attempt++
			if err := s.TryApply(fmt.Sprintf(pinning, fmt.Sprint("warned", attempt), "1.36.0")); !strings.Contains(fmt.Sprint(err), "SECURITY-1849") {
				return fmt.Errorf("the answer is %v", err) //nolint:errorlint // it may be nil
			}
			return nil
		})
		s.Apply(fmt.Sprintf(pinning, "clean", "1.37.0"))
	})
	s.step("another supervisor and bridge restart nothing, and arrive with the next pod", func(s site) {
		const processes = "pidof supervisor jenkins.sh"
		old, before, next := s.pod(), inJenkins(s, processes), s.anotherBuild()
		install(s, next, "first")
		s.awaitManager(next)
		install(s, next, "second")
		s.mustShow(s.Jenkins(s.name), "/api/json", "second")
		s.WaitCondition(s.object(), "Ready", "True")
		s.mustKeepPod(old.UID)
		if after := inJenkins(s, processes); after != before || len(strings.Fields(after)) != 2 || s.hasAnotherBridge() {
			s.t.Errorf("the processes were %s, and are %s", before, after)
		}
		s.restart("1")
		s.awaitNewPod(old.UID)
		if !s.hasAnotherBridge() {
			s.t.Error("the next pod has the old bridge")
		}
	})
}
