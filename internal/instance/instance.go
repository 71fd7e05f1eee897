// Package instance is a Jenkins resource, understood: normalized, validated and rendered. It does
// no I/O, so the reconciler, the webhook and the CLI all read a resource the same way.
package instance

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
)

// Defaults that an installation may change.
const (
	DefaultAgentImage    = "jenkins/inbound-agent:jdk21"
	DefaultClusterDomain = "cluster.local"
)

// Platform is what the manager knows of its installation and cluster.
type Platform struct {
	SupervisorImage string
	AgentImage      string
	ClusterDomain   string
	// OpenShift assigns users to pods, and has Routes.
	OpenShift bool
	// NodePort makes NodePort the default type of the HTTP Service.
	NodePort bool
	// AgentNamespaces holds an administrator's consents, as FROM:TO: pools in FROM may run pods in TO.
	AgentNamespaces []string
}

// Instance is a Jenkins resource with defaults and older spellings resolved.
type Instance struct {
	Name      string
	Namespace string
	// Spec has jenkins-master first in master.containers.
	Spec v1alpha2.JenkinsSpec
	// Plugins holds the base plugins, then the user's.
	Plugins []v1alpha2.Plugin
	// PodHash covers only what the user wrote, so that new defaults of ours replace no pod.
	PodHash string
	// Prefix is the path that Jenkins is served under: empty, or beginning with a slash.
	Prefix   string
	Platform Platform

	refresh string
	// impliedMaster is set if the resource has no entry for jenkins-master in its containers.
	impliedMaster bool
}

// New reads a resource, without changing it. The Instance may be rendered only if there are no errors.
func New(resource *v1alpha2.Jenkins, platform Platform) (*Instance, field.ErrorList) {
	in := &Instance{
		Name:      resource.Name,
		Namespace: resource.Namespace,
		Spec:      *resource.Spec.DeepCopy(),
		Platform:  platform,
		refresh:   resource.Annotations[v1alpha2.RefreshAnnotation],
	}
	errs := in.readPlugins()
	errs = append(errs, in.foldOlderShapes()...)
	in.PodHash = in.hashPodInput(resource.Annotations[v1alpha2.RestartAnnotation])
	in.applyDefaults()
	return in, append(errs, in.validate()...)
}

// Master is the container jenkins-master.
func (in *Instance) Master() *v1alpha2.Container { return &in.Spec.Master.Containers[0] }

// Revision identifies a bundle of this instance.
func (in *Instance) Revision(b *bundle.Bundle) bundle.Revision {
	return bundle.Revision{
		ID: bundle.Hash(b), PodHash: in.PodHash, Refresh: in.refresh, Secrets: b.Secrets(in.Name), Image: in.Master().Image,
		HistoryClaim: in.historyClaim(), RestoreFrom: in.Spec.History.RestoreFrom,
	}
}

// UsesSidecarBackup reports whether a sidecar's commands back up and restore.
func (in *Instance) UsesSidecarBackup() bool { return in.Spec.Backup.ContainerName != "" }

// URL is where people find Jenkins.
func (in *Instance) URL() string {
	if expose := in.Spec.Expose; expose != nil {
		return fmt.Sprintf("%s://%s%s/", expose.Scheme, expose.Host, in.Prefix)
	}
	return in.ServiceURL()
}

// ServiceURL is Jenkins' address inside the cluster.
func (in *Instance) ServiceURL() string {
	return fmt.Sprintf("http://%s%s/", in.serviceAddress(HTTPServiceName(in.Name), in.Spec.Service.Port), in.Prefix)
}

func (in *Instance) serviceAddress(service string, port int32) string {
	return fmt.Sprintf("%s.%s.svc.%s:%d", service, in.Namespace, in.Platform.ClusterDomain, port)
}

// hashPodInput covers what only a new pod can change.
func (in *Instance) hashPodInput(restart string) string {
	master := in.Spec.Master
	master.Annotations, master.Labels = nil, nil
	master.BasePlugins, master.Plugins = v1alpha2.PluginList{}, v1alpha2.PluginList{}
	master.PluginLock, master.LatestPlugins = nil, nil
	master.SkipPlugins, master.DisableCSRFProtection = false, false
	input := map[string]any{"master": master, "restart": restart, "refresh": in.refresh}
	if master.Persistence != nil {
		master.Persistence = &v1alpha2.Claim{ClaimName: master.Persistence.ClaimName}
		input["master"] = master
	}
	if in.UsesSidecarBackup() {
		input["sidecar"] = true // it restores only into a new pod
	}
	// The store's place is fixed for a pod's life: it was restored from there.
	switch history := in.Spec.History; {
	case !in.keepsHistory():
		input["history"] = "off"
	case history != nil && history.S3 != nil:
		input["history"] = strings.Join([]string{history.S3.Endpoint, history.S3.Bucket, history.S3.Prefix}, " ")
	case history != nil && history.Volume != nil && history.Volume.ClaimName != "":
		input["history"] = history.Volume.ClaimName
	}
	return bundle.Hash(input)
}

func (in *Instance) keepsHistory() bool {
	if in.Spec.History == nil {
		return !in.UsesSidecarBackup()
	}
	return !in.Spec.History.Disabled
}

// Meta begins the metadata of an object of this instance.
func (in *Instance) Meta(name string) metav1.ObjectMeta {
	labels := in.Selector()
	labels[WatchLabel] = "true"
	return metav1.ObjectMeta{Name: name, Namespace: in.Namespace, Labels: labels}
}

// Selector picks out the controller's pod.
func (in *Instance) Selector() map[string]string {
	return map[string]string{"app": "jenkins-operator", NameLabel: in.Name}
}
