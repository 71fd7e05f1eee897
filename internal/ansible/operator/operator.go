// Package operator assembles `ansible-operator run`.
package operator

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap/zapcore"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"majordomo/internal/ansible/catalog"
	"majordomo/internal/ansible/dependents"
	"majordomo/internal/ansible/proxy"
	"majordomo/internal/ansible/reconciler"
	"majordomo/internal/ansible/runlog"
	"majordomo/internal/ansible/usermetrics"
	"majordomo/internal/ansible/watches"
	"majordomo/internal/ansible/worker"
	"majordomo/internal/version"
)

// Run serves the project in the working folder until ctx ends.
func Run(ctx context.Context, o *Options) error {
	if o.logging.StacktraceLevel == nil {
		o.logging.StacktraceLevel = zapcore.PanicLevel // a failed task is not a fault in this program
	}
	log := zap.New(zap.UseFlagOptions(&o.logging))
	logf.SetLogger(log)
	klog.SetLogger(log)

	project, err := os.Getwd()
	if err = errors.Join(err, o.exportPaths()); err != nil {
		return err
	}
	watched, warnings, err := watches.Load(o.watchesFile, project)
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		log.Info(warning.String())
	}
	cluster, err := config.GetConfig()
	if err != nil {
		return fmt.Errorf("finding the cluster: %w; name a kubeconfig with --kubeconfig or KUBECONFIG", err)
	}
	mgr, err := o.newManager(cluster)
	if err != nil {
		return err
	}
	shared, err := o.connect(mgr, log)
	if err != nil {
		return err
	}
	shared.Worker, err = worker.Start(ctx, worker.Options{
		Python: o.python, Ordinary: !o.fastPath, Project: project, Arguments: o.ansibleArguments(), Log: log,
	})
	if err != nil {
		return err
	}
	defer shared.Worker.Close()
	// The probes answer meanwhile, so that a rolling update goes on to end the pod that has the lock.
	err = mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		if !o.elect {
			if err := holdPodLock(ctx, cluster, log); err != nil {
				return err
			}
		}
		return o.addReconcilers(mgr, shared, watched)
	}))
	if err != nil {
		return err
	}
	metrics.Registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "ansible_operator_build_info", Help: "The version of ansible-operator.",
		ConstLabels: prometheus.Labels{"version": version.Version, "commit": version.Commit()},
	}, func() float64 { return 1 }))
	return mgr.Start(ctx)
}

func (o *Options) newManager(cluster *rest.Config) (manager.Manager, error) {
	serving := server.Options{BindAddress: o.metricsAddress, SecureServing: o.metricsSecure}
	if !o.allowHTTP2 {
		serving.TLSOpts = []func(*tls.Config){func(c *tls.Config) { c.NextProtos = []string{"http/1.1"} }}
	}
	if o.metricsRBAC {
		serving.FilterProvider = requireRBAC
	}
	mgr, err := manager.New(cluster, manager.Options{
		Metrics:                       serving,
		HealthProbeBindAddress:        o.healthAddress,
		LeaderElection:                o.elect,
		LeaderElectionID:              o.electionID,
		LeaderElectionNamespace:       o.electionNamespace,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 &o.leaseDuration,
		RenewDeadline:                 &o.renewDeadline,
		// Runs end first, so that the Lease is never given up while one goes on.
		GracefulShutdownTimeout: new(o.grace + 5*time.Second),
	})
	if err != nil {
		return nil, err
	}
	return mgr, errors.Join(mgr.AddHealthzCheck("healthz", healthz.Ping), mgr.AddReadyzCheck("readyz", healthz.Ping))
}

// connect makes the clients, and starts the two servers that runs call. Those last as long as the
// process, since runs still need them while the manager stops.
func (o *Options) connect(mgr manager.Manager, log logr.Logger) (reconciler.Shared, error) {
	cluster, client := mgr.GetConfig(), mgr.GetHTTPClient()
	objects, err1 := dynamic.NewForConfigAndClient(cluster, client)
	headers, err2 := metadata.NewForConfigAndClient(cluster, client)
	kinds, err3 := discovery.NewDiscoveryClientForConfigAndClient(cluster, client)
	listener, err4 := listen(o.proxyPort, "--proxy-port")
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return reconciler.Shared{}, err
	}
	shared := reconciler.Shared{
		Dynamic: objects, Metadata: headers, Catalog: catalog.New(kinds.RESTClient()),
		Printer: &runlog.Printer{Level: o.logEvents, Out: os.Stdout}, Metrics: reconciler.NewMetrics(metrics.Registry),
		Namespaces: watchedNamespaces(), ArtifactsRoot: o.artifacts, Grace: o.grace,
	}
	if o.injectOwner {
		shared.Tracker = &dependents.Tracker{Dynamic: objects, Metadata: headers, Namespaces: shared.Namespaces, Log: log}
	}
	var err error
	shared.Proxy, err = proxy.New(proxy.Options{
		Config: cluster, Address: listener.Addr().String(), Catalog: shared.Catalog, Metadata: headers, Tracker: shared.Tracker,
	})
	if err != nil {
		return shared, err
	}
	go serve(listener, shared.Proxy)
	if o.userMetricsPort != 0 {
		if listener, err = listen(o.userMetricsPort, "--user-metrics-port"); err != nil {
			return shared, err
		}
		routes := http.NewServeMux()
		routes.Handle("POST /metrics", &usermetrics.Handler{Registry: metrics.Registry})
		go serve(listener, routes)
	}
	return shared, nil
}

func listen(port int, flag string) (net.Listener, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, fmt.Errorf("%w; choose another port with %s", err, flag)
	}
	return listener, nil
}

func serve(listener net.Listener, handler http.Handler) {
	_ = (&http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}).Serve(listener)
}

func (o *Options) addReconcilers(mgr manager.Manager, shared reconciler.Shared, watched []watches.Watch) error {
	settings, highest := make([]reconciler.Settings, len(watched)), 0
	for i := range watched {
		settings[i] = o.settings(&watched[i], func(err error) { mgr.GetLogger().Error(err, "Ignoring an environment variable") })
		highest = max(highest, settings[i].Concurrency)
	}
	// Twice, so that a kind whose role waits for another kind cannot take every place.
	shared.Gate = reconciler.NewGate(cmp.Or(o.overall, 2*highest))
	for i := range watched {
		if err := reconciler.Add(mgr, shared, &watched[i], settings[i]); err != nil {
			return err
		}
	}
	return nil
}
