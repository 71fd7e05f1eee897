package instance

import (
	"crypto/x509"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
)

// ConfigMaps holds the data of the ConfigMaps that a resource names, by name.
type ConfigMaps map[string]map[string]string

// Add takes a ConfigMap's binary data too: kubectl puts a file there that is not UTF-8, and Bundle must refuse it.
func (c ConfigMaps) Add(name string, configMap *corev1.ConfigMap) {
	data := make(map[string]string, len(configMap.Data)+len(configMap.BinaryData))
	maps.Copy(data, configMap.Data)
	for key, value := range configMap.BinaryData {
		data[key] = string(value)
	}
	c[name] = data
}

// Bundle renders what the supervisor needs.
func (in *Instance) Bundle(configMaps ConfigMaps) (*bundle.Bundle, field.ErrorList) {
	var errs field.ErrorList
	spec := &in.Spec
	b := &bundle.Bundle{
		PodHash:      in.PodHash,
		Plugins:      in.bundlePlugins(),
		Base:         in.bundleBase(),
		BuildPods:    in.bundleBuildPods(),
		CasC:         configMaps.files(spec.ConfigurationAsCode.Customization, specPath.Child("configurationAsCode"), &errs, ".yaml", ".yml"),
		MergeCasC:    spec.ConfigurationAsCode.Merge,
		Groovy:       configMaps.files(spec.GroovyScripts, specPath.Child("groovyScripts"), &errs, ".groovy"),
		SeedLabel:    spec.SeedAgent.Label,
		History:      in.bundleHistory(),
		DrainTimeout: spec.DrainTimeout.Duration,
	}
	if spec.ConfigurationAsCode.UnescapeBackslashes {
		for i := range b.CasC.Files {
			b.CasC.Files[i].Text = strings.ReplaceAll(b.CasC.Files[i].Text, `\\`, `\`)
		}
	}

	for i, seed := range spec.SeedJobs {
		rendered, err := in.renderSeed(seed)
		if err != nil {
			errs = append(errs, field.InternalError(specPath.Child("seedJobs").Index(i), err))
		}
		b.Seeds = append(b.Seeds, rendered)
	}
	b.Plugins.Lock = configMaps.value(spec.Master.PluginLock, masterPath.Child("pluginLock"), &errs)
	b.TrustedCA = configMaps.value(spec.TrustedCA, specPath.Child("trustedCA"), &errs)
	if b.TrustedCA != "" && !x509.NewCertPool().AppendCertsFromPEM([]byte(b.TrustedCA)) {
		errs = append(errs, field.Invalid(specPath.Child("trustedCA", "key"), spec.TrustedCA.Key,
			fmt.Sprintf("in ConfigMap %s it holds no certificate: put PEM text there, from BEGIN CERTIFICATE on", spec.TrustedCA.Name)))
	}
	return b, errs
}

func (c ConfigMaps) files(customization v1alpha2.Customization, at *field.Path, errs *field.ErrorList, extensions ...string) bundle.Files {
	const perFile = len(`{"configMap":"","key":"","text":""}`)
	files, size := bundle.Files{Secrets: secretNames(customization)}, 0
	for i, configMap := range customization.Configurations {
		data, at := c[configMap.Name], at.Child("configurations").Index(i).Child("name")
		for _, key := range slices.Sorted(maps.Keys(data)) {
			if !slices.Contains(extensions, strings.ToLower(path.Ext(key))) {
				continue
			}
			// Encode would refuse it too, but only once all of it is in the manager's memory.
			if size += perFile + len(configMap.Name) + len(key) + len(data[key]); size > bundle.MaxSize {
				*errs = append(*errs, field.Invalid(at, configMap.Name, bundle.ErrTooLarge.Error()))
				return bundle.Files{}
			}
			files.Files = append(files.Files, bundle.File{ConfigMap: configMap.Name, Key: key, Text: c.text(configMap.Name, key, at, errs)})
		}
	}
	return files
}

func (c ConfigMaps) value(key *v1alpha2.ConfigMapKey, at *field.Path, errs *field.ErrorList) string {
	if key == nil {
		return ""
	}
	if _, found := c[key.Name][key.Key]; !found {
		*errs = append(*errs, field.Invalid(at.Child("key"), key.Key,
			fmt.Sprintf("ConfigMap %q has no such key: use one of %q", key.Name, slices.Sorted(maps.Keys(c[key.Name])))))
	}
	return c.text(key.Name, key.Key, at.Child("name"), errs)
}

func (c ConfigMaps) text(name, key string, at *field.Path, errs *field.ErrorList) string {
	text := c[name][key]
	if !utf8.ValidString(text) {
		*errs = append(*errs, field.Invalid(at, name, fmt.Sprintf("its key %s is not UTF-8: save the file as UTF-8, and make the ConfigMap again", key)))
		return ""
	}
	return strings.TrimPrefix(text, "\uFEFF")
}

func (in *Instance) bundlePlugins() bundle.Plugins {
	plugins := bundle.Plugins{
		Latest:          *in.Spec.Master.LatestPlugins,
		Skip:            in.Spec.Master.SkipPlugins,
		Refresh:         in.refresh,
		RefuseAffected:  in.Spec.ValidateSecurityWarnings,
		IgnoredWarnings: in.Spec.IgnoredSecurityWarnings,
	}
	for _, plugin := range in.Plugins {
		plugins.Wanted = append(plugins.Wanted, bundle.Plugin{Name: plugin.Name, Version: plugin.Version, URL: plugin.DownloadURL})
	}
	return plugins
}

func (in *Instance) bundleBase() bundle.Base {
	base := bundle.Base{
		CreateUser:    in.Spec.JenkinsAPISettings.AuthorizationStrategy == v1alpha2.CreateUserStrategy,
		CSRF:          !in.Spec.Master.DisableCSRFProtection,
		Prefix:        in.Prefix,
		ServiceURL:    in.ServiceURL(),
		Tunnel:        in.serviceAddress(AgentServiceName(in.Name), in.Spec.SlaveService.Port),
		KubernetesURL: "https://kubernetes.default.svc." + in.Platform.ClusterDomain + ":443",
		Namespace:     in.Namespace,
		KnownHosts:    strings.ReplaceAll(in.Spec.SSHKnownHosts, "\r", ""),
		PipelineDSL:   in.Spec.BuildPods.AllowControllerAccess,
	}
	if in.Spec.Expose != nil {
		base.RootURL = in.URL()
	}
	return base
}

func (in *Instance) bundleBuildPods() bundle.BuildPods {
	protected := in.Protected()
	return bundle.BuildPods{
		AllowControllerAccess: in.Spec.BuildPods.AllowControllerAccess,
		KeepSecurityContext:   in.Spec.BuildPods.KeepSecurityContext,
		AssignedUser:          in.Platform.OpenShift,
		Secrets:               protected.Secrets,
		Claims:                protected.Claims,
	}
}

func (in *Instance) bundleHistory() bundle.History {
	spec := in.Spec.History
	history := bundle.History{AwaitSidecar: in.UsesSidecarBackup()}
	if spec.Disabled {
		return history
	}
	history.Enabled, history.Encrypt, history.RestoreFrom = true, spec.Encrypt, spec.RestoreFrom
	history.KeepLast, history.KeepHourly, history.KeepDaily = int(*spec.Retention.Last), int(*spec.Retention.Hourly), int(*spec.Retention.Daily)
	history.VerifyInterval = spec.VerifyInterval.Duration
	if s3 := spec.S3; s3 != nil {
		history.S3 = &bundle.S3{Bucket: s3.Bucket, Endpoint: s3.Endpoint, Prefix: s3.Prefix, Region: s3.Region, Secret: s3.Secret.Name}
	}
	return history
}
