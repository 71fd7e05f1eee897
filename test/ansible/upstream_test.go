package ansible

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"majordomo/test/ansible/rig"
	"majordomo/test/controlplane"
	"majordomo/test/machine"
)

// TestSameAsUpstream runs public operators under both programs, each on a new API server, and
// compares every object. It takes minutes, and needs upstream's fixed ports 8888 and 5050.
func TestSameAsUpstream(t *testing.T) {
	peers := rig.Peers(machine.Require(t, "ANSIBLE_PEERS"))
	for _, public := range rig.PublicOperators {
		t.Run(public.Name, func(t *testing.T) {
			var ours, theirs map[string]snapshot
			t.Run("upstream", func(t *testing.T) { theirs = masked(t, underUpstream(t, peers, public)) })
			t.Run("ours", func(t *testing.T) { ours = masked(t, live(t, peers, public, false)) })
			if diff := cmp.Diff(theirs, ours); diff != "" || len(ours["settled"]) < 3 {
				t.Errorf("-upstream +ours:\n%s", diff)
			}
			t.Logf("%d objects when settled, %d after deletion", len(ours["settled"]), len(ours["deleted"]))
		})
	}
}

// A snapshot holds objects by kind, namespace and name.
type snapshot map[string]map[string]any

// underUpstream keeps its slow result in the folder ANSIBLE_RECORDINGS, if that is set, and reuses it.
func underUpstream(t *testing.T, peers rig.Peers, public rig.Public) []byte {
	folder := machine.Setting("ANSIBLE_RECORDINGS")
	if folder == "" {
		return live(t, peers, public, true)
	}
	path := filepath.Join(folder, public.Name+".json")
	if states, err := os.ReadFile(path); err == nil {
		t.Log("recorded earlier:", path)
		return states
	}
	states := live(t, peers, public, true)
	if err := errors.Join(os.MkdirAll(folder, 0o755), os.WriteFile(path, states, 0o600)); err != nil {
		t.Fatal(err)
	}
	return states
}

// live takes the sample through a first run, a restart of the operator, and deletion. It returns
// the snapshots "settled" and "deleted", as JSON.
func live(t *testing.T, peers rig.Peers, public rig.Public, upstream bool) []byte {
	folder, sample, err := peers.Open(public)
	if err != nil {
		t.Fatal(err)
	}
	server := controlplane.Start(t, func(e *envtest.Environment) {
		if e.CRDDirectoryPaths = []string{filepath.Join(folder, public.CRDs)}; public.OldDialect {
			e.CRDDirectoryPaths, e.CRDs = nil, append(e.CRDs, rig.CRD(sample.GroupVersionKind()))
		}
	})
	c, err := client.New(server.Config, client.Options{})
	s := space{T: t, client: c, name: "default"}
	s.check(err)
	options := rig.Options{
		Ansible: peers.Ansible(), Project: folder, Kubeconfig: server.Kubeconfig(t), Arguments: []string{"--watches-file=" + public.Watches},
		Env: rig.PublicEnvironment(folder),
	}
	if !upstream {
		options.Arguments = append(options.Arguments, "--user-metrics-port=5050")
	} else if options.Upstream = peers.Program(); public.OldDialect {
		options.Arguments = []string{"--watches-file=" + s.adapt(folder, public.Watches)}
	}
	t.Cleanup(func() { os.Remove("/tmp/metricsbumped") }) // upstream's test operator leaves it

	before := s.snapshot(server, nil)
	sample.SetNamespace(s.name)
	s.check(c.Create(t.Context(), sample))
	// What the second run changes does not depend on how many runs the first one set off.
	completion := ""
	for i := range 2 {
		operator := startOperator(t, options)
		rig.Eventually(t, "a run to succeed", func() bool {
			s.check(c.Get(t.Context(), client.ObjectKeyFromObject(sample), sample))
			if failure := rig.Condition(sample, "Failure"); failure["status"] == "True" {
				t.Fatal(failure["message"])
			}
			return rig.Completion(sample) > completion
		})
		if completion = rig.Completion(sample); i == 0 {
			operator.Stop()
		}
	}
	states := map[string]snapshot{}
	rig.Eventually(t, "a snapshot between two runs", func() bool {
		version := sample.GetResourceVersion()
		states["settled"] = s.snapshot(server, before)
		s.check(c.Get(t.Context(), client.ObjectKeyFromObject(sample), sample))
		return sample.GetResourceVersion() == version && rig.Completion(sample) != ""
	})
	s.check(c.Delete(t.Context(), sample))
	rig.Eventually(t, "the resource to go", func() bool { return c.Get(t.Context(), client.ObjectKeyFromObject(sample), sample) != nil })
	states["deleted"] = s.snapshot(server, before)
	text, err := json.Marshal(states)
	s.check(err)
	return text
}

// adapt writes watches with what today's upstream lacks: the paths of the project, and `meta`.
func (s space) adapt(folder, watches string) string {
	text, err := os.ReadFile(filepath.Join(folder, watches))
	path := filepath.Join(s.TempDir(), "watches.yaml")
	adapted := strings.ReplaceAll(string(text), "/opt/ansible", folder) + "\n  vars: {meta: '{{ ansible_operator_meta }}'}\n"
	s.check(errors.Join(err, os.WriteFile(path, []byte(adapted), 0o600)))
	return path
}

// chosenAtRandom matches what the API server or a role picks anew each time: IDs, times, addresses and Kiali's key.
var chosenAtRandom = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4}-\d\d-\d\dT[\d:.+]+Z?|10\.0\.0\.\d+|"key":"[\w+/]{43}="|\w{3} \w{3} +\d+ [\d:]{8} \w+ \d{4}|"duration":"[^"]*"`)

func (s space) snapshot(server controlplane.Plane, except snapshot) snapshot {
	groups, err := discovery.NewDiscoveryClientForConfigOrDie(server.Config).ServerPreferredResources()
	s.check(err)
	objects := snapshot{}
	for _, group := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "watch"}}, groups) {
		for _, resource := range group.APIResources {
			list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": group.GroupVersion, "kind": resource.Kind + "List"}}
			s.check(s.client.List(s.Context(), list))
			for _, object := range list.Items {
				key := resource.Kind + " " + client.ObjectKeyFromObject(&object).String()
				if except[key] != nil || resource.Kind == "IPAddress" || resource.Kind == "Event" || object.GetNamespace() == "kube-system" {
					continue
				}
				object.SetManagedFields(nil)
				object.SetResourceVersion("")
				objects[key] = object.Object
			}
		}
	}
	return objects
}

func masked(t *testing.T, text []byte) (states map[string]snapshot) {
	if err := json.Unmarshal(chosenAtRandom.ReplaceAllFunc(text, mask), &states); err != nil {
		t.Fatal(err)
	}
	return states
}

func mask(match []byte) []byte {
	if name, _, isField := strings.Cut(string(match), `":"`); isField {
		return []byte(name + `":"*"`)
	}
	return []byte("*")
}
