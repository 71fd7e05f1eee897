package controlplane_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"majordomo/test/controlplane"
	"majordomo/test/machine"
)

func TestCRDsSurviveClientSideApply(t *testing.T) {
	kubectl := machine.Tool(t, "kubectl")
	kubeconfig := controlplane.Start(t).Kubeconfig(t)
	crds, err := filepath.Glob(machine.Repository("deploy", "crds", "*.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	for _, crd := range crds {
		output, err := exec.Command(kubectl, "--kubeconfig", kubeconfig, "--cache-dir", t.TempDir(), "apply", "-f", crd).CombinedOutput()
		if err != nil || !strings.Contains(string(output), " configured") {
			t.Errorf("kubectl apply -f %s: %v\n%s", crd, err, output)
		}
	}
}
