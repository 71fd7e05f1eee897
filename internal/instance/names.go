package instance

import (
	rbacv1 "k8s.io/api/rbac/v1"

	"majordomo/internal/bundle"
)

// Labels and annotations of the objects of a Jenkins.
const (
	// NameLabel holds the resource's name.
	NameLabel = "jenkins-cr"
	// PoolLabel marks the pod of a pool's agent.
	PoolLabel = "jenkins.io/agent-pool"
	// WatchLabel, set to true, puts an object in the manager's cache.
	WatchLabel = "watch"
	// KeyVersionAnnotation holds the version of the keys Secret that an object was derived from.
	KeyVersionAnnotation = "jenkins.io/key-version"
	// NoStoreAnnotation marks a pod whose history ends with it, unless it is carried to the next.
	NoStoreAnnotation = "jenkins.io/no-store"
	// PodHashAnnotation holds the Instance.PodHash that a pod was made from.
	PodHashAnnotation = "jenkins.io/pod-hash"
	// KeysAnnotation lists the pod's labels and annotations that came from the spec, so that they can go with it.
	KeysAnnotation = "jenkins.io/metadata-keys"
	// SidecarAnnotation keeps a pod's backup commands with it: the spec may be invalid, or describe the next pod.
	SidecarAnnotation = "jenkins.io/sidecar-backup"
	// AdoptedAnnotation holds the adoption of a pod that the Jenkins Operator made.
	AdoptedAnnotation = "jenkins.io/adopted"
)

// ownPodAnnotations steer the manager, so a resource may not set them.
var ownPodAnnotations = []string{NoStoreAnnotation, PodHashAnnotation, KeysAnnotation, SidecarAnnotation, AdoptedAnnotation, bundle.ReportAnnotation}

// MasterContainer names the container that runs Jenkins.
const MasterContainer = "jenkins-master"

// maxNameLength keeps the longest Service name within a DNS label.
const maxNameLength = 63 - len("jenkins-operator-slave-")

// HTTPServiceName names the Service for HTTP.
func HTTPServiceName(jenkins string) string { return "jenkins-operator-http-" + jenkins }

// AgentServiceName names the Service for inbound agents.
func AgentServiceName(jenkins string) string { return "jenkins-operator-slave-" + jenkins }

// AccountName names the service account, its Role and their binding.
func AccountName(jenkins string) string { return "jenkins-operator-" + jenkins }

// SeedAgentName names the seed agent's Deployment.
func SeedAgentName(jenkins string) string { return "seed-job-agent-" + jenkins }

func seedAgentSecretName(jenkins string) string { return "jenkins-operator-seed-agent-" + jenkins }

func roleBindingName(jenkins string, role rbacv1.RoleRef) string {
	if role.Kind == "ClusterRole" {
		return AccountName(jenkins) + "-cr-" + role.Name
	}
	return AccountName(jenkins) + "-r-" + role.Name
}
