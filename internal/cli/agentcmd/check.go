package agentcmd

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"majordomo/internal/agents/controlplane"
	"majordomo/internal/cli/command"
)

const checkTimeout = time.Minute

// A verdict is the outcome of checking one pool. Each test holds "ok", "not checked" or the problem.
type verdict struct {
	Pool     string                  `json:"pool"`
	OK       bool                    `json:"ok"`
	Settings string                  `json:"settings"`
	Jenkins  string                  `json:"jenkins"`
	Backend  string                  `json:"backend"`
	Visible  *controlplane.Inventory `json:"visible,omitempty"`
}

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check -f FILE",
		Short: "Test the pools' settings and access, and list what their keys can see",
		Long: `Test the pools' settings and access, and list what their keys can see.

Nothing is changed. A pool with only an apiKey is enough to list orgs; add org
to list GVCs, and gvc to list volume sets and identities.`,
		Example: `  majordomo agents check -f pools.yaml
  majordomo agents check -f pools.yaml -o json`,
	}
	flags, format := addPoolFlags(cmd), command.AddFormatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		declared, err := flags.read(cmd)
		if err != nil {
			return err
		}
		verdicts := make([]verdict, len(declared))
		var group errgroup.Group
		group.SetLimit(8)
		for i, d := range declared {
			group.Go(func() error {
				if verdicts[i] = flags.check(cmd.Context(), d); !verdicts[i].OK {
					return command.ErrFinding
				}
				return nil
			})
		}
		finding := group.Wait()
		if format.JSON() {
			return cmp.Or(command.PrintJSON(cmd, verdicts), finding)
		}
		for _, v := range verdicts {
			v.print(cmd.OutOrStdout())
		}
		return finding
	}
	return cmd
}

func outcome(err error) string {
	if err != nil {
		return err.Error()
	}
	return "ok"
}

func (f *poolFlags) check(ctx context.Context, d *declaration) verdict {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	v := verdict{Pool: d.Name, Settings: outcome(d.problems.Err()), Jenkins: "not checked", Backend: "not checked"}
	valid := d.problems.Err() == nil
	if valid {
		remote, err := d.remote(slog.New(slog.DiscardHandler))
		if err == nil {
			err = remote.Check(ctx)
		}
		v.Jenkins = outcome(err)
	}
	if d.Spec.ControlPlane != nil {
		backend, err := d.workloads()
		if err == nil {
			v.Visible, err = backend.Inventory(ctx)
		}
		if err != nil {
			v.Backend, v.Visible = outcome(err), nil
		} else if valid {
			v.Backend = outcome(backend.Check(ctx))
		}
	} else if valid {
		v.Backend = outcome(f.checkPods(ctx, d))
	}
	v.OK = v.Jenkins == "ok" && v.Backend == "ok"
	return v
}

func (f *poolFlags) checkPods(ctx context.Context, d *declaration) error {
	backend, err := f.pods(d)
	if err != nil {
		return err
	}
	if err := backend.Prepare(ctx); err != nil {
		return err
	}
	_, err = backend.Survey(ctx, nil)
	return err
}

func (v verdict) print(w io.Writer) {
	row := func(name, text string) {
		fmt.Fprintf(w, "  %-13s%s\n", name, strings.ReplaceAll(cmp.Or(text, "none"), "\n", "\n"+strings.Repeat(" ", 15)))
	}
	fmt.Fprintln(w, "pool", v.Pool)
	row("settings", v.Settings)
	row("Jenkins", v.Jenkins)
	row("back end", v.Backend)
	if v.Visible != nil {
		row("orgs", strings.Join(v.Visible.Orgs, ", "))
		row("GVCs", describe(v.Visible.GVCs, func(locations []string) string { return strings.Join(locations, " ") }))
		row("volume sets", describe(v.Visible.VolumeSets, strings.Clone))
		row("identities", strings.Join(v.Visible.Identities, ", "))
	}
}

func describe[T any](details map[string]T, text func(T) string) string {
	var items []string
	for _, name := range slices.Sorted(maps.Keys(details)) {
		items = append(items, fmt.Sprintf("%s (%s)", name, text(details[name])))
	}
	return strings.Join(items, ", ")
}
