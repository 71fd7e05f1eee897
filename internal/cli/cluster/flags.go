// Package cluster connects a command to Kubernetes, with kubectl's flags and errors that say what to do.
package cluster

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Flags holds kubectl's connection flags.
type Flags struct {
	rules     *clientcmd.ClientConfigLoadingRules
	overrides clientcmd.ConfigOverrides
}

// AddFlags gives cmd and its subcommands kubectl's connection flags. Help lists the usual three.
func AddFlags(cmd *cobra.Command) *Flags {
	f := &Flags{rules: clientcmd.NewDefaultClientConfigLoadingRules()}
	flags := cmd.PersistentFlags()
	flags.StringVar(&f.rules.ExplicitPath, "kubeconfig", "", "the kubeconfig file (kubectl's other connection flags work too)")
	flags.StringVar(&f.overrides.CurrentContext, "context", "", "the kubeconfig context")
	flags.StringVarP(&f.overrides.Context.Namespace, "namespace", "n", "", "the namespace (default: the context's)")

	for name, value := range map[string]*string{
		"cluster":               &f.overrides.Context.Cluster,
		"user":                  &f.overrides.Context.AuthInfo,
		"as":                    &f.overrides.AuthInfo.Impersonate,
		"as-uid":                &f.overrides.AuthInfo.ImpersonateUID,
		"token":                 &f.overrides.AuthInfo.Token,
		"client-certificate":    &f.overrides.AuthInfo.ClientCertificate,
		"client-key":            &f.overrides.AuthInfo.ClientKey,
		"certificate-authority": &f.overrides.ClusterInfo.CertificateAuthority,
		"tls-server-name":       &f.overrides.ClusterInfo.TLSServerName,
		"request-timeout":       &f.overrides.Timeout,
	} {
		flags.StringVar(value, name, "", "as in kubectl")
		flags.Lookup(name).Hidden = true
	}
	flags.StringVarP(&f.overrides.ClusterInfo.Server, "server", "s", "", "as in kubectl")
	flags.StringArrayVar(&f.overrides.AuthInfo.ImpersonateGroups, "as-group", nil, "as in kubectl")
	flags.BoolVar(&f.overrides.ClusterInfo.InsecureSkipTLSVerify, "insecure-skip-tls-verify", false, "as in kubectl")
	for _, name := range []string{"server", "as-group", "insecure-skip-tls-verify"} {
		flags.Lookup(name).Hidden = true
	}
	_ = cmd.RegisterFlagCompletionFunc("context", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		return f.contexts(), cobra.ShellCompDirectiveNoFileComp
	})
	return f
}

func (f *Flags) contexts() []string {
	config, err := f.rules.Load()
	if err != nil {
		return nil
	}
	return slices.Sorted(maps.Keys(config.Contexts))
}

// A Cluster is where a command works.
type Cluster struct {
	Config    *rest.Config
	Namespace string
}

// Connect reads the kubeconfig. It sends no request.
func (f *Flags) Connect() (*Cluster, error) {
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(f.rules, &f.overrides)
	config, err := loader.ClientConfig()
	if err != nil {
		return nil, f.explain(err)
	}
	namespace, _, err := loader.Namespace()
	if err != nil {
		return nil, f.explain(err)
	}
	config.UserAgent = "majordomo"
	config.QPS = -1
	return &Cluster{Config: config, Namespace: namespace}, nil
}

func (f *Flags) explain(err error) error {
	contexts := f.contexts()
	switch {
	case len(contexts) > 0 && clientcmd.IsEmptyConfig(err):
		return fmt.Errorf("no context is selected; pass --context with one of: %s", strings.Join(contexts, ", "))
	case len(contexts) > 0:
		return fmt.Errorf("%w; correct the kubeconfig, or pass --context with one of: %s", err, strings.Join(contexts, ", "))
	case clientcmd.IsEmptyConfig(err):
		return errors.New("no cluster is configured; set KUBECONFIG or pass --kubeconfig")
	default:
		return fmt.Errorf("%w; set KUBECONFIG or --kubeconfig to a file that kubectl can use", err)
	}
}
