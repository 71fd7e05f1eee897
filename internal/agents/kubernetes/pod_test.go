package kubernetes

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"majordomo/api/v1alpha2"
	"majordomo/internal/agents"
)

func TestPodKeepsItsTemplateAndGainsAnAgent(t *testing.T) {
	backend := &Backend{PoolID: "id", PoolName: "pool", JenkinsURL: "http://jenkins/", Image: "agent:1", Spec: &v1alpha2.PodAgents{}}
	err := yaml.Unmarshal([]byte(`template:
  metadata: {labels: {team: a, jenkins.io/agent-pool-id: another}}
  spec: {containers: [{name: tools, image: tools}, {name: jnlp, env: [{name: REMOTING_OPTS, value: -cert @ca}]}]}`), backend.Spec)
	if err != nil {
		t.Fatal(err)
	}
	pod, err := backend.pod("pool-a")
	if err != nil {
		t.Fatal(err)
	}
	tools, agent := pod.Spec.Containers[0], pod.Spec.Containers[1]
	var env []string
	for _, variable := range agent.Env {
		env = append(env, variable.Name+"="+variable.Value)
	}
	want := []string{"JENKINS_SECRET=", "JENKINS_AGENT_NAME=pool-a", "JENKINS_AGENT_WORKDIR=/home/jenkins/agent", "JENKINS_URL=http://jenkins/", "JENKINS_WEB_SOCKET=true", "REMOTING_OPTS=-cert @ca"}
	if !slices.Equal(env, want) || agent.Env[0].ValueFrom.SecretKeyRef.Name != "pool-a" || agent.Image != "agent:1" || len(tools.Env) > 0 {
		t.Errorf("the containers are %+v", pod.Spec.Containers)
	}
	if agent.Resources.Requests.Cpu().String() != "100m" || len(tools.Resources.Requests) > 0 {
		t.Errorf("the agent asks for %v, and the tools for %v", agent.Resources, tools.Resources)
	}
	if pod.Labels["team"] != "a" || pod.Labels[OwnerLabel] != "id" || *pod.Spec.AutomountServiceAccountToken || pod.Spec.RestartPolicy != corev1.RestartPolicyNever {
		t.Errorf("the pod is %+v", pod)
	}
}

func TestHealth(t *testing.T) {
	for _, c := range []struct {
		status  string
		health  agents.Health
		message string
	}{
		{`{phase: Running, containerStatuses: [{name: tools, state: {terminated: {exitCode: 1}}}, {name: agent, state: {running: {}}}]}`, agents.Alive, ""},
		{`{phase: Pending, conditions: [{type: PodScheduled, status: "False", message: no node fits}]}`, agents.Alive, "no node fits"},
		{`{phase: Pending, containerStatuses: [{name: agent, state: {waiting: {reason: ErrImagePull, message: slow}}}]}`, agents.Alive, "slow"},
		{`{phase: Pending, containerStatuses: [{name: agent, state: {waiting: {reason: ImagePullBackOff}}}]}`, agents.Unstartable, "ImagePullBackOff"},
		{`{phase: Running, containerStatuses: [{name: agent, state: {terminated: {exitCode: 137, reason: OOMKilled}}}]}`, agents.Dead, "raise its memory limit"},
		{`{phase: Failed, initContainerStatuses: [{name: fetch, state: {terminated: {exitCode: 2, message: hush}}}]}`, agents.Dead, "fetch ended with status 2"},
		{`{phase: Failed, reason: Evicted, message: the disk is full}`, agents.Dead, "the disk is full"},
	} {
		pod := &corev1.Pod{}
		pod.Annotations = map[string]string{containerAnnotation: "agent"}
		if err := yaml.Unmarshal([]byte(c.status), &pod.Status); err != nil {
			t.Fatal(err)
		}
		if got := health(pod); got.Health != c.health || !strings.Contains(got.Message, c.message) || strings.Contains(got.Message, "hush") {
			t.Errorf("%s gave %+v", c.status, got)
		}
	}
}

func TestPodInItsGracePeriodIsNotDead(t *testing.T) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: new(metav1.Now())}}
	if got := health(pod); got.Health != agents.Stopping {
		t.Errorf("its health is %+v", got)
	}
}
