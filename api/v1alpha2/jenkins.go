package v1alpha2

import (
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Annotations that users set on a Jenkins. Each acts when its value changes.
const (
	// RestartAnnotation drains Jenkins and replaces its pod.
	RestartAnnotation = "jenkins.io/restart"
	// RefreshAnnotation does the same, and takes the newest image for the tag and the newest plugins.
	RefreshAnnotation = "jenkins.io/refresh"
)

// Jenkins is one hardened, configured and backed-up Jenkins controller.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=jenkins,singular=jenkins
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name="Snapshot",type=date,JSONPath=`.status.lastSnapshotTime`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type Jenkins struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec JenkinsSpec `json:"spec,omitzero,omitempty"`
	// +kubebuilder:default={}
	Status JenkinsStatus `json:"status,omitzero,omitempty"`
}

// JenkinsList is a list of Jenkins resources.
// +kubebuilder:object:root=true
type JenkinsList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Jenkins `json:"items"`
}

// JenkinsSpec says what a Jenkins should be. Every field is optional.
type JenkinsSpec struct {
	// Master is the controller's pod and its plugins.
	Master Master `json:"master,omitzero,omitempty"`
	// Suspend drains Jenkins, backs it up and removes its pods. Data and Services stay.
	Suspend bool `json:"suspend,omitempty"`
	// DrainTimeout is how long a restart waits for running builds. Default 10m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(ms|s|m|h)){1,3}$`
	DrainTimeout *metav1.Duration `json:"drainTimeout,omitempty"`
	// ProgressDeadline is how long a changed pod may wait for a node, for one init container, or for its
	// readiness probes once Jenkins serves, before the last good revision comes back. Default 10m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(ms|s|m|h)){1,3}$`
	ProgressDeadline *metav1.Duration `json:"progressDeadline,omitempty"`

	// Service is the Service for HTTP. Default: ClusterIP, port 8080.
	Service Service `json:"service,omitzero,omitempty"`
	// SlaveService is the Service for inbound agents. Default: ClusterIP, port 50000.
	SlaveService Service `json:"slaveService,omitzero,omitempty"`
	// Expose publishes Jenkins under a host name.
	Expose *Expose `json:"expose,omitempty"`
	// NetworkPolicy limits who may connect to Jenkins.
	NetworkPolicy *NetworkPolicy `json:"networkPolicy,omitempty"`
	// DisruptionBudget makes node drains wait until you move Jenkins yourself.
	DisruptionBudget bool `json:"disruptionBudget,omitempty"`

	// ServiceAccount adjusts the controller's service account.
	ServiceAccount ServiceAccount `json:"serviceAccount,omitzero,omitempty"`
	// Roles are bound to the controller's service account, in its namespace.
	Roles []rbacv1.RoleRef `json:"roles,omitempty"`
	// JenkinsAPISettings chooses the first security realm.
	JenkinsAPISettings APISettings `json:"jenkinsAPISettings,omitzero,omitempty"`
	// BuildPods sets the rules for pods that the Kubernetes plugin starts.
	BuildPods BuildPods `json:"buildPods,omitzero,omitempty"`
	// TrustedCA is a PEM bundle that plugin downloads, the JVM, object storage and seed checkouts also trust.
	TrustedCA *ConfigMapKey `json:"trustedCA,omitempty"`

	// ConfigurationAsCode names ConfigMaps whose .yaml and .yml keys are applied, in order.
	ConfigurationAsCode ConfigurationAsCode `json:"configurationAsCode,omitzero,omitempty"`
	// GroovyScripts names ConfigMaps whose .groovy keys run after ConfigurationAsCode, in order.
	GroovyScripts Customization `json:"groovyScripts,omitzero,omitempty"`

	// SeedJobs generate jobs from Job DSL in Git.
	SeedJobs []SeedJob `json:"seedJobs,omitempty"`
	// SeedJobAgentImage is the image of the seed agent.
	SeedJobAgentImage string `json:"seedJobAgentImage,omitempty"`
	// SeedAgent sizes and places the agent that runs seed jobs.
	SeedAgent SeedAgent `json:"seedAgent,omitzero,omitempty"`
	// SSHKnownHosts holds known_hosts lines. Git checkouts over SSH then accept only these keys.
	SSHKnownHosts string `json:"sshKnownHosts,omitempty"`

	// History is the snapshot store for jobs and builds. It is on unless backup names a sidecar.
	History *History `json:"history,omitempty"`
	// Backup backs up with a sidecar's command. It needs restore too.
	Backup Backup `json:"backup,omitzero,omitempty"`
	// Restore restores with a sidecar's command. It needs backup too.
	Restore Restore `json:"restore,omitzero,omitempty"`

	// Notifications send events to people.
	Notifications []Notification `json:"notifications,omitempty"`
	// ValidateSecurityWarnings refuses plugin releases that have a security warning.
	ValidateSecurityWarnings bool `json:"validateSecurityWarnings,omitempty"`
	// IgnoredSecurityWarnings lists accepted warnings by id, such as SECURITY-1266.
	IgnoredSecurityWarnings []string `json:"ignoredSecurityWarnings,omitempty"`
}

// Service describes one of the two Services of a Jenkins.
type Service struct {
	// Type is ClusterIP, NodePort or LoadBalancer.
	Type corev1.ServiceType `json:"type,omitempty"`
	// Port is the Service's port.
	Port int32 `json:"port,omitempty"`
	// NodePort fixes the node port. Zero keeps the allocated one.
	NodePort int32 `json:"nodePort,omitempty"`
	// Annotations are added to the Service.
	Annotations map[string]string `json:"annotations,omitempty"`
	// Labels are added to the Service.
	Labels map[string]string `json:"labels,omitempty"`
	// LoadBalancerIP asks the load balancer for this address.
	LoadBalancerIP string `json:"loadBalancerIP,omitempty"`
	// LoadBalancerSourceRanges limits the load balancer's clients.
	LoadBalancerSourceRanges []string `json:"loadBalancerSourceRanges,omitempty"`
}

// ServiceAccount adjusts the controller's service account.
type ServiceAccount struct {
	// Annotations are added to the service account.
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Values of APISettings.AuthorizationStrategy.
const (
	CreateUserStrategy     = "createUser"
	ServiceAccountStrategy = "serviceAccount"
)

// APISettings chooses the first security realm.
type APISettings struct {
	// AuthorizationStrategy is createUser (default), which makes a local realm and an administrator,
	// or serviceAccount, which leaves the realm to the image, as OpenShift's needs.
	AuthorizationStrategy string `json:"authorizationStrategy,omitempty"`
}

// BuildPods sets the rules for pods that the Kubernetes plugin starts.
type BuildPods struct {
	// AllowControllerAccess lets a build pod use the controller's service account, Secrets and claims,
	// and a Pipeline run Job DSL. Anyone who can edit a Jenkinsfile then controls Jenkins.
	AllowControllerAccess bool `json:"allowControllerAccess,omitempty"`
	// KeepSecurityContext leaves build pods' security contexts as written. By default, what a pod
	// leaves unsaid is filled in to pass the restricted Pod Security level.
	KeepSecurityContext bool `json:"keepSecurityContext,omitempty"`
}

// Reference names an object in the resource's namespace. An empty name means none.
type Reference struct {
	// Name is the object's name.
	Name string `json:"name,omitempty"`
}

// ConfigMapKey names one key of a ConfigMap in the resource's namespace.
type ConfigMapKey struct {
	// Name is the ConfigMap's name.
	Name string `json:"name"`
	// Key is the key in its data.
	Key string `json:"key"`
}

// Customization is a set of configuration files, with the Secrets that they read.
type Customization struct {
	// Configurations are ConfigMaps, applied in list order and then by key.
	Configurations []Reference `json:"configurations,omitempty"`
	// Secret supplies values to the files.
	Secret Reference `json:"secret,omitzero,omitempty"`
	// Secrets supply further values. For a repeated key, the last Secret wins.
	Secrets []Reference `json:"secrets,omitempty"`
}

// ConfigurationAsCode is a set of files for the Configuration as Code plugin.
type ConfigurationAsCode struct {
	Customization `json:",inline"`
	// Merge applies all files at once, so that their lists are joined. By default each file is
	// applied alone, and a later list replaces an earlier one.
	Merge bool `json:"merge,omitempty"`
	// UnescapeBackslashes reads files as the Jenkins Operator did: two backslashes mean one.
	UnescapeBackslashes bool `json:"unescapeBackslashes,omitempty"`
}
