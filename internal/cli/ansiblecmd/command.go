// Package ansiblecmd is `majordomo ansible`.
package ansiblecmd

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"majordomo/internal/ansible/packaging"
	"majordomo/internal/ansible/scaffold"
	"majordomo/internal/cli/command"
)

// Command returns the group of commands.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ansible",
		Short: "Make a Kubernetes operator of Ansible roles",
		Example: `  majordomo ansible init memcached-operator --api-version cache.example.com/v1alpha1 --kind Memcached
  cd memcached-operator
  majordomo ansible build registry.example.com/memcached-operator:1 --push`,
	}
	cmd.AddCommand(initCommand(), addCommand(), buildCommand())
	return cmd
}

// kindFlags declares the flags that name a kind, and returns what reads them.
func kindFlags(cmd *cobra.Command) func() (scaffold.Kind, error) {
	flags := cmd.Flags()
	apiVersion := flags.String("api-version", "", "the kind's group and version, such as cache.example.com/v1alpha1")
	name := flags.String("kind", "", "the kind, such as Memcached")
	plural := flags.String("plural", "", "the kind's plural in lower case (default: guessed)")
	playbook := flags.Bool("generate-playbook", false, "run the role through a playbook")
	_ = cmd.MarkFlagRequired("api-version")
	_ = cmd.MarkFlagRequired("kind")
	return func() (scaffold.Kind, error) {
		kind, err := scaffold.NewKind(*apiVersion, *name, *plural)
		if err != nil {
			return kind, command.Usagef("%w", err)
		}
		kind.Playbook = *playbook
		return kind, nil
	}
}

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "init DIR",
		Short:   "Start an operator with one kind, whose role works as it stands",
		Example: "  majordomo ansible init memcached-operator --api-version cache.example.com/v1alpha1 --kind Memcached",
		Args:    cobra.ExactArgs(1),
	}
	readKind := kindFlags(cmd)
	base := cmd.Flags().String("base", packaging.BaseName(), "the image in the Dockerfile's FROM")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		kind, err := readKind()
		if err != nil {
			return err
		}
		names, err := scaffold.Init(args[0], *base, kind)
		if err != nil {
			return err
		}
		list(cmd, args[0], names)
		fmt.Fprintf(cmd.OutOrStdout(), "\nNext, write the tasks in %s.\n%s says how to run, build and deploy the operator.\n",
			filepath.Join(args[0], "roles", kind.Lower(), "tasks", "main.yml"), filepath.Join(args[0], "README.md"))
		return nil
	}
	return cmd
}

func addCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "add",
		Short:   "Add a kind, with its role, CRD, sample and test",
		Example: "  majordomo ansible add --api-version cache.example.com/v1alpha1 --kind Redis",
		Args:    cobra.NoArgs,
	}
	readKind, folder := kindFlags(cmd), projectFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		kind, err := readKind()
		if err != nil {
			return err
		}
		names, granted, err := scaffold.Add(*folder, kind)
		list(cmd, *folder, names)
		if err == nil && !granted {
			fmt.Fprintf(cmd.OutOrStdout(), "\nNext, let the operator's role get, list, watch and update %s and %[1]s/status in the group %s.\n", kind.Plural, kind.Group)
		}
		return err
	}
	return cmd
}

func projectFlag(cmd *cobra.Command) *string {
	return cmd.Flags().StringP("project", "C", ".", "the project's folder")
}

func list(cmd *cobra.Command, folder string, names []string) {
	for _, name := range names {
		fmt.Fprintln(cmd.OutOrStdout(), filepath.Join(folder, name))
	}
}
