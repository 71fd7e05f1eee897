// Package controller wires the reconcilers and the webhook into the manager.
package controller

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"majordomo/api/v1alpha2"
	"majordomo/internal/controller/agentpool"
	"majordomo/internal/controller/jenkins"
	"majordomo/internal/controller/webhook"
	"majordomo/internal/instance"
)

// leaseName is the Jenkins Operator's, so that it and its successor never both lead.
const leaseName = "c674355f.jenkins.io"

// Run runs the manager until it is told to stop.
func Run(args []string) error {
	o, err := parseOptions(args)
	if err != nil {
		return err
	}
	if os.Getenv("GOGC") == "" {
		// The heap is mostly the cache, and a settled fleet allocates nothing: memory is dearer here than collections.
		debug.SetGCPercent(20)
	}
	ctrl.SetLogger(zap.New(zap.UseFlagOptions(&o.log)))
	config, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	manager, err := newManager(config, o)
	if err != nil {
		return err
	}
	return manager.Start(ctrl.SetupSignalHandler())
}

func newManager(config *rest.Config, o options) (ctrl.Manager, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientscheme.AddToScheme(scheme), v1alpha2.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	config.UserAgent = "majordomo"
	manager, err := ctrl.NewManager(config, ctrl.Options{
		Scheme:                        scheme,
		Cache:                         cacheOptions(o.watched),
		Client:                        client.Options{Cache: &client.CacheOptions{Unstructured: true}},
		Metrics:                       metricsserver.Options{BindAddress: o.metricsAddress},
		HealthProbeBindAddress:        o.probeAddress,
		PprofBindAddress:              o.profileAddress,
		LeaderElection:                o.leaderElect,
		LeaderElectionID:              leaseName,
		LeaderElectionNamespace:       o.namespace,
		LeaderElectionReleaseOnCancel: true,
	})
	if meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("apply the CRDs of this release first: %w", err)
	} else if err != nil {
		return nil, err
	}
	_, err = manager.GetRESTMapper().RESTMapping(schema.GroupKind{Group: "route.openshift.io", Kind: "Route"}, "v1")
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, err
	}
	o.jenkins.Platform.OpenShift = err == nil
	o.jenkins.Platform.AgentNamespaces = splitList(o.agentNamespaces)

	if o.validateSecurityWarnings {
		if err := webhook.Setup(manager, webhook.Options{Getenv: os.Getenv}); err != nil {
			return nil, err
		}
	}
	return manager, errors.Join(
		manager.AddHealthzCheck("ping", healthz.Ping),
		manager.AddReadyzCheck("ping", healthz.Ping),
		jenkins.Setup(manager, o.jenkins),
		agentpool.Setup(manager, agentpool.Options{Platform: o.jenkins.Platform, BarredNamespace: o.jenkins.BarredNamespace}),
	)
}

// cacheOptions keep in memory only our resources and what is labelled for us, however large the cluster.
func cacheOptions(namespaces []string) cache.Options {
	options := cache.Options{
		DefaultLabelSelector: labels.SelectorFromSet(labels.Set{instance.WatchLabel: "true"}),
		DefaultTransform:     jenkins.Slim,
		ByObject: map[client.Object]cache.ByObject{
			&v1alpha2.Jenkins{}:   {Label: labels.Everything()},
			&v1alpha2.AgentPool{}: {Label: labels.Everything()},
		},
	}
	if len(namespaces) > 0 {
		options.DefaultNamespaces = map[string]cache.Config{}
	}
	for _, namespace := range namespaces {
		options.DefaultNamespaces[namespace] = cache.Config{}
	}
	return options
}
