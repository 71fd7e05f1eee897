package operator

import (
	"context"
	"os"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

// holdPodLock keeps older Deployments to one working pod. They pass no flag for it and may not use
// Leases: their lock is a ConfigMap that a pod owns, and that goes when the pod does.
func holdPodLock(ctx context.Context, cluster *rest.Config, log logr.Logger) error {
	operator, pod := os.Getenv("OPERATOR_NAME"), os.Getenv("POD_NAME")
	namespace, _ := os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
	if operator == "" || pod == "" || len(namespace) == 0 {
		return nil
	}
	client, err := typedcorev1.NewForConfig(cluster)
	if err != nil {
		return err
	}
	lock := podLock{client.Pods(string(namespace)), client.ConfigMaps(string(namespace)), operator + "-lock", pod}
	log.Info("Taking the lock", "configMap", lock.name)
	err = wait.PollUntilContextCancel(ctx, 2*time.Second, true, lock.take)
	if apierrors.IsForbidden(err) {
		log.Error(err, "Running without a lock; keep to one replica, or add --leader-elect")
		return nil
	}
	return err
}

type podLock struct {
	pods       typedcorev1.PodInterface
	configMaps typedcorev1.ConfigMapInterface
	name, pod  string
}

func (l podLock) take(ctx context.Context) (bool, error) {
	self, err := l.pods.Get(ctx, l.pod, metav1.GetOptions{})
	if err != nil {
		return false, err
	}
	_, err = l.configMaps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Name: l.name, OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: self.Name, UID: self.UID}},
	}}, metav1.CreateOptions{})
	if !apierrors.IsAlreadyExists(err) {
		return err == nil, err
	}
	held, err := l.configMaps.Get(ctx, l.name, metav1.GetOptions{})
	if err != nil || len(held.OwnerReferences) == 0 {
		return false, nil
	}
	if held.OwnerReferences[0].UID == self.UID {
		return true, nil
	}
	// An evicted pod stays, and so would its lock.
	holder, err := l.pods.Get(ctx, held.OwnerReferences[0].Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && holder.Status.Phase == corev1.PodFailed {
		_ = l.configMaps.Delete(ctx, l.name, *metav1.NewPreconditionDeleteOptions(string(held.UID)))
	}
	return false, nil
}
