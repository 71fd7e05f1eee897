package controller

import (
	"errors"
	"flag"
	"os"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	"majordomo/internal/controller/jenkins"
	"majordomo/internal/instance"
)

type options struct {
	probeAddress, metricsAddress string
	profileAddress               string
	agentNamespaces              string
	leaderElect                  bool
	validateSecurityWarnings     bool
	// namespace is the manager's own; watched is empty for all.
	namespace string
	watched   []string
	jenkins   jenkins.Options
	log       zap.Options
}

func parseOptions(args []string) (options, error) {
	o := options{namespace: os.Getenv("POD_NAMESPACE")}
	flags := flag.NewFlagSet("manager", flag.ExitOnError)
	flags.StringVar(&o.probeAddress, "health-probe-bind-address", ":8081", "address of /healthz and /readyz")
	flags.StringVar(&o.metricsAddress, "metrics-bind-address", ":8383", "address of /metrics, or 0 for none")
	flags.StringVar(&o.profileAddress, "pprof-bind-address", "", "address of /debug/pprof; none by default")
	flags.BoolVar(&o.leaderElect, "leader-elect", os.Getenv("KUBERNETES_SERVICE_HOST") != "", "let only one replica work at a time")
	flags.BoolVar(&o.validateSecurityWarnings, "validate-security-warnings", false, "serve the admission webhook")
	platform := &o.jenkins.Platform
	flags.StringVar(&platform.SupervisorImage, "supervisor-image", "", "image that holds /supervisor: the manager's own (required)")
	flags.StringVar(&platform.AgentImage, "agent-image", instance.DefaultAgentImage, "default image of agents")
	flags.StringVar(&platform.ClusterDomain, "cluster-domain", instance.DefaultClusterDomain, "the cluster's DNS domain")
	flags.BoolVar(&platform.NodePort, "jenkins-api-use-nodeport", false, "make NodePort the default type of the HTTP Service")
	flags.String("jenkins-api-hostname", "", "no effect: the manager reaches Jenkins through Kubernetes")
	flags.Int("jenkins-api-port", 0, "no effect: the manager reaches Jenkins through Kubernetes")
	flags.BoolVar(&o.log.Development, "debug", false, "log in detail")
	flags.StringVar(&o.agentNamespaces, "agent-namespaces", "", "let pools in namespace FROM run pods in TO, as FROM:TO, with commas between")
	bindable := flags.String("bindable-roles", "", "further roles that spec.roles may name, as Role/NAME or ClusterRole/NAME, with commas between")
	allowOwn := flags.Bool("allow-own-namespace", false, "run a Jenkins in the manager's namespace although the manager serves others; that Jenkins can take the manager's rights")
	o.log.BindFlags(flags)
	config.RegisterFlags(flags)
	if err := flags.Parse(args); err != nil {
		return o, err
	}

	watched, set := os.LookupEnv("WATCH_NAMESPACE")
	if !set {
		return o, errors.New("set WATCH_NAMESPACE to the namespaces to serve, with commas between, or to nothing for all")
	}
	if platform.SupervisorImage == "" {
		return o, errors.New("set --supervisor-image to the image that this manager runs from")
	}
	o.watched, o.jenkins.BindableRoles = splitList(watched), splitList(*bindable)
	if !*allowOwn && !slices.Equal(o.watched, []string{o.namespace}) {
		o.jenkins.BarredNamespace = o.namespace
	}
	return o, nil
}

func splitList(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }
