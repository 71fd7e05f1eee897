// Package helm runs the helm program for the generator and the release.
package helm

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
)

// Run returns what helm prints.
func Run(args ...string) ([]byte, error) {
	cmd := exec.Command("helm", args...)
	cmd.Stderr = os.Stderr
	text, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("helm %s: %w", args[0], err)
	}
	return text, nil
}

// RenderPlain writes a chart's plain manifests into a folder.
func RenderPlain(chart, folder string) error {
	return errors.Join(
		render(chart, filepath.Join(folder, "all-in-one.yaml"), "The manager, for the namespace that you apply it to."),
		render(chart, filepath.Join(folder, "all-in-one-webhook.yaml"), "The manager and its webhook, for the namespace default.", "--set=webhook.enabled=true"),
	)
}

// Helm's versions differ in the blank lines that they print.
var noise = regexp.MustCompile(`(?m)^(# Source: .*)?\n`)

func render(chart, file, purpose string, args ...string) error {
	text, err := Run(append([]string{
		"template", "jenkins-operator", chart, "--namespace=default", "--kube-version=1.34.0",
		"--set=plain=true,jenkins.enabled=false,jenkins.backup.pvc.enabled=false",
	}, args...)...)
	if err != nil {
		return err
	}
	header := "# Generated from the Helm chart. Apply the CRDs first.\n# " + purpose + "\n"
	return os.WriteFile(file, append([]byte(header), noise.ReplaceAll(text, nil)...), 0o644)
}
