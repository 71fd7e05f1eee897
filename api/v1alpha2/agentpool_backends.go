package v1alpha2

import (
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
)

// PodAgents runs each agent as a pod.
// +kubebuilder:validation:XValidation:rule="has(self.__namespace__) == has(oldSelf.__namespace__) && (!has(self.__namespace__) || self.__namespace__ == oldSelf.__namespace__)",message="namespace cannot change, or running agents would be left behind; create a new pool and delete this one"
type PodAgents struct {
	// Where the pods run. Default: the pool's namespace. Another one needs the manager's
	// --agent-namespaces flag.
	// +kubebuilder:validation:MaxLength=63
	Namespace string `json:"namespace,omitempty"`

	// Jenkins' address as the pods see it. Default: its Service, or jenkins.url.
	JenkinsURL string `json:"jenkinsURL,omitempty"`

	// A pod template, with metadata and spec. The agent runs in the container named jnlp or agent,
	// or else in the first; its image defaults to the stock inbound agent.
	// +kubebuilder:pruning:PreserveUnknownFields
	Template *runtime.RawExtension `json:"template,omitempty"`
}

// The ways in which a Control Plane workload gets its agent's secret.
const (
	AgentSecretReference = "Reference"
	AgentSecretInline    = "Inline"
)

// ControlPlaneAgents runs each agent as a Control Plane workload.
// +kubebuilder:validation:XValidation:rule="self.org == oldSelf.org && self.gvc == oldSelf.gvc",message="org and gvc cannot change, or running agents would be left behind; create a new pool and delete this one"
type ControlPlaneAgents struct {
	// The org that holds the GVC.
	// +kubebuilder:validation:MaxLength=64
	Org string `json:"org"`

	// The GVC that runs the workloads.
	// +kubebuilder:validation:MaxLength=64
	GVC string `json:"gvc"`

	// The location to run in. Needed if the GVC has several, or chooses them by a query.
	Location string `json:"location,omitempty"`

	// The key of a service account.
	// +kubebuilder:validation:XValidation:rule="has(self.secretKeyRef) && !has(self.file) && !has(self.env)",message="in a cluster, set only secretKeyRef; file and env are for majordomo agents run"
	APIKey SecretSource `json:"apiKey"`

	// Jenkins' address as the workloads see it. Managed locations reach only public addresses.
	JenkinsURL string `json:"jenkinsURL"`

	// The agent's image, for linux/amd64. Default: the stock inbound agent.
	Image string `json:"image,omitempty"`

	// CPU of each agent, at least 50m. Default 200m.
	CPU *resource.Quantity `json:"cpu,omitempty"`

	// Memory of each agent, at least 128Mi and at most 8Mi for each 1m of CPU. Default 512Mi.
	Memory *resource.Quantity `json:"memory,omitempty"`

	// A shared volume set to mount in each agent.
	VolumeSet *VolumeSetMount `json:"volumeSet,omitempty"`

	// An identity in the GVC for the workloads to act as.
	Identity string `json:"identity,omitempty"`

	// Reference, the default, keeps each agent's secret in a Control Plane secret. Inline puts it
	// in the workload, for a key without rights on secrets, identities and policies.
	// +kubebuilder:validation:Enum=Reference;Inline
	AgentSecret string `json:"agentSecret,omitempty"`

	// Further environment variables of each agent.
	Env map[string]string `json:"env,omitempty"`

	// Further tags of each workload, such as cpln/largeDisk.
	Tags map[string]string `json:"tags,omitempty"`
}

// VolumeSetMount mounts a Control Plane volume set.
type VolumeSetMount struct {
	// A volume set in the GVC, with the file system type shared.
	Name string `json:"name"`
	// Where it appears in the agent.
	Path string `json:"path"`
}
