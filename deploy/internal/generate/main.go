// Command generate, run in deploy/, copies the CRDs into the chart, writes its values schema, and
// renders the plain manifests from it.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
)

func main() {
	log.SetFlags(0)
	if err := generate(); err != nil {
		log.Fatal(err)
	}
}

func generate() error {
	if err := errors.Join(os.RemoveAll("chart/crds"), os.CopyFS("chart/crds", os.DirFS("crds"))); err != nil {
		return err
	}
	if err := writeSchema("chart/values.yaml", "crds/jenkins.io_jenkins.yaml", "chart/values.schema.json"); err != nil {
		return err
	}
	return errors.Join(
		render("all-in-one.yaml", "The manager, for the namespace that you apply it to."),
		render("all-in-one-webhook.yaml", "The manager and its webhook, for the namespace default.", "--set=webhook.enabled=true"),
	)
}

// Helm's versions differ in the blank lines that they print.
var noise = regexp.MustCompile(`(?m)^(# Source: .*)?\n`)

func render(file, purpose string, args ...string) error {
	helm := exec.Command("helm", append([]string{
		"template", "jenkins-operator", "chart", "--namespace=default", "--kube-version=1.34.0",
		"--set=plain=true,jenkins.enabled=false,jenkins.backup.pvc.enabled=false",
	}, args...)...)
	helm.Stderr = os.Stderr
	text, err := helm.Output()
	if err != nil {
		return fmt.Errorf("rendering %s: %w", file, err)
	}
	header := "# Generated from the Helm chart. Apply the CRDs first.\n# " + purpose + "\n"
	return os.WriteFile(file, append([]byte(header), noise.ReplaceAll(text, nil)...), 0o644)
}
