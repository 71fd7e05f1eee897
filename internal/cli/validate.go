package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"majordomo/internal/cli/command"
	"majordomo/internal/instance"
	"majordomo/internal/manifest"
)

func validateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate -f FILE...",
		Short: "Check Jenkins and AgentPool resources, without a cluster",
		Long: `Check each Jenkins and AgentPool in the files, as the API server and the manager would, and
report every problem with its file, line, field and fix. The ConfigMaps that a Jenkins names are
checked too, where the files hold them. Other kinds are skipped.`,
		Example: `  majordomo validate -f jenkins.yaml
  majordomo validate -f clusters/ -o json
  kustomize build overlays/prod | majordomo validate -f -`,
	}
	files, format := addFileFlag(cmd), command.AddFormatFlag(cmd)
	namespace := addNamespaceFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		paths := append(*files, args...)
		sources := slices.Collect(sourcesIn(cmd, paths))
		known := findConfigMaps(cmd.Context(), sources, *namespace)
		subjects, problems, err := examiner[subject](func(document *manifest.Document) (subject, manifest.Problems) {
			return check(document, *namespace, known)
		}).onFiles(cmd, paths, slices.Values(sources))
		if err != nil {
			return err
		}
		v := validation{Problems: append(manifest.Problems{}, problems...)}
		seen := map[use]bool{}
		for _, s := range subjects {
			if s.checked {
				v.Checked++
			}
			for _, u := range s.uses {
				if !seen[u] {
					seen[u], v.Problems = true, append(v.Problems, u.problems()...)
				}
			}
		}
		v.Skipped = len(subjects) - v.Checked
		v.Valid = v.Problems.Err() == nil
		if err := v.print(cmd, format); err != nil || v.Valid {
			return err
		}
		return command.ErrFinding
	}
	return cmd
}

func addNamespaceFlag(cmd *cobra.Command) *string {
	return cmd.Flags().StringP("namespace", "n", "default", "the namespace of objects that name none")
}

type validation struct {
	Valid    bool              `json:"valid"`
	Checked  int               `json:"checked"`
	Skipped  int               `json:"skipped"`
	Problems manifest.Problems `json:"problems"`
}

// A subject is what stays of a document once it is checked.
type subject struct {
	checked bool
	uses    []use
}

func check(document *manifest.Document, namespace string, known configMaps) (subject, manifest.Problems) {
	switch kindOf(document) {
	case jenkinsKind:
		in, problems := readJenkins(document, namespace, instance.Platform{})
		uses, more := known.checkWith(document, in)
		return subject{true, uses}, append(problems, more...)
	case poolKind:
		return subject{checked: true}, checkPool(document, namespace)
	default:
		return subject{}, nil
	}
}

// watched names the objects of a kind whose content a Jenkins reads.
func watched(in *instance.Instance, kind string) []string {
	var names []string
	for _, reference := range in.References() {
		if reference.Kind == kind && reference.Watched {
			names = append(names, reference.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (v *validation) print(cmd *cobra.Command, format *command.Format) error {
	if format.JSON() {
		return command.PrintJSON(cmd, v)
	}
	summary := command.Plural(v.Checked, "resource") + " checked"
	if v.Checked == 0 {
		summary = "No Jenkins or AgentPool found"
	}
	if v.Skipped > 0 {
		summary += ", " + command.Plural(v.Skipped, "other object") + " skipped"
	}
	report := summary + ": no problems."
	if len(v.Problems) > 0 {
		report = fmt.Sprintf("%v\n%s: %s.", v.Problems, summary, command.Plural(len(v.Problems), "problem"))
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), report)
	return err
}
