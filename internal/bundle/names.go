package bundle

// Ports in the Jenkins pod. Control and Bridge listen on loopback only.
const (
	HTTPPort    = 8080
	AgentPort   = 50000
	ControlPort = 8077
	BridgePort  = 8078
	ProbePort   = 8079
)

// Paths in the Jenkins container.
const (
	ScriptsDir       = "/var/jenkins/scripts"
	RunDir           = "/var/jenkins/majordomo" // in memory
	HistoryDir       = "/var/jenkins/history"
	FormerHistoryDir = "/var/jenkins/former-history" // only in the first pod after spec.history has moved
	CasCSecretsDir   = "/var/jenkins/configuration-as-code-secrets"
	GroovySecretsDir = "/var/jenkins/groovy-scripts-secrets"
)

// Variables that tell a supervisor who it is.
const (
	NameEnv      = "MAJORDOMO_JENKINS"
	NamespaceEnv = "MAJORDOMO_NAMESPACE"
	PodUIDEnv    = "MAJORDOMO_POD_UID"
	PodHashEnv   = "MAJORDOMO_POD_HASH"
	GraceEnv     = "MAJORDOMO_GRACE_SECONDS"
	// VolumeEnv is set to HistoryDir if a claim is mounted there.
	VolumeEnv = "MAJORDOMO_HISTORY_DIR"
)

// Keys of the credentials Secret.
const (
	UserKey      = "user"
	PasswordKey  = "password"
	TokenKey     = "token"
	TokenTimeKey = "tokenCreationTime"
)

// Keys of the keys Secret, which outlives the resource.
const (
	// HistoryKey is the age identity of the snapshot store.
	HistoryKey = "historyKey"
	// AgentKey is what Jenkins derives agents' secrets from, so that they hold from pod to pod.
	AgentKey = "agentKey"
	// BridgeTokenKey opens the bridge and the supervisor's control port.
	BridgeTokenKey = "bridgeToken"
)

// SeedAgent is the name and label of the node that runs seed jobs.
const SeedAgent = "seed-job-agent"

// PodName names the pod of a Jenkins.
func PodName(jenkins string) string { return "jenkins-" + jenkins }

// CredentialsName names the Secret with the administrator's login.
func CredentialsName(jenkins string) string { return "jenkins-operator-credentials-" + jenkins }

// KeysName names the Secret with the keys.
func KeysName(jenkins string) string { return "jenkins-operator-keys-" + jenkins }

// StateName names the ConfigMap with the State.
func StateName(jenkins string) string { return "jenkins-operator-state-" + jenkins }

// Name names the ConfigMap with one revision's Bundle.
func Name(jenkins, revision string) string {
	return "jenkins-operator-bundle-" + jenkins + "-" + revision
}

// SeedJobName names the job of a seed.
func SeedJobName(id string) string { return id + "-job-dsl-seed" }
