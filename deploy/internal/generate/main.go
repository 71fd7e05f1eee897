// Command generate, run in deploy/, copies the CRDs into the chart, writes its values schema, and
// renders the plain manifests from it.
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
	if err := writeSchema("chart/values.yaml", "crds/jenkins.io_jenkins.yaml", "chart/values.schema.json"); err != nil {
		return err
	}
	return helm.RenderPlain("chart", ".")
}
