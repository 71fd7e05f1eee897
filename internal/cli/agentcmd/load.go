package agentcmd

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"majordomo/api/v1alpha2"
	"majordomo/internal/agents"
	"majordomo/internal/agents/controlplane"
	"majordomo/internal/agents/jenkins"
	"majordomo/internal/agents/kubernetes"
	"majordomo/internal/cli/cluster"
	"majordomo/internal/cli/command"
	"majordomo/internal/manifest"
)

// poolFlags say where the pools are.
type poolFlags struct {
	files   []string
	cluster *cluster.Flags
}

func addPoolFlags(cmd *cobra.Command) *poolFlags {
	flags := &poolFlags{cluster: cluster.AddFlags(cmd)}
	cmd.Args = cobra.NoArgs
	cmd.Flags().StringArrayVarP(&flags.files, "filename", "f", nil, "a file of AgentPools, or - for standard input; can be repeated")
	_ = cmd.MarkFlagRequired("filename")
	return flags
}

// A declaration is a pool as its file has it.
type declaration struct {
	*v1alpha2.AgentPool
	document *manifest.Document
	folder   string
	problems manifest.Problems
}

func (f *poolFlags) read(cmd *cobra.Command) ([]*declaration, error) {
	var declared []*declaration
	seen := map[string]bool{}
	for _, path := range f.files {
		file, err := command.Open(cmd, path)
		if err != nil {
			return nil, err
		}
		documents, err := manifest.Read(path, file)
		_ = file.Close()
		if err != nil {
			return nil, err
		}
		for _, document := range documents {
			if !strings.EqualFold(document.Kind, "AgentPool") {
				continue
			}
			d := declare(document, filepath.Dir(path))
			if key := d.jenkinsURL() + " " + d.Name; seen[key] {
				d.refuse("metadata.name", "another pool of this Jenkins has the same name; rename one")
			} else {
				seen[key] = true
			}
			declared = append(declared, d)
		}
	}
	if len(declared) == 0 {
		return nil, fmt.Errorf("there is no AgentPool in %s; majordomo agents import writes some from the Control Plane plugin's settings", strings.Join(f.files, ", "))
	}
	return declared, nil
}

func declare(document *manifest.Document, folder string) *declaration {
	d := &declaration{AgentPool: &v1alpha2.AgentPool{}, document: document, folder: folder}
	d.problems = append(document.Decode(d.AgentPool), document.Locate(agents.ValidateStandalone(d.AgentPool))...)
	if document.APIVersion != v1alpha2.GroupVersion.String() {
		d.refuse("apiVersion", "write "+v1alpha2.GroupVersion.String())
	}
	d.problems.Sort()
	return d
}

func (d *declaration) refuse(field, message string) {
	d.problems = append(d.problems, d.document.Problem(field, message))
}

func (d *declaration) jenkinsURL() string { return strings.TrimRight(d.Spec.Jenkins.URL, "/") }

// id tells this pool's agents from all others. A provisioner removes the workloads that it finds no
// node for, and the nodes that it finds no workload for, so all that says where it looks is part of it.
func (d *declaration) id(agentsURL string, place ...string) string {
	plain := func(address string) string { return strings.ToLower(strings.TrimRight(address, "/")) }
	return "file-" + agents.Digest(plain(d.Spec.Jenkins.URL), plain(agentsURL), place, d.Name)
}

func (d *declaration) remote(log *slog.Logger) (*jenkins.Remote, error) {
	token, err := d.secret("spec.jenkins.token", d.Spec.Jenkins.Token)
	return &jenkins.Remote{URL: d.jenkinsURL(), User: d.Spec.Jenkins.User, Token: token, Log: log}, err
}

func (d *declaration) workloads() (*controlplane.Backend, error) {
	spec := d.Spec.ControlPlane
	key, err := d.secret("spec.controlPlane.apiKey", &spec.APIKey)
	return &controlplane.Backend{
		Client: controlplane.NewClient(controlplane.Endpoint(), key), PoolID: d.id(spec.JenkinsURL, spec.Org, spec.GVC), PoolName: d.Name, Spec: spec,
	}, err
}

func (f *poolFlags) pods(d *declaration) (*kubernetes.Backend, error) {
	target, err := f.cluster.Connect()
	if err != nil {
		return nil, fmt.Errorf("pool %s runs pods: %w", d.Name, err)
	}
	spec := d.Spec.Pod
	namespace := cmp.Or(spec.Namespace, d.Namespace, target.Namespace)
	client, err := kubernetes.NewClient(target.Config)
	return &kubernetes.Backend{
		Client: client, Namespace: namespace, PoolID: d.id(cmp.Or(spec.JenkinsURL, d.Spec.Jenkins.URL), namespace),
		PoolName: d.Name, Spec: spec, JenkinsURL: d.Spec.Jenkins.URL,
	}, err
}

func (f *poolFlags) pool(d *declaration) (pool agents.Pool, err error) {
	if d.Spec.ControlPlane != nil {
		backend, err := d.workloads()
		pool = agents.NewPool(backend.PoolID, d.AgentPool)
		pool.Backend = backend
		return pool, err
	}
	backend, err := f.pods(d)
	if err == nil {
		pool = agents.NewPool(backend.PoolID, d.AgentPool)
		pool.Backend = backend
	}
	return pool, err
}

// A fleet is one Jenkins with its pools.
type fleet struct {
	remote *jenkins.Remote
	pools  []agents.Pool
}

func (f *poolFlags) load(cmd *cobra.Command, log *slog.Logger) (map[string]*fleet, error) {
	declared, err := f.read(cmd)
	if err != nil {
		return nil, err
	}
	fleets := map[string]*fleet{}
	var errs []error
	for _, d := range declared {
		if err := d.problems.Err(); err != nil {
			errs = append(errs, err)
			continue
		}
		remote, remoteErr := d.remote(log)
		pool, err := f.pool(d)
		errs = append(errs, remoteErr, err)
		if fleets[remote.URL] == nil {
			fleets[remote.URL] = &fleet{remote: remote}
		}
		fleets[remote.URL].pools = append(fleets[remote.URL].pools, pool)
	}
	return fleets, errors.Join(errs...)
}
