package takeover

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"majordomo/internal/bundle"
	"majordomo/internal/image"
	"majordomo/test/harness"
	"majordomo/test/machine"
)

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
