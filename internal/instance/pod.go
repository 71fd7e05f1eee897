package instance

import (
	"cmp"
	"path"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
	"majordomo/internal/podguard"
)

const (
	installContainer  = "install-supervisor"
	homeVolume        = "jenkins-home"
	historyVolume     = "jenkins-history"
	scriptsVolume     = "scripts"
	credentialsVolume = "operator-credentials"
	runVolume         = "majordomo"
	cascVolume        = "majordomo-casc-secrets"
	groovyVolume      = "majordomo-groovy-secrets"
)

var (
	ownVolumes = []string{homeVolume, scriptsVolume, credentialsVolume, runVolume, cascVolume, groovyVolume}
	ownMounts  = []corev1.VolumeMount{
		{Name: scriptsVolume, MountPath: bundle.ScriptsDir, ReadOnly: true},
		{Name: credentialsVolume, MountPath: "/var/jenkins/operator-credentials", ReadOnly: true},
		{Name: runVolume, MountPath: bundle.RunDir},
		{Name: cascVolume, MountPath: bundle.CasCSecretsDir},
		{Name: groovyVolume, MountPath: bundle.GroovySecretsDir},
	}
)

// PodOptions is what only the cluster can say about a new pod.
type PodOptions struct {
	// Good is the last good revision. While the image's name is the same, its digest is kept.
	Good bundle.Revision
	// WithoutHistoryClaim is set if the cluster could not give one.
	WithoutHistoryClaim bool
	// FormerHistoryClaim is mounted too, for history to be carried over from it.
	FormerHistoryClaim string
}

// Pod renders the controller's pod.
func (in *Instance) Pod(options PodOptions) *corev1.Pod {
	master := &in.Spec.Master
	pod := &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: in.PodMeta(),
		Spec: corev1.PodSpec{
			ServiceAccountName:            AccountName(in.Name),
			AutomountServiceAccountToken:  new(true),
			RestartPolicy:                 corev1.RestartPolicyAlways, // a restarted container keeps the home
			TerminationGracePeriodSeconds: master.TerminationGracePeriodSeconds,
			SecurityContext:               master.SecurityContext,
			ImagePullSecrets:              master.ImagePullSecrets,
			HostAliases:                   master.HostAliases,
			SchedulerName:                 master.SchedulerName,
			RuntimeClassName:              master.RuntimeClassName,
			DNSPolicy:                     master.DNSPolicy,
			DNSConfig:                     master.DNSConfig,
			Volumes:                       slices.Concat(in.volumes(), master.Volumes),
			InitContainers:                []corev1.Container{in.installContainer()},
		},
	}
	pod.Annotations = merged(pod.Annotations, map[string]string{PodHashAnnotation: in.PodHash})
	place(&pod.Spec, master.Placement)
	for _, container := range master.InitContainers {
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, coreContainer(container))
	}
	for _, container := range master.Containers {
		pod.Spec.Containers = append(pod.Spec.Containers, coreContainer(container))
	}
	pod = pod.DeepCopy()

	jenkins := &pod.Spec.Containers[0]
	hasHistory := in.historyClaim() != "" && !options.WithoutHistoryClaim
	in.supervise(jenkins, hasHistory)
	if !hasHistory && (in.Spec.History.S3 == nil || in.Spec.History.Disabled) && master.Persistence == nil && !in.UsesSidecarBackup() {
		pod.Annotations[NoStoreAnnotation] = "true"
	}
	if hasHistory {
		jenkins.VolumeMounts = append(jenkins.VolumeMounts, corev1.VolumeMount{Name: claimVolume(&pod.Spec, historyVolume, in.historyClaim()), MountPath: bundle.HistoryDir})
	}
	if former := options.FormerHistoryClaim; former != "" {
		jenkins.VolumeMounts = append(jenkins.VolumeMounts,
			corev1.VolumeMount{Name: claimVolume(&pod.Spec, "jenkins-former-history", former), MountPath: bundle.FormerHistoryDir, ReadOnly: true})
	}
	switch good := options.Good; {
	case good.Image != jenkins.Image:
	case good.Refresh == in.refresh && good.Digest != "":
		jenkins.Image += "@" + good.Digest
	case good.Refresh != in.refresh && good.Digest != "" && jenkins.ImagePullPolicy != corev1.PullNever:
		jenkins.ImagePullPolicy = corev1.PullAlways
	}
	podguard.Restrict(&pod.Spec, in.Platform.OpenShift)
	return pod
}

// PodMeta is the part of the pod that changes without replacing it.
func (in *Instance) PodMeta() metav1.ObjectMeta {
	meta := in.Meta(bundle.PodName(in.Name))
	meta.Labels = merged(in.Spec.Master.Labels, meta.Labels)
	meta.Annotations = merged(map[string]string{"kubectl.kubernetes.io/default-container": MasterContainer}, in.Spec.Master.Annotations)
	return meta
}

func place(spec *corev1.PodSpec, placement v1alpha2.Placement) {
	spec.NodeSelector, spec.Tolerations, spec.Affinity = placement.NodeSelector, placement.Tolerations, placement.Affinity
	spec.TopologySpreadConstraints, spec.PriorityClassName = placement.TopologySpreadConstraints, placement.PriorityClassName
}

func coreContainer(container v1alpha2.Container) corev1.Container {
	var core corev1.Container
	convert(container, &core)
	return core
}

func (in *Instance) home() string { return path.Clean(Variable(in.Master().Env, "JENKINS_HOME")) }

func (in *Instance) installContainer() corev1.Container {
	return corev1.Container{
		Name:            installContainer,
		Image:           in.Platform.SupervisorImage,
		ImagePullPolicy: corev1.PullIfNotPresent,
		Command:         []string{"/supervisor", "install", bundle.ScriptsDir},
		// The same as Jenkins' adds nothing to the pod's total, keeps its QoS class and satisfies a quota.
		Resources:    in.Master().Resources,
		VolumeMounts: []corev1.VolumeMount{{Name: scriptsVolume, MountPath: bundle.ScriptsDir}},
	}
}

func (in *Instance) volumes() []corev1.Volume {
	inMemory := corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}}
	home := corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{SizeLimit: in.Spec.Master.HomeSizeLimit}}
	if claim := in.homeClaim(); claim != "" {
		home = claimSource(claim)
	}
	return []corev1.Volume{
		{Name: homeVolume, VolumeSource: home},
		{Name: scriptsVolume, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
		{Name: credentialsVolume, VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: bundle.CredentialsName(in.Name)}}},
		{Name: runVolume, VolumeSource: inMemory},
		{Name: cascVolume, VolumeSource: inMemory},
		{Name: groovyVolume, VolumeSource: inMemory},
	}
}

func claimSource(claim string) corev1.VolumeSource {
	return corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}
}

// VolumeOf names a pod's volume for a claim, or nothing.
func VolumeOf(spec *corev1.PodSpec, claim string) string {
	for _, volume := range spec.Volumes {
		if volume.PersistentVolumeClaim != nil && volume.PersistentVolumeClaim.ClaimName == claim {
			return volume.Name
		}
	}
	return ""
}

// claimVolume finds or adds the volume of a claim. A pod that has one claim twice never starts.
func claimVolume(spec *corev1.PodSpec, name, claim string) string {
	if existing := VolumeOf(spec, claim); existing != "" {
		return existing
	}
	spec.Volumes = append(spec.Volumes, corev1.Volume{Name: name, VolumeSource: claimSource(claim)})
	return name
}

// supervise puts the supervisor in front of the container's command.
func (in *Instance) supervise(container *corev1.Container, hasHistory bool) {
	container.Command = slices.Concat([]string{bundle.ScriptsDir + "/supervisor", "run"}, container.Command)
	container.Env = slices.Concat(in.ownEnv(hasHistory), container.Env)
	container.VolumeMounts = slices.Concat([]corev1.VolumeMount{{Name: homeVolume, MountPath: in.home()}}, ownMounts, container.VolumeMounts)
	container.TerminationMessagePolicy = corev1.TerminationMessageReadFile

	ports := []corev1.ContainerPort{{Name: "http", ContainerPort: bundle.HTTPPort}, {Name: "slavelistener", ContainerPort: bundle.AgentPort}}
	extra := slices.DeleteFunc(container.Ports, func(port corev1.ContainerPort) bool {
		return slices.ContainsFunc(ports, func(own corev1.ContainerPort) bool {
			return own.Name == port.Name || own.ContainerPort == port.ContainerPort
		})
	})
	container.Ports = slices.Concat(ports, extra)

	if container.LivenessProbe != nil {
		// A restore or a first download may take any time.
		container.StartupProbe = cmp.Or(container.StartupProbe, supervisorProbe("/readyz", 1, 1<<30))
	}
	container.LivenessProbe = cmp.Or(container.LivenessProbe, supervisorProbe("/livez", 15, 12))
	container.ReadinessProbe = cmp.Or(container.ReadinessProbe, supervisorProbe("/readyz", 1, 2))
}

func supervisorProbe(path string, period, failures int32) *corev1.Probe {
	return &corev1.Probe{
		ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromInt32(bundle.ProbePort)}},
		PeriodSeconds: period, TimeoutSeconds: 10, FailureThreshold: failures,
	}
}

func (in *Instance) ownEnv(hasHistory bool) []corev1.EnvVar {
	env := []corev1.EnvVar{
		{Name: "COPY_REFERENCE_FILE_LOG", Value: in.home() + "/copy_reference_file.log"},
		{Name: bundle.NameEnv, Value: in.Name},
		{Name: bundle.NamespaceEnv, Value: in.Namespace},
		{Name: bundle.PodUIDEnv, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.uid"}}},
		{Name: bundle.PodHashEnv, Value: in.PodHash},
		{Name: bundle.GraceEnv, Value: strconv.FormatInt(*in.Spec.Master.TerminationGracePeriodSeconds, 10)},
	}
	if hasHistory {
		env = append(env, corev1.EnvVar{Name: bundle.VolumeEnv, Value: bundle.HistoryDir})
	}
	return env
}
