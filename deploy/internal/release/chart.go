package main

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"

	"sigs.k8s.io/yaml"

	"majordomo/deploy/internal/helm"
)

const (
	chartFolder     = "deploy/chart"
	imageAnnotation = "jenkins.io/image"
)

type chart struct {
	Name        string            `json:"name"`
	Version     string            `json:"version"`
	Annotations map[string]string `json:"annotations"`
	text        []byte
}

func readChart(folder string) (c chart, err error) {
	if c.text, err = os.ReadFile(filepath.Join(folder, "Chart.yaml")); err != nil {
		return c, err
	}
	return c, yaml.Unmarshal(c.text, &c)
}

// packageChart writes the chart, its index and the plain manifests, all naming this release's image.
func (r *release) packageChart() error {
	folder := filepath.Join(r.work, "chart")
	if err := os.CopyFS(folder, os.DirFS(chartFolder)); err != nil {
		return err
	}
	c, err := readChart(folder)
	if err != nil {
		return err
	}
	text := bytes.ReplaceAll(c.text, []byte(c.Annotations[imageAnnotation]), []byte(r.image))
	if err := os.WriteFile(filepath.Join(folder, "Chart.yaml"), text, 0o644); err != nil {
		return err
	}
	if _, err := helm.Run("package", folder, "--version", r.version, "--app-version", r.version, "--destination", r.out); err != nil {
		return err
	}
	if _, err := helm.Run("repo", "index", r.out, "--url", r.chartURL); err != nil {
		return err
	}
	packaged := filepath.Join(r.out, c.Name+"-"+r.version+".tgz")
	crds, err := helm.Run("show", "crds", packaged)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(filepath.Join(r.out, "crds.yaml"), crds, 0o644), helm.RenderPlain(packaged, r.out))
}
