package cli

import (
	"bufio"
	"encoding/json"
	"slices"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"majordomo/internal/cli/command"
	"majordomo/internal/instance"
	"majordomo/internal/manifest"
	"majordomo/internal/version"
)

func renderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "render -f FILE...",
		Short: "Print the objects that the manager would create, without a cluster",
		Long: `Print the objects that the manager would create for each Jenkins in the files. Left out are
the generated Secrets, and the ConfigMaps in which the manager keeps its revisions.`,
		Example: `  majordomo render -f jenkins.yaml
  majordomo render -f jenkins.yaml -o json | jq '.items[] | select(.kind == "Pod")'`,
	}
	var platform instance.Platform
	files, namespace := addFileFlag(cmd), addNamespaceFlag(cmd)
	output := cmd.Flags().StringP("output", "o", "yaml", "output format: yaml or json")
	cmd.Flags().StringVar(&platform.SupervisorImage, "supervisor-image", version.Image+":"+version.Version, "the manager's image")
	cmd.Flags().StringVar(&platform.AgentImage, "agent-image", instance.DefaultAgentImage, "the manager's default agent image")
	cmd.Flags().StringVar(&platform.ClusterDomain, "cluster-domain", instance.DefaultClusterDomain, "the cluster's DNS domain")
	cmd.Flags().BoolVar(&platform.OpenShift, "openshift", false, "render for OpenShift")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		encode := map[string]func(instance.Object) ([]byte, error){"yaml": encodeYAML, "json": encodeJSON}[*output]
		if encode == nil {
			return command.Usagef("--output %q: use yaml or json", *output)
		}
		rendered, problems, err := examine(cmd, append(*files, args...), func(document *manifest.Document) ([][]byte, manifest.Problems) {
			if kindOf(document) != jenkinsKind {
				return nil, nil
			}
			in, problems := readJenkins(document, *namespace, platform)
			if problems != nil {
				return nil, problems
			}
			var texts [][]byte
			for _, object := range objectsOf(in) {
				text, err := encode(object)
				if err != nil {
					return nil, manifest.Problems{document.Problem("", err.Error())}
				}
				texts = append(texts, text)
			}
			return texts, nil
		})
		if err == nil {
			err = refuse(cmd, problems)
		}
		if err != nil {
			return err
		}
		return printObjects(cmd, slices.Concat(rendered...), *output)
	}
	return cmd
}

func objectsOf(in *instance.Instance) []instance.Object {
	objects := in.Objects()
	for _, claim := range []*corev1.PersistentVolumeClaim{in.HomeClaim(), in.HistoryClaim()} {
		if claim != nil {
			objects = append(objects, claim)
		}
	}
	if in.Spec.Suspend {
		return objects
	}
	objects = append(objects, in.Pod(instance.PodOptions{}))
	if in.HasSeedAgent() {
		objects = append(objects, in.SeedAgent(""))
	}
	return objects
}

// encodeYAML prints as kubectl does, without its detour of writing JSON and parsing that as YAML.
func encodeYAML(object instance.Object) ([]byte, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, err
	}
	return yaml.Marshal(fields)
}

func encodeJSON(object instance.Object) ([]byte, error) {
	return json.MarshalIndent(object, "  ", "  ")
}

func printObjects(cmd *cobra.Command, texts [][]byte, output string) error {
	if len(texts) == 0 {
		cmd.PrintErrln("The files hold no Jenkins.")
	}
	head, before, between, tail := "", "---\n", "", ""
	if output == "json" {
		head, before, between, tail = `{"apiVersion": "v1", "kind": "List", "items": [`, "\n  ", ",", "\n]}\n"
	}
	out := bufio.NewWriter(cmd.OutOrStdout()) // it keeps the first error for Flush
	_, _ = out.WriteString(head)
	for i, text := range texts {
		if i > 0 {
			_, _ = out.WriteString(between)
		}
		_, _ = out.WriteString(before)
		_, _ = out.Write(text)
	}
	_, _ = out.WriteString(tail)
	return out.Flush()
}
