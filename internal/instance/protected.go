package instance

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"majordomo/api/v1alpha2"
	"majordomo/internal/podguard"
)

// Protected names the user's objects that no build pod may use.
func (in *Instance) Protected() podguard.Protected {
	var protected podguard.Protected
	for _, reference := range in.References() {
		if reference.Kind == SecretKind && reference.Watched {
			protected.Secrets = append(protected.Secrets, reference.Name)
		}
	}
	own := corev1.PodSpec{Volumes: in.Spec.Master.Volumes}
	for _, container := range in.containers() {
		own.Containers = append(own.Containers, corev1.Container{Env: container.Env, EnvFrom: container.EnvFrom})
	}
	protected.Secrets = slices.Concat(protected.Secrets, podguard.Secrets(&own), in.notificationSecrets())
	if expose := in.Spec.Expose; expose != nil && expose.TLSSecretName != "" {
		protected.Secrets = append(protected.Secrets, expose.TLSSecretName)
	}
	protected.Claims = slices.DeleteFunc([]string{in.homeClaim(), in.historyClaim()}, func(name string) bool { return name == "" })

	// Whatever the backup sidecar mounts holds history.
	for _, container := range in.Spec.Master.Containers[1:] {
		if container.Name != in.Spec.Backup.ContainerName {
			continue
		}
		for _, volume := range in.Spec.Master.Volumes {
			mounted := slices.ContainsFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == volume.Name })
			if mounted && volume.PersistentVolumeClaim != nil {
				protected.Claims = append(protected.Claims, volume.PersistentVolumeClaim.ClaimName)
			}
		}
	}
	return protected
}

func (in *Instance) notificationSecrets() []string {
	var names []string
	for _, entry := range in.Spec.Notifications {
		for _, channel := range []*v1alpha2.WebhookChannel{entry.Slack, entry.Teams, entry.Webhook} {
			if channel != nil {
				names = append(names, channel.WebHookURLSecretKeySelector.Secret.Name)
			}
		}
		if entry.Mailgun != nil {
			names = append(names, entry.Mailgun.APIKeySecretKeySelector.Secret.Name)
		}
		if entry.SMTP != nil && entry.SMTP.PasswordSecretKeySelector.Secret.Name != "" {
			names = append(names, entry.SMTP.PasswordSecretKeySelector.Secret.Name)
		}
	}
	return names
}
