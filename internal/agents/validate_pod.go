package agents

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"majordomo/api/v1alpha2"
	"majordomo/internal/podguard"
)

func (f *findings) pod(path *field.Path, pod *v1alpha2.PodAgents) {
	if pod.Namespace != "" && len(validation.IsDNS1123Label(pod.Namespace)) > 0 {
		f.invalid(path.Child("namespace"), pod.Namespace, "name a namespace: lower-case letters, digits and hyphens")
	}
	if pod.JenkinsURL != "" {
		f.address(path.Child("jenkinsURL"), pod.JenkinsURL)
	}
	path = path.Child("template")
	template, err := PodTemplate(pod)
	if err != nil {
		f.invalid(path, field.OmitValueType{}, "%s; write a pod template, with metadata and spec", strings.ReplaceAll(err.Error(), "\n", ", "))
		return
	}
	f.list = append(f.list, GuardPod(pod, podguard.Protected{})...)
	path = path.Child("spec")
	if policy := template.Spec.RestartPolicy; policy != "" && policy != corev1.RestartPolicyNever {
		f.invalid(path.Child("restartPolicy"), policy, "a dead agent is replaced, not restarted; remove this field")
	}
	agent := AgentContainer(&template.Spec)
	for i := range template.Spec.Containers {
		f.container(path.Child("containers").Index(i), &template.Spec.Containers[i], agent)
	}
}

func (f *findings) container(path *field.Path, container, agent *corev1.Container) {
	if container != agent {
		if container.Image == "" {
			f.required(path.Child("image"), "only the agent's container has a default image; name one")
		}
		return
	}
	for i, env := range container.Env {
		if slices.Contains(reservedVariables, env.Name) {
			f.forbidden(path.Child("env").Index(i), "%s is set for each agent; remove it (Jenkins' address is pod.jenkinsURL)", env.Name)
		}
	}
}

// GuardPod refuses a template that would give builds something of a controller's.
func GuardPod(pod *v1alpha2.PodAgents, protected podguard.Protected) field.ErrorList {
	template, err := PodTemplate(pod)
	if err != nil {
		return nil
	}
	f := &findings{}
	for _, gained := range podguard.Check(&corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}, protected) {
		f.forbidden(field.NewPath("spec", "pod", "template"), "builds would get a Jenkins controller's %s; use your own", gained)
	}
	return f.list
}
