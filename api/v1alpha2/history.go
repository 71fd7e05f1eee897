package v1alpha2

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// History is the snapshot store for jobs and builds.
type History struct {
	// Disabled turns the store off: history then ends with the pod, unless the home is persistent.
	Disabled bool `json:"disabled,omitempty"`
	// Volume is the claim that holds the store. Default: a new one of the default storage class.
	Volume *Claim `json:"volume,omitempty"`
	// S3 keeps the store in S3-compatible storage instead.
	S3 *S3 `json:"s3,omitempty"`
	// Encrypt encrypts everything, not only Jenkins' key files. The key is in the Secret
	// jenkins-operator-keys-<name>; keep a copy.
	Encrypt bool `json:"encrypt,omitempty"`
	// Retention says which snapshots are kept.
	Retention Retention `json:"retention,omitzero,omitempty"`
	// VerifyInterval is the time between full checks of the store. Default 24h.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(ms|s|m|h)){1,3}$`
	VerifyInterval *metav1.Duration `json:"verifyInterval,omitempty"`
	// RestoreFrom is another Jenkins, as namespace/name, whose store in the same place is restored
	// while this one's is empty.
	RestoreFrom string `json:"restoreFrom,omitempty"`
}

// S3 is a place in S3-compatible storage.
type S3 struct {
	// Bucket must exist.
	Bucket string `json:"bucket"`
	// Endpoint is the service's URL. Default: Amazon S3.
	Endpoint string `json:"endpoint,omitempty"`
	// Prefix comes before <namespace>/<name> in object names.
	Prefix string `json:"prefix,omitempty"`
	// Region is the bucket's.
	Region string `json:"region,omitempty"`
	// Secret holds AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Without it, the pod's workload identity is used.
	Secret Reference `json:"secret,omitzero,omitempty"`
}

// Retention says which snapshots are kept. The newest complete one always is.
type Retention struct {
	// Last keeps this many of the newest. Default 10.
	// +kubebuilder:validation:Minimum=1
	Last *int32 `json:"last,omitempty"`
	// Hourly keeps one for each of this many hours. Default 24.
	// +kubebuilder:validation:Minimum=0
	Hourly *int32 `json:"hourly,omitempty"`
	// Daily keeps one for each of this many days. Default 7.
	// +kubebuilder:validation:Minimum=0
	Daily *int32 `json:"daily,omitempty"`
}

// Backup backs up with a sidecar's command.
type Backup struct {
	// ContainerName names the sidecar.
	ContainerName string `json:"containerName,omitempty"`
	// Action is called with the backup's number.
	Action Handler `json:"action,omitzero,omitempty"`
	// Interval is the number of seconds between backups. Default 30.
	// +kubebuilder:validation:Minimum=0
	Interval uint64 `json:"interval,omitempty"`
	// MakeBackupBeforePodDeletion takes a last backup before the pod is replaced.
	MakeBackupBeforePodDeletion bool `json:"makeBackupBeforePodDeletion,omitempty"`
}

// Restore restores with a sidecar's command.
type Restore struct {
	// ContainerName names the sidecar.
	ContainerName string `json:"containerName,omitempty"`
	// Action is called with the backup's number, before Jenkins starts.
	Action Handler `json:"action,omitzero,omitempty"`
	// GetLatestAction prints the newest backup's number, or -1 if there is none.
	GetLatestAction Handler `json:"getLatestAction,omitzero,omitempty"`
	// RecoveryOnce restarts Jenkins from this backup, once. It may stay in the resource afterwards.
	// +kubebuilder:validation:Minimum=0
	RecoveryOnce uint64 `json:"recoveryOnce,omitempty"`
}

// Handler is a command in a sidecar.
type Handler struct {
	// Exec runs without a shell.
	Exec *corev1.ExecAction `json:"exec,omitempty"`
}
