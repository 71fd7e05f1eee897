package kubernetes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"majordomo/internal/agents"
	"majordomo/internal/podguard"
)

const (
	// OwnerLabel holds the ID of the pool that a pod or Secret belongs to.
	OwnerLabel = "jenkins.io/agent-pool-id"
	// PoolLabel holds the pool's name, for people and network policies.
	PoolLabel = "jenkins.io/agent-pool"

	// containerAnnotation also makes kubectl logs and exec choose the agent's container.
	containerAnnotation = "kubectl.kubernetes.io/default-container"
	secretKey           = "secret"
)

func (b *Backend) labels() map[string]string {
	return map[string]string{OwnerLabel: b.PoolID, PoolLabel: agents.NamePrefix(b.PoolName)}
}

func (b *Backend) secret(name, value string) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: b.labels()},
		Immutable:  new(true),
		Data:       map[string][]byte{secretKey: []byte(value)},
	}
}

func (b *Backend) pod(name string) (*corev1.Pod, error) {
	template, err := agents.PodTemplate(b.Spec)
	if err != nil {
		return nil, agents.AsProblem(err, agents.ReasonInvalidSpec)
	}
	agent := agents.AgentContainer(&template.Spec)
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name:        name,
			Labels:      labels.Merge(template.Labels, b.labels()),
			Annotations: labels.Merge(template.Annotations, map[string]string{containerAnnotation: agent.Name}),
		},
		Spec: template.Spec,
	}
	spec := &pod.Spec
	spec.RestartPolicy = corev1.RestartPolicyNever
	spec.EnableServiceLinks = cmp.Or(spec.EnableServiceLinks, new(false))
	spec.TerminationGracePeriodSeconds = cmp.Or(spec.TerminationGracePeriodSeconds, new(int64(10)))
	if spec.ServiceAccountName == "" && spec.DeprecatedServiceAccount == "" {
		spec.AutomountServiceAccountToken = cmp.Or(spec.AutomountServiceAccountToken, new(false))
	}
	agent.Image = cmp.Or(agent.Image, b.Image, agents.DefaultImage)
	agent.Env = append(b.environment(name, agent.Env), agent.Env...)
	if spec.Resources == nil && len(agent.Resources.Requests)+len(agent.Resources.Limits) == 0 {
		// With none, a burst would crowd onto one node, and be the first that it evicts.
		agent.Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("256Mi")}
	}
	podguard.Restrict(spec, b.OpenShift)
	return pod, nil
}

func (b *Backend) environment(name string, overrides []corev1.EnvVar) []corev1.EnvVar {
	values := agents.Environment(cmp.Or(b.Spec.JenkinsURL, b.JenkinsURL))
	values["JENKINS_AGENT_NAME"] = name
	for _, override := range overrides {
		delete(values, override.Name)
	}
	env := []corev1.EnvVar{{Name: "JENKINS_SECRET", ValueFrom: &corev1.EnvVarSource{
		SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: name}, Key: secretKey},
	}}}
	for _, variable := range slices.Sorted(maps.Keys(values)) {
		env = append(env, corev1.EnvVar{Name: variable, Value: values[variable]})
	}
	return env
}

// hopeless are the reasons for waiting that no amount of it cures soon.
var hopeless = []string{"ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "CreateContainerConfigError", "CreateContainerError"}

func health(pod *corev1.Pod) agents.Workload {
	dead := func(format string, args ...any) agents.Workload {
		return agents.Workload{Health: agents.Dead, Message: fmt.Sprintf(format, args...)}
	}
	if pod.DeletionTimestamp != nil {
		return agents.Workload{Health: agents.Stopping}
	}
	workload := agents.Workload{Health: agents.Alive}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		ended, waits := status.State.Terminated, status.State.Waiting
		switch {
		case ended != nil && (status.Name == pod.Annotations[containerAnnotation] || pod.Status.Phase == corev1.PodFailed && ended.ExitCode != 0):
			return dead("container %s ended with status %d (%s)%s", status.Name, ended.ExitCode, cmp.Or(pod.Status.Reason, ended.Reason), explainExit(pod, ended))
		case waits == nil:
		case slices.Contains(hopeless, waits.Reason):
			workload = agents.Workload{Health: agents.Unstartable, Message: fmt.Sprintf("container %s cannot start (%s): %s", status.Name, waits.Reason, waits.Message)}
		default:
			workload.Message = cmp.Or(workload.Message, waits.Message)
		}
	}
	if pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded {
		return dead("its pod has ended (%s): %s", cmp.Or(pod.Status.Reason, string(pod.Status.Phase)), pod.Status.Message)
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			workload.Message = condition.Message
		}
	}
	return workload
}

// explainExit repeats only what Kubernetes says: a container's own message may hold a secret.
func explainExit(pod *corev1.Pod, ended *corev1.ContainerStateTerminated) string {
	switch {
	case ended.Reason == "OOMKilled":
		return "; raise its memory limit"
	case ended.Reason == "StartError":
		return ": " + ended.Message
	case pod.Status.Message != "":
		return ": " + pod.Status.Message
	}
	return ""
}
