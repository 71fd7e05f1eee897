package plugincmd

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"majordomo/internal/cli/command"
	"majordomo/internal/plugins"
)

func auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit [NAME[:VERSION]...]",
		Short: "List the security warnings of a resolved set and its core",
		Long:  "List the security warnings of the core, the plugins and all that they need. The exit status is 1 if there is one that is not ignored.",
		Example: `  majordomo plugins audit -f plugins.lock
  majordomo plugins audit --core 2.541.1 workflow-cps:2.61 --ignore SECURITY-1266-workflow-cps`,
	}
	f := addFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return f.run(cmd, args, "", func(j job) error {
			findings, err := f.review(j, args)
			if findings == nil && err != nil {
				return err
			}
			if err := cmp.Or(printFindings(cmd, f.format, findings), err); err != nil {
				return err
			}
			if len(plugins.Unexcepted(findings)) > 0 {
				return command.ErrFinding
			}
			return nil
		})
	}
	return cmd
}

// review takes a lock that is the only input as it stands. Resolved again without the image that
// it was made for, it would be another set.
func (f *flags) review(j job, args []string) ([]plugins.Finding, error) {
	oneFile := len(f.files) == 0 || len(f.files) == 1 && f.lock == ""
	changed := len(args) > 0 || f.core+f.war+f.imageDir != "" || j.cmd.Flags().Changed("latest")
	if lock := j.request.Previous; lock != nil && oneFile && !changed {
		return j.ReviewLock(j.cmd.Context(), lock, j.request.IgnoredWarnings)
	}
	return j.Review(j.cmd.Context(), j.request)
}

func describeFix(finding plugins.Finding) string {
	switch {
	case finding.FirstFix:
		return finding.FixedIn
	case finding.FixedIn != "" && finding.LastAffected != "":
		return "after " + finding.LastAffected + ", by " + finding.FixedIn
	case finding.FixedIn != "":
		return "by " + finding.FixedIn
	case finding.Name == plugins.CoreName && finding.LastAffected != "":
		return "after " + finding.LastAffected
	}
	return "no fix"
}

func printFindings(cmd *cobra.Command, format *command.Format, findings []plugins.Finding) error {
	if format.JSON() {
		return command.PrintJSON(cmd, append([]plugins.Finding{}, findings...))
	}
	var rows [][]string
	for _, finding := range findings {
		if finding.Ignored {
			finding.ID += " (ignored)"
		}
		rows = append(rows, []string{finding.Name, finding.Version, finding.ID, describeFix(finding), finding.Message + " " + finding.URL})
	}
	return printTable(cmd, "No security warnings.", []string{"NAME", "VERSION", "WARNING", "FIXED IN", "DETAILS"}, rows)
}

func outdatedCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "outdated [NAME[:VERSION]...]",
		Short: "List the plugins that have newer releases, or are deprecated",
		Long:  "List the plugins that have newer releases, or are deprecated. FITS is what each would get with no pins and no lock.",
		Example: `  majordomo plugins outdated -f plugins.lock
  majordomo plugins outdated -f plugins.txt --core 2.568.2`,
	}
	f := addFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return f.run(cmd, args, "", func(j job) error {
			upgrades, err := j.Outdated(cmd.Context(), j.request)
			if err != nil {
				return err
			}
			if f.format.JSON() {
				return command.PrintJSON(cmd, append([]plugins.Upgrade{}, upgrades...))
			}
			var rows [][]string
			for _, u := range upgrades {
				rows = append(rows, []string{u.Name, u.Current, cmp.Or(u.Fits, "-"), cmp.Or(u.Newest, "-"), remarks(u)})
			}
			return printTable(cmd, "All plugins are up to date.", []string{"NAME", "CURRENT", "FITS", "NEWEST", "NOTES"}, rows)
		})
	}
	return cmd
}

func remarks(upgrade plugins.Upgrade) string {
	var notes []string
	if upgrade.NeedsCore != "" {
		notes = append(notes, "the newest needs Jenkins "+upgrade.NeedsCore)
	}
	if upgrade.BreaksSettings {
		notes = append(notes, "saved settings may not load")
	}
	if upgrade.Deprecated {
		notes = append(notes, "deprecated")
	}
	return strings.Join(notes, "; ")
}

func printTable(cmd *cobra.Command, ifEmpty string, header []string, rows [][]string) error {
	if len(rows) == 0 {
		_, err := fmt.Fprintln(cmd.OutOrStdout(), ifEmpty)
		return err
	}
	lines := []string{strings.Join(header, "\t")}
	for _, row := range rows {
		lines = append(lines, strings.Join(row, "\t"))
	}
	return command.PrintTable(cmd, lines)
}
