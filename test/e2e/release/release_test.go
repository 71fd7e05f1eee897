// Package release_test installs as a user would, outside the work tree: from what `make release`
// built, in the folder that MAJORDOMO_RELEASE names, and from a fresh clone.
package release_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"majordomo/test/harness"
	"majordomo/test/machine"
)

func TestMain(m *testing.M) {
	if machine.Setting("MAJORDOMO_RELEASE")+machine.Setting("MAJORDOMO_SLOW") != "" {
		harness.Main(m)
	}
	m.Run()
}

func TestAReleaseInstalls(t *testing.T) {
	release, home := machine.Require(t, "MAJORDOMO_RELEASE"), t.TempDir()
	version, helm, patience := filepath.Base(release), machine.Tool(t, "helm"), harness.Patience.String()
	harness.NeedJenkins(t)
	harness.RemoveManager(t)
	ns := harness.New(t)
	ns.Restrict()
	run := runner(t, "HOME="+home, "PATH="+home+":"+os.Getenv("PATH"))
	run(release, "sha256sum", "--check", "SHA256SUMS")
	run(home, "tar", "-xzf", filepath.Join(release, fmt.Sprintf("majordomo_%s_linux_%s.tar.gz", version, runtime.GOARCH)))
	load(t, filepath.Join(release, fmt.Sprintf("manager-image_%s_linux_%s.tar", version, runtime.GOARCH)))

	repository := ns.Git(map[string]string{"jobs.groovy": "job('generated')"})
	run(home, helm, "repo", "add", "release", ns.Serve(http.FileServer(http.Dir(release))))
	run(home, helm, "install", "ci", "release/jenkins-operator", "--version", version, "-n", ns.Name, "--set", "jenkins.namespace="+ns.Name,
		"--set-json", fmt.Sprintf(`jenkins.seedJobs=[{"id": "jobs", "targets": "*.groovy", "repositoryBranch": "master", "repositoryUrl": %q}]`, repository.URL))

	kubectl := machine.Tool(t, "kubectl")
	run(home, kubectl, "majordomo", "status", "jenkins", "-n", ns.Name, "--wait", patience)
	ns.Kubectl("wait", "jenkins/jenkins", "--for=condition=Seeded", "--timeout", patience)
	ns.Kubectl("wait", "jenkins/jenkins", "--for=condition=BackedUp", "--timeout", patience)
	if log := run(home, kubectl, "majordomo", "logs", "-n", ns.Name, "--seed", "jobs"); !strings.Contains(log, "generated") {
		t.Error("the seed job's console does not name its job")
	}
	if got := ns.Kubectl("get", "jenkins/jenkins", "-o", "jsonpath={.status.operatorVersion}"); got != version {
		t.Errorf("the manager's version is %q", got)
	}

	plain := harness.New(t)
	plain.Kubectl("apply", "--server-side", "-f", filepath.Join(release, "crds.yaml"), "-f", filepath.Join(release, "all-in-one.yaml"))
	plain.Apply(fmt.Sprintf(`{apiVersion: jenkins.io/v1alpha2, kind: Jenkins, metadata: {name: example},
  spec: {master: {image: %q, resources: {requests: {cpu: 10m}}}}}`, harness.NeedStandIn(t)))
	run(home, kubectl, "majordomo", "status", "-n", plain.Name, "--wait", patience)
	run(home, kubectl, "majordomo", "status", "-A")
}

// TestACloneInstalls sees only what is committed.
func TestACloneInstalls(t *testing.T) {
	machine.Require(t, "MAJORDOMO_SLOW")
	helm, folder := machine.Tool(t, "helm"), t.TempDir()
	harness.NeedJenkins(t)
	harness.RemoveManager(t)
	ns, clone := harness.New(t), filepath.Join(folder, "clone")
	run := runner(t, "GOBIN="+folder)
	run(folder, "git", "clone", "file://"+machine.Repository(), clone)
	run(clone, "go", "install", "./cmd/majordomo")
	// Without the release's own flags, the build cache serves the dependencies.
	run(clone, "make", "release", "PLATFORMS=linux/"+runtime.GOARCH, "RELEASE_GOFLAGS=")
	archives, _ := filepath.Glob(filepath.Join(clone, "dist", "*", "manager-image_*.tar"))
	if len(archives) != 1 {
		t.Fatalf("the images are %v", archives)
	}
	load(t, archives[0])
	run(clone, helm, "install", "ci", "deploy/chart", "-n", ns.Name, "--set", "jenkins.namespace="+ns.Name)
	run(folder, filepath.Join(folder, "majordomo"), "status", "jenkins", "-n", ns.Name, "--wait", harness.Patience.String())
}

// runner runs programs that must succeed, with further variables.
func runner(t *testing.T, env ...string) func(folder, program string, args ...string) string {
	return func(folder, program string, args ...string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir, cmd.Env = folder, append(os.Environ(), env...)
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, output)
		}
		t.Logf("%s\n%s", cmd, output)
		return string(output)
	}
}

func load(t *testing.T, archive string) {
	t.Helper()
	opener := func() (io.ReadCloser, error) { return os.Open(archive) }
	manifest, err := tarball.LoadManifest(opener)
	if err != nil {
		t.Fatal(err)
	}
	images := map[string]v1.Image{}
	for _, reference := range manifest[0].RepoTags {
		tag, err := name.NewTag(reference)
		if err == nil {
			images[reference], err = tarball.Image(opener, &tag)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if len(images) != 2 {
		t.Errorf("want tags for the version and the commit, got %v", manifest[0].RepoTags)
	}
	if err := harness.Cluster(t).Import(t.Context(), images); err != nil {
		t.Fatal(err)
	}
}
