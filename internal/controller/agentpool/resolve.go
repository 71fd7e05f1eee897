package agentpool

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/api/v1alpha2"
	"majordomo/internal/agents"
	"majordomo/internal/agents/controlplane"
	"majordomo/internal/agents/kubernetes"
	"majordomo/internal/instance"
	"majordomo/internal/podguard"
)

const (
	reasonJenkinsNotFound     = "JenkinsNotFound"
	reasonJenkinsSuspended    = "JenkinsSuspended"
	reasonKeyMissing          = "KeyMissing"
	reasonNamespaceNotAllowed = "NamespaceNotAllowed"
)

// A builtBackend is kept while its inputs stay the same, since a new one is checked and surveyed afresh.
type builtBackend struct {
	agents.Backend
	inputs string
	// key is kept for a Secret that is deleted, as with its namespace, before the agents are.
	key, keyVersion string
}

// resolve gives even an invalid pool its back end where it can, so that its agents are cleaned up.
func (r *reconciler) resolve(ctx context.Context, f *fleet, resource *v1alpha2.AgentPool, s surroundings) (agents.Pool, error) {
	pool := agents.NewPool(idPrefix+string(resource.UID), resource)
	if resource.Namespace == r.BarredNamespace {
		pool.Problem = agents.Problemf(reasonNamespaceNotAllowed, "a pool in the manager's namespace could use the manager's Secrets and pose as its pods; "+
			"move it to another, or start the manager with --allow-own-namespace, without which its agents cannot be removed either")
		return pool, nil
	}
	errs := agents.ValidateInCluster(resource)
	if len(errs) == 0 {
		errs = agents.GuardPod(resource.Spec.Pod, s.protected)
	}
	if len(errs) > 0 {
		pool.Problem = agents.Problemf(agents.ReasonInvalidSpec, "%v", errs.ToAggregate())
	}

	built := f.backends[pool.ID]
	var problem *agents.Problem
	var err error
	switch spec := resource.Spec.DeepCopy(); {
	case spec.Pod != nil:
		problem = r.buildPods(&built, &pool, resource.Namespace, spec.Pod, s.jenkinsURL)
	case spec.ControlPlane != nil:
		problem, err = r.buildWorkloads(ctx, &built, &pool, resource.Namespace, spec.ControlPlane)
	}
	f.backends[pool.ID] = built
	pool.Backend, pool.Problem = built.Backend, cmp.Or(pool.Problem, problem, s.problem)
	return pool, err
}

func (r *reconciler) buildPods(built *builtBackend, pool *agents.Pool, own string, spec *v1alpha2.PodAgents, jenkinsURL string) *agents.Problem {
	namespace := cmp.Or(spec.Namespace, own)
	if consent := own + ":" + namespace; namespace != own && !slices.Contains(r.Platform.AgentNamespaces, consent) {
		return agents.Problemf(reasonNamespaceNotAllowed, "pods in namespace %s need an administrator's consent; add %s to the chart's operator.agentNamespaces (the manager's --agent-namespaces)", namespace, consent)
	}
	if inputs := agents.Digest(spec, jenkinsURL); inputs != built.inputs {
		built.inputs, built.Backend = inputs, &kubernetes.Backend{
			Client: r.pods, Namespace: namespace, PoolID: pool.ID, PoolName: pool.Name, Spec: spec,
			JenkinsURL: jenkinsURL, Image: r.Platform.AgentImage, OpenShift: r.Platform.OpenShift,
		}
	}
	return nil
}

func (r *reconciler) buildWorkloads(ctx context.Context, built *builtBackend, pool *agents.Pool, namespace string, spec *v1alpha2.ControlPlaneAgents) (problem *agents.Problem, err error) {
	if ref := spec.APIKey.SecretKeyRef; agents.MayRead(&spec.APIKey) {
		problem, err = r.readKey(ctx, built, client.ObjectKey{Namespace: namespace, Name: ref.Name}, ref.Key)
	}
	if inputs := agents.Digest(spec, built.key); inputs != built.inputs && built.key != "" {
		built.inputs, built.Backend = inputs, &controlplane.Backend{
			Client: controlplane.NewClient(controlplane.Endpoint(), built.key), PoolID: pool.ID, PoolName: pool.Name, Spec: spec, Image: r.Platform.AgentImage,
		}
	}
	return problem, err
}

// readKey asks the API server only when the cached metadata shows another version of the Secret.
func (r *reconciler) readKey(ctx context.Context, built *builtBackend, name client.ObjectKey, entry string) (*agents.Problem, error) {
	version := func(secret client.Object) string { return name.Name + "/" + entry + "/" + secret.GetResourceVersion() }
	cached := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
	if r.client.Get(ctx, name, cached) == nil && version(cached) == built.keyVersion {
		return nil, nil
	}
	secret := &corev1.Secret{}
	if err := r.live.Get(ctx, name, secret); apierrors.IsNotFound(err) {
		return agents.Problemf(reasonKeyMissing, "there is no Secret %s; create it, with the API key under %s", name.Name, entry), nil
	} else if err != nil {
		return nil, err
	}
	if secret.Labels[instance.WatchLabel] != "true" || !metav1.HasLabel(secret.ObjectMeta, podguard.KeyLabel) {
		before := secret.DeepCopy()
		metav1.SetMetaDataLabel(&secret.ObjectMeta, instance.WatchLabel, "true")
		metav1.SetMetaDataLabel(&secret.ObjectMeta, podguard.KeyLabel, "true")
		if err := r.client.Patch(ctx, secret, client.MergeFrom(before)); err != nil {
			return nil, err
		}
	}
	key := strings.TrimSpace(strings.TrimPrefix(string(secret.Data[entry]), "\ufeff"))
	if key == "" || strings.ContainsFunc(key, unicode.IsControl) {
		return agents.Problemf(agents.ReasonBadKey, "Secret %s must hold the API key under %s, alone on one line", name.Name, entry), nil
	}
	built.key, built.keyVersion = key, version(secret)
	return nil, nil
}
