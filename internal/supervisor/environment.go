package supervisor

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"majordomo/internal/bridge"
	"majordomo/internal/bundle"
)

// environment is what the pod tells the supervisor.
type environment struct {
	name, namespace string
	podUID, podHash string
	home            string
	// volume is where the history claim is mounted, if there is one.
	volume string
	// grace is the time from SIGTERM to SIGKILL.
	grace   time.Duration
	command []string
}

func readEnvironment(command []string) (environment, error) {
	for _, name := range []string{bundle.NameEnv, bundle.NamespaceEnv, bundle.PodUIDEnv, bundle.PodHashEnv, "JENKINS_HOME"} {
		if os.Getenv(name) == "" {
			return environment{}, fmt.Errorf("%s is not set: the supervisor runs only in a pod that the manager made", name)
		}
	}
	grace, err := strconv.Atoi(os.Getenv(bundle.GraceEnv))
	return environment{
		name: os.Getenv(bundle.NameEnv), namespace: os.Getenv(bundle.NamespaceEnv),
		podUID: os.Getenv(bundle.PodUIDEnv), podHash: os.Getenv(bundle.PodHashEnv),
		home: os.Getenv("JENKINS_HOME"), volume: os.Getenv(bundle.VolumeEnv),
		grace: time.Duration(grace) * time.Second, command: command,
	}, err
}

func warPath() string { return cmp.Or(os.Getenv("JENKINS_WAR"), "/usr/share/jenkins/jenkins.war") }

func imagePluginsDir() string {
	return filepath.Join(cmp.Or(os.Getenv("REF"), "/usr/share/jenkins/ref"), "plugins")
}

// preClear makes the image's entry point delete init.groovy.d, and the bridge with it. We clear it instead.
const preClear = "PRE_CLEAR_INIT_GROOVY_D"

var defaultJavaOptions = []string{
	"-Djenkins.install.runSetupWizard=false",
	// Jenkins would ask clouds for no agent in its first 100 s, and then only every 10 s.
	"-Dhudson.slaves.NodeProvisioner.initialDelay=0",
	"-Dhudson.slaves.NodeProvisioner.recurrencePeriod=2000",
	// A restart from the UI must end the JVM, so that the next one is configured.
	"-Dhudson.lifecycle=hudson.lifecycle.ExitLifecycle",
	// The bridge's server would hold each answer back for 40 ms.
	"-Dsun.net.httpserver.nodelay=true",
}

// CompilerOptions are ten times the JVM's own thresholds, at which a third of a start's CPU goes into
// optimizing code that never runs again.
var CompilerOptions = []string{
	"-XX:Tier4InvocationThreshold=50000", "-XX:Tier4MinInvocationThreshold=6000",
	"-XX:Tier4CompileThreshold=150000", "-XX:Tier4BackEdgeThreshold=400000",
}

// childEnvironment is the container's, with what the bridge needs. The user's Java options come last, and win.
func childEnvironment(config *configuration, javaOptions []string) []string {
	javaOptions = slices.Concat(defaultJavaOptions, CompilerOptions, updateSiteOptions(config), javaOptions)
	own := map[string]string{
		"JAVA_OPTS":      strings.Join(append(javaOptions, os.Getenv("JAVA_OPTS")), " "),
		"SECRETS":        cmp.Or(os.Getenv("SECRETS"), bundle.CasCSecretsDir),
		strictVariables:  cmp.Or(os.Getenv(strictVariables), "true"),
		bridge.RunDirEnv: bundle.RunDir,
	}
	if config.TrustedCA != "" && os.Getenv("GIT_SSL_CAINFO") == "" {
		own["GIT_SSL_CAINFO"], own["GIT_SSL_CAPATH"] = trustedCAFile, "/etc/ssl/certs"
	}
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == preClear || own[name] != ""
	})
	for name, value := range own {
		env = append(env, name+"="+value)
	}
	return env
}
