package v1alpha2

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Condition types of a Jenkins.
const (
	// ConditionReady is true when Jenkins serves, with the current spec in force.
	ConditionReady = "Ready"
	// ConditionAvailable is true when Jenkins serves, even on an earlier revision.
	ConditionAvailable = "Available"
	// ConditionReconciling is present while a change is under way.
	ConditionReconciling = "Reconciling"
	// ConditionStalled is present while a person must fix something.
	ConditionStalled = "Stalled"
	// ConditionBaseConfigured covers the pod, plugins, credentials and hardening.
	ConditionBaseConfigured = "BaseConfigured"
	// ConditionUserConfigured covers CasC, Groovy and the creation of seed jobs.
	ConditionUserConfigured = "UserConfigured"
	// ConditionSeeded covers the newest build of each seed job. Ready does not wait for it.
	ConditionSeeded = "Seeded"
	// ConditionBackedUp says whether history is safe.
	ConditionBackedUp = "BackedUp"
	// ConditionSecure is false while the core or a plugin has a security warning.
	ConditionSecure = "Secure"
)

// JenkinsStatus is what the manager last saw.
type JenkinsStatus struct {
	// ObservedGeneration is the generation that the conditions describe.
	// +kubebuilder:default=-1
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions are Ready, Available, Reconciling, Stalled, BaseConfigured, UserConfigured, Seeded,
	// BackedUp and Secure.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Version is the running Jenkins core's.
	Version string `json:"version,omitempty"`
	// URL is the root URL, or else the address inside the cluster.
	URL string `json:"url,omitempty"`
	// Revision names the configuration in force.
	Revision string `json:"revision,omitempty"`
	// WaitingFor lists the builds that a drain waits for.
	WaitingFor []string `json:"waitingFor,omitempty"`
	// LastSnapshotTime is when the last good snapshot or sidecar backup was taken.
	LastSnapshotTime *metav1.Time `json:"lastSnapshotTime,omitempty"`

	// OperatorVersion is the version of the manager that created the pod.
	OperatorVersion string `json:"operatorVersion,omitempty"`
	// ProvisionStartTime is when the pod was created.
	ProvisionStartTime *metav1.Time `json:"provisionStartTime,omitempty"`
	// BaseConfigurationCompletedTime is set once for each pod.
	BaseConfigurationCompletedTime *metav1.Time `json:"baseConfigurationCompletedTime,omitempty"`
	// UserConfigurationCompletedTime is set once for each pod. It does not wait for seed builds.
	UserConfigurationCompletedTime *metav1.Time `json:"userConfigurationCompletedTime,omitempty"`
	// LastBackup is the number of the sidecar's last backup.
	LastBackup uint64 `json:"lastBackup,omitempty"`
	// PendingBackup differs from lastBackup while a backup is due.
	PendingBackup uint64 `json:"pendingBackup,omitempty"`
	// RestoredBackup is the backup that was restored into this pod, or else its first.
	RestoredBackup uint64 `json:"restoredBackup,omitempty"`
	// RecoveredOnce is the value of restore.recoveryOnce that has been carried out.
	RecoveredOnce uint64 `json:"recoveredOnce,omitempty"`
	// BackupDoneBeforePodDeletion is true once the pod's last backup is done.
	BackupDoneBeforePodDeletion bool `json:"backupDoneBeforePodDeletion,omitempty"`
	// UserAndPasswordHash changes when the credentials do. It is keyed, so it reveals nothing of them.
	UserAndPasswordHash string `json:"userAndPasswordHash,omitempty"`
	// CreatedSeedJobs lists the ids of the seed jobs in force.
	CreatedSeedJobs []string `json:"createdSeedJobs,omitempty"`
	// AppliedGroovyScripts lists the configuration files in force.
	AppliedGroovyScripts []AppliedScript `json:"appliedGroovyScripts,omitempty"`
}

// AppliedScript is one configuration file that is in force.
type AppliedScript struct {
	// ConfigurationType is user-casc or user-groovy.
	ConfigurationType string `json:"configurationType"`
	// Source is the ConfigMap.
	Source string `json:"source"`
	// Name is the key.
	Name string `json:"name"`
	// Hash is the SHA-256 of the text, in base64.
	Hash string `json:"hash"`
}
