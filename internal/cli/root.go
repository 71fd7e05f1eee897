// Package cli is the majordomo command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"majordomo/internal/cli/agentcmd"
	"majordomo/internal/cli/ansiblecmd"
	"majordomo/internal/cli/backupcmd"
	"majordomo/internal/cli/command"
	"majordomo/internal/cli/plugincmd"
	"majordomo/internal/version"
)

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "majordomo",
		Short:         "Run Jenkins, build agents and Ansible operators on Kubernetes",
		SilenceUsage:  true,
		SilenceErrors: true,
		Version:       version.Version,
	}
	root.AddCommand(backupcmd.Command())
	root.AddGroup(&cobra.Group{ID: "files", Title: "Check files:"}, &cobra.Group{ID: "daily", Title: "Work with a Jenkins:"})
	addTo(root, "files", validateCommand(), renderCommand(), diffCommand())
	addTo(root, "daily", statusCommand(), openCommand(), credentialsCommand(), logsCommand(), restartCommand())
	root.AddCommand(versionCommand())
	root.AddCommand(plugincmd.Command())
	root.AddCommand(agentcmd.Command())
	root.AddCommand(ansiblecmd.Command())
	return root
}

func addTo(root *cobra.Command, group string, commands ...*cobra.Command) {
	for _, cmd := range commands {
		cmd.GroupID = group
		root.AddCommand(cmd)
	}
}

// refuseUnknownVerbs makes a command that only groups others fail on a misspelt one. Cobra would
// print its help, and succeed.
func refuseUnknownVerbs(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if !cmd.HasSubCommands() || cmd.Runnable() {
			continue
		}
		cmd.Args = cobra.ArbitraryArgs
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			var verbs []string
			for _, verb := range cmd.Commands() {
				verbs = append(verbs, verb.Name())
			}
			return command.Usagef("unknown command %q; use one of: %s", args[0], strings.Join(verbs, ", "))
		}
	}
}

// serveKubectl handles the two names under which kubectl calls a plugin.
func serveKubectl(root *cobra.Command, argv []string) {
	name := strings.TrimSuffix(filepath.Base(argv[0]), ".exe")
	if name == "kubectl-majordomo" {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl majordomo"}
	}
	if name == "kubectl_complete-majordomo" {
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, argv[1:]...))
	}
}

// Main runs the command line and returns the exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second interrupt ends a command that is blocked on its input

	// Cobra's own errors are all about usage, and all come before a command starts.
	started := false
	root := newRoot()
	root.InitDefaultCompletionCmd()
	refuseUnknownVerbs(root)
	serveKubectl(root, os.Args)
	cobra.EnableTraverseRunHooks = true
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !started {
		err = command.Usagef("%w", err)
	}
	status := command.ExitStatus(err)
	if err != nil && !errors.Is(err, command.ErrFinding) {
		fmt.Fprintln(os.Stderr, "error:", err)
	}
	if status == 2 {
		fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
	}
	return status
}
