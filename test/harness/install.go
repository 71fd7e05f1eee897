package harness

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"majordomo/internal/image"
	"majordomo/test/images"
	"majordomo/test/machine"
)

// ManagerNamespace holds the manager that NeedManager installs.
const ManagerNamespace = "majordomo-system"

// ManagerValues are further NAME=VALUE settings of the chart. Set them in TestMain.
var ManagerValues []string

// JavaOptions make the JVMs of NeedJenkins' images cheaper to start. What measures or soaks Jenkins clears them.
var JavaOptions = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"

// step runs once for all the tests of a package.
type step struct {
	once   sync.Once
	result string
	err    error
}

var managerImage, managerRelease, managerRemoval, jenkinsImages, standInImage step

func (s *step) need(t testing.TB, run func(context.Context) (string, error)) string {
	t.Helper()
	s.once.Do(func() { s.result, s.err = run(t.Context()) })
	if s.err != nil {
		t.Fatal(s.err)
	}
	return s.result
}

// ManagerImage builds the manager's image from the work tree, gives it to the node, and returns its name.
func ManagerImage(t testing.TB) string {
	t.Helper()
	local := Cluster(t)
	return managerImage.need(t, func(ctx context.Context) (string, error) {
		built, tag, err := images.Manager(ctx, runtime.GOARCH, image.UncompressedLayer)
		if err != nil {
			return "", err
		}
		name := "localhost/majordomo:" + tag
		return name, local.Import(ctx, map[string]v1.Image{name: built})
	})
}

// NeedManager installs the chart with Helm, for all namespaces, and waits for the manager.
func NeedManager(t testing.TB) {
	t.Helper()
	helm := machine.Tool(t, "helm")
	values := []string{"operator.image=" + ManagerImage(t), "operator.watchAllNamespaces=true",
		"jenkins.enabled=false", "jenkins.backup.pvc.enabled=false"}
	managerRelease.need(t, func(ctx context.Context) (string, error) {
		// Helm installs CRDs but never upgrades them, and a cluster may be reused.
		if _, err := kubectl(ctx, "", "apply", "--server-side", "--force-conflicts", "-f", machine.Repository("deploy", "crds")); err != nil {
			return "", err
		}
		args := []string{"upgrade", "--install", "majordomo", machine.Repository("deploy", "chart"), "--skip-crds",
			"--namespace", ManagerNamespace, "--create-namespace", "--wait", "--timeout", Patience.String()}
		for _, value := range slices.Concat(values, ManagerValues) {
			args = append(args, "--set", value)
		}
		if output, err := exec.CommandContext(ctx, helm, args...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("helm: %w\n%s\n%s", err, output, diagnose(ManagerNamespace))
		}
		return "", nil
	})
}

// RemoveManager is for tests that bring their own: an earlier package may have left one for all namespaces.
func RemoveManager(t testing.TB) {
	t.Helper()
	Cluster(t)
	helm := machine.Tool(t, "helm")
	managerRemoval.need(t, func(ctx context.Context) (string, error) {
		output, err := exec.CommandContext(ctx, helm, "uninstall", "majordomo", "--namespace", ManagerNamespace,
			"--ignore-not-found", "--cascade=foreground", "--wait").CombinedOutput()
		if err != nil {
			return "", fmt.Errorf("helm: %w\n%s", err, output)
		}
		return "", nil
	})
}

// NeedJenkins gives the node a real Jenkins and agent under the stock images' names, with an update
// centre of its plugins. It skips the test unless the settings name a real Jenkins.
func NeedJenkins(t testing.TB) {
	t.Helper()
	local := Cluster(t)
	parts, err := images.FindParts()
	if errors.Is(err, images.ErrNoParts) {
		t.Skip(err)
	}
	jenkinsImages.need(t, func(ctx context.Context) (string, error) {
		if err != nil {
			return "", err
		}
		parts.JavaOptions = JavaOptions
		return "", parts.Install(ctx, local)
	})
}

// NeedStandIn gives the node the stand-in, and returns the name to put in spec.master.image.
// It starts in a second, and suits tests of what surrounds Jenkins.
func NeedStandIn(t testing.TB) string {
	t.Helper()
	local := Cluster(t)
	t.Log("this test runs the stand-in, not Jenkins")
	return standInImage.need(t, func(ctx context.Context) (string, error) {
		return images.StandIn, images.InstallStandIn(ctx, local)
	})
}

// NeedAnyJenkins returns the name of a real Jenkins' image where there is one, and otherwise the stand-in's.
func NeedAnyJenkins(t testing.TB) string {
	t.Helper()
	if _, err := images.FindParts(); errors.Is(err, images.ErrNoParts) {
		return NeedStandIn(t)
	}
	NeedJenkins(t)
	return images.Jenkins
}
