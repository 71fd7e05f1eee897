package cli

import (
	"bytes"
	"runtime"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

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
		if *output != "yaml" && *output != "json" {
			return command.Usagef("--output %q: use yaml or json", *output)
		}
		var instances []*instance.Instance
		problems, err := files.read(cmd, args, func(document *manifest.Document) manifest.Problems {
			if kindOf(document) != jenkinsKind {
				return nil
			}
			_, in, problems := readJenkins(document, *namespace, platform)
			instances = append(instances, in)
			return problems
		})
		if err == nil {
			err = refuse(cmd, problems)
		}
		if err != nil {
			return err
		}
		if len(instances) == 0 {
			cmd.PrintErrln("The files hold no Jenkins.")
		}
		if *output == "json" {
			return printList(cmd, instances)
		}
		return printYAML(cmd, instances)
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

func printList(cmd *cobra.Command, instances []*instance.Instance) error {
	items := []instance.Object{}
	for _, in := range instances {
		items = append(items, objectsOf(in)...)
	}
	return command.PrintJSON(cmd, map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
}

// printYAML uses every core, since writing YAML is most of the command's work.
func printYAML(cmd *cobra.Command, instances []*instance.Instance) error {
	texts := make([]bytes.Buffer, len(instances))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, in := range instances {
		workers.Go(func() error {
			for _, object := range objectsOf(in) {
				text, err := yaml.Marshal(object)
				if err != nil {
					return err
				}
				texts[i].WriteString("---\n")
				texts[i].Write(text)
			}
			return nil
		})
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	for i := range texts {
		if _, err := texts[i].WriteTo(cmd.OutOrStdout()); err != nil {
			return err
		}
	}
	return nil
}
