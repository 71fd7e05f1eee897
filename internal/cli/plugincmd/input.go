package plugincmd

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"majordomo/api/v1alpha2"
	"majordomo/internal/cli/command"
	"majordomo/internal/instance"
	"majordomo/internal/manifest"
	"majordomo/internal/plugins"
)

var (
	looksLikeResource = regexp.MustCompile(`(?m)^[\s{\[-]*"?(apiVersion|kind)"?\s*:|^\s*\{`)
	looksLikeYAMLList = regexp.MustCompile(`(?m)^\s*plugins:\s*(#.*|\[.*)?$`)
	stockImage        = regexp.MustCompile(`(?:^|/)jenkins/jenkins:(\d+\.\d+(?:\.\d+)?)(?:$|[-@])`)
)

// input is what the arguments and files ask for.
type input struct {
	request plugins.Request
	// core and env come from a resource.
	core string
	env  map[string]string
	// lockedCore is the core of the lock, if one was read.
	lockedCore string
}

func (f *flags) readInput(cmd *cobra.Command, args []string) (input, error) {
	in := input{request: plugins.Request{Latest: true}}
	for _, path := range f.files {
		if err := in.readFile(cmd, path, f.name); err != nil {
			return in, err
		}
	}
	for _, arg := range args {
		want, err := plugins.ParseWant(arg)
		if err != nil {
			return in, command.Usagef("%w", err)
		}
		in.request.Wants = append(in.request.Wants, want)
	}
	stated := len(f.files)+len(args) > 0
	if f.lock == "-" {
		return in, command.Usagef("--lock takes a file; pass a lock on standard input with -f -")
	}
	if f.lock != "" {
		lock, err := readLock(cmd, f.lock)
		switch {
		case err == nil && stated:
			in.request.Previous = lock
		case err == nil:
			in.request = lock.Request()
		case !errors.Is(err, fs.ErrNotExist) || !stated || cmd.Name() != "lock":
			return in, err
		}
	} else if !stated && (cmd.Name() != "audit" || f.core+f.war == "") {
		return in, command.Usagef("name some plugins, or a file with -f")
	}

	if cmd.Flags().Changed("latest") {
		in.request.Latest = f.latest
	}
	if cmd.Flags().Changed("refuse-affected") {
		in.request.RefuseAffected = f.refuseAffected
	}
	in.request.IgnoredWarnings = append(in.request.IgnoredWarnings, f.ignored...)
	in.request.Recheck = true
	if previous := in.request.Previous; previous != nil {
		in.lockedCore = previous.Core
	}
	if f.refresh {
		in.request.Previous = nil
	}
	return in, nil
}

func readText(cmd *cobra.Command, path string) (string, error) {
	file, err := command.Open(cmd, path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), manifest.MaxFileSize+1))
	if len(content) > manifest.MaxFileSize {
		return "", fmt.Errorf("%s is larger than the limit of %d MiB", path, manifest.MaxFileSize>>20)
	}
	return strings.ReplaceAll(strings.ReplaceAll(string(content), "\r\n", "\n"), "\r", "\n"), err
}

func readLock(cmd *cobra.Command, path string) (*plugins.Lock, error) {
	text, err := readText(cmd, path)
	if err != nil {
		return nil, err
	}
	lock, err := plugins.ParseLock(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return lock, nil
}

func (in *input) readFile(cmd *cobra.Command, path, name string) error {
	text, err := readText(cmd, path)
	if err != nil {
		return err
	}
	var wants []plugins.Want
	lock, err := plugins.ParseLock(text)
	switch {
	case err == nil:
		wants, in.request = in.request.Wants, lock.Request()
	case !errors.Is(err, plugins.ErrNotLock):
	case looksLikeResource.MatchString(text):
		return in.readResource(cmd, path, text, name)
	case looksLikeYAMLList.MatchString(text):
		wants, err = parseYAMLList(text)
	default:
		wants, err = plugins.ParseWants(strings.NewReader(text))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if lock == nil && len(wants) == 0 {
		return fmt.Errorf("%s lists no plugins", path)
	}
	in.request.Wants = append(wants, in.request.Wants...)
	return nil
}

// maxYAMLList holds more plugins than a request may.
const maxYAMLList = 1 << 20

// parseYAMLList reads the plugins.yaml of jenkins-plugin-cli. Versions stay as they are written.
func parseYAMLList(text string) ([]plugins.Want, error) {
	if len(text) > maxYAMLList {
		return nil, fmt.Errorf("a plugins.yaml may take %d MiB at most; list the plugins in a plugins.txt", maxYAMLList>>20)
	}
	var list struct {
		Plugins []struct {
			GroupID    string `yaml:"groupId"`
			ArtifactID string `yaml:"artifactId"`
			Source     struct{ Version, URL string }
		}
	}
	if err := yaml.Unmarshal([]byte(text), &list); err != nil {
		return nil, err
	}
	var wants []plugins.Want
	for i, entry := range list.Plugins {
		want := plugins.Want{Name: entry.ArtifactID, Version: entry.Source.Version, URL: entry.Source.URL}
		if entry.GroupID != "" && want.Pinned() {
			want.Version = "incrementals;" + entry.GroupID + ";" + want.Version
		}
		if err := want.Validate(); err != nil {
			return nil, fmt.Errorf("plugins[%d], which needs artifactId and may have source.version: %w", i, err)
		}
		wants = append(wants, want)
	}
	return wants, nil
}

func (in *input) readResource(cmd *cobra.Command, path, text, name string) error {
	document, err := findJenkins(path, text, name)
	if err != nil {
		return err
	}
	var resource v1alpha2.Jenkins
	problems := document.Decode(&resource)
	jenkins, errs := instance.New(&resource, instance.Platform{})
	// The rest of the resource is for `majordomo validate` to judge.
	errs = slices.DeleteFunc(errs, func(err *field.Error) bool { return !strings.Contains(strings.ToLower(err.Field), "plugins") })
	problems = append(problems, document.Locate(errs)...)
	if err := problems.Err(); err != nil {
		return err
	}
	for _, plugin := range jenkins.Plugins {
		in.request.Wants = append(in.request.Wants, plugins.Want{Name: plugin.Name, Version: plugin.Version, URL: plugin.DownloadURL})
	}
	spec := jenkins.Spec
	in.request.Latest, in.request.RefuseAffected = *spec.Master.LatestPlugins, spec.ValidateSecurityWarnings
	in.request.IgnoredWarnings = spec.IgnoredSecurityWarnings
	in.env = map[string]string{}
	for _, variable := range jenkins.Master().Env {
		if strings.HasPrefix(variable.Name, "JENKINS_") {
			in.env[variable.Name] = variable.Value
		}
	}
	if match := stockImage.FindStringSubmatch(jenkins.Master().Image); match != nil {
		in.core = match[1]
	}
	if spec.Master.SkipPlugins {
		cmd.PrintErrln("note: the resource sets skipPlugins, so Jenkins runs the image's plugins, not this set")
	}
	return nil
}

func findJenkins(path, text, name string) (*manifest.Document, error) {
	documents, err := manifest.Read(path, strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	var found *manifest.Document
	var names, others []string
	for _, document := range documents {
		others = append(others, fmt.Sprintf("%q of kind %q", document.Name, document.Kind))
		if document.Kind == "Jenkins" && cmp.Or(name, document.Name) == document.Name {
			found, names = document, append(names, document.Name)
		}
	}
	switch len(names) {
	case 0:
		return nil, fmt.Errorf("%s holds no %s, but [%.300s]", path, strings.TrimSpace("Jenkins resource "+name), strings.Join(others, ", "))
	case 1:
		return found, nil
	}
	return nil, command.Usagef("%s holds several Jenkins resources (%s): choose one with --name", path, strings.Join(names, ", "))
}
