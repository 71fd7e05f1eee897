package instance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"majordomo/api/v1alpha2"
)

// basePlugins are what the base configuration and seed jobs need.
var basePlugins = []string{
	"configuration-as-code", "git", "job-dsl", "kubernetes", "kubernetes-credentials-provider", "workflow-aggregator",
}

var (
	pluginName    = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]*$`)
	pluginVersion = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.+;-]*$`)
)

type listedPlugin struct {
	v1alpha2.Plugin
	path *field.Path
}

func (in *Instance) readPlugins() field.ErrorList {
	basePath := masterPath.Child("basePlugins")
	listed, errs := parsePluginList(in.Spec.Master.BasePlugins, basePath)
	custom := len(listed) > 0
	var missing []string
	for _, name := range basePlugins {
		if !slices.ContainsFunc(listed, func(p listedPlugin) bool { return p.Name == name }) {
			missing = append(missing, name)
			listed = append(listed, listedPlugin{v1alpha2.Plugin{Name: name}, basePath})
		}
	}
	if custom && len(missing) > 0 {
		errs = append(errs, field.Required(basePath, "add "+strings.Join(missing, ", ")+", or remove basePlugins to get the defaults"))
	}
	own, ownErrs := parsePluginList(in.Spec.Master.Plugins, masterPath.Child("plugins"))
	errs = append(errs, ownErrs...)

	position := map[string]int{}
	for _, plugin := range slices.Concat(listed, own) {
		if plugin.Version == "latest" {
			plugin.Version = ""
		}
		errs = append(errs, plugin.validate()...)
		if at, seen := position[plugin.Name]; seen {
			errs = append(errs, plugin.mergeInto(&in.Plugins[at])...)
		} else {
			position[plugin.Name] = len(in.Plugins)
			in.Plugins = append(in.Plugins, plugin.Plugin)
		}
	}
	return errs
}

// mergeInto fills in what an earlier entry for the same plugin leaves open.
func (p listedPlugin) mergeInto(earlier *v1alpha2.Plugin) field.ErrorList {
	earlier.Version, earlier.DownloadURL = cmp.Or(earlier.Version, p.Version), cmp.Or(earlier.DownloadURL, p.DownloadURL)
	switch {
	case p.Version != "" && p.Version != earlier.Version:
		return field.ErrorList{field.Invalid(p.path.Child("version"), p.Version, fmt.Sprintf("%s is also listed with version %s: keep one", p.Name, earlier.Version))}
	case p.DownloadURL != "" && p.DownloadURL != earlier.DownloadURL:
		return field.ErrorList{field.Invalid(p.path.Child("downloadURL"), field.OmitValueType{}, p.Name+" is also listed with another downloadURL: keep one")}
	}
	return nil
}

func (in *Instance) listsPlugin(name string) bool {
	return slices.ContainsFunc(in.Plugins, func(p v1alpha2.Plugin) bool { return p.Name == name })
}

func parsePluginList(list v1alpha2.PluginList, path *field.Path) ([]listedPlugin, field.ErrorList) {
	if list.IsZero() {
		return nil, nil
	}
	var older map[string][]string
	if list.Raw[0] != '[' && json.Unmarshal(list.Raw, &older) == nil {
		return flatten(older, path), nil
	}
	var entries []map[string]json.RawMessage
	if json.Unmarshal(list.Raw, &entries) != nil {
		return nil, field.ErrorList{field.TypeInvalid(path, field.OmitValueType{}, `write a list such as [{name: git, version: "5.9.0"}]`)}
	}
	var plugins []listedPlugin
	var errs field.ErrorList
	for i, entry := range entries {
		plugin := listedPlugin{path: path.Index(i)}
		fields := map[string]*string{"name": &plugin.Name, "version": &plugin.Version, "downloadURL": &plugin.DownloadURL}
		for _, key := range slices.Sorted(maps.Keys(entry)) {
			if target, known := fields[key]; !known {
				errs = append(errs, field.Forbidden(plugin.path.Child(key), "unknown field: use name, version or downloadURL"))
			} else if json.Unmarshal(entry[key], target) != nil {
				errs = append(errs, field.TypeInvalid(plugin.path.Child(key), field.OmitValueType{},
					"put it in quotes: YAML reads an unquoted 0.20 as the number 0.2"))
			}
		}
		plugins = append(plugins, plugin)
	}
	return plugins, errs
}

// flatten reads the oldest shape: a map from name:version to the name:version of dependencies.
func flatten(tree map[string][]string, path *field.Path) []listedPlugin {
	var plugins []listedPlugin
	for _, root := range slices.Sorted(maps.Keys(tree)) {
		for _, entry := range append([]string{root}, tree[root]...) {
			name, version, _ := strings.Cut(entry, ":")
			plugins = append(plugins, listedPlugin{v1alpha2.Plugin{Name: name, Version: version}, path.Key(root)})
		}
	}
	return plugins
}

func (p listedPlugin) validate() field.ErrorList {
	var errs field.ErrorList
	if !pluginName.MatchString(p.Name) {
		errs = append(errs, field.Invalid(p.path.Child("name"), p.Name, "use the plugin's short name, of letters, digits, - and _, and put a version in `version`"))
	}
	if p.Version != "" && !pluginVersion.MatchString(p.Version) {
		errs = append(errs, field.Invalid(p.path.Child("version"), p.Version, "use one release's version, or leave it out for the newest that fits"))
	}
	if p.DownloadURL != "" && !isHTTPURL(p.DownloadURL) {
		errs = append(errs, field.Invalid(p.path.Child("downloadURL"), field.OmitValueType{}, "use an http or https URL"))
	}
	return errs
}

func isHTTPURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != ""
}
