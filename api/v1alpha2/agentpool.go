package v1alpha2

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

func init() {
	SchemeBuilder.Register(func(scheme *runtime.Scheme) error {
		scheme.AddKnownTypes(GroupVersion, &AgentPool{}, &AgentPoolList{})
		return nil
	})
}

// AgentPool starts build agents for a Jenkins when builds wait, and removes them afterwards.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Jenkins",type=string,JSONPath=`.spec.jenkins.name`
// +kubebuilder:printcolumn:name="Queued",type=integer,JSONPath=`.status.queued`
// +kubebuilder:printcolumn:name="Starting",type=integer,JSONPath=`.status.starting`
// +kubebuilder:printcolumn:name="Idle",type=integer,JSONPath=`.status.idle`
// +kubebuilder:printcolumn:name="Busy",type=integer,JSONPath=`.status.busy`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Growth",type=string,JSONPath=`.status.conditions[?(@.type=="CanGrow")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type AgentPool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec AgentPoolSpec `json:"spec"`
	// +optional
	// +kubebuilder:default={}
	Status AgentPoolStatus `json:"status,omitzero"`
}

// AgentPoolList is a list of pools.
// +kubebuilder:object:root=true
type AgentPoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AgentPool `json:"items"`
}

// AgentPoolSpec says which builds a pool serves, with how many agents, and where they run.
// +kubebuilder:validation:XValidation:rule="has(self.pod) != has(self.controlPlane)",message="set exactly one of pod and controlPlane"
// +kubebuilder:validation:XValidation:rule="has(self.pod) == has(oldSelf.pod)",message="the back end cannot change, or running agents would be left behind; create a new pool and delete this one"
type AgentPoolSpec struct {
	// The Jenkins that the agents join.
	// +kubebuilder:validation:XValidation:rule="has(self.name) && !has(self.url) && !has(self.user) && !has(self.token)",message="in a cluster, set only name; url, user and token are for majordomo agents run"
	// +kubebuilder:validation:XValidation:rule="has(self.name) && has(oldSelf.name) && self.name == oldSelf.name",message="a pool cannot move to another Jenkins; create a new pool and delete this one"
	Jenkins AgentPoolJenkins `json:"jenkins"`

	// Labels of each agent. Jobs select the pool by one of them, or by an expression over them.
	// +kubebuilder:validation:MaxItems=100
	Labels []string `json:"labels,omitempty"`

	// Also run jobs that name no label. Always on in a pool without labels.
	AllowJobsWithoutLabels bool `json:"allowJobsWithoutLabels,omitempty"`

	// Builds that one agent runs at once. 0 switches the pool off. Default 1.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	Executors *int32 `json:"executors,omitempty"`

	// Let an agent run further builds until it idles out. Otherwise each build gets a fresh agent.
	// Default false with one executor, true with more.
	Reuse *bool `json:"reuse,omitempty"`

	// Idle agents to keep connected, so that builds start at once.
	// +kubebuilder:validation:Minimum=0
	Warm int32 `json:"warm,omitempty"`

	// The most agents at one time. Default 50.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000
	Max *int32 `json:"max,omitempty"`

	// Of the pools that match a build, the highest priority is tried first; then they go by name.
	Priority int32 `json:"priority,omitempty"`

	// How long an agent beyond the warm ones may idle. Default 3m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h)){1,4}$`
	IdleTimeout *metav1.Duration `json:"idleTimeout,omitempty"`

	// How long a new agent may take to connect before it is replaced. Default 10m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h)){1,4}$`
	ConnectTimeout *metav1.Duration `json:"connectTimeout,omitempty"`

	// Start agents one at a time: the next when the last has connected, or after this long.
	// By default all that are needed start at once.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h)){1,4}$`
	Cooldown *metav1.Duration `json:"cooldown,omitempty"`

	// Run agents as pods.
	Pod *PodAgents `json:"pod,omitempty"`

	// Run agents as Control Plane workloads.
	ControlPlane *ControlPlaneAgents `json:"controlPlane,omitempty"`
}

// AgentPoolJenkins names a Jenkins resource or, for majordomo agents run, any Jenkins.
type AgentPoolJenkins struct {
	// A Jenkins resource in the pool's namespace.
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name,omitempty"`
	// The address of a Jenkins, for majordomo agents run.
	URL string `json:"url,omitempty"`
	// An administrator of the Jenkins at url.
	User string `json:"user,omitempty"`
	// That user's API token.
	Token *SecretSource `json:"token,omitempty"`
}

// SecretSource says where one secret value is kept. Set exactly one field.
type SecretSource struct {
	// A key of a Secret in the pool's namespace.
	SecretKeyRef *corev1.SecretKeySelector `json:"secretKeyRef,omitempty"`
	// A file, for majordomo agents run. A relative path starts at the pool's own file.
	File string `json:"file,omitempty"`
	// An environment variable, for majordomo agents run.
	Env string `json:"env,omitempty"`
}

// The conditions of an AgentPool.
const (
	// AgentPoolReady is true while Jenkins and the back end answer and agents start.
	AgentPoolReady = "Ready"
	// AgentPoolCanGrow is true if one more queued build would get a new agent; if not, it says why.
	AgentPoolCanGrow = "CanGrow"
)

// AgentPoolStatus counts a pool's work and agents.
type AgentPoolStatus struct {
	// The generation of the spec that this status describes.
	// +kubebuilder:default=-1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Builds that wait for this pool.
	// +optional
	Queued int32 `json:"queued"`
	// Agents that have not connected yet.
	// +optional
	Starting int32 `json:"starting"`
	// Connected agents that run no build.
	// +optional
	Idle int32 `json:"idle"`
	// Agents that run a build.
	// +optional
	Busy int32 `json:"busy"`
	// Ready and CanGrow.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
