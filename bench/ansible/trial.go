package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"majordomo/test/ansible/rig"
	"majordomo/test/controlplane"
)

type bench struct {
	plane      controlplane.Plane
	client     client.WithWatch
	kubeconfig string
}

func startBench(workloads []workload) (*bench, error) {
	plane, err := controlplane.Launch(func(e *envtest.Environment) {
		e.CRDDirectoryPaths = nil
		for _, w := range workloads {
			e.CRDs = append(e.CRDs, rig.CRD(w.sample.GroupVersionKind()))
		}
	})
	if err != nil {
		return nil, err
	}
	b := &bench{plane: plane, kubeconfig: filepath.Join(plane.ControlPlane.APIServer.CertDir, "kubeconfig")}
	b.client, err = client.NewWithWatch(plane.Config, client.Options{})
	return b, errors.Join(err, os.WriteFile(b.kubeconfig, plane.KubeConfig, 0o600))
}

func (b *bench) stop() { _ = b.plane.Stop() }

// A trial is one operator, watching a namespace of its own.
type trial struct {
	*rig.Operator
	client    client.Client
	sample    *unstructured.Unstructured
	namespace string
	events    watch.Interface
	// completions holds the time of each resource's last success.
	completions map[string]string
}

func (b *bench) startTrial(ctx context.Context, w workload, upstream bool) (*trial, error) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "bench-"}}
	if err := b.client.Create(ctx, namespace); err != nil {
		return nil, err
	}
	t := &trial{client: b.client, sample: w.sample, namespace: namespace.Name, completions: map[string]string{}}
	options := rig.Options{
		Ansible: rig.Installed("current"), Project: w.project, Kubeconfig: b.kubeconfig,
		Arguments: []string{fmt.Sprint("--max-concurrent-reconciles=", *concurrency), "--watches-file=" + w.watches},
		Env:       append(rig.PublicEnvironment(w.project), "WATCH_NAMESPACE="+t.namespace),
	}
	if *peers != "" {
		options.Ansible = rig.Peers(*peers).Ansible()
	}
	if upstream {
		options.Upstream = rig.Peers(*peers).Program()
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(w.sample.GroupVersionKind())
	var err error
	if t.events, err = b.client.Watch(ctx, list, client.InNamespace(t.namespace)); err != nil {
		return nil, err
	}
	t.Operator, err = rig.Start(ctx, options)
	return t, err
}

func (t *trial) stop() {
	t.events.Stop()
	t.Stop()
	kind := t.sample.GroupVersionKind()
	_ = os.RemoveAll(filepath.Join("/tmp/ansible-operator/runner", kind.Group, kind.Version, kind.Kind, t.namespace)) // upstream's fixed place
}

func (t *trial) cpu() time.Duration { return rig.CPU(rig.Tree(t.PID())) }

// create makes resources. Restless ones are reconciled again as soon as a run ends.
func (t *trial) create(ctx context.Context, prefix string, count int, restless bool) error {
	for i := range count {
		resource := t.sample.DeepCopy()
		resource.SetName(fmt.Sprint(prefix, "-", i))
		resource.SetNamespace(t.namespace)
		if restless {
			resource.SetAnnotations(map[string]string{"ansible.sdk.operatorframework.io/reconcile-period": "1ms"})
		}
		if err := t.client.Create(ctx, resource); err != nil {
			return err
		}
	}
	return nil
}

// await returns after so many runs have succeeded, or so many resources' first runs.
func (t *trial) await(ctx context.Context, count int, firstOnly bool) error {
	for count > 0 {
		select {
		case event := <-t.events.ResultChan():
			resource, ok := event.Object.(*unstructured.Unstructured)
			if !ok {
				return fmt.Errorf("the watch ended: %v", event.Object)
			}
			if failure := rig.Condition(resource, "Failure"); failure["status"] == "True" {
				return fmt.Errorf("a run failed: %v", failure["message"])
			}
			completion, previous := rig.Completion(resource), t.completions[resource.GetName()]
			if completion != "" && completion != previous && (!firstOnly || previous == "") {
				t.completions[resource.GetName()] = completion
				count--
			}
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(2 * time.Minute):
			log := t.Log()
			return fmt.Errorf("no run ended for two minutes:\n%s", log[max(len(log)-4000, 0):])
		}
	}
	return nil
}
