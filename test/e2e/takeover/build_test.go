package takeover

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"majordomo/internal/bundle"
	"majordomo/internal/image"
	"majordomo/test/harness"
	"majordomo/test/jenkinsapi"
	"majordomo/test/machine"
)

// TestAnotherBuild upgrades the manager under a real Jenkins in mid-build, and then restarts it in both ways.
func TestAnotherBuild(t *testing.T) {
	machine.Require(t, "MAJORDOMO_SLOW")
	t.Parallel()
	harness.NeedJenkins(t)
	s, ours, g := newSite(t, "jenkins"), harness.ManagerImage(t), &gate{}
	s.importSidecar()
	settings := s.gatedValues(g)
	install := func(s site, more ...string) {
		s.helm(settings, append([]string{"upgrade", "--install", "ci", machine.Repository("deploy", "chart"),
			"--set=jenkins.backup.method=sidecar,jenkins.backup.interval=60,operator.image=" + ours}, more...)...)
	}
	s.applyCRDs()
	install(s)
	s.anotherBuild()
	s.WaitCondition(s.object(), "Ready", "True")

	s.step("another supervisor and bridge disturb no build, and live changes apply", func(s site) {
		jenkins := s.Jenkins(s.name)
		old, session := s.pod(), jenkins.Groovy("print(Jenkins.SESSION_HASH)")
		jenkins.WaitPath("/job/gated/api/json")
		finish := s.startGated(g, jenkins)
		ours = s.anotherBuild()
		install(s)
		s.awaitManager(ours)
		s.Kubectl("patch", "configmap/casc", "--patch", `{"data": {"c.yaml": "jenkins: {systemMessage: second}"}}`)
		s.mustShow(jenkins, "/api/json", `"description":"second"`)
		finish()
		s.awaitBuild(jenkins, "gated", 1)
		s.WaitCondition(s.object(), "Ready", "True")
		s.mustKeepPod(old.UID)
		if jenkins.Groovy("print(Jenkins.SESSION_HASH)") != session || s.hasAnotherBridge() {
			s.t.Error("Jenkins was restarted")
		}
	})
	s.step("a safe restart keeps the user's authorization, the hardening and the builds", func(s site) {
		jenkins := s.Jenkins(s.name)
		old, session := s.pod(), jenkins.Groovy("print(Jenkins.SESSION_HASH)")
		jenkins.Groovy("Jenkins.get().safeRestart()")
		s.Eventually("another JVM", func() error {
			now, err := jenkins.Script(s.t.Context(), "print(Jenkins.SESSION_HASH)")
			if err == nil && now == session {
				return errors.New("the first one still runs")
			}
			return err
		})
		jenkins.As("", "").WaitPath("/api/json")
		if _, err := jenkins.Get(s.t.Context(), "/cli/"); jenkinsapi.Status(err) != http.StatusNotFound {
			s.t.Errorf("/cli is back: %v", err)
		}
		s.mustHaveBuilds("gated", 1)
		s.mustKeepPod(old.UID)
	})
	s.step("the next pod has that bridge, the sidecar's builds, and with serviceAccount authorization no user", func(s site) {
		jenkins := s.Jenkins(s.name)
		password := s.Secret("jenkins-operator-credentials-jenkins", "password")
		old, anonymous := s.pod(), jenkins.As("", "")
		install(s, "--set=jenkins.authorizationStrategy=serviceAccount,jenkins.terminationGracePeriodSeconds=11")
		if status := s.awaitRestored(old); status.RestoredBackup == status.LastBackup {
			s.t.Errorf("nothing was restored: %+v", status)
		}
		s.WaitCondition(s.object(), "Seeded", "True")
		s.mustShow(anonymous, "/computer/seed-job-agent/api/json", `"offline":false`)
		// The sidecar's archive lacks the job itself, which the seed job has generated anew.
		s.mustShow(anonymous, "/job/gated/api/json", `"nextBuildNumber":2`)
		s.mustShow(anonymous, "/job/gated/1/api/json", `"result":"SUCCESS"`)
		for _, client := range []harness.Jenkins{anonymous, jenkins, jenkins.As(jenkins.User, password)} {
			if _, err := client.Get(s.t.Context(), "/script"); jenkinsapi.Status(err) != http.StatusUnauthorized && jenkinsapi.Status(err) != http.StatusForbidden {
				s.t.Errorf("the script console answers %q: %v", client.User, err)
			}
		}
		if !s.hasAnotherBridge() {
			s.t.Error("it has the old bridge")
		}
	})
}

const mark = "// another build"

const anotherImage = "localhost/majordomo:another"

var buildOnce sync.Once

// anotherBuild returns the name of an image of the programs with a changed bridge.
func (s site) anotherBuild() string {
	buildOnce.Do(s.importAnotherBuild)
	return anotherImage
}

func (s site) importAnotherBuild() {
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
	s.check(harness.Cluster(s.t).Import(s.t.Context(), map[string]v1.Image{anotherImage: built}))
}

// awaitManager waits until no manager of another image is left.
func (s site) awaitManager(image string) {
	s.t.Helper()
	s.Kubectl("rollout", "status", "deployment/ci-jenkins-operator", "--timeout=5m")
	s.Eventually("the old manager to end", func() error {
		if managers := s.Kubectl("get", "pods", "--selector=app.kubernetes.io/instance=ci", "--output=jsonpath={..spec.containers[*].image}"); managers != image {
			return fmt.Errorf("these run: %s", managers)
		}
		return nil
	})
}

func (s site) hasAnotherBridge() bool {
	s.t.Helper()
	return s.Kubectl("exec", "jenkins-"+s.name, "--container=jenkins-master", "--", "tail", "-n", "1", bundle.RunDir+"/bridge/Bridge.groovy") == mark
}
