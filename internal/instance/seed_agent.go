package instance

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"majordomo/internal/bundle"
	"majordomo/internal/podguard"
)

const seedAgentSecretKey = "secret"

// HasSeedAgent reports whether the instance runs a seed agent.
func (in *Instance) HasSeedAgent() bool {
	return len(in.Spec.SeedJobs) > 0 && in.Spec.SeedAgent.Label == "" && !in.Spec.Suspend
}

// SeedAgentSecret renders the secret that Jenkins, given the same agent key, expects of the seed agent.
func (in *Instance) SeedAgentSecret(agentKey []byte) *corev1.Secret {
	mac := hmac.New(sha256.New, agentKey)
	mac.Write([]byte(bundle.SeedAgent))
	return &corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: SecretKind},
		ObjectMeta: in.Meta(seedAgentSecretName(in.Name)),
		Data:       map[string][]byte{seedAgentSecretKey: hex.AppendEncode(nil, mac.Sum(nil))},
	}
}

// SeedAgent renders the Deployment of the agent that runs seed jobs. A new keyVersion restarts it.
func (in *Instance) SeedAgent(keyVersion string) *appsv1.Deployment {
	agent, master := in.Spec.SeedAgent, &in.Spec.Master
	if agent.NodeSelector == nil {
		agent.NodeSelector = master.NodeSelector
	}
	if agent.Tolerations == nil {
		agent.Tolerations = master.Tolerations
	}
	empty := corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
	pod := corev1.PodSpec{
		AutomountServiceAccountToken: new(false),
		ImagePullSecrets:             master.ImagePullSecrets,
		HostAliases:                  master.HostAliases,
		Containers:                   []corev1.Container{in.seedAgentContainer()},
		Volumes:                      []corev1.Volume{{Name: "home", VolumeSource: empty}, {Name: "workspace", VolumeSource: empty}},
	}
	place(&pod, agent.Placement)
	in.trustCA(&pod)
	pod.Containers[0].Env = append(pod.Containers[0].Env, agent.Env...)
	podguard.Restrict(&pod, in.Platform.OpenShift)

	selector := map[string]string{"app": bundle.SeedAgent, NameLabel: in.Name}
	return &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: in.Meta(SeedAgentName(in.Name)),
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(1)),
			Selector: &metav1.LabelSelector{MatchLabels: selector},
			Strategy: appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}, // a node takes one connection
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{
					Labels:      merged(agent.Labels, selector, map[string]string{WatchLabel: "true"}),
					Annotations: merged(agent.Annotations, map[string]string{KeyVersionAnnotation: keyVersion}),
				},
				Spec: pod,
			},
		},
	}
}

func (in *Instance) seedAgentContainer() corev1.Container {
	resources := in.Spec.SeedAgent.Resources
	defaultResources(&resources, "50m", "256Mi", "1", "1Gi")
	return corev1.Container{
		Name:      "jnlp",
		Image:     in.Spec.SeedJobAgentImage,
		Resources: resources,
		Env: []corev1.EnvVar{
			{Name: "JENKINS_WEB_SOCKET", Value: "true"},
			{Name: "JENKINS_AGENT_NAME", Value: bundle.SeedAgent},
			{Name: "JENKINS_URL", Value: in.ServiceURL()},
			{Name: "JENKINS_AGENT_WORKDIR", Value: "/home/jenkins/agent"},
			{Name: "JENKINS_SECRET", ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{
				LocalObjectReference: corev1.LocalObjectReference{Name: seedAgentSecretName(in.Name)}, Key: seedAgentSecretKey,
			}}},
		},
		VolumeMounts: []corev1.VolumeMount{
			{Name: "home", MountPath: "/home/jenkins/agent"},
			{Name: "workspace", MountPath: "/home/jenkins/workspace"},
		},
	}
}

// trustCA makes Git trust the private authority beside the image's own.
func (in *Instance) trustCA(pod *corev1.PodSpec) {
	ca := in.Spec.TrustedCA
	if ca == nil {
		return
	}
	const dir = "/var/jenkins/trusted-ca"
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: "trusted-ca", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
		LocalObjectReference: corev1.LocalObjectReference{Name: ca.Name}, Items: []corev1.KeyToPath{{Key: ca.Key, Path: "ca.crt"}},
	}}})
	container := &pod.Containers[0]
	container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: "trusted-ca", MountPath: dir, ReadOnly: true})
	container.Env = append(container.Env,
		corev1.EnvVar{Name: "GIT_SSL_CAINFO", Value: dir + "/ca.crt"}, corev1.EnvVar{Name: "GIT_SSL_CAPATH", Value: "/etc/ssl/certs"})
}
