package agentcmd

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"majordomo/api/v1alpha2"
	"majordomo/internal/agents"
	"majordomo/internal/agents/cplnplugin"
	"majordomo/internal/cli/command"
)

func importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import -f FILE",
		Short: "Turn the Control Plane plugin's saved clouds into pools",
		Long: `Turn the Control Plane plugin's saved clouds into pools that behave as before.

FILE is Jenkins' config.xml, or its Configuration as Code YAML. The API key is
not copied: each pool names the variable or Secret to put it in.`,
		Example: `  majordomo agents import -f "$JENKINS_HOME/config.xml" --jenkins-user admin > pools.yaml
  majordomo agents import -f jenkins.yaml --jenkins-name example | kubectl apply -f -`,
		Args: cobra.MaximumNArgs(1),
	}
	var path string
	var target cplnplugin.Target
	cmd.Flags().StringVarP(&path, "filename", "f", "", "the saved settings, or - for standard input")
	cmd.Flags().StringVar(&target.JenkinsName, "jenkins-name", "", "write pools for this Jenkins resource in a cluster, not for agents run")
	cmd.Flags().StringVar(&target.JenkinsURL, "jenkins-url", "", "Jenkins' address for agents run (default: the one that the cloud gives its agents)")
	cmd.Flags().StringVar(&target.JenkinsUser, "jenkins-user", "admin", "the administrator whose API token agents run will use")
	cmd.MarkFlagsMutuallyExclusive("jenkins-name", "jenkins-url")
	format := command.AddFormatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if (path == "") == (len(args) == 0) {
			return command.Usagef("name one file with -f")
		}
		path = cmp.Or(path, strings.Join(args, ""))
		file, err := command.Open(cmd, path)
		if err != nil {
			return err
		}
		defer file.Close()
		clouds, err := cplnplugin.Read(path, file)
		if err != nil {
			return err
		}
		pools, notes := cplnplugin.Convert(clouds, target)
		for _, note := range notes {
			fmt.Fprintln(cmd.ErrOrStderr(), "note:", note)
		}
		return errors.Join(printPools(cmd, pools, format), validatePools(pools))
	}
	return cmd
}

// validatePools finds what the plugin let through, and the service would refuse.
func validatePools(pools []*v1alpha2.AgentPool) error {
	var errs []error
	for _, pool := range pools {
		for _, problem := range agents.Validate(pool) {
			errs = append(errs, fmt.Errorf("pool %s needs an edit: %w", pool.Name, problem))
		}
	}
	return errors.Join(errs...)
}

func printPools(cmd *cobra.Command, pools []*v1alpha2.AgentPool, format *command.Format) error {
	if format.JSON() {
		return command.PrintJSON(cmd, map[string]any{"apiVersion": "v1", "kind": "List", "items": pools})
	}
	documents := make([]string, len(pools))
	for i, pool := range pools {
		encoded, err := yaml.Marshal(pool)
		if err != nil {
			return err
		}
		documents[i] = string(encoded)
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), strings.Join(documents, "---\n"))
	return err
}
