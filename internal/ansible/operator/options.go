package operator

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	"majordomo/internal/ansible/reconciler"
	"majordomo/internal/ansible/runlog"
	"majordomo/internal/ansible/watches"
)

// Options are the flags of `ansible-operator run`.
type Options struct {
	watchesFile, rolesPath, collectionsPath string
	arguments, python, artifacts            string
	period, runTimeout, grace               time.Duration
	perKind, overall, verbosity             int
	injectOwner, fastPath                   bool
	logEvents                               runlog.Level
	logging                                 zap.Options

	proxyPort, userMetricsPort             int
	metricsAddress, healthAddress          string
	metricsSecure, metricsRBAC, allowHTTP2 bool

	elect                         bool
	electionID, electionNamespace string
	leaseDuration, renewDeadline  time.Duration
}

var olderFlagNames = map[string]string{
	"max-workers":            "max-concurrent-reconciles",
	"metrics-addr":           "metrics-bind-address",
	"enable-leader-election": "leader-elect",
	"zap-level":              "zap-log-level",
}

// AddFlags declares the options.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(cmp.Or(olderFlagNames[name], name))
	})
	flags.StringVar(&o.watchesFile, "watches-file", "./watches.yaml", "the file that says what to run for each kind")
	flags.DurationVar(&o.period, "reconcile-period", 10*time.Hour, "time between runs for a resource that has not changed; 0 for none")
	flags.IntVar(&o.perKind, "max-concurrent-reconciles", runtime.NumCPU(), "runs at once for each kind")
	flags.IntVar(&o.overall, "max-concurrent-runs", 0, "runs at once for all kinds together (default twice the highest limit of one kind)")
	flags.DurationVar(&o.runTimeout, "run-timeout", 2*time.Hour, "time after which a run is ended; 0 for never")
	flags.DurationVar(&o.grace, "graceful-shutdown-timeout", 30*time.Second, "time that runs get to finish when the operator stops")
	flags.BoolVar(&o.injectOwner, "inject-owner-ref", true, "mark the objects that runs create with their owner, and watch them")
	flags.StringVar(&o.artifacts, "artifacts-dir", "/tmp/ansible-operator/runner", "the folder for the output of runs")

	flags.IntVar(&o.verbosity, "ansible-verbosity", 2, "Ansible's verbosity, 0 to 7")
	flags.StringVar(&o.rolesPath, "ansible-roles-path", "", "where to look for roles; sets ANSIBLE_ROLES_PATH")
	flags.StringVar(&o.collectionsPath, "ansible-collections-path", "", "where to look for collections; sets ANSIBLE_COLLECTIONS_PATH")
	flags.StringVar(&o.arguments, "ansible-args", "", "more arguments for ansible-playbook")
	o.logEvents = runlog.Tasks
	flags.Var(&o.logEvents, "ansible-log-events", "which events to log: tasks, everything or nothing")
	flags.StringVar(&o.python, "python", "", "the Python that has ansible-core (default the one behind ansible-playbook)")
	flags.BoolVar(&o.fastPath, "fast-path", true, "fork runs from a warm Ansible; false starts ansible-playbook afresh each time")

	flags.IntVar(&o.proxyPort, "proxy-port", 8888, "loopback port of the proxy that runs use; 0 for any free port")
	flags.IntVar(&o.userMetricsPort, "user-metrics-port", 5050, "loopback port that osdk_metric reports to; 0 for none")
	flags.StringVar(&o.metricsAddress, "metrics-bind-address", ":8443", "address of /metrics; 0 for none")
	flags.BoolVar(&o.metricsSecure, "metrics-secure", false, "serve metrics over HTTPS")
	flags.BoolVar(&o.metricsRBAC, "metrics-require-rbac", false, "serve metrics only to those who may get /metrics; needs --metrics-secure")
	flags.BoolVar(&o.allowHTTP2, "enable-http2", false, "allow HTTP/2 for metrics")
	flags.StringVar(&o.healthAddress, "health-probe-bind-address", ":6789", "address of /healthz and /readyz; 0 for none")

	flags.BoolVar(&o.elect, "leader-elect", false, "hold a Lease, so that one replica works at a time")
	flags.StringVar(&o.electionID, "leader-election-id", "", "name of the Lease (default $OPERATOR_NAME)")
	flags.StringVar(&o.electionNamespace, "leader-election-namespace", "", "namespace of the Lease (default the pod's)")
	flags.DurationVar(&o.leaseDuration, "leader-elect-lease-duration", 15*time.Second, "time after which another replica takes over")
	flags.DurationVar(&o.renewDeadline, "leader-elect-renew-deadline", 10*time.Second, "time in which the leader must renew")
	for _, ignored := range []string{"leader-elect-resource-lock", "zap-sample"} {
		flags.String(ignored, "", "ignored")
		_ = flags.MarkHidden(ignored)
	}
	flags.Lookup("zap-sample").NoOptDefVal = "true"

	standard := flag.NewFlagSet("", flag.ContinueOnError)
	o.logging.BindFlags(standard)
	config.RegisterFlags(standard)
	flags.AddGoFlagSet(standard)
}

// Validate reports a wrong use of flags.
func (o *Options) Validate() error {
	o.electionID = cmp.Or(o.electionID, os.Getenv("OPERATOR_NAME"))
	switch {
	case o.perKind < 1 || o.overall < 0:
		return errors.New("--max-concurrent-reconciles and --max-concurrent-runs must be at least 1")
	case o.verbosity < 0 || o.verbosity > reconciler.MaxVerbosity:
		return errors.New("--ansible-verbosity must be from 0 to 7")
	case o.period < 0 || o.runTimeout < 0:
		return errors.New("--reconcile-period and --run-timeout cannot be negative; 0 turns them off")
	case o.metricsRBAC && !o.metricsSecure:
		return errors.New("--metrics-require-rbac would take tokens over plain HTTP; add --metrics-secure")
	case o.elect && o.electionID == "":
		return errors.New("--leader-elect needs a name for its Lease; add --leader-election-id")
	}
	return nil
}

// exportPaths makes the search paths absolute, since each run has a working folder of its own.
func (o *Options) exportPaths() error {
	for name, flagValue := range map[string]string{
		"ANSIBLE_ROLES_PATH": o.rolesPath, "ANSIBLE_COLLECTIONS_PATH": o.collectionsPath, "ANSIBLE_CONFIG": "", "ANSIBLE_LIBRARY": "",
	} {
		paths := filepath.SplitList(cmp.Or(flagValue, os.Getenv(name)))
		for i, path := range paths {
			if !strings.HasPrefix(path, "~") {
				paths[i], _ = filepath.Abs(path)
			}
		}
		if len(paths) > 0 {
			if err := os.Setenv(name, strings.Join(paths, string(filepath.ListSeparator))); err != nil {
				return err
			}
		}
	}
	return nil
}

// ansibleArguments drops the quotes that a Deployment's args often have around the whole value.
func (o *Options) ansibleArguments() string {
	if len(o.arguments) > 1 && strings.HasPrefix(o.arguments, "'") && strings.HasSuffix(o.arguments, "'") {
		return o.arguments[1 : len(o.arguments)-1]
	}
	return o.arguments
}

func (o *Options) settings(watch *watches.Watch, warn func(error)) reconciler.Settings {
	// Existing Deployments start in spite of a bad value here, so it is not refused.
	number := func(fallback, lowest, highest int, prefixes ...string) int {
		for _, prefix := range prefixes {
			name := watch.EnvironmentName(prefix)
			if text := os.Getenv(name); text != "" {
				if value, err := strconv.Atoi(text); err == nil && lowest <= value && value <= highest {
					return value
				}
				warn(fmt.Errorf("%s is %q; give a number from %d to %d", name, text, lowest, highest))
			}
		}
		return fallback
	}
	verbosity, _ := strconv.Atoi(os.Getenv("ANSIBLE_VERBOSITY"))
	debug, _ := strconv.ParseBool(os.Getenv("ANSIBLE_DEBUG_LOGS"))
	return reconciler.Settings{
		Period:      cmp.Or(time.Duration(watch.ReconcilePeriod), o.period),
		Timeout:     cmp.Or(time.Duration(watch.RunTimeout), o.runTimeout),
		Artifacts:   watch.MaxRunnerArtifacts,
		Verbosity:   number(o.verbosity, 0, reconciler.MaxVerbosity, "ANSIBLE_VERBOSITY"),
		Concurrency: number(o.perKind, 1, 10_000, "MAX_CONCURRENT_RECONCILES", "WORKER"),
		PrintTasks:  verbosity > 0,
		PrintWhole:  debug,
	}
}

// watchedNamespaces returns the empty name alone for all namespaces.
func watchedNamespaces() []string {
	namespaces := strings.Fields(strings.ReplaceAll(os.Getenv("WATCH_NAMESPACE"), ",", " "))
	if len(namespaces) == 0 {
		return []string{""}
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}
