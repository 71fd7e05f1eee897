// Package cli is the majordomo command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"majordomo/internal/cli/backupcmd"
	"majordomo/internal/cli/command"
)

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "majordomo",
		Short:         "Run Jenkins, build agents and Ansible operators on Kubernetes",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(backupcmd.Command())
	return root
}

// Main runs the command line and returns the exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	// Cobra's own errors are all about usage, and all come before a command starts.
	started := false
	root := newRoot()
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
