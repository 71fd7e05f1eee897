// Package agents gives a Jenkins build agents on demand.
//
// Plan decides, from what Jenkins and the back ends show; a Provisioner observes and acts. Nothing
// is recorded but the marks on nodes and the tags on workloads, so a crash heals by looking again.
package agents

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"majordomo/api/v1alpha2"
)

const (
	// DefaultImage is the agent's image unless the pool or the manager names another.
	DefaultImage = "jenkins/inbound-agent:jdk21"
	// WorkDir is the agent's root directory in the stock image.
	WorkDir = "/home/jenkins/agent"

	// Control Plane takes workload names of at most 49 characters.
	maxPrefixLength = 38
	suffixLength    = 10
)

// Pool is an AgentPool with its defaults filled in.
type Pool struct {
	// ID marks the pool's nodes and workloads. No two pools anywhere share one.
	ID   string
	Name string
	// Generation is that of the resource, and comes back in the pool's Status.
	Generation int64
	// Revision changes when running agents no longer match the spec.
	Revision string

	Labels     []string
	Unlabelled bool
	WorkDir    string
	Executors  int
	SingleUse  bool
	Warm, Max  int
	Priority   int

	IdleTimeout, ConnectTimeout, Cooldown time.Duration

	// Draining pools start no agent and take no new build.
	Draining bool
	// Problem keeps the pool from growing. Its agents are still looked after.
	Problem *Problem
	// Backend is nil if Problem kept it from being built.
	Backend Backend
}

// NewPool reads a resource. The caller adds the back end.
func NewPool(id string, resource *v1alpha2.AgentPool) Pool {
	spec := &resource.Spec
	executors := int(ptr.Deref(spec.Executors, 1))
	pool := Pool{
		ID:             id,
		Name:           resource.Name,
		Generation:     resource.Generation,
		Labels:         spec.Labels,
		Unlabelled:     spec.AllowJobsWithoutLabels || len(spec.Labels) == 0,
		WorkDir:        workDir(spec),
		Executors:      executors,
		SingleUse:      !ptr.Deref(spec.Reuse, executors > 1),
		Warm:           int(spec.Warm),
		Max:            int(ptr.Deref(spec.Max, 50)),
		Priority:       int(spec.Priority),
		IdleTimeout:    durationOr(spec.IdleTimeout, 3*time.Minute),
		ConnectTimeout: durationOr(spec.ConnectTimeout, 10*time.Minute),
		Cooldown:       durationOr(spec.Cooldown, 0),
		Draining:       resource.DeletionTimestamp != nil,
	}
	workload := spec.ControlPlane.DeepCopy()
	if workload != nil {
		workload.APIKey = v1alpha2.SecretSource{}
	}
	pool.Revision = Digest(pool.Labels, pool.Unlabelled, pool.Executors, pool.SingleUse, spec.Pod, workload)
	return pool
}

func durationOr(value *metav1.Duration, fallback time.Duration) time.Duration {
	if value == nil {
		return fallback
	}
	return value.Duration
}

func workDir(spec *v1alpha2.AgentPoolSpec) string {
	const variable = "JENKINS_AGENT_WORKDIR"
	if spec.ControlPlane != nil {
		return cmp.Or(spec.ControlPlane.Env[variable], WorkDir)
	}
	if template, err := PodTemplate(spec.Pod); err == nil {
		for _, env := range AgentContainer(&template.Spec).Env {
			if env.Name == variable {
				return cmp.Or(env.Value, WorkDir)
			}
		}
	}
	return WorkDir
}

// Digest is a short hash of values that encode as JSON.
func Digest(values ...any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(values)
	return hex.EncodeToString(hash.Sum(nil)[:10])
}

var unfitForNames = regexp.MustCompile(`^[^a-z]+|[^a-z0-9]+`)

// NamePrefix makes a pool's name fit to start the name of a node, a pod and a workload.
func NamePrefix(pool string) string {
	prefix := strings.TrimLeft(unfitForNames.ReplaceAllString(strings.ToLower(pool), "-"), "-")
	return cmp.Or(strings.TrimRight(prefix[:min(len(prefix), maxPrefixLength)], "-"), "agent")
}

// newAgentName never repeats itself: Jenkins derives an agent's secret from its name alone.
func newAgentName(pool string) string {
	return NamePrefix(pool) + "-" + strings.ToLower(rand.Text()[:suffixLength])
}

// Environment is what the stock image needs to connect, but for JENKINS_SECRET. A pool may override it.
func Environment(jenkinsURL string) map[string]string {
	return map[string]string{
		"JENKINS_URL":           jenkinsURL,
		"JENKINS_WEB_SOCKET":    "true",
		"JENKINS_AGENT_WORKDIR": WorkDir,
		"REMOTING_OPTS":         "-noReconnectAfter 10m",
	}
}
