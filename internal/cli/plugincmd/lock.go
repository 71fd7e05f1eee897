package plugincmd

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"majordomo/internal/cli/command"
	"majordomo/internal/plugins"
)

func lockCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lock [NAME[:VERSION]...]",
		Short: "Resolve plugins and their dependencies to exact versions",
		Long: `Resolve plugins and their dependencies, and print the set as name:version lines.

With --lock, the set is also written to that file, with checksums. A later run starts from the file
and moves as few plugins as it can.`,
		Example: `  majordomo plugins lock --core 2.568.2 git workflow-aggregator
  majordomo plugins lock -f jenkins.yaml --lock plugins.lock
  majordomo plugins lock --lock plugins.lock --refresh
  majordomo plugins lock -f plugins.txt --download /usr/share/jenkins/ref/plugins`,
	}
	f := addFlags(cmd)
	cmd.Flags().BoolVar(&f.refresh, "refresh", false, "move everything in the lock to the newest that fits")
	download := cmd.Flags().String("download", "", "install the set into this `DIR`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return f.run(cmd, args, *download, func(j job) error {
			resolution, err := j.Resolve(cmd.Context(), j.request)
			if err != nil {
				return err
			}
			if *download != "" {
				if err := j.install(resolution.Lock, *download); err != nil {
					return err
				}
			}
			if f.lock != "" {
				if err := resolution.Lock.Save(f.lock); err != nil {
					return err
				}
			}
			if n := len(plugins.Unexcepted(resolution.Findings)); n > 0 {
				cmd.PrintErrf("note: this set and its core have %s: see `majordomo plugins audit`\n", command.Plural(n, "security warning"))
			}
			return printLock(cmd, f.format, resolution.Lock)
		})
	}
	return cmd
}

func (j job) install(lock *plugins.Lock, dir string) error {
	missing := j.Missing(lock, dir)
	if err := j.Fetch(j.cmd.Context(), missing); err != nil {
		return err
	}
	if err := j.Add(missing, dir); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	var others []string
	for _, entry := range entries {
		extension := filepath.Ext(entry.Name())
		if _, locked := lock.Plugin(strings.TrimSuffix(entry.Name(), ".jpi")); !locked && (extension == ".jpi" || extension == ".hpi") {
			others = append(others, entry.Name())
		}
	}
	if len(others) > 0 {
		j.cmd.PrintErrf("note: %s also holds %s, unchecked: pass it as --image-plugins too, to resolve them with the set\n", dir, strings.Join(others, ", "))
	}
	return err
}

func printLock(cmd *cobra.Command, format *command.Format, lock *plugins.Lock) error {
	if format.JSON() {
		return command.PrintJSON(cmd, lock)
	}
	var text strings.Builder
	for _, plugin := range lock.Plugins {
		fmt.Fprintln(&text, plugin)
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), text.String())
	return err
}

func mirrorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mirror --to DIR [NAME[:VERSION]...]",
		Short: "Copy a resolved set and the signed metadata, for a closed network",
		Long: `Write an update centre that holds the resolved set. Serve the folder with any web server and
set JENKINS_UC to its URL. The metadata is unchanged, so its signature still holds. A later run
adds to the folder.

Pass the image's jenkins.war as --war. Without it, the mirror lacks the plugins that were split
from the core, which Jenkins needs for plugins built before the split.`,
		Example: `  majordomo plugins mirror -f jenkins.yaml --war jenkins.war --to ./mirror
  majordomo plugins lock -f jenkins.yaml --war jenkins.war --update-center ./mirror`,
	}
	f := addFlags(cmd)
	to := cmd.Flags().String("to", "", "the `DIR` to write")
	cobra.CheckErr(cmd.MarkFlagRequired("to"))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return f.run(cmd, args, *to, func(j job) error {
			lock, err := j.Mirror(cmd.Context(), j.request, *to)
			if err != nil {
				return err
			}
			return printLock(cmd, f.format, lock)
		})
	}
	return cmd
}
