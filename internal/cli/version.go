package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"majordomo/internal/cli/command"
	"majordomo/internal/version"
)

func versionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print this program's version",
		Example: "  majordomo version -o json",
		Args:    cobra.NoArgs,
	}
	format := command.AddFormatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		platform := runtime.GOOS + "/" + runtime.GOARCH
		if format.JSON() {
			return command.PrintJSON(cmd, map[string]string{"version": version.Version, "commit": version.Commit(), "go": runtime.Version(), "platform": platform})
		}
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "majordomo %s (commit %.12s, %s, %s)\n", version.Version, version.Commit(), runtime.Version(), platform)
		return err
	}
	return cmd
}
