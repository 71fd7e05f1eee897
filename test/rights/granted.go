package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"majordomo/api/v1alpha2"
	"majordomo/internal/instance"
	"majordomo/test/machine"
)

// readGranted finds the rights of every role, with each setting that adds some turned on.
func readGranted() (rights, error) {
	granted := rights{}
	in, _ := instance.New(&v1alpha2.Jenkins{}, instance.Platform{OpenShift: true})
	for _, object := range in.Objects() {
		if role, ok := object.(*rbacv1.Role); ok {
			granted.add(jenkins, role.Rules)
		}
	}
	helm := exec.Command("helm", "template", "rights", machine.Repository("deploy", "chart"), "--kube-version=1.34.0",
		"--set=webhook.enabled=true,operator.agentNamespaces={a:b},operator.bindableRoles={Role/a}")
	helm.Stderr = os.Stderr
	chart, err := helm.Output()
	if err != nil {
		return nil, fmt.Errorf("helm template: %w", err)
	}
	// The scaffold's tests keep this example equal to what it writes.
	scaffold, err := os.ReadFile(machine.Repository("examples", "memcached", "deploy", "role.yaml"))
	return granted, errors.Join(err, granted.addManifests(manager, chart), granted.addManifests(ansible, scaffold))
}

func (granted rights) addManifests(holder string, manifests []byte) error {
	for documents := yaml.NewYAMLToJSONDecoder(bytes.NewReader(manifests)); ; {
		var role rbacv1.ClusterRole // of the kinds here, only roles have rules at the top
		if err := documents.Decode(&role); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		granted.add(holder, role.Rules)
	}
}

func (granted rights) add(holder string, rules []rbacv1.PolicyRule) {
	for _, rule := range rules {
		for _, group := range rule.APIGroups {
			for _, name := range rule.Resources {
				resource, subresource, _ := strings.Cut(name, "/")
				for _, verb := range rule.Verbs {
					granted[right{holder, resourceName(group, resource, subresource), verb}] = true
				}
			}
		}
	}
}
