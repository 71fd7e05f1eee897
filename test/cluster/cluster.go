// Package cluster drives cluster.sh: a one-node Kubernetes cluster with a real kubelet and no route out.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"majordomo/internal/image"
	"majordomo/test/machine"
)

const (
	// NodeIP is where pods reach a server that runs inside the cluster's network, outside any pod.
	NodeIP = "10.244.0.1"
	// APIServer is the address of kube-apiserver inside the cluster's network.
	APIServer = NodeIP + ":6443"
	// FilesURL serves the folder Files to pods.
	FilesURL = "http://" + NodeIP + ":8099"
	// Busybox is an image that every cluster has.
	Busybox = "localhost/busybox:local"
)

// Cluster is the folder that holds a cluster's state.
type Cluster string

// Check says what this machine lacks to run a cluster.
func Check(ctx context.Context) error { return run(Cluster("").script(ctx, "check")) }

// Up starts a cluster that runs until Down.
func (c Cluster) Up(ctx context.Context) error { return run(c.script(ctx, "up")) }

// UpWhileAlive starts a cluster that also goes down when this process ends, however it ends.
func (c Cluster) UpWhileAlive(ctx context.Context) error {
	return run(c.script(ctx, "up", strconv.Itoa(os.Getpid())))
}

// Down ends the cluster and removes everything but its logs.
func (c Cluster) Down(ctx context.Context) error { return run(c.script(ctx, "down")) }

// Running reports whether the cluster is up.
func (c Cluster) Running(ctx context.Context) bool { return run(c.script(ctx, "running")) == nil }

// Command prepares a program to run inside the cluster's namespaces, with KUBECONFIG set.
func (c Cluster) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	return c.script(ctx, append([]string{"exec", program}, args...)...)
}

// Kubeconfig is the administrator's kubeconfig. It works inside the cluster's network.
func (c Cluster) Kubeconfig() string { return c.path("pki", "admin.conf") }

// AuditLog has a JSON line for each request of a service account outside kube-system.
func (c Cluster) AuditLog() string { return c.path("log", "audit.log") }

// Files is the folder that FilesURL serves.
func (c Cluster) Files() string { return c.path("files") }

// Import gives the node images by name, leaving out those that it already has.
func (c Cluster) Import(ctx context.Context, images map[string]v1.Image) error {
	changed, records := map[string]v1.Image{}, map[string]string{}
	for name, content := range images {
		id, err := content.ConfigName()
		if err != nil {
			return err
		}
		record := c.path("images", url.PathEscape(name))
		if imported, _ := os.ReadFile(record); string(imported) != id.Hex {
			changed[name], records[record] = content, id.Hex
		}
	}
	if len(changed) == 0 {
		return nil
	}
	ctr := c.Command(ctx, "ctr", "-n", "k8s.io", "images", "import", "-")
	archive, err := ctr.StdinPipe()
	if err != nil {
		return err
	}
	written := make(chan error, 1)
	go func() {
		defer archive.Close()
		written <- image.WriteArchive(archive, changed)
	}()
	if err := run(ctr); err != nil {
		return fmt.Errorf("importing images: %w", errors.Join(err, <-written))
	}
	for record, id := range records {
		if err := os.WriteFile(record, []byte(id), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (c Cluster) path(elements ...string) string {
	return filepath.Join(string(c), filepath.Join(elements...))
}

func (c Cluster) script(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, machine.Repository("test", "cluster", "cluster.sh"), args...)
	cmd.Env = append(os.Environ(), "MAJORDOMO_CLUSTER="+string(c))
	return cmd
}

// run makes what a failed program printed its error.
func run(cmd *exec.Cmd) error {
	output, err := cmd.CombinedOutput()
	if message := strings.TrimSpace(string(output)); err != nil && message != "" {
		return errors.New(strings.TrimPrefix(message, "cluster: "))
	}
	return err
}
