package rig

import (
	"path/filepath"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// A Public is somebody else's operator. Its paths lie in its repository.
type Public struct {
	Name, Folder, Watches, Sample string
	// CRDs is a folder or a file. The older operators have none that today's Kubernetes takes.
	CRDs string
	// Spec is for a sample that has none.
	Spec map[string]any
	// OldDialect operators run under upstream's program only with their watches adapted.
	OldDialect bool
}

// PublicOperators are those that the comparison and the benchmark run.
var PublicOperators = []Public{
	{Name: "upstream's test operator", Folder: "ansible-operator-plugins/testdata/memcached-molecule-operator", Watches: "watches.yaml",
		Sample: "config/samples/cache_v1alpha1_memcached.yaml", CRDs: "config/crd/bases"},
	{Name: "prometheus-exporter-operator", Folder: "prometheus-exporter-operator", Watches: "watches.yaml",
		Sample: "config/samples/monitoring_v1alpha1_prometheusexporter.yaml", CRDs: "config/crd/bases"},
	{Name: "kiali-operator", Folder: "kiali-operator", Watches: "watches-k8s.yaml",
		Sample: "deploy/kiali/kiali_cr_minimal.yaml", CRDs: "crd-docs/crd/kiali.io_kialis.yaml",
		Spec: map[string]any{"deployment": map[string]any{"image_version": "v2.22"}}},
	{Name: "mcrouter-operator", Folder: "mcrouter-operator", Watches: "watches.yaml",
		Sample: "deploy/crds/mcrouter_v1alpha3_mcrouter_cr.yaml", OldDialect: true},
	{Name: "mariadb-operator", Folder: "mariadb-operator", Watches: "watches.yaml",
		Sample: "deploy/crds/mariadb_v1alpha1_mariadb_cr.yaml", OldDialect: true},
}

// PublicEnvironment is what their images and Deployments would set. All but the first are Kiali's.
func PublicEnvironment(folder string) []string {
	return []string{
		"ANSIBLE_ROLES_PATH=" + filepath.Join(folder, "roles"),
		"POD_NAMESPACE=default", "POD_NAME=absent", "ALLOW_ALL_ACCESSIBLE_NAMESPACES=true", "ALLOW_AD_HOC_KIALI_IMAGE=true",
	}
}

// Open returns an operator's folder and its sample resource.
func (p Peers) Open(operator Public) (folder string, sample *unstructured.Unstructured, err error) {
	folder = filepath.Join(string(p), "sources", operator.Folder)
	sample, err = ReadObject(folder, operator.Sample)
	if err == nil && operator.Spec != nil {
		sample.Object["spec"] = operator.Spec
	}
	return folder, sample, err
}
