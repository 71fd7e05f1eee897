package agentpool

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/api/v1alpha2"
	"majordomo/internal/agents"
	"majordomo/internal/agents/jenkins"
	"majordomo/internal/bundle"
	"majordomo/internal/podaccess"
)

// By then, agents have stopped trying to reconnect, and no Pipeline could resume on them.
const suspensionGrace = 10 * time.Minute

// managedJenkins reaches a resource's Jenkins through its bridge.
type managedJenkins struct {
	jenkins.Client
	cache client.Reader
	key   client.ObjectKey
}

func (r *reconciler) newManagedJenkins(key client.ObjectKey) managedJenkins {
	transport := podaccess.Pod{Config: r.config, Namespace: key.Namespace, Name: bundle.PodName(key.Name)}.HTTPClient().Transport
	if pooled, ok := transport.(*http.Transport); ok {
		pooled.MaxIdleConnsPerHost, pooled.IdleConnTimeout = 16, time.Hour // each new connection is a new port-forward
	}
	token := func(ctx context.Context) (string, error) {
		var keys corev1.Secret
		err := r.live.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: bundle.KeysName(key.Name)}, &keys)
		return string(keys.Data[bundle.BridgeTokenKey]), err
	}
	return managedJenkins{Client: jenkins.Client{Caller: &jenkins.Bridge{Transport: transport, Token: token}}, cache: r.client, key: key}
}

// State tells a Jenkins that is gone, whose agents must go too, from one that only cannot be reached.
func (j managedJenkins) State(ctx context.Context, query agents.Query) (*agents.State, error) {
	var pod corev1.Pod
	err := j.cache.Get(ctx, client.ObjectKey{Namespace: j.key.Namespace, Name: bundle.PodName(j.key.Name)}, &pod)
	ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	switch {
	case ready:
		return j.Client.State(ctx, query)
	case apierrors.IsNotFound(err) && j.gone(ctx):
		select {
		case <-ctx.Done():
		case <-time.After(min(query.Wait.Duration(), time.Second)):
		}
		return &agents.State{Ready: true}, nil
	}
	return nil, fmt.Errorf("its pod is not ready; see kubectl describe jenkins %s", j.key.Name)
}

func (j managedJenkins) gone(ctx context.Context) bool {
	var resource v1alpha2.Jenkins
	if err := j.cache.Get(ctx, j.key, &resource); err != nil || !resource.Spec.Suspend {
		return apierrors.IsNotFound(err)
	}
	for _, condition := range resource.Status.Conditions {
		if time.Since(condition.LastTransitionTime.Time) < suspensionGrace {
			return false
		}
	}
	return true
}
