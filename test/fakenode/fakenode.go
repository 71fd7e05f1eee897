// Package fakenode stands in for kubelets and supervisors on a bare control plane: each Jenkins pod is
// ready at once, and reports the wanted revision as in force. No Jenkins runs.
package fakenode

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	listers "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/internal/bundle"
	"majordomo/internal/instance"
)

// Version is the core that every pod claims to run.
const Version = "0.0-stand-in"

// Started is the time of every snapshot.
var Started = time.Now().UTC().Truncate(time.Second)

type node struct {
	api        kubernetes.Interface
	pods       listers.PodLister
	configMaps listers.ConfigMapLister
}

// Run serves all namespaces until the context ends.
func Run(ctx context.Context, config *rest.Config) error {
	config = rest.CopyConfig(config)
	config.QPS, config.ContentType = -1, "application/vnd.kubernetes.protobuf"
	api, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	factory := informers.NewSharedInformerFactoryWithOptions(api, 0, informers.WithTweakListOptions(func(options *metav1.ListOptions) {
		options.LabelSelector = "app=jenkins-operator"
	}))
	pods, configMaps := factory.Core().V1().Pods(), factory.Core().V1().ConfigMaps()
	n := node{api, pods.Lister(), configMaps.Lister()}

	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[types.NamespacedName]())
	enqueue := func(changed any) {
		if object, ok := changed.(metav1.Object); ok {
			queue.Add(types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetLabels()[instance.NameLabel]})
		}
	}
	handler := cache.ResourceEventHandlerFuncs{AddFunc: enqueue, UpdateFunc: func(_, changed any) { enqueue(changed) }}
	_, podsErr := pods.Informer().AddEventHandler(handler)
	_, configMapsErr := configMaps.Informer().AddEventHandler(handler)
	if err := errors.Join(podsErr, configMapsErr); err != nil {
		return err
	}
	factory.Start(ctx.Done())
	context.AfterFunc(ctx, queue.ShutDown)

	var workers sync.WaitGroup
	for range 8 {
		workers.Go(func() {
			for key, stop := queue.Get(); !stop; key, stop = queue.Get() {
				if client.IgnoreNotFound(n.serve(ctx, key)) != nil {
					queue.AddRateLimited(key)
				}
				queue.Done(key)
			}
		})
	}
	workers.Wait()
	factory.Shutdown()
	return nil
}

// serve makes one write, with the report and the status together, and only if one of them is out of date.
func (n node) serve(ctx context.Context, jenkins types.NamespacedName) error {
	pod, err := n.pods.Pods(jenkins.Namespace).Get(bundle.PodName(jenkins.Name))
	if err != nil {
		return err
	}
	report, err := n.report(pod, jenkins.Name)
	if err != nil || (pod.Status.Phase == corev1.PodRunning && pod.Annotations[bundle.ReportAnnotation] == report) {
		return err
	}
	pod = pod.DeepCopy()
	if report != "" {
		pod.Annotations[bundle.ReportAnnotation] = report
	}
	pod.Status.Phase, pod.Status.ContainerStatuses = corev1.PodRunning, nil
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	for _, container := range pod.Spec.Containers {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}},
		})
	}
	_, err = n.api.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

// report is empty for a pod of the Jenkins Operator, which has no supervisor.
func (n node) report(pod *corev1.Pod, jenkins string) (string, error) {
	if pod.Annotations[instance.PodHashAnnotation] == "" {
		return "", nil
	}
	stored, err := n.configMaps.ConfigMaps(pod.Namespace).Get(bundle.StateName(jenkins))
	if err != nil {
		return "", err
	}
	state, err := bundle.ParseState(stored.Data)
	if err != nil {
		return "", err
	}
	report := bundle.Report{
		Phase: bundle.Serving, Revision: state.Wanted.ID, Version: Version,
		Warnings: []bundle.Warning{}, Seconds: map[string]float64{"restore": 0.5, "jvm": 12},
	}
	if pod.Annotations[instance.NoStoreAnnotation] == "" {
		report.History.LastSnapshot = Started
	}
	if state.Stop == string(pod.UID) {
		report.Phase = bundle.Stopped
	}
	encoded, err := json.Marshal(report)
	return string(encoded), err
}
