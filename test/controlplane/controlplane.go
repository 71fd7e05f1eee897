// Package controlplane runs a real kube-apiserver and etcd on loopback, with the project's CRDs. It has
// no controllers and no kubelet: pods never run, and nothing is garbage-collected.
package controlplane

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"majordomo/test/machine"
)

// An Option adjusts the environment before it starts, to add CRDs, webhooks or flags.
type Option func(*envtest.Environment)

// Plane is a running control plane. Its Config is an administrator's.
type Plane struct {
	*envtest.Environment
}

// Start runs a control plane until the test ends.
func Start(t testing.TB, options ...Option) Plane {
	t.Helper()
	plane, err := start(machine.Tool(t, "kube-apiserver"), machine.Tool(t, "etcd"), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := plane.Stop(); err != nil {
			t.Errorf("stopping the control plane: %v", err)
		}
	})
	return plane
}

// Shared is one control plane for all the tests of a package, started when the first asks for it:
//
//	var plane controlplane.Shared
//	func TestMain(m *testing.M) { plane.Main(m) }
type Shared struct {
	Options []Option

	once  sync.Once
	plane Plane
	err   error
}

// Get returns the shared control plane.
func (s *Shared) Get(t testing.TB) Plane {
	t.Helper()
	apiServer, etcd := machine.Tool(t, "kube-apiserver"), machine.Tool(t, "etcd")
	s.once.Do(func() { s.plane, s.err = start(apiServer, etcd, s.Options) })
	if s.err != nil {
		t.Fatal(s.err)
	}
	return s.plane
}

// Main runs the package's tests, then stops the control plane.
func (s *Shared) Main(m *testing.M) {
	m.Run()
	if s.plane.Environment == nil {
		return
	}
	if err := s.plane.Stop(); err != nil {
		fmt.Fprintln(os.Stderr, "stopping the control plane:", err)
	}
}

// Kubeconfig writes the administrator's kubeconfig, for programs that the test runs, and returns its path.
func (p Plane) Kubeconfig(t testing.TB) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(path, p.KubeConfig, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func start(apiServer, etcd string, options []Option) (Plane, error) {
	const patience = 3 * time.Minute // for a busy machine
	environment := &envtest.Environment{
		UseExistingCluster:       new(false),
		CRDDirectoryPaths:        []string{machine.Repository("deploy", "crds")},
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: patience},
		ControlPlaneStartTimeout: patience,
		ControlPlaneStopTimeout:  patience,
	}
	environment.ControlPlane.Etcd = &envtest.Etcd{Path: etcd}
	// Without progress notifications from etcd, a watch with no resourceVersion fails with 504.
	environment.ControlPlane.Etcd.Configure().Set("experimental-watch-progress-notify-interval", "1s")
	environment.ControlPlane.GetAPIServer().Path = apiServer
	// WatchList needs a newer etcd: with it, that watch fails with 500.
	environment.ControlPlane.GetAPIServer().Configure().Set("feature-gates", "WatchList=false")
	// The server would otherwise wait a minute for open watches when it stops.
	environment.ControlPlane.GetAPIServer().Configure().Set("shutdown-watch-termination-grace-period", "1s")
	environment.ControlPlane.KubectlPath, _ = machine.FindTool("kubectl") // needed only by tests that run it
	for _, option := range options {
		option(environment)
	}
	if _, err := environment.Start(); err != nil {
		return Plane{}, errors.Join(fmt.Errorf("starting the control plane: %w", err), environment.ControlPlane.Stop())
	}
	return Plane{environment}, nil
}
