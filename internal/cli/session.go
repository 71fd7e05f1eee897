package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
	"majordomo/internal/cli/cluster"
	"majordomo/internal/manifest"
)

// A session is one run of a command that needs a cluster.
type session struct {
	*cluster.Cluster
	client client.Client
	cmd    *cobra.Command
}

// inCluster makes run the body of cmd, with kubectl's flags and with errors that say what to do.
func inCluster(cmd *cobra.Command, run func(ctx context.Context, s *session, args []string) error) *cobra.Command {
	flags := cluster.AddFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := connect(cmd, flags)
		if err != nil {
			return err
		}
		return s.Explain(run(cmd.Context(), s, args))
	}
	if strings.Contains(cmd.Use, "NAME") {
		cmd.Args = cobra.MaximumNArgs(1)
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			var names []string
			if s, err := connect(cmd, flags); err == nil && len(args) == 0 {
				ctx, cancel := context.WithTimeout(cmd.Context(), 5*time.Second)
				defer cancel()
				names, _ = s.jenkinsNames(ctx)
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		}
	}
	return cmd
}

// onJenkins is inCluster for a command that acts on one Jenkins.
func onJenkins(cmd *cobra.Command, run func(ctx context.Context, s *session, jenkins *v1alpha2.Jenkins) error) *cobra.Command {
	return inCluster(cmd, func(ctx context.Context, s *session, args []string) error {
		jenkins, err := s.jenkins(ctx, args)
		if err != nil {
			return err
		}
		return run(ctx, s, jenkins)
	})
}

func connect(cmd *cobra.Command, flags *cluster.Flags) (*session, error) {
	target, err := flags.Connect()
	if err != nil {
		return nil, err
	}
	target.Config.WarningHandler = rest.NewWarningWriter(cmd.ErrOrStderr(), rest.WarningWriterOptions{Deduplicate: true})
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), v1alpha2.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	c, err := client.New(target.Config, client.Options{Scheme: scheme, FieldOwner: "majordomo-cli"})
	if err != nil {
		return nil, fmt.Errorf("%w; correct the kubeconfig", err)
	}
	return &session{Cluster: target, client: c, cmd: cmd}, nil
}

func (s *session) get(ctx context.Context, name string, into client.Object) error {
	return s.client.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: name}, into)
}

func (s *session) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(s.cmd.OutOrStdout(), format, args...)
}

// hint writes a command on this Jenkins for a person to copy.
func (s *session) hint(verb string, jenkins *v1alpha2.Jenkins) string {
	hint := fmt.Sprintf("%s %s %s -n %s", s.cmd.Root().DisplayName(), verb, jenkins.Name, jenkins.Namespace)
	if context := s.cmd.Flag("context").Value.String(); context != "" {
		hint += " --context " + context
	}
	return hint
}

func (s *session) jenkinsNames(ctx context.Context) ([]string, error) {
	var list v1alpha2.JenkinsList
	err := s.client.List(ctx, &list, client.InNamespace(s.Namespace))
	names := make([]string, len(list.Items))
	for i := range list.Items {
		names[i] = list.Items[i].Name
	}
	return names, err
}

// jenkins gets the resource that args names, or else the namespace's only one.
func (s *session) jenkins(ctx context.Context, args []string) (*v1alpha2.Jenkins, error) {
	if len(args) == 0 {
		names, err := s.jenkinsNames(ctx)
		switch {
		case err != nil:
			return nil, err
		case len(names) == 0:
			return nil, fmt.Errorf("namespace %s has no Jenkins; %s", s.Namespace, findElsewhere)
		case len(names) > 1:
			return nil, fmt.Errorf("namespace %s has several; name one of: %s", s.Namespace, strings.Join(names, ", "))
		}
		args = names
	}
	name := strings.TrimPrefix(args[0], "jenkins/")
	var jenkins v1alpha2.Jenkins
	err := s.get(ctx, name, &jenkins)
	if !apierrors.IsNotFound(err) {
		return &jenkins, err
	}
	advice := findElsewhere
	names, _ := s.jenkinsNames(ctx)
	if nearest := manifest.Nearest(name, names); nearest != "" {
		advice = fmt.Sprintf("did you mean %q?", nearest)
	} else if len(names) > 0 {
		advice = "name one of: " + strings.Join(names, ", ")
	}
	return nil, fmt.Errorf("namespace %s has no Jenkins %q; %s", s.Namespace, name, advice)
}

const findElsewhere = "choose another with -n, or list them all with `majordomo status -A`"

// pod gets the pod of a Jenkins, and says why if there is none.
func (s *session) pod(ctx context.Context, jenkins *v1alpha2.Jenkins) (*corev1.Pod, error) {
	var pod corev1.Pod
	err := s.get(ctx, bundle.PodName(jenkins.Name), &pod)
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("%s has no pod: %s", jenkins.Name, verdictOn(jenkins))
	}
	return &pod, err
}
