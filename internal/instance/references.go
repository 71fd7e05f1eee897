package instance

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"majordomo/api/v1alpha2"
)

// Kinds of Reference.
const (
	ConfigMapKind = "ConfigMap"
	SecretKind    = "Secret"
	ClaimKind     = "PersistentVolumeClaim"
)

// Reference is an object in the namespace that must exist.
type Reference struct {
	Kind string
	Name string
	Path *field.Path
	// Watched is set if the object's content matters. Otherwise only a new pod needs it.
	Watched bool
	// Labels are what Jenkins needs to find on the object.
	Labels map[string]string
}

// References lists what the resource names.
func (in *Instance) References() []Reference {
	var found []Reference
	add := func(reference Reference) {
		if reference.Name != "" {
			found = append(found, reference)
		}
	}
	watch := func(kind, name string, path *field.Path) {
		add(Reference{Kind: kind, Name: name, Path: path, Watched: true})
	}
	watchFiles := func(files v1alpha2.Customization, path *field.Path) {
		for i, configMap := range files.Configurations {
			watch(ConfigMapKind, configMap.Name, path.Child("configurations").Index(i).Child("name"))
		}
		watch(SecretKind, files.Secret.Name, path.Child("secret", "name"))
		for i, secret := range files.Secrets {
			watch(SecretKind, secret.Name, path.Child("secrets").Index(i).Child("name"))
		}
	}

	spec := &in.Spec
	watchFiles(spec.ConfigurationAsCode.Customization, specPath.Child("configurationAsCode"))
	watchFiles(spec.GroovyScripts, specPath.Child("groovyScripts"))
	if spec.TrustedCA != nil {
		watch(ConfigMapKind, spec.TrustedCA.Name, specPath.Child("trustedCA", "name"))
	}
	if spec.Master.PluginLock != nil {
		watch(ConfigMapKind, spec.Master.PluginLock.Name, masterPath.Child("pluginLock", "name"))
	}
	if s3 := spec.History.S3; s3 != nil && !spec.History.Disabled {
		watch(SecretKind, s3.Secret.Name, specPath.Child("history", "s3", "secret", "name"))
	}
	for i, seed := range spec.SeedJobs {
		if hasSecret(seed) {
			add(Reference{
				Kind: SecretKind, Name: seed.CredentialID, Path: specPath.Child("seedJobs").Index(i).Child("credentialID"),
				Watched: true, Labels: providerLabels(seed.CredentialType),
			})
		}
	}

	if claim := spec.History.Volume; claim != nil && !spec.History.Disabled {
		add(Reference{Kind: ClaimKind, Name: claim.ClaimName, Path: specPath.Child("history", "volume", "claimName")})
	}
	if claim := spec.Master.Persistence; claim != nil {
		add(Reference{Kind: ClaimKind, Name: claim.ClaimName, Path: masterPath.Child("persistence", "claimName")})
	}
	for i, volume := range spec.Master.Volumes {
		add(volumeReference(volume.VolumeSource, masterPath.Child("volumes").Index(i)))
	}
	for path, container := range in.containers() {
		for i, variable := range container.Env {
			add(variableReference(variable.ValueFrom, path.Child("env").Index(i).Child("valueFrom")))
		}
		for i, source := range container.EnvFrom {
			add(variablesReference(source, path.Child("envFrom").Index(i)))
		}
	}
	return found
}

func needed(optional *bool) bool { return optional == nil || !*optional }

func variableReference(source *corev1.EnvVarSource, path *field.Path) Reference {
	switch {
	case source == nil:
	case source.SecretKeyRef != nil && needed(source.SecretKeyRef.Optional):
		return Reference{Kind: SecretKind, Name: source.SecretKeyRef.Name, Path: path.Child("secretKeyRef", "name")}
	case source.ConfigMapKeyRef != nil && needed(source.ConfigMapKeyRef.Optional):
		return Reference{Kind: ConfigMapKind, Name: source.ConfigMapKeyRef.Name, Path: path.Child("configMapKeyRef", "name")}
	}
	return Reference{}
}

func variablesReference(source corev1.EnvFromSource, path *field.Path) Reference {
	switch {
	case source.SecretRef != nil && needed(source.SecretRef.Optional):
		return Reference{Kind: SecretKind, Name: source.SecretRef.Name, Path: path.Child("secretRef", "name")}
	case source.ConfigMapRef != nil && needed(source.ConfigMapRef.Optional):
		return Reference{Kind: ConfigMapKind, Name: source.ConfigMapRef.Name, Path: path.Child("configMapRef", "name")}
	}
	return Reference{}
}

// providerLabels make the credentials provider plugin offer a Secret. The bridge makes a GitHub App's
// credential itself, since the provider reads only one of the two spellings of its key.
func providerLabels(credentialType string) map[string]string {
	if credentialType == v1alpha2.GitHubAppCredential {
		return nil
	}
	return map[string]string{"jenkins.io/credentials-type": credentialType}
}

func volumeReference(source corev1.VolumeSource, path *field.Path) Reference {
	switch {
	case source.PersistentVolumeClaim != nil:
		return Reference{Kind: ClaimKind, Name: source.PersistentVolumeClaim.ClaimName, Path: path.Child("persistentVolumeClaim", "claimName")}
	case source.ConfigMap != nil && needed(source.ConfigMap.Optional):
		return Reference{Kind: ConfigMapKind, Name: source.ConfigMap.Name, Path: path.Child("configMap", "name")}
	case source.Secret != nil && needed(source.Secret.Optional):
		return Reference{Kind: SecretKind, Name: source.Secret.SecretName, Path: path.Child("secret", "secretName")}
	}
	return Reference{}
}

func secretNames(files v1alpha2.Customization) []string {
	var names []string
	for _, secret := range append([]v1alpha2.Reference{files.Secret}, files.Secrets...) {
		if secret.Name != "" {
			names = append(names, secret.Name)
		}
	}
	return names
}
