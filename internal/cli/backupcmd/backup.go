// Package backupcmd is `majordomo backup`.
package backupcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"majordomo/internal/backup"
	"majordomo/internal/backup/control"
	"majordomo/internal/backup/storekey"
	"majordomo/internal/cli/cluster"
	"majordomo/internal/cli/command"
)

// Command returns `majordomo backup`.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup",
		Short: "Take, list, verify and restore snapshots of jobs and builds",
		Long: `Take, list, verify and restore snapshots of jobs and builds.

With the NAME of a Jenkins resource, its supervisor does the work. With --store, no cluster is needed.
A store is a directory or s3://BUCKET/PREFIX. S3 takes AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY,
AWS_SESSION_TOKEN, AWS_REGION, AWS_ENDPOINT_URL and AWS_CA_BUNDLE from the environment.`,
		Example: `  majordomo backup list example
  majordomo backup create --home /var/lib/jenkins --store /mnt/history`,
	}
	connection := cluster.AddFlags(cmd)
	cmd.AddCommand(createCommand(connection), listCommand(connection), verifyCommand(connection), restoreCommand(connection), keyCommand())
	return cmd
}

// action is what one subcommand does with a history, and how it tells of the result.
type action[T any] struct {
	run   func(control.History, context.Context) (T, error)
	print func(io.Writer, T)
	// finding, if set, says whether the result ends the command with status 1.
	finding func(T) bool
}

func (a action[T]) attach(cmd *cobra.Command, place *place) *cobra.Command {
	format := command.AddFormatFlag(cmd)
	place.addFlags(cmd)
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		history, err := place.open(cmd, args)
		if err != nil {
			return err
		}
		stop := showProgress(command.Progress(cmd), history)
		result, err := a.run(history, cmd.Context())
		stop()
		switch {
		case err != nil:
			return explain(err)
		case format.JSON():
			err = command.PrintJSON(cmd, result)
		default:
			a.print(cmd.OutOrStdout(), result)
		}
		if err == nil && a.finding != nil && a.finding(result) {
			return command.ErrFinding
		}
		return err
	}
	return cmd
}

func explain(err error) error {
	switch {
	case errors.Is(err, backup.ErrOtherOwner):
		return fmt.Errorf("%w, or name that owner with --owner", err)
	case errors.Is(err, backup.ErrWrongKey):
		return fmt.Errorf("%w (--key-file)", err)
	}
	return err
}

func createCommand(connection *cluster.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create (NAME | --home DIR --store URL-OR-DIR)",
		Short: "Take a snapshot now",
		Long: `Take a snapshot now. The status is 1 if a file could not be read.

With --store, old snapshots then expire. Writing to the store of a running Jenkins takes the store
away from it until its pod is replaced: give that Jenkins' NAME instead.`,
		Example: `  majordomo backup create example
  majordomo backup create --home /var/lib/jenkins --store s3://history/ci --key-file key.txt --encrypt`,
	}
	place := &place{connection: connection, needsHome: true, writes: true}
	return action[backup.SnapshotResult]{
		run: control.History.Create, print: printCreated,
		finding: func(result backup.SnapshotResult) bool { return len(result.Unreadable) > 0 },
	}.attach(cmd, place)
}

func listCommand(connection *cluster.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list (NAME | --store URL-OR-DIR)",
		Short: "List the snapshots, newest first",
		Example: `  majordomo backup list example
  majordomo backup list --store /mnt/history -o json`,
	}
	return action[[]backup.Snapshot]{run: control.History.List, print: printSnapshots}.attach(cmd, &place{connection: connection})
}

func verifyCommand(connection *cluster.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify (NAME | --store URL-OR-DIR)",
		Short: "Read every snapshot and check its hashes",
		Long:  "Read every snapshot and check its hashes. The status is 1 if one is damaged.",
		Example: `  majordomo backup verify example
  majordomo backup verify --store /mnt/history --key-file key.txt`,
	}
	return action[backup.VerifyResult]{
		run: control.History.Verify, print: printVerified,
		finding: func(result backup.VerifyResult) bool { return len(result.Damaged()) > 0 },
	}.attach(cmd, &place{connection: connection})
}

func restoreCommand(connection *cluster.Flags) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore (NAME | --home DIR --store URL-OR-DIR)",
		Short: "Bring back a snapshot, or one job of it",
		Long: `Bring back a snapshot, or one job of it. Nothing is deleted, and newer files stay unless you
pass --overwrite. Without --snapshot, the newest sound one is taken; with --job, the newest that
holds the job. A directory of the Jenkins Operator's N.tar.zstd or N.tar.gz is a store too.

With NAME, Jenkins drains, stops for the restore, and starts again in the same pod.`,
		Example: `  majordomo backup restore example --job team/app
  majordomo backup restore --home ./home --store /mnt/history --snapshot 42`,
	}
	var request control.RestoreRequest
	flags := cmd.Flags()
	flags.Int64Var(&request.Snapshot, "snapshot", 0, "restore the snapshot with this `ID`")
	flags.Int64Var(&request.Archive, "archive", 0, "restore the Jenkins Operator's archive with this `number`")
	flags.StringVar(&request.Job, "job", "", "restore only the job or folder with this full `name`, such as team/app")
	flags.BoolVar(&request.Overwrite, "overwrite", false, "replace newer files, and Jenkins' keys, too")
	flags.BoolVar(&request.Salvage, "salvage", false, "restore what is readable of a damaged snapshot")
	cmd.MarkFlagsMutuallyExclusive("snapshot", "archive")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if (flags.Changed("snapshot") && request.Snapshot < 1) || (flags.Changed("archive") && request.Archive < 1) {
			return command.Usagef("--snapshot and --archive take a number from 1 up")
		}
		if flags.Changed("job") && strings.Trim(request.Job, "/") == "" {
			return command.Usagef("--job is empty; give a job's full name, or leave it out to restore all")
		}
		return nil
	}
	return action[backup.RestoreResult]{
		run: func(history control.History, ctx context.Context) (backup.RestoreResult, error) {
			return history.Restore(ctx, request)
		},
		print: printRestored,
	}.attach(cmd, &place{connection: connection, needsHome: true})
}

func keyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "key",
		Short:   "Print a new key for --key-file",
		Example: "  (umask 077; majordomo backup key > key.txt)",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			key, err := storekey.Generate()
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), key)
			}
			return err
		},
	}
}
