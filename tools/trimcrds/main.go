// Command trimcrds drops the descriptions that CRDs inherit from Kubernetes' own types. With them, a
// CRD that embeds pod settings exceeds the annotation in which `kubectl apply` records it.
// It also narrows quantities and ports to what the manager can decode.
//
//	trimcrds API_DIR CRD_DIR
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/yaml"
)

const (
	annotationLimit = 256 << 10
	// controller-gen's pattern admits 1e1.5, which cannot be decoded, and 1e-999999999, whose decoding
	// does not end. One such resource would stop the manager's cache for every namespace.
	quantityPattern = `^[+-]?([0-9]{1,40}(\.[0-9]{0,40})?|\.[0-9]{1,40})([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,2})?$`
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: trimcrds API_DIR CRD_DIR")
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(apiDir, crdDir string) error {
	ownComments, err := commentLines(apiDir)
	if err != nil {
		return err
	}
	crds, err := filepath.Glob(filepath.Join(crdDir, "*.yaml"))
	if err != nil {
		return err
	}
	for _, path := range crds {
		if err := trimFile(path, ownComments); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

func commentLines(apiDir string) (map[string]bool, error) {
	paths, err := filepath.Glob(filepath.Join(apiDir, "*", "*.go"))
	if err != nil {
		return nil, err
	}
	lines := map[string]bool{}
	for _, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(string(source)) {
			if comment, ok := strings.CutPrefix(strings.TrimSpace(line), "//"); ok {
				lines[strings.TrimSpace(comment)] = true
			}
		}
	}
	return lines, nil
}

func trimFile(path string, ownComments map[string]bool) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var crd any
	if err := yaml.Unmarshal(text, &crd); err != nil {
		return err
	}
	trim(crd, ownComments)
	applied, err := json.Marshal(crd)
	if err != nil {
		return err
	}
	if len(applied) >= annotationLimit {
		return fmt.Errorf("%d bytes is more than the %d that `kubectl apply` can record; make a large field schemaless", len(applied), annotationLimit)
	}
	if text, err = yaml.JSONToYAML(applied); err != nil {
		return err
	}
	return os.WriteFile(path, append([]byte("---\n"), text...), 0o644)
}

func trim(node any, ownComments map[string]bool) {
	switch node := node.(type) {
	case map[string]any:
		description, described := node["description"].(string)
		firstLine, _, _ := strings.Cut(description, "\n")
		if described && !ownComments[firstLine] {
			delete(node, "description")
		}
		if pattern, _ := node["pattern"].(string); strings.Contains(pattern, "[KMGTPE]i") {
			node["pattern"] = quantityPattern
		} else if pattern == "" && node["x-kubernetes-int-or-string"] == true {
			node["minimum"], node["maximum"] = math.MinInt32, math.MaxInt32
		}
		for _, child := range node {
			trim(child, ownComments)
		}
	case []any:
		for _, child := range node {
			trim(child, ownComments)
		}
	}
}
