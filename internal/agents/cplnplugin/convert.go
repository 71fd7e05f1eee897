package cplnplugin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"majordomo/api/v1alpha2"
	"majordomo/internal/agents"
)

const (
	// The plugin has no cap, and a pool must have one.
	uniqueAgentsMax = 1000
	// The most minutes that a pool's idleTimeout takes: eleven years.
	longestRetention = 99_999 * 60
)

// Target is the Jenkins that the pools will serve: a resource if JenkinsName is set.
type Target struct {
	JenkinsName, JenkinsURL, JenkinsUser string
}

// Convert returns pools that behave as the clouds did, and what their owner has still to do.
func Convert(clouds []Cloud, target Target) (pools []*v1alpha2.AgentPool, notes []string) {
	taken := map[string]bool{}
	for i, cloud := range clouds {
		keyName := "cpln"
		if len(clouds) > 1 {
			keyName = unique(taken, "cpln-"+agents.NamePrefix(cloud.Name))
		}
		key, keyPlace := target.key(keyName)
		notes = append(notes, fmt.Sprintf("put the API key of cloud %s in %s", cloud.Name, keyPlace))
		if cloud.UniqueAgents && cloud.CooldownSeconds > 0 {
			notes = append(notes, fmt.Sprintf("cloud %s started agents one at a time; remove cooldown to start a burst at once", cloud.Name))
		}
		for _, labels := range cloud.labelGroups() {
			name := cmp.Or(cloud.Workload, cloud.Name)
			if len(labels) < len(cloud.Labels) {
				name += "-" + labels[0]
			}
			pool := &v1alpha2.AgentPool{
				TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha2.GroupVersion.String(), Kind: "AgentPool"},
				ObjectMeta: metav1.ObjectMeta{Name: unique(taken, agents.NamePrefix(name))},
				Spec:       cloud.spec(key),
			}
			// Jenkins asks its clouds in order.
			pool.Spec.Jenkins, pool.Spec.Labels, pool.Spec.Priority = target.jenkins(cloud), labels, int32(len(clouds)-1-i)
			pools = append(pools, pool)
		}
	}
	if target.JenkinsName == "" {
		notes = append(notes, fmt.Sprintf("put an API token of %s in the variable JENKINS_TOKEN", target.JenkinsUser))
	}
	return pools, append(notes, "remove the plugin's clouds before starting: it deletes workloads whose names resemble its own")
}

func unique(taken map[string]bool, name string) string {
	free := name
	for i := 2; taken[free]; i++ {
		free = fmt.Sprintf("%s-%d", name, i)
	}
	taken[free] = true
	return free
}

// poolCount follows the plugin, which keeps a shared agent for each label.
func (c Cloud) poolCount() int {
	if c.UniqueAgents {
		return 1
	}
	return max(len(c.Labels), 1)
}

func (c Cloud) labelGroups() [][]string {
	if c.poolCount() == 1 {
		return [][]string{c.Labels}
	}
	return slices.Collect(slices.Chunk(c.Labels, 1))
}

func (c Cloud) spec(key v1alpha2.SecretSource) v1alpha2.AgentPoolSpec {
	spec := v1alpha2.AgentPoolSpec{
		AllowJobsWithoutLabels: c.AllowJobsWithoutLabels,
		Executors:              &c.Executors,
		Reuse:                  new(true),
		Max:                    new(int32(1)),
		IdleTimeout:            &metav1.Duration{Duration: time.Duration(min(max(c.RetentionMinutes, 1), longestRetention)) * time.Minute},
		ControlPlane: &v1alpha2.ControlPlaneAgents{
			Org: c.Org, GVC: c.GVC, APIKey: key, JenkinsURL: c.JenkinsURL, Image: c.Image, Identity: c.Identity,
			CPU:    resource.NewMilliQuantity(int64(c.CPU), resource.DecimalSI),
			Memory: resource.NewQuantity(int64(c.Memory)<<20, resource.BinarySI),
			// The plugin's key has no rights on secrets.
			AgentSecret: v1alpha2.AgentSecretInline,
		},
	}
	if c.UniqueAgents {
		spec.Max = new(int32(uniqueAgentsMax))
		if c.CooldownSeconds > 0 {
			spec.Cooldown = &metav1.Duration{Duration: time.Duration(c.CooldownSeconds) * time.Second}
		}
	}
	if c.VolumeSetName != "" {
		spec.ControlPlane.VolumeSet = &v1alpha2.VolumeSetMount{Name: c.VolumeSetName, Path: c.VolumeSetPath}
	}
	return spec
}

func (t Target) jenkins(cloud Cloud) v1alpha2.AgentPoolJenkins {
	if t.JenkinsName != "" {
		return v1alpha2.AgentPoolJenkins{Name: t.JenkinsName}
	}
	return v1alpha2.AgentPoolJenkins{URL: cmp.Or(t.JenkinsURL, cloud.JenkinsURL), User: t.JenkinsUser, Token: &v1alpha2.SecretSource{Env: "JENKINS_TOKEN"}}
}

func (t Target) key(name string) (source v1alpha2.SecretSource, place string) {
	if t.JenkinsName != "" {
		source.SecretKeyRef = &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: name}, Key: "key"}
		return source, fmt.Sprintf("the Secret %s, under key", name)
	}
	source.Env = strings.ToUpper(strings.ReplaceAll(name, "-", "_")) + "_TOKEN"
	return source, "the variable " + source.Env
}
