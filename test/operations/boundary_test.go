package operations_test

import (
	"encoding/base64"
	"fmt"
	"strings"

	"majordomo/internal/bundle"
)

// Whoever may write ConfigMaps can replace the spec that a revision keeps.
func testStoredRevision(c cluster) {
	c.jenkins("stored", "")
	c.awaitStatus("stored", ready)
	c.jenkins("stored", "progressDeadline: 1s")
	c.awaitStatus("stored", "Stalled=True/InvalidSpec")

	revision := c.kubectl("get", "configmaps", "--selector=jenkins-cr=stored,jenkins.io/revision", "--output=name")
	name := strings.TrimPrefix(strings.TrimSpace(revision), "configmap/")
	copied := `{"metadata": {"namespace": "manager", "name": "copied"}, "spec": {"master": {"nodeSelector": {"from": "copy"}}}}`
	c.kubectl("delete", "configmap", name)
	c.apply(fmt.Sprintf("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\nbinaryData: {%s: %s}",
		name, bundle.SpecKey, base64.StdEncoding.EncodeToString([]byte(copied))))
	c.kubectl("delete", "pod", "jenkins-stored", "--wait=false")

	pods := c.eventually(func() string {
		return c.kubectl("get", "pods", "--all-namespaces", "--output=jsonpath={range .items[*]}{.spec.nodeSelector.from}={.metadata.namespace}/{.metadata.name} {end}")
	}, "copy=")
	if !strings.Contains(pods, "copy=default/jenkins-stored") {
		c.Errorf("the pod was made elsewhere: %s", pods)
	}
	c.kubectl("delete", "jenkins", "stored")
}

// spec.roles would refuse this Role, so its name must not get it bound either.
func testStrangersRole(c cluster) {
	c.kubectl("create", "role", "jenkins-operator-taken", "--verb=create", "--resource=rolebindings")
	c.jenkins("taken", "")
	c.awaitStatus("taken", "Stalled=True/NameTaken", "Role jenkins-operator-taken")
	if bindings := c.kubectl("get", "rolebindings", "--selector=jenkins-cr=taken", "--output=name"); bindings != "" {
		c.Errorf("the Role was bound by %s", bindings)
	}
	c.kubectl("delete", "jenkins", "taken")
}
