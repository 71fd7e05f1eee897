// Package agentpool reconciles AgentPool resources. It runs one provisioner for each Jenkins that
// has pools, hands it their specs, and writes back what it reports.
package agentpool

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"majordomo/api/v1alpha2"
	"majordomo/internal/agents/kubernetes"
	"majordomo/internal/instance"
)

// Options are the manager's settings that concern pools.
type Options struct {
	Platform instance.Platform
	// BarredNamespace is the manager's own, where a pod or a Secret could reach beyond the namespace.
	BarredNamespace string
}

// A request names a Jenkins, and stands for all its pools: they are planned together.
type reconciler struct {
	Options
	client client.Client
	live   client.Reader
	config *rest.Config
	pods   corev1client.CoreV1Interface
	events events.EventRecorder
	log    *slog.Logger

	// These are set once this manager leads.
	leading context.Context
	queue   workqueue.TypedRateLimitingInterface[ctrl.Request]

	mu     sync.Mutex
	fleets map[client.ObjectKey]*fleet
}

// Setup adds the reconciler of AgentPool resources to the manager.
func Setup(manager ctrl.Manager, options Options) error {
	for _, consent := range options.Platform.AgentNamespaces {
		if from, to, _ := strings.Cut(consent, ":"); from == "" || to == "" {
			return fmt.Errorf("--agent-namespaces has %q; write FROM:TO to let pools in FROM run pods in TO", consent)
		}
	}
	pods, err := kubernetes.NewClient(manager.GetConfig())
	if err != nil {
		return err
	}
	r := &reconciler{
		Options: options, client: manager.GetClient(), live: manager.GetAPIReader(), config: manager.GetConfig(), pods: pods,
		events: manager.GetEventRecorder("jenkins-operator"), log: slog.New(logr.ToSlogHandler(manager.GetLogger().WithName("agents"))),
		fleets: map[client.ObjectKey]*fleet{},
	}
	if err := metrics.Registry.Register(collector{r}); err != nil {
		return err
	}
	specChanged := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	return ctrl.NewControllerManagedBy(manager).Named("agentpool").
		WithOptions(controller.Options{
			MaxConcurrentReconciles: 4,
			RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](50*time.Millisecond, 30*time.Second),
			ReconciliationTimeout:   time.Minute,
		}).
		WatchesRawSource(source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
			r.leading, r.queue = ctx, queue
			return nil
		})).
		Watches(&v1alpha2.AgentPool{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, pool client.Object) []ctrl.Request {
			return []ctrl.Request{{NamespacedName: jenkinsOf(pool.(*v1alpha2.AgentPool))}}
		}), specChanged).
		Watches(&v1alpha2.Jenkins{}, handler.EnqueueRequestsFromMapFunc(r.fleetsNear), specChanged).
		WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(r.fleetsNear)).
		Complete(r)
}

func jenkinsOf(pool *v1alpha2.AgentPool) client.ObjectKey {
	return client.ObjectKey{Namespace: pool.Namespace, Name: pool.Spec.Jenkins.Name}
}

// fleetsNear asks for a pass over each Jenkins with pools in an object's namespace.
func (r *reconciler) fleetsNear(ctx context.Context, object client.Object) (requests []ctrl.Request) {
	var pools v1alpha2.AgentPoolList
	_ = r.client.List(ctx, &pools, client.InNamespace(object.GetNamespace()), client.UnsafeDisableDeepCopy)
	for i := range pools.Items {
		requests = append(requests, ctrl.Request{NamespacedName: jenkinsOf(&pools.Items[i])})
	}
	return requests
}
