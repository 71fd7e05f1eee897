//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"majordomo/api/v1alpha2"
	"majordomo/test/controlplane"
	"majordomo/test/fakenode"
)

const namespace = "default"

// fleet is a fresh control plane that holds the resources, with no manager yet.
type fleet struct {
	size   int
	dir    string
	client client.WithWatch
	stop   func()
}

func startFleet(ctx context.Context, size int) (*fleet, error) {
	dir, err := os.MkdirTemp("", "fleet")
	if err != nil {
		return nil, err
	}
	plane, err := controlplane.Launch(func(environment *envtest.Environment) {
		// The address is never dialled: without a default route, the server cannot pick one.
		environment.ControlPlane.GetAPIServer().Configure().Set("service-cluster-ip-range", "10.0.0.0/16").
			Set("advertise-address", "192.0.2.1").Set("endpoint-reconciler-type", "none")
	})
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan error)
	f := &fleet{size: size, dir: dir, stop: func() {
		cancel()
		if err := errors.Join(<-ended, plane.Stop(), os.RemoveAll(dir)); err != nil {
			log.Print(err)
		}
	}}
	err = errors.Join(v1alpha2.AddToScheme(scheme.Scheme), os.WriteFile(filepath.Join(dir, "kubeconfig"), plane.KubeConfig, 0o600))
	go func() { ended <- fakenode.Run(ctx, plane.Config) }()
	if err == nil {
		f.client, err = client.NewWithWatch(plane.Config, client.Options{})
	}
	if err == nil {
		err = f.populate(ctx)
	}
	if err != nil {
		f.stop()
		return nil, err
	}
	return f, nil
}

// populate gives each resource a CasC file and a Secret of its own.
func (f *fleet) populate(ctx context.Context) error {
	class := metav1.ObjectMeta{Name: "standard", Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}}
	if err := f.client.Create(ctx, &storagev1.StorageClass{ObjectMeta: class, Provisioner: "example.com/none"}); err != nil {
		return err
	}
	return f.create(ctx, f.size, func(i int) []client.Object {
		meta := metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("team-", i)}
		jenkins := &v1alpha2.Jenkins{ObjectMeta: meta}
		jenkins.Spec.Master.SkipPlugins = true
		jenkins.Spec.ConfigurationAsCode.Secret.Name = meta.Name
		jenkins.Spec.ConfigurationAsCode.Configurations = []v1alpha2.Reference{{Name: meta.Name}}
		return []client.Object{
			&corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{"jenkins.yaml": "jenkins:\n  systemMessage: ${greeting} " + meta.Name + "\n"}},
			&corev1.Secret{ObjectMeta: meta, StringData: map[string]string{"greeting": "Welcome to"}},
			jenkins,
		}
	})
}

func (f *fleet) addSecrets(ctx context.Context, count int) error {
	return f.create(ctx, count, func(i int) []client.Object {
		meta := metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("unrelated-", i)}
		return []client.Object{&corev1.Secret{ObjectMeta: meta, Data: map[string][]byte{"value": make([]byte, 1024)}}}
	})
}

func (f *fleet) create(ctx context.Context, count int, objects func(int) []client.Object) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(32)
	for i := range count {
		for _, object := range objects(i) {
			group.Go(func() error { return f.client.Create(ctx, object) })
		}
	}
	return group.Wait()
}

// awaitSettled waits for each resource's userConfigurationCompletedTime, which both managers set.
func (f *fleet) awaitSettled(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, *patience)
	defer cancel()
	settled := map[string]bool{}
	watcher := &cache.ListWatch{WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
		return f.client.Watch(ctx, &v1alpha2.JenkinsList{}, &client.ListOptions{Raw: &options})
	}}
	var list v1alpha2.JenkinsList
	if err := f.client.List(ctx, &list); err != nil {
		return err
	}
	note := func(jenkins *v1alpha2.Jenkins) {
		if jenkins.Status.UserConfigurationCompletedTime != nil {
			settled[jenkins.Name] = true
		}
	}
	for i := range list.Items {
		note(&list.Items[i])
	}
	if len(settled) == f.size {
		return nil
	}
	_, err := watchtools.Until(ctx, list.ResourceVersion, watcher, func(event watch.Event) (bool, error) {
		if jenkins, ok := event.Object.(*v1alpha2.Jenkins); ok {
			note(jenkins)
		}
		return len(settled) == f.size, nil
	})
	if err != nil {
		return fmt.Errorf("only %d settled: %w", len(settled), err)
	}
	return nil
}
