package agentcmd

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"github.com/spf13/cobra"

	"majordomo/internal/agents"
	"majordomo/internal/agents/jenkins"
	"majordomo/internal/cli/command"
)

func newLogger(cmd *cobra.Command, format *command.Format) *slog.Logger {
	if format.JSON() {
		return slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
	}
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
}

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run -f FILE",
		Short: "Provision agents for the pools in a file, until stopped",
		Long: `Provision agents for the pools in a file, until stopped.

It installs a small hook through Jenkins' script console, and saves it as
` + jenkins.InitScript + ` so that it is in force from each start.
Stopping leaves agents and builds running; the next run takes them over.`,
		Example: `  JENKINS_TOKEN=... CPLN_TOKEN=... majordomo agents run -f pools.yaml`,
	}
	flags, format := addPoolFlags(cmd), command.AddFormatFlag(cmd)
	skipInitScript := cmd.Flags().Bool("no-init-script", false, "do not save the hook in Jenkins' home; just after a restart, a used agent may then take a second build")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		log := newLogger(cmd, format)
		fleets, err := flags.load(cmd, log)
		if err != nil {
			return err
		}
		var running sync.WaitGroup
		for _, fleet := range fleets {
			fleet.remote.SkipInitScript = *skipInitScript
			running.Go(func() { fleet.provision(cmd.Context(), log, func(*agents.Pool, agents.Status) {}) })
		}
		running.Wait()
		return nil
	}
	return cmd
}

// provision logs when a pool is ready or reaches a limit; the provisioner logs its problems.
func (f *fleet) provision(ctx context.Context, log *slog.Logger, report func(*agents.Pool, agents.Status)) {
	said := map[string]string{}
	provisioner := agents.NewProvisioner(agents.Options{Jenkins: jenkins.Client{Caller: f.remote}, Log: log, Report: func(pool *agents.Pool, status agents.Status) {
		message := "pool is ready"
		if status.Problem != nil {
			message = ""
		} else if status.Limit != nil && (status.Queued > (status.Starting+status.Idle)*pool.Executors || pool.Draining) {
			message = status.Limit.Message
		}
		if message != said[pool.ID] && message != "" {
			log.Info(message, "pool", pool.Name, "queued", status.Queued, "starting", status.Starting, "idle", status.Idle, "busy", status.Busy)
		}
		said[pool.ID] = message
		report(pool, status)
	}})
	provisioner.SetPools(f.pools)
	provisioner.Run(ctx)
}

func removeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remove -f FILE",
		Short: "Let the pools' builds finish, then remove their agents and the hook",
		Long: `Let the pools' builds finish, then remove their agents and the hook.

Stop agents run first. Do this also before renaming a pool, or changing its
jenkins.url, jenkinsURL, org, gvc or namespace. The hook stays if other pools
still have agents.`,
		Example: `  majordomo agents remove -f pools.yaml`,
	}
	flags, format := addPoolFlags(cmd), command.AddFormatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		log := newLogger(cmd, format)
		fleets, err := flags.load(cmd, log)
		if err != nil {
			return err
		}
		for _, fleet := range fleets {
			if err := fleet.remove(cmd.Context(), log); err != nil {
				return err
			}
		}
		return nil
	}
	return cmd
}

func (f *fleet) remove(ctx context.Context, log *slog.Logger) error {
	if err := f.remote.Check(ctx); err != nil {
		return err
	}
	left := map[string]bool{}
	for i := range f.pools {
		f.pools[i].Draining, left[f.pools[i].ID] = true, true
	}
	draining, done := context.WithCancel(ctx)
	defer done()
	f.provision(draining, log, func(pool *agents.Pool, status agents.Status) {
		if status.Released {
			delete(left, pool.ID)
		}
		if len(left) == 0 {
			done()
		}
	})
	if len(left) > 0 {
		return errors.New("stopped while agents were left; run this command again")
	}
	removed, err := f.remote.Uninstall(ctx)
	if err != nil {
		return fmt.Errorf("the agents are gone, but %s is not: %w", jenkins.InitScript, err)
	}
	log.Info("pools removed", "jenkins", f.remote.URL, "hookRemoved", removed)
	return nil
}
