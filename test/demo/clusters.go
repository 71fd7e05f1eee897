package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"majordomo/internal/image"
	"majordomo/test/cluster"
	"majordomo/test/images"
)

func privateCluster() cluster.Cluster { return cluster.Cluster(statePath("cluster")) }

// start brings up a cluster of the demo's own, unless it is up.
func (t target) start(ctx context.Context) error {
	if t.Kind == existing {
		return nil
	}
	if err := t.record(); err != nil {
		return err
	}
	if t.Kind == private {
		return startPrivate(ctx, t.Kubeconfig)
	}
	if kind(ctx, "export", "kubeconfig", "--name", namespace) == nil {
		return nil
	}
	say("Starting a kind cluster")
	return kind(ctx, "create", "cluster", "--name", namespace, "--wait", patience.String())
}

func startPrivate(ctx context.Context, kubeconfig string) error {
	local := privateCluster()
	if !local.Running(ctx) {
		say("Starting a private cluster")
		if err := local.Up(ctx); err != nil {
			return err
		}
	}
	address, err := startForward(apiForward, "127.0.0.1:0")
	if err != nil {
		return err
	}
	config, err := clientcmd.LoadFromFile(local.Kubeconfig())
	if err != nil {
		return err
	}
	config.Clusters["local"].Server, config.Contexts["local"].Namespace = "https://"+address, namespace
	return clientcmd.WriteToFile(*config, kubeconfig)
}

// supplyJenkins gives the private cluster what other clusters pull themselves, and returns the image to run.
func supplyJenkins(ctx context.Context) (string, error) {
	local := privateCluster()
	if err := images.KeepSigningRoot(); err != nil {
		return "", err
	}
	parts, err := images.FindParts()
	if err == nil {
		say("Making the Jenkins image from JENKINS_WAR and JENKINS_PLUGINS")
		return images.Jenkins, parts.Install(ctx, local)
	}
	if !errors.Is(err, images.ErrNoParts) {
		return "", err
	}
	say("Downloading Jenkins, its agent and its plugins (about 600 MB)")
	published, err := images.Fetch(ctx)
	if err == nil {
		return images.Jenkins, published.Install(ctx, local)
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	say("No real Jenkins can be had: %v", err)
	say("Running THE STAND-IN, which is not Jenkins. For a real one, set JENKINS_WAR and JENKINS_PLUGINS.")
	return images.StandIn, images.InstallStandIn(ctx, local)
}

// supplyManager builds the manager's image for a node, puts it where the node finds it, and returns its name.
func (t target) supplyManager(ctx context.Context, node corev1.Node, registry string) (string, error) {
	repository, pack := "localhost/majordomo", image.Packer(image.UncompressedLayer)
	var deliver func(name string, built v1.Image) error
	switch minikube := node.Labels["minikube.k8s.io/name"]; {
	case t.Kind == private:
		deliver = func(name string, built v1.Image) error {
			return privateCluster().Import(ctx, map[string]v1.Image{name: built})
		}
	case registry != "":
		repository, pack = path.Join(registry, "majordomo"), image.Layer
		deliver = func(name string, built v1.Image) error { return image.Push(ctx, name, built) }
	case strings.HasPrefix(node.Spec.ProviderID, "kind://"): // kind://ENGINE/CLUSTER/NODE
		deliver = byArchive(func(archive string) error {
			return kind(ctx, "load", "image-archive", archive, "--name", path.Base(path.Dir(node.Spec.ProviderID)))
		})
	case minikube != "":
		deliver = byArchive(func(archive string) error {
			return run(ctx, "", "minikube", "image", "load", archive, "--profile", minikube)
		})
	default:
		return "", fmt.Errorf("%s is neither kind nor minikube, so the manager's image needs a registry that it pulls from:\n"+
			"make demo CONTEXT=%s REGISTRY=registry.example.com/you", t, t.Context)
	}
	say("Building the manager's image (the first time, a few minutes)")
	built, tag, err := images.Manager(ctx, node.Status.NodeInfo.Architecture, pack)
	if err != nil {
		return "", err
	}
	name := repository + ":" + tag
	return name, deliver(name, built)
}

func byArchive(load func(archive string) error) func(string, v1.Image) error {
	return func(name string, built v1.Image) error {
		archive, err := os.Create(statePath("manager.tar"))
		if err != nil {
			return err
		}
		defer os.Remove(archive.Name())
		if err := errors.Join(image.WriteArchive(archive, map[string]v1.Image{name: built}), archive.Close()); err != nil {
			return err
		}
		return load(archive.Name())
	}
}

// kind prefers the user's own, which matches the clusters that it made.
func kind(ctx context.Context, args ...string) error {
	if _, err := exec.LookPath("kind"); err == nil {
		return run(ctx, "", "kind", args...)
	}
	return run(ctx, "", "go", append([]string{"tool", "-modfile=tools/go.mod", "kind"}, args...)...)
}
