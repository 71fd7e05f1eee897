package v1alpha2

import corev1 "k8s.io/api/core/v1"

// Values of SeedJob.CredentialType.
const (
	SSHCredential       = "basicSSHUserPrivateKey"
	PasswordCredential  = "usernamePassword"
	GitHubAppCredential = "githubApp"
	ExternalCredential  = "external"
)

// SeedJob is a job, <id>-job-dsl-seed, that generates jobs from Job DSL in Git.
type SeedJob struct {
	// ID is required and unique.
	ID string `json:"id,omitempty"`
	// Description is shown on the job's page.
	Description string `json:"description,omitempty"`
	// RepositoryURL is required.
	RepositoryURL string `json:"repositoryUrl,omitempty"`
	// RepositoryBranch is required.
	RepositoryBranch string `json:"repositoryBranch,omitempty"`
	// Targets is required: Ant patterns of the Job DSL files, one on each line.
	Targets string `json:"targets,omitempty"`
	// CredentialID is the Jenkins credential for Git, and the name of the Secret that holds it.
	CredentialID string `json:"credentialID,omitempty"`
	// CredentialType says what the Secret holds: basicSSHUserPrivateKey (username, privateKey),
	// usernamePassword (username, password) or githubApp (appId, privateKey). Empty or external means
	// that Jenkins has the credential already.
	CredentialType string `json:"credentialType,omitempty"`
	// PollSCM is a Jenkins cron schedule for polling.
	PollSCM string `json:"pollSCM,omitempty"`
	// BuildPeriodically is a Jenkins cron schedule for building.
	BuildPeriodically string `json:"buildPeriodically,omitempty"`
	// GitHubPushTrigger builds on a push. It needs the plugin github.
	GitHubPushTrigger bool `json:"githubPushTrigger,omitempty"`
	// BitbucketPushTrigger builds on a push. It needs the plugin bitbucket.
	BitbucketPushTrigger bool `json:"bitbucketPushTrigger,omitempty"`
	// AdditionalClasspath is passed to Job DSL.
	AdditionalClasspath string `json:"additionalClasspath,omitempty"`
	// IgnoreMissingFiles is passed to Job DSL.
	IgnoreMissingFiles bool `json:"ignoreMissingFiles,omitempty"`
	// FailOnMissingPlugin is passed to Job DSL.
	FailOnMissingPlugin bool `json:"failOnMissingPlugin,omitempty"`
	// UnstableOnDeprecation is passed to Job DSL.
	UnstableOnDeprecation bool `json:"unstableOnDeprecation,omitempty"`
}

// SeedAgent is the agent that runs seed jobs and nothing else. Without a nodeSelector or tolerations
// of its own, it takes the controller's.
type SeedAgent struct {
	Placement `json:",inline"`
	// Label runs seed jobs on your own agents with this label, and turns the seed agent off.
	Label string `json:"label,omitempty"`
	// Resources are the agent container's.
	Resources corev1.ResourceRequirements `json:"resources,omitzero,omitempty"`
	// Env is added to the agent container.
	Env []corev1.EnvVar `json:"env,omitempty"`
	// Annotations are added to the agent's pod.
	Annotations map[string]string `json:"annotations,omitempty"`
	// Labels are added to the agent's pod.
	Labels map[string]string `json:"labels,omitempty"`
}
