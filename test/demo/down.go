package main

import (
	"context"
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func down(ctx context.Context) error {
	recorded, found, err := recordedTarget()
	if err != nil {
		return err
	}
	if !found {
		fmt.Println("No demo is running.")
		return nil
	}
	if err := recorded.adopt(); err != nil {
		return err
	}
	say("Removing the demo from %s", recorded)
	stopForward(jenkinsForward)
	stopForward(apiForward)
	switch recorded.Kind {
	case private:
		err = privateCluster().Down(ctx)
	case inKind:
		err = kind(ctx, "delete", "cluster", "--name", namespace)
	case existing:
		if err = recorded.uninstall(ctx); err != nil {
			err = fmt.Errorf("%w\nIf that cluster is gone, delete %s", err, statePath(""))
		}
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(statePath(""))
}

// uninstall removes the example while its manager still runs, then the manager, then the namespace.
func (t target) uninstall(ctx context.Context) error {
	api, err := t.connect()
	if err != nil {
		return err
	}
	var found corev1.Namespace
	if err := api.Get(ctx, client.ObjectKey{Name: namespace}, &found); err != nil || found.Labels[ownerLabel] == "" {
		return client.IgnoreNotFound(err)
	}
	if t.kubectl(ctx, "", "get", "jenkins.jenkins.io") == nil {
		if err := t.kubectl(ctx, "", "delete", "jenkins.jenkins.io", "--all", "--timeout=5m"); err != nil {
			return err
		}
	}
	if err := t.helm(ctx, "uninstall", "majordomo", "--ignore-not-found"); err != nil {
		return err
	}
	if err := t.kubectl(ctx, "", "delete", "namespace", namespace, "--timeout=5m"); err != nil {
		return err
	}
	say("The CRDs stay, since deleting them deletes every Jenkins of the cluster: kubectl --context %s delete -f deploy/crds", t.Context)
	return nil
}
