// Command generate, run in deploy/, copies the CRDs and monitoring files into the chart, writes its
// values schema, and renders the plain manifests from it.
package main

import (
	"errors"
	"log"
	"os"

	"majordomo/deploy/internal/helm"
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
	for _, name := range []string{"monitoring/rules.yaml", "monitoring/dashboard.json", "monitoring/argocd-health.yaml"} {
		text, err := os.ReadFile(name)
		if err == nil {
			err = errors.Join(os.MkdirAll("chart/monitoring", 0o755), os.WriteFile("chart/"+name, text, 0o644))
		}
		if err != nil {
			return err
		}
	}
	if err := writeSchema("chart/values.yaml", "crds/jenkins.io_jenkins.yaml", "chart/values.schema.json"); err != nil {
		return err
	}
	return helm.RenderPlain("chart", ".")
}
