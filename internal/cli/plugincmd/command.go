// Package plugincmd is `majordomo plugins`.
package plugincmd

import (
	"cmp"
	"errors"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"majordomo/internal/cli/command"
	"majordomo/internal/plugins"
)

const stockWAR = "/usr/share/jenkins/jenkins.war"

// Command returns `majordomo plugins`.
func Command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plugins",
		Short: "Resolve, audit and mirror Jenkins plugins",
		Long: `Resolve, audit and mirror Jenkins plugins, with no cluster and no Java.

Each command takes plugins as NAME[:VERSION[:URL]], or with -f from a Jenkins resource, a
plugins.txt, a plugins.yaml or a lock. The variables of jenkins-plugin-cli, such as JENKINS_UC,
and HTTPS_PROXY are honoured.`,
		Example: `  majordomo plugins lock --core 2.568.2 git workflow-aggregator
  majordomo plugins audit -f jenkins.yaml`,
	}
	cmd.AddCommand(lockCommand(), auditCommand(), outdatedCommand(), mirrorCommand())
	return cmd
}

// flags are those that all the commands share.
type flags struct {
	files, ignored                  []string
	name, lock, core, war, imageDir string
	centre, history                 string
	rootCA, caBundle, cache         string
	latest, refuseAffected          bool
	skipSignature, refresh          bool
	format                          *command.Format
}

func addFlags(cmd *cobra.Command) *flags {
	f := &flags{format: command.AddFormatFlag(cmd)}
	set := cmd.Flags()
	set.StringArrayVarP(&f.files, "filename", "f", nil, "a Jenkins resource, plugins.txt, plugins.yaml or lock; - is standard input")
	set.StringVar(&f.name, "name", "", "which Jenkins resource, if the file has several")
	set.StringVar(&f.lock, "lock", "", "a lock `FILE` to stay close to")
	set.StringVar(&f.core, "core", "", "the Jenkins `VERSION` (default: from the WAR, the image's tag or the lock)")
	set.StringVar(&f.war, "war", "", "a jenkins.war to take the version and detached plugins from (default "+stockWAR+", if present)")
	set.StringVar(&f.imageDir, "image-plugins", "", "a `DIR` of plugins that the image already holds")
	set.StringVar(&f.centre, "update-center", "", "`URL-OR-FILE` of update-center.json, or of its folder (default $JENKINS_UC, or the official one)")
	set.StringVar(&f.history, "plugin-versions", "", "`URL-OR-FILE` of plugin-versions.json (default: beside update-center.json)")
	set.StringVar(&f.rootCA, "root-ca", "", "a PEM `FILE` of further roots that may sign the metadata")
	set.BoolVar(&f.skipSignature, "skip-signature", false, "accept metadata without checking its signature")
	set.StringVar(&f.caBundle, "ca-bundle", "", "a PEM `FILE` of further authorities for TLS")
	set.StringVar(&f.cache, "cache", "", "a `DIR` that keeps downloads between runs (default $CACHE_DIR, or none)")
	set.BoolVar(&f.latest, "latest", true, "give dependencies their newest release that fits; if false, the oldest")
	set.BoolVar(&f.refuseAffected, "refuse-affected", false, "choose no release that has a security warning")
	set.StringSliceVar(&f.ignored, "ignore", nil, "accept the security warning with this `ID`")
	return f
}

// A job is one run of a command.
type job struct {
	*plugins.Installer
	request plugins.Request
	cmd     *cobra.Command
}

// run reads the inputs and calls do. Without a cache, downloads go to a folder in scratchIn, so
// that they can be linked to their place.
func (f *flags) run(cmd *cobra.Command, args []string, scratchIn string, do func(job) error) error {
	in, err := f.readInput(cmd, args)
	if err != nil {
		return err
	}
	bar := progress{out: command.Progress(cmd)}
	defer bar.stop()
	options := plugins.Options{
		Getenv: f.getenv(in.env), ImageDir: f.imageDir, CacheDir: cmp.Or(f.cache, os.Getenv("CACHE_DIR")),
		Progress: bar.update,
		Notify:   func(message string) { cmd.PrintErrln("note:", message) },
	}
	if info, err := os.Stat(f.centre); err == nil {
		options.MetadataOnly = !info.IsDir()
	}
	if err := f.findCore(in, &options); err != nil {
		return err
	}
	if f.caBundle != "" {
		if options.CABundle, err = os.ReadFile(f.caBundle); err != nil {
			return err
		}
	}
	if options.CacheDir == "" {
		if err := os.MkdirAll(cmp.Or(scratchIn, os.TempDir()), 0o775); err != nil {
			return err
		}
		if options.CacheDir, err = os.MkdirTemp(scratchIn, ".majordomo-"); err != nil {
			return err
		}
		defer os.RemoveAll(options.CacheDir)
	}
	installer, err := plugins.New(options)
	if err != nil {
		return err
	}
	return do(job{installer, in.request, cmd})
}

func (f *flags) findCore(in input, options *plugins.Options) error {
	for _, path := range []string{f.war, f.imageDir} {
		if _, err := os.Stat(path); path != "" && err != nil {
			return err
		}
	}
	options.Core, options.WAR = f.core, f.war
	if f.core == "" && f.war == "" {
		options.Core = in.core
	}
	if _, err := os.Stat(stockWAR); options.Core == "" && options.WAR == "" && !errors.Is(err, fs.ErrNotExist) {
		options.WAR = stockWAR
	}
	if options.Core+options.WAR+options.Getenv("JENKINS_VERSION") == "" {
		options.Core = in.lockedCore
	}
	return nil
}

// getenv lets flags override the process's variables, and those the resource's.
func (f *flags) getenv(ofResource map[string]string) func(string) string {
	ofFlags := map[string]string{"JENKINS_UC": f.centre, "JENKINS_PLUGIN_INFO": f.history, plugins.RootCAVariable: f.rootCA}
	if f.skipSignature {
		ofFlags[plugins.SkipSignatureVariable] = "true"
	}
	if cmp.Or(f.centre, os.Getenv("JENKINS_UC")) != "" {
		ofResource = nil // they belong to the resource's own mirror
	}
	return func(name string) string { return cmp.Or(ofFlags[name], os.Getenv(name), ofResource[name]) }
}
