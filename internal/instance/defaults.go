package instance

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
)

const (
	defaultImage    = "jenkins/jenkins:lts"
	defaultHome     = "/var/lib/jenkins"
	defaultJavaOpts = "-XX:MinRAMPercentage=50.0 -XX:MaxRAMPercentage=80.0 " + noWizardFlag + " " + headlessFlag
	noWizardFlag    = "-Djenkins.install.runSetupWizard=false"
	headlessFlag    = "-Djava.awt.headless=true"
)

// DefaultBackupInterval is the number of seconds between a sidecar's backups.
const DefaultBackupInterval = 30

func (in *Instance) applyDefaults() {
	spec := &in.Spec
	in.Platform.AgentImage = cmp.Or(in.Platform.AgentImage, DefaultAgentImage)
	in.Platform.ClusterDomain = cmp.Or(in.Platform.ClusterDomain, DefaultClusterDomain)

	in.defaultContainers()
	spec.Master.TerminationGracePeriodSeconds = cmp.Or(spec.Master.TerminationGracePeriodSeconds, new(int64(30)))
	spec.Master.LatestPlugins = cmp.Or(spec.Master.LatestPlugins, new(true))
	spec.DrainTimeout = cmp.Or(spec.DrainTimeout, &metav1.Duration{Duration: 10 * time.Minute})
	spec.ProgressDeadline = cmp.Or(spec.ProgressDeadline, &metav1.Duration{Duration: 10 * time.Minute})
	spec.JenkinsAPISettings.AuthorizationStrategy = cmp.Or(spec.JenkinsAPISettings.AuthorizationStrategy, v1alpha2.CreateUserStrategy)
	spec.SeedJobAgentImage = cmp.Or(spec.SeedJobAgentImage, in.Platform.AgentImage)
	spec.Backup.Interval = cmp.Or(spec.Backup.Interval, DefaultBackupInterval)

	if in.Platform.NodePort {
		spec.Service.Type = cmp.Or(spec.Service.Type, corev1.ServiceTypeNodePort)
	}
	spec.Service.Type = cmp.Or(spec.Service.Type, corev1.ServiceTypeClusterIP)
	spec.Service.Port = cmp.Or(spec.Service.Port, bundle.HTTPPort)
	spec.SlaveService.Type = cmp.Or(spec.SlaveService.Type, corev1.ServiceTypeClusterIP)
	spec.SlaveService.Port = cmp.Or(spec.SlaveService.Port, bundle.AgentPort)
	in.defaultExpose()
	for i := range spec.Roles {
		spec.Roles[i].APIGroup = cmp.Or(spec.Roles[i].APIGroup, rbacv1.GroupName)
	}
	in.defaultHistory()
	in.Prefix = pathPrefix(Variable(in.Master().Env, "JENKINS_OPTS"))
}

func (in *Instance) defaultContainers() {
	master := in.Master()
	master.Image = cmp.Or(master.Image, defaultImage)
	master.ImagePullPolicy = cmp.Or(master.ImagePullPolicy, corev1.PullIfNotPresent)
	defaultResources(&master.Resources, "1", "500Mi", "1500m", "3Gi")
	if len(master.Command) == 0 {
		master.Command = []string{"/usr/local/bin/jenkins.sh"}
	}
	for _, variable := range []corev1.EnvVar{{Name: "JAVA_OPTS", Value: defaultJavaOpts}, {Name: "JENKINS_HOME", Value: defaultHome}} {
		if !slices.ContainsFunc(master.Env, func(v corev1.EnvVar) bool { return v.Name == variable.Name }) {
			master.Env = append(master.Env, variable)
		}
	}
	for i := range in.Spec.Master.Containers[1:] {
		sidecar := &in.Spec.Master.Containers[i+1]
		sidecar.ImagePullPolicy = cmp.Or(sidecar.ImagePullPolicy, corev1.PullAlways)
		defaultResources(&sidecar.Resources, "50m", "50Mi", "100m", "100Mi")
	}
}

func defaultResources(resources *corev1.ResourceRequirements, cpu, memory, cpuLimit, memoryLimit string) {
	if len(resources.Requests)+len(resources.Limits) == 0 {
		resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)}
		resources.Limits = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpuLimit), corev1.ResourceMemory: resource.MustParse(memoryLimit)}
	}
}

func (in *Instance) defaultHistory() {
	history := cmp.Or(in.Spec.History, &v1alpha2.History{Disabled: !in.keepsHistory()})
	in.Spec.History = history
	if history.S3 == nil && !history.Disabled {
		history.Volume = cmp.Or(history.Volume, &v1alpha2.Claim{})
	}
	history.VerifyInterval = cmp.Or(history.VerifyInterval, &metav1.Duration{Duration: 24 * time.Hour})
	history.Retention.Last = cmp.Or(history.Retention.Last, new(int32(10)))
	history.Retention.Hourly = cmp.Or(history.Retention.Hourly, new(int32(24)))
	history.Retention.Daily = cmp.Or(history.Retention.Daily, new(int32(7)))
}

// Variable is the value of a container's variable. As in Kubernetes, the last entry wins.
func Variable(env []corev1.EnvVar, name string) string {
	for _, variable := range slices.Backward(env) {
		if variable.Name == name {
			return variable.Value
		}
	}
	return ""
}

var unquote = strings.NewReplacer(`"`, "", "'", "")

func pathPrefix(jenkinsOpts string) string {
	prefix := ""
	for word := range strings.FieldsSeq(unquote.Replace(jenkinsOpts)) {
		if value, ok := strings.CutPrefix(word, "--prefix="); ok {
			prefix = strings.TrimSuffix("/"+strings.Trim(value, "/"), "/")
		}
	}
	return prefix
}
