package v1alpha2

import (
	"bytes"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Master is the controller's pod and its plugins.
type Master struct {
	// Settings given here apply to the container jenkins-master, unless its entry in containers has them.
	ContainerSettings `json:",inline"`
	Placement         `json:",inline"`

	// Containers lists jenkins-master first, then sidecars.
	Containers []Container `json:"containers,omitempty"`
	// InitContainers run before Jenkins.
	InitContainers []Container `json:"initContainers,omitempty"`
	// Annotations are added to the pod.
	Annotations map[string]string `json:"annotations,omitempty"`
	// MasterAnnotations is an older name for annotations.
	MasterAnnotations map[string]string `json:"masterAnnotations,omitempty"`
	// Labels are added to the pod.
	Labels map[string]string `json:"labels,omitempty"`
	// ImagePullSecrets serve the pod and the seed agent.
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`
	// HostAliases serve the pod and the seed agent.
	HostAliases []corev1.HostAlias `json:"hostAliases,omitempty"`
	// SecurityContext is the pod's. What it leaves unsaid passes the restricted Pod Security level,
	// with user and fsGroup 1000 (except on OpenShift, which assigns them).
	SecurityContext *corev1.PodSecurityContext `json:"securityContext,omitempty"`
	// Volumes are added to the pod.
	Volumes []corev1.Volume `json:"volumes,omitempty"`
	// TerminationGracePeriodSeconds is the pod's. Default 30.
	TerminationGracePeriodSeconds *int64 `json:"terminationGracePeriodSeconds,omitempty"`
	// SchedulerName is the pod's.
	SchedulerName string `json:"schedulerName,omitempty"`
	// RuntimeClassName is the pod's.
	RuntimeClassName *string `json:"runtimeClassName,omitempty"`
	// DNSPolicy is the pod's.
	DNSPolicy corev1.DNSPolicy `json:"dnsPolicy,omitempty"`
	// DNSConfig is the pod's.
	DNSConfig *corev1.PodDNSConfig `json:"dnsConfig,omitempty"`

	// Persistence keeps the whole Jenkins home on a claim.
	Persistence *Claim `json:"persistence,omitempty"`
	// HomeSizeLimit limits the home when it is not on a claim.
	HomeSizeLimit *resource.Quantity `json:"homeSizeLimit,omitempty"`

	// BasePlugins is a list of {name, version, downloadURL} that must name configuration-as-code, git,
	// job-dsl, kubernetes, kubernetes-credentials-provider and workflow-aggregator. Default: those
	// six, at the newest releases that fit the core.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	BasePlugins PluginList `json:"basePlugins,omitzero,omitempty"`
	// Plugins is a list of {name, version, downloadURL}. Quote versions. Without one, the newest
	// release that fits is taken, once.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Plugins PluginList `json:"plugins,omitzero,omitempty"`
	// PluginLock is a lock made by `majordomo plugins lock`, to use in place of the recorded one.
	PluginLock *ConfigMapKey `json:"pluginLock,omitempty"`
	// LatestPlugins takes the newest dependencies that fit (default), or if false the oldest.
	LatestPlugins *bool `json:"latestPlugins,omitempty"`
	// SkipPlugins installs nothing: the image must hold the base plugins.
	SkipPlugins bool `json:"skipPlugins,omitempty"`
	// DisableCSRFProtection leaves the crumb issuer to the image.
	DisableCSRFProtection bool `json:"disableCSRFProtection,omitempty"`
}

// Placement says where a pod may run.
type Placement struct {
	// NodeSelector is the pod's.
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// Tolerations are the pod's.
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
	// Affinity is the pod's.
	Affinity *corev1.Affinity `json:"affinity,omitempty"`
	// TopologySpreadConstraints are the pod's.
	TopologySpreadConstraints []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints,omitempty"`
	// PriorityClassName is the pod's.
	PriorityClassName string `json:"priorityClassName,omitempty"`
}

// Container is a container of the controller's pod.
type Container struct {
	// Name is the container's name.
	Name              string `json:"name"`
	ContainerSettings `json:",inline"`
	// SecurityContext is the container's. What it leaves unsaid passes the restricted Pod Security
	// level, unless it runs as root.
	SecurityContext *corev1.SecurityContext `json:"securityContext,omitempty"`
	// RestartPolicy Always makes an init container a sidecar.
	RestartPolicy *corev1.ContainerRestartPolicy `json:"restartPolicy,omitempty"`
}

// ContainerSettings mean what they do in a Kubernetes container.
type ContainerSettings struct {
	// Image defaults to jenkins/jenkins:lts for jenkins-master.
	Image string `json:"image,omitempty"`
	// ImagePullPolicy defaults to IfNotPresent for jenkins-master, whose digest is recorded.
	ImagePullPolicy corev1.PullPolicy `json:"imagePullPolicy,omitempty"`
	// Resources have defaults only when wholly empty.
	Resources corev1.ResourceRequirements `json:"resources,omitzero,omitempty"`
	// Command of jenkins-master runs as the supervisor's child, at each start of the JVM.
	Command []string `json:"command,omitempty"`
	// Args follow the command.
	Args []string `json:"args,omitempty"`
	// WorkingDir is the container's.
	WorkingDir string `json:"workingDir,omitempty"`
	// Ports are added to the container.
	Ports []corev1.ContainerPort `json:"ports,omitempty"`
	// Env is added to the container.
	Env []corev1.EnvVar `json:"env,omitempty"`
	// EnvFrom is added to the container.
	EnvFrom []corev1.EnvFromSource `json:"envFrom,omitempty"`
	// VolumeMounts are added to the container. The home is the volume jenkins-home.
	VolumeMounts []corev1.VolumeMount `json:"volumeMounts,omitempty"`
	// LivenessProbe is the container's. On jenkins-master, a probe of /login gives way to the supervisor's.
	LivenessProbe *corev1.Probe `json:"livenessProbe,omitempty"`
	// ReadinessProbe is the container's. On jenkins-master, a probe of /login gives way to the supervisor's.
	ReadinessProbe *corev1.Probe `json:"readinessProbe,omitempty"`
	// StartupProbe is the container's.
	StartupProbe *corev1.Probe `json:"startupProbe,omitempty"`
	// Lifecycle is the container's.
	Lifecycle *corev1.Lifecycle `json:"lifecycle,omitempty"`
}

// Claim is a PersistentVolumeClaim: yours, or one that is made for you and outlives the resource.
type Claim struct {
	// ClaimName names an existing claim.
	ClaimName string `json:"claimName,omitempty"`
	// Size of the claim to make. Default 10Gi.
	Size *resource.Quantity `json:"size,omitempty"`
	// StorageClassName of the claim to make. Default: the cluster's default class.
	StorageClassName *string `json:"storageClassName,omitempty"`
}

// Plugin is one entry of a PluginList.
type Plugin struct {
	// Name is the plugin's short name.
	Name string `json:"name"`
	// Version pins a release. Empty or latest means the newest that fits.
	Version string `json:"version,omitempty"`
	// DownloadURL replaces the update centre for this plugin.
	DownloadURL string `json:"downloadURL,omitempty"`
}

// PluginList is a list of Plugin or, in the oldest resources, a map from name:version to dependencies.
// No schema admits both, so it stays raw: a wrong shape is then that resource's problem, not a
// decoding error that hides every other resource from the manager.
type PluginList struct {
	Raw []byte `json:"-"`
}

// NewPluginList makes a PluginList in today's shape.
func NewPluginList(plugins ...Plugin) PluginList {
	raw, _ := json.Marshal(plugins) //nolint:errchkjson // strings always encode
	return PluginList{Raw: raw}
}

// IsZero reports whether the list is absent.
func (l PluginList) IsZero() bool { return len(l.Raw) == 0 }

// MarshalJSON implements json.Marshaler.
func (l PluginList) MarshalJSON() ([]byte, error) {
	if l.IsZero() {
		return []byte("null"), nil
	}
	return l.Raw, nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (l *PluginList) UnmarshalJSON(raw []byte) error {
	if string(raw) != "null" {
		l.Raw = bytes.Clone(raw)
	}
	return nil
}
