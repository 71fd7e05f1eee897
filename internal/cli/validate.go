package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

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
		subjects, problems, err := examine(cmd, append(*files, args...), func(document *manifest.Document) (subject, manifest.Problems) {
			return check(document, *namespace)
		})
		if err != nil {
			return err
		}
		v := validation{Problems: append(manifest.Problems{}, problems...)}
		configMaps := map[[2]string]*manifest.Document{}
		for _, s := range subjects {
			if s.checked {
				v.Checked++
			} else if s.document != nil {
				configMaps[[2]string{cmp.Or(s.document.Namespace, *namespace), s.document.Name}] = s.document
			}
		}
		for _, s := range subjects {
			if s.instance != nil {
				v.Problems = append(v.Problems, checkConfiguration(s.document, s.instance, configMaps)...)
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

// A subject is what stays of a document until the files end, since a ConfigMap may follow its Jenkins.
type subject struct {
	checked  bool
	document *manifest.Document // a ConfigMap, or the outline of a Jenkins that names one
	instance *instance.Instance
}

func check(document *manifest.Document, namespace string) (subject, manifest.Problems) {
	switch kind := kindOf(document); {
	case kind == jenkinsKind:
		in, problems := readJenkins(document, namespace, instance.Platform{})
		if len(watched(in, instance.ConfigMapKind)) == 0 {
			return subject{checked: true}, problems
		}
		return subject{true, document.Outline(3), in}, problems
	case kind == poolKind:
		return subject{checked: true}, checkPool(document, namespace)
	case document.Kind == instance.ConfigMapKind:
		return subject{document: document}, nil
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

func checkConfiguration(document *manifest.Document, in *instance.Instance, configMaps map[[2]string]*manifest.Document) manifest.Problems {
	var problems manifest.Problems
	names, data := watched(in, instance.ConfigMapKind), instance.ConfigMaps{}
	for _, name := range names {
		if source := configMaps[[2]string{in.Namespace, name}]; source != nil {
			var configMap corev1.ConfigMap
			problems = append(problems, source.Decode(&configMap)...)
			data.Add(name, &configMap)
		}
	}
	if len(data) == 0 {
		return nil
	}
	b, errs := in.Bundle(data)
	if len(data) < len(names) { // a key may be missing only because its ConfigMap is elsewhere
		errs = slices.DeleteFunc(errs, func(err *field.Error) bool { return strings.HasSuffix(err.Field, ".key") })
	}
	problems = append(problems, document.Locate(errs)...)
	if _, err := b.Encode(); err != nil {
		problems = append(problems, document.Problem("spec", err.Error()))
	}
	for _, file := range b.CasC.Files {
		source, path := configMaps[[2]string{in.Namespace, file.ConfigMap}], field.NewPath("data").Key(file.Key).String()
		for _, inner := range manifest.Documents(file.Key, strings.NewReader(file.Text)) {
			if inner != nil {
				// Only a warning, since Jenkins has another parser than ours.
				problems = append(problems, manifest.Problem{
					File: source.File, Line: source.LineIn(path, inner.Line), Field: path, Message: inner.Message, Warning: true,
				})
			}
		}
	}
	return problems
}

func (v *validation) print(cmd *cobra.Command, format *command.Format) error {
	if format.JSON() {
		return command.PrintJSON(cmd, v)
	}
	summary := plural(v.Checked, "resource") + " checked"
	if v.Checked == 0 {
		summary = "No Jenkins or AgentPool found"
	}
	if v.Skipped > 0 {
		summary += ", " + plural(v.Skipped, "other object") + " skipped"
	}
	report := summary + ": no problems."
	if len(v.Problems) > 0 {
		report = fmt.Sprintf("%v\n%s: %s.", v.Problems, summary, plural(len(v.Problems), "problem"))
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), report)
	return err
}
