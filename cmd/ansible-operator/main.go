// Command ansible-operator runs Ansible roles and playbooks for the Kubernetes resources that it watches.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"majordomo/internal/ansible/operator"
	"majordomo/internal/ansible/runlog"
	"majordomo/internal/cli/command"
	"majordomo/internal/version"
)

func main() {
	root := &cobra.Command{Use: "ansible-operator", Short: "Run Ansible roles as a Kubernetes operator", SilenceUsage: true}
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return command.Usagef("%w; see --help", err) })
	root.AddCommand(runCommand(), logsCommand(), &cobra.Command{
		Use: "version", Short: "Print the version",
		Run: func(cmd *cobra.Command, _ []string) {
			fmt.Fprintf(cmd.OutOrStdout(), "ansible-operator version: %q, commit: %q\n", version.Version, version.Commit())
		},
	})
	if filepath.Base(os.Args[0]) == "ao-logs" {
		root.SetArgs(append([]string{"logs"}, os.Args[1:]...))
	}
	os.Exit(command.ExitStatus(root.ExecuteContext(signals.SetupSignalHandler())))
}

func runCommand() *cobra.Command {
	var options operator.Options
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Watch resources, and run their roles",
		Example: `  # In the project's folder, against the current kubeconfig
  ansible-operator run

  # One namespace, and every task's text
  WATCH_NAMESPACE=dev ANSIBLE_VERBOSITY=1 ansible-operator run`,
		ValidArgs: []string{"ansible"}, // older images say `run ansible`
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := errors.Join(cobra.OnlyValidArgs(cmd, args), options.Validate()); err != nil {
				return command.Usagef("%w", err)
			}
			return operator.Run(cmd.Context(), &options)
		},
	}
	options.AddFlags(cmd.Flags())
	return cmd
}

func logsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "logs DIR FILE",
		Short:   "Print the output of each run as it finishes, for a sidecar",
		Example: "  ansible-operator logs /tmp/ansible-operator/runner stdout",
		Args:    cobra.ExactArgs(2),
		Run: func(cmd *cobra.Command, args []string) {
			runlog.Follow(cmd.Context(), args[0], args[1], cmd.OutOrStdout())
		},
	}
}
