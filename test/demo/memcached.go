package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/internal/ansible/packaging"
	"majordomo/internal/image"
	"majordomo/test/images"
	"majordomo/test/machine"
)

const (
	memcachedExample  = "examples/memcached"
	memcachedOperator = "localhost/memcached-operator"
	memcachedPods     = 3
)

// runMemcached builds and runs the example Ansible operator. Its images are made of this machine's
// Python and memcached, which suit only the private cluster.
func (d demo) runMemcached(ctx context.Context) error {
	if d.Kind != private {
		say("Leaving out the Ansible operator; %s/README.md says how to run it in %s", memcachedExample, d.target)
		return nil
	}
	say("Building the Ansible operator in %s", memcachedExample)
	name, err := supplyMemcached(ctx)
	if errors.Is(err, images.ErrNoAnsible) {
		say("Leaving it out: %v", err)
		return nil
	} else if err != nil {
		return err
	}
	const folder = memcachedExample + "/deploy/"
	deployment, err := os.ReadFile(machine.Repository(folder, "operator.yaml"))
	if err != nil {
		return err
	}
	filled := strings.NewReplacer("{{ REPLACE_IMAGE }}", name, "{{ pull_policy|default('Always') }}", "IfNotPresent").Replace(string(deployment))
	const manifests = folder + "crds/cache_v1alpha1_memcached"
	for _, arguments := range [][]string{
		{"apply", "-f", manifests + "_crd.yaml", "-f", folder + "service_account.yaml", "-f", folder + "role.yaml", "-f", folder + "role_binding.yaml", "-f", "-"},
		{"wait", "--for=condition=Established", "-f", manifests + "_crd.yaml"},
		{"apply", "-f", manifests + "_cr.yaml"},
	} {
		if err := d.kubectl(ctx, filled, arguments...); err != nil {
			return err
		}
	}
	return follow(ctx, func() ([]string, bool, error) {
		var pods corev1.PodList
		err := d.api.List(ctx, &pods, client.InNamespace(namespace), client.HasLabels{"memcached"})
		ready := 0
		for _, pod := range pods.Items {
			if len(pod.Status.ContainerStatuses) > 0 && pod.Status.ContainerStatuses[0].Ready {
				ready++
			}
		}
		return []string{fmt.Sprintf("%d of %d memcached pods are ready", ready, memcachedPods)}, ready == memcachedPods, err
	})
}

// supplyMemcached gives the node both images, and returns the operator's name, whose tag follows its content.
func supplyMemcached(ctx context.Context) (string, error) {
	base, err := images.AnsibleBase(ctx)
	if err != nil {
		return "", err
	}
	memcached, err := images.MemcachedImage(ctx)
	if err != nil {
		return "", err
	}
	project := packaging.Project{Folder: machine.Repository(memcachedExample), Base: statePath("ansible-base.tar"), Scratch: statePath("")}
	if err := packaging.Save(project.Base, packaging.BaseName(), base); err != nil {
		return "", err
	}
	defer os.Remove(project.Base)
	operator, err := project.Image(ctx, runtime.GOARCH, image.UncompressedLayer)
	if err != nil {
		return "", err
	}
	id, err := operator.ConfigName()
	name := fmt.Sprintf("%s:dev-%.12s", memcachedOperator, id.Hex)
	return name, errors.Join(err, privateCluster().Import(ctx, map[string]v1.Image{name: operator, images.Memcached: memcached}))
}
