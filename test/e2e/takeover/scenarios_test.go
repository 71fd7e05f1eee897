package takeover

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"majordomo/internal/bundle"
	"majordomo/internal/image"
	"majordomo/test/cluster"
	"majordomo/test/harness"
	"majordomo/test/machine"
	"majordomo/test/updatecenter"
)

const fullValues = `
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
	install := func(s site, manager, message string) {
		s.helm(fmt.Sprintf(fullValues, s.Name, standIn, cluster.Busybox, plugin, message),
			"upgrade", "--install", "ci", machine.Repository("deploy", "chart"), "--set=operator.image="+manager)
	}
	s.applyCRDs()
	s.Kubectl("create", "priorityclass", s.Name, "--value=10")
	t.Cleanup(func() {
		s.check(s.Client.Delete(context.Background(), &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: s.Name}}))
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
	s.step("another supervisor and bridge restart nothing, and arrive with the next pod", func(s site) {
		const processes = "pidof supervisor jenkins.sh"
		old, before, next := s.pod(), inJenkins(s, processes), s.anotherBuild()
		install(s, next, "first")
		s.Kubectl("rollout", "status", "deployment/ci-jenkins-operator", "--timeout=5m")
		s.Eventually("the old manager to end", func() error {
			if managers := s.Kubectl("get", "pods", "--selector=app.kubernetes.io/instance=ci", "--output=jsonpath={..spec.containers[*].image}"); managers != next {
				return fmt.Errorf("these run: %s", managers)
			}
			return nil
		})
		install(s, next, "second")
		s.Eventually("the live change", func() error {
			if page := s.Jenkins(s.name).WaitPath("/api/json"); !strings.Contains(page, "second") {
				return fmt.Errorf("Jenkins says %s", page)
			}
			return nil
		})
		s.WaitCondition(s.object(), "Ready", "True")
		s.mustKeepPod(old.UID)
		const marks = "grep -c '" + mark + "' " + bundle.RunDir + "/bridge/Bridge.groovy || true"
		if after := inJenkins(s, processes); after != before || len(strings.Fields(after)) != 2 || inJenkins(s, marks) != "0" {
			s.t.Errorf("the processes were %s, and are %s", before, after)
		}
		s.restart("1")
		s.awaitNewPod(old.UID)
		if inJenkins(s, marks) != "1" {
			s.t.Error("the next pod has the old bridge")
		}
	})
}

const mark = "// another build"

// anotherBuild compiles the programs with a changed bridge, and returns their image's name.
func (s site) anotherBuild() string {
	s.t.Helper()
	folder, bridge := s.t.TempDir(), machine.Repository("internal", "bridge", "groovy", "Bridge.groovy")
	source, err := os.ReadFile(bridge)
	s.check(err)
	changed, overlay := filepath.Join(folder, "Bridge.groovy"), filepath.Join(folder, "overlay.json")
	replacements, err := json.Marshal(map[string]any{"Replace": map[string]string{bridge: changed}})
	s.check(err)
	s.check(os.WriteFile(changed, append(source, mark...), 0o600))
	s.check(os.WriteFile(overlay, replacements, 0o600))
	build := exec.CommandContext(s.t.Context(), "go", "build", "-overlay", overlay, "-ldflags=-s -w", "-o", folder+"/", "./cmd/manager", "./cmd/supervisor")
	build.Dir, build.Env = machine.Repository(), append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		s.t.Fatalf("%v\n%s", err, output)
	}
	built, err := image.Manager(s.t.Context(), folder, runtime.GOARCH, image.UncompressedLayer)
	s.check(err)
	const name = "localhost/majordomo:another"
	s.check(harness.Cluster(s.t).Import(s.t.Context(), map[string]v1.Image{name: built}))
	return name
}
