// Package kubernetes runs agents as pods.
package kubernetes

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"majordomo/api/v1alpha2"
	"majordomo/internal/agents"
)

// NewClient returns a client whose rate limit lets a burst of agents through at once.
func NewClient(config *rest.Config) (corev1client.CoreV1Interface, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Burst, config.RateLimiter = 100, 500, nil
	return corev1client.NewForConfig(config)
}

// Backend implements agents.Backend. Each agent is a pod and a Secret of the same name.
type Backend struct {
	Client           corev1client.CoreV1Interface
	Namespace        string
	PoolID, PoolName string
	Spec             *v1alpha2.PodAgents
	// JenkinsURL and Image apply where Spec names none.
	JenkinsURL, Image string
	OpenShift         bool
}

// Prepare asks the API server whether it would take an agent, which tests admission rules as well.
func (b *Backend) Prepare(ctx context.Context) error {
	return b.create(ctx, agents.NamePrefix(b.PoolName)+"-dry-run", "none", metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
}

// Create implements agents.Backend.
func (b *Backend) Create(ctx context.Context, name, secret string) error {
	return b.create(ctx, name, secret, metav1.CreateOptions{})
}

// create makes the Secret first: the kubelet would wait seconds before looking for it again.
func (b *Backend) create(ctx context.Context, name, secret string, options metav1.CreateOptions) error {
	pod, err := b.pod(name)
	if err != nil {
		return err
	}
	if _, err := b.Client.Secrets(b.Namespace).Create(ctx, b.secret(name, secret), options); err != nil {
		return b.explain(err)
	}
	_, err = b.Client.Pods(b.Namespace).Create(ctx, pod, options)
	return b.explain(err)
}

type deleter[T metav1.Object] interface {
	Get(context.Context, string, metav1.GetOptions) (T, error)
	Delete(context.Context, string, metav1.DeleteOptions) error
}

func deleteOwned[T metav1.Object](ctx context.Context, client deleter[T], name, poolID string) error {
	object, err := client.Get(ctx, name, metav1.GetOptions{})
	if err == nil && object.GetLabels()[OwnerLabel] == poolID {
		err = client.Delete(ctx, name, *metav1.NewPreconditionDeleteOptions(string(object.GetUID())))
	}
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// Delete implements agents.Backend.
func (b *Backend) Delete(ctx context.Context, name string) error {
	if err := deleteOwned[*corev1.Pod](ctx, b.Client.Pods(b.Namespace), name, b.PoolID); err != nil {
		return b.explain(err)
	}
	return b.explain(deleteOwned[*corev1.Secret](ctx, b.Client.Secrets(b.Namespace), name, b.PoolID))
}

func (b *Backend) ours() metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: OwnerLabel + "=" + b.PoolID}
}

// Survey reads no cache, so a pod that is not listed is absent.
func (b *Backend) Survey(ctx context.Context, inspect []string) (map[string]agents.Workload, error) {
	pods, err := b.Client.Pods(b.Namespace).List(ctx, b.ours())
	if err != nil {
		return nil, b.explain(err)
	}
	secrets, err := b.Client.Secrets(b.Namespace).List(ctx, b.ours())
	if err != nil {
		return nil, b.explain(err)
	}
	found := map[string]agents.Workload{}
	for _, secret := range secrets.Items {
		found[secret.Name] = agents.Workload{}
	}
	for _, name := range inspect {
		found[name] = agents.Workload{Health: agents.Absent}
	}
	for i := range pods.Items {
		found[pods.Items[i].Name] = health(&pods.Items[i])
	}
	return found, nil
}

// Release implements agents.Backend: pods share nothing.
func (*Backend) Release(context.Context) error { return nil }

// Watch implements agents.Watcher. The end of a watch counts as a change, since some may be missed.
func (b *Backend) Watch(ctx context.Context, changed func()) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		defer changed()
		events, err := b.Client.Pods(b.Namespace).Watch(ctx, b.ours())
		if err != nil {
			return
		}
		defer events.Stop()
		for range events.ResultChan() {
			changed()
		}
	}, 5*time.Second)
}

func (b *Backend) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case apierrors.IsUnauthorized(err):
		return agents.Problemf(agents.ReasonBadKey, "the cluster refused our credentials; renew them")
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), "exceeded quota"):
		return agents.Problemf(agents.ReasonQuotaExceeded, "%v; raise the quota, or lower the pool's max", err)
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), " cannot "):
		return agents.Problemf(agents.ReasonForbidden, "%v; allow get, list, watch, create and delete on pods and Secrets in namespace %s", err, b.Namespace)
	case apierrors.IsForbidden(err), apierrors.IsInvalid(err), apierrors.IsBadRequest(err), apierrors.IsNotFound(err):
		return agents.Problemf(agents.ReasonRefused, "%v; correct spec.pod", err)
	}
	return agents.Problemf(agents.ReasonBackendUnreachable, "the cluster cannot be reached, so no agent is added or removed: %v", err)
}
