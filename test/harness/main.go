// Package harness runs a package's tests inside the local cluster, where Service names resolve and
// pods can reach servers that the test starts:
//
//	func TestMain(m *testing.M) { harness.Main(m) }
//
//	func TestReady(t *testing.T) {
//		harness.NeedManager(t)
//		harness.NeedJenkins(t)
//		ns := harness.New(t)
//		ns.Apply(`{apiVersion: jenkins.io/v1alpha2, kind: Jenkins, metadata: {name: a}}`)
//		ns.WaitCondition("jenkins/a", "Ready", "True")
//	}
//
// Each run has a cluster of its own, unless MAJORDOMO_CLUSTER names a folder: the cluster there is
// started if need be, and stays up.
package harness

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"majordomo/test/cluster"
	"majordomo/test/images"
	"majordomo/test/machine"
)

// errUnavailable is why tests that need the cluster are skipped.
var errUnavailable = errors.New("the package's TestMain does not call harness.Main")

// Main is the whole of a package's TestMain.
func Main(m *testing.M) {
	flag.Parse()
	log.SetLogger(logr.Discard())
	switch {
	case os.Getenv("MAJORDOMO_INSIDE") != "":
		errUnavailable = nil
		if err := images.KeepSigningRoot(); err != nil {
			os.Exit(exitStatus(err))
		}
	case testing.Short() || flag.Lookup("test.list").Value.String() != "":
		errUnavailable = errors.New("-short leaves out the local cluster")
	default:
		if errUnavailable = cluster.Check(context.Background()); errUnavailable == nil {
			os.Exit(exitStatus(runInside(context.Background())))
		}
	}
	os.Exit(m.Run())
}

// Cluster returns the cluster that the test runs in, and skips the test if there is none.
func Cluster(t testing.TB) cluster.Cluster {
	t.Helper()
	if errUnavailable != nil {
		t.Skip(errUnavailable)
	}
	return cluster.Cluster(os.Getenv("MAJORDOMO_INSIDE"))
}

func runInside(ctx context.Context) error {
	// Programs are compiled inside, where there is no route to a module proxy.
	download := exec.CommandContext(ctx, "go", "list", "-deps", "./cmd/...", "./test/...")
	download.Dir, download.Stderr = machine.Repository(), os.Stderr
	if err := download.Run(); err != nil {
		return fmt.Errorf("fetching modules: %w", err)
	}
	local := cluster.Cluster(os.Getenv("MAJORDOMO_CLUSTER"))
	if local == "" {
		folder, err := os.MkdirTemp("", "majordomo-cluster-")
		if err != nil {
			return err
		}
		local = cluster.Cluster(folder)
		if err := local.UpWhileAlive(ctx); err != nil {
			return err
		}
		defer removeCluster(ctx, local)
	} else if !local.Running(ctx) {
		if err := local.Up(ctx); err != nil {
			return err
		}
	}
	// Without its log of opened files, `go test` caches no result. It cannot see what the images are made of.
	args := slices.DeleteFunc(os.Args[1:], func(arg string) bool { return strings.HasPrefix(arg, "-test.testlogfile") })
	tests := local.Command(ctx, os.Args[0], args...)
	tests.Stdout, tests.Stderr = os.Stdout, os.Stderr
	return tests.Run()
}

func removeCluster(ctx context.Context, local cluster.Cluster) {
	err := local.Down(ctx)
	if err == nil {
		err = os.RemoveAll(string(local))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "removing the cluster:", err)
	}
}

func exitStatus(err error) int {
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, "harness:", err)
	return 1
}
