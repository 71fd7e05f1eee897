package jenkins

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
	"majordomo/internal/instance"
	"majordomo/internal/notify"
)

const (
	fieldOwner = "majordomo"
	// ownerIndex finds objects by the Jenkins in their label, and referenceIndex resources by what they name.
	ownerIndex     = "jenkins"
	referenceIndex = "references"
	workers        = 16
)

// Options is what an administrator decides.
type Options struct {
	Platform instance.Platform
	// BindableRoles may be named in spec.roles whatever they grant, as Kind/name.
	BindableRoles []string
	// BarredNamespace is where a Jenkins could take the manager's rights over other namespaces.
	BarredNamespace string
}

// Setup adds the reconciler of Jenkins resources to the manager.
func Setup(manager ctrl.Manager, options Options) error {
	r := &reconciler{
		Options: options,
		client:  client.WithFieldOwner(manager.GetClient(), fieldOwner),
		live:    manager.GetAPIReader(),
		events:  manager.GetEventRecorder("jenkins-operator"),
		errands: &errands{config: manager.GetConfig()},
	}
	ctx, indexer := context.Background(), manager.GetFieldIndexer()
	err := indexer.IndexField(ctx, &v1alpha2.Jenkins{}, referenceIndex, r.referenceKeys)

	builder := ctrl.NewControllerManagedBy(manager).For(&v1alpha2.Jenkins{}).WithOptions(controller.Options{
		MaxConcurrentReconciles: workers,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](50*time.Millisecond, 30*time.Second),
		ReconciliationTimeout:   time.Minute,
	})
	for _, kind := range append(r.appliedKinds(), kindOf[corev1.Pod, corev1.PodList](), kindOf[corev1.ConfigMap, corev1.ConfigMapList]()) {
		builder.Watches(kind.object(), handler.EnqueueRequestsFromMapFunc(labelledOwner))
		err = errors.Join(err, indexer.IndexField(ctx, kind.object(), ownerIndex, indexOwner))
	}
	built, buildErr := builder.
		Watches(&corev1.PersistentVolumeClaim{}, handler.EnqueueRequestsFromMapFunc(labelledOwner)).
		Watches(&corev1.ConfigMap{}, r.referrers(instance.ConfigMapKind)).
		WatchesMetadata(&corev1.Secret{}, r.referrers(instance.SecretKind)).
		WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(labelledOwner)).
		WatchesRawSource(r.errands).
		Build(r)
	if err = errors.Join(err, buildErr); err != nil {
		return err
	}
	r.notifier = notify.NewDispatcher(metrics.Registry)
	return errors.Join(r.gatewayAPI.setUp(ctx, manager, built), manager.Add(r.notifier), manager.Add(&collector{r.client}))
}

// indexOwner fills ownerIndex.
func indexOwner(object client.Object) []string {
	return []string{object.GetLabels()[instance.NameLabel]}
}

func labelledOwner(_ context.Context, object client.Object) []ctrl.Request {
	if name := object.GetLabels()[instance.NameLabel]; name != "" {
		return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace(), Name: name}}}
	}
	return nil
}

func (r *reconciler) referenceKeys(object client.Object) []string {
	resource, _ := object.(*v1alpha2.Jenkins)
	in, _ := instance.New(resource, r.Platform)
	keys := []string{instance.SecretKind + "/" + bundle.CredentialsName(in.Name)}
	for _, reference := range in.References() {
		keys = append(keys, reference.Kind+"/"+reference.Name)
	}
	return keys
}

// referrers wakes every Jenkins that names an object, so that several can share it.
func (r *reconciler) referrers(kind string) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []ctrl.Request {
		var list v1alpha2.JenkinsList
		if err := r.client.List(ctx, &list, client.InNamespace(object.GetNamespace()), client.UnsafeDisableDeepCopy,
			client.MatchingFields{referenceIndex: kind + "/" + object.GetName()}); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "cannot find the resources that name an object", "kind", kind, "name", object.GetName())
		}
		requests := make([]ctrl.Request, len(list.Items))
		for i := range list.Items {
			requests[i].NamespacedName = client.ObjectKeyFromObject(&list.Items[i])
		}
		return requests
	})
}

// Slim drops from a cached object what the reconciler never reads.
func Slim(object any) (any, error) {
	if accessor, err := meta.Accessor(object); err == nil {
		accessor.SetManagedFields(nil)
		// On a Secret, this annotation holds the values.
		delete(accessor.GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	}
	if configMap, ok := object.(*corev1.ConfigMap); ok && configMap.Labels[revisionLabel] != "" {
		configMap.BinaryData = nil
	}
	return object, nil
}

// metadataOf is the form in which Secrets are cached.
func metadataOf(kind string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}}
}
