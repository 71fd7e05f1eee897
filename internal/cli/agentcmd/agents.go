// Package agentcmd is the majordomo agents command.
package agentcmd

import (
	"fmt"

	"github.com/spf13/cobra"

	"majordomo/internal/agents/jenkins"
	"majordomo/internal/cli/command"
)

// Command returns the agents command.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "agents",
		Short: "Give any Jenkins build agents on demand, with no manager",
		Example: `  majordomo agents import -f config.xml --jenkins-user admin > pools.yaml
  majordomo agents check -f pools.yaml
  majordomo agents run -f pools.yaml`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return command.Usagef("name one of run, check, import, remove and hook")
		},
	}
	cmd.AddCommand(runCommand(), checkCommand(), importCommand(), removeCommand(), hookCommand())
	return cmd
}

func hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "hook",
		Short:   "Print the script that run installs, for a Jenkins whose script console is blocked",
		Example: `  majordomo agents hook > "$JENKINS_HOME/` + jenkins.InitScript + `"`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprint(cmd.OutOrStdout(), jenkins.Hook())
			return err
		},
	}
}
