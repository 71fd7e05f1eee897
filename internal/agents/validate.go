package agents

import (
	"fmt"
	"net/url"
	"strings"
	"time"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"majordomo/api/v1alpha2"
)

const (
	maxLabels    = 100
	maxExecutors = 100
	maxAgents    = 10000

	// controllerPrefix starts the names of a controller's own Secrets, which no pool may send anywhere.
	controllerPrefix = "jenkins-operator-"
)

// reservedVariables are set for each agent, or would override what is.
var reservedVariables = []string{"JENKINS_AGENT_NAME", "JENKINS_NAME", "JENKINS_SECRET", "JENKINS_URL"}

type findings struct{ list field.ErrorList }

func (f *findings) invalid(path *field.Path, value any, format string, args ...any) {
	f.list = append(f.list, field.Invalid(path, value, fmt.Sprintf(format, args...)))
}

func (f *findings) required(path *field.Path, fix string) {
	f.list = append(f.list, field.Required(path, fix))
}

func (f *findings) forbidden(path *field.Path, format string, args ...any) {
	f.list = append(f.list, field.Forbidden(path, fmt.Sprintf(format, args...)))
}

// Validate checks a pool: for majordomo agents run if it has a jenkins.url, otherwise for a cluster.
func Validate(pool *v1alpha2.AgentPool) field.ErrorList {
	return validate(pool, pool.Spec.Jenkins.URL != "")
}

// ValidateInCluster checks a pool that the manager is to serve.
func ValidateInCluster(pool *v1alpha2.AgentPool) field.ErrorList { return validate(pool, false) }

// ValidateStandalone checks a pool that majordomo agents run is to serve.
func ValidateStandalone(pool *v1alpha2.AgentPool) field.ErrorList { return validate(pool, true) }

func validate(resource *v1alpha2.AgentPool, standalone bool) field.ErrorList {
	f, spec, path := &findings{}, &resource.Spec, field.NewPath("spec")
	if len(validation.IsDNS1123Subdomain(resource.Name)) > 0 {
		f.invalid(field.NewPath("metadata", "name"), resource.Name, "give the pool a name of lower-case letters, digits and hyphens")
	}
	f.jenkins(path.Child("jenkins"), &spec.Jenkins, standalone)
	f.labels(path.Child("labels"), spec.Labels)
	f.sizes(path, NewPool("", resource))
	f.atLeast(path.Child("idleTimeout"), spec.IdleTimeout, time.Second)
	f.atLeast(path.Child("connectTimeout"), spec.ConnectTimeout, 10*time.Second)
	f.atLeast(path.Child("cooldown"), spec.Cooldown, 0)
	switch {
	case spec.Pod != nil && spec.ControlPlane != nil:
		f.forbidden(path.Child("pod"), "a pool has one back end; remove pod or controlPlane, or make two pools with the same labels")
	case spec.Pod != nil:
		f.pod(path.Child("pod"), spec.Pod)
	case spec.ControlPlane != nil:
		f.controlPlane(path.Child("controlPlane"), spec.ControlPlane, standalone)
	default:
		f.required(path.Child("pod"), "say where agents run: add pod (`pod: {}` is enough) or controlPlane")
	}
	return f.list
}

func (f *findings) jenkins(path *field.Path, jenkins *v1alpha2.AgentPoolJenkins, standalone bool) {
	if !standalone {
		if jenkins.Name == "" {
			f.required(path.Child("name"), "name a Jenkins resource in this namespace, or set url, user and token for majordomo agents run")
		}
		if jenkins.URL != "" || jenkins.User != "" || jenkins.Token != nil {
			f.forbidden(path, "in a cluster, set only name; url, user and token are for majordomo agents run")
		}
		return
	}
	if jenkins.Name != "" {
		f.forbidden(path.Child("name"), "name is for a pool in a cluster, and url, user and token for majordomo agents run; keep one form")
	}
	f.address(path.Child("url"), jenkins.URL)
	if jenkins.User == "" {
		f.required(path.Child("user"), "name an administrator of this Jenkins")
	}
	f.secret(path.Child("token"), jenkins.Token, true)
}

func (f *findings) address(path *field.Path, address string) {
	parsed, err := url.Parse(address)
	switch {
	case address == "":
		f.required(path, "give Jenkins' address, such as https://ci.example.org/")
	case strings.Contains(address, "@"):
		f.forbidden(path, "remove the user and password from the address")
	case err != nil, parsed.Scheme != "http" && parsed.Scheme != "https", parsed.Hostname() == "", strings.ContainsAny(address, "?# \t"):
		f.invalid(path, address, "write Jenkins' address with http:// or https:// and no query, such as https://ci.example.org/")
	}
}

func (f *findings) secret(path *field.Path, source *v1alpha2.SecretSource, standalone bool) {
	if source == nil {
		source = &v1alpha2.SecretSource{}
	}
	ref := source.SecretKeyRef
	switch {
	case standalone && ref != nil:
		f.forbidden(path.Child("secretKeyRef"), "majordomo agents run reads no Secret; use file or env")
	case standalone && (source.File == "") == (source.Env == ""):
		f.required(path, "set exactly one of file and env")
	case standalone:
	case source.File != "" || source.Env != "":
		f.forbidden(path, "in a cluster, use secretKeyRef; file and env are for majordomo agents run")
	case ref == nil || ref.Name == "" || ref.Key == "":
		f.required(path.Child("secretKeyRef"), "give the name and key of a Secret in this namespace")
	case len(validation.IsDNS1123Subdomain(ref.Name)) > 0:
		// What stands here may be the key itself.
		f.invalid(path.Child("secretKeyRef", "name"), field.OmitValueType{}, "give the plain name of a Secret in this namespace: lower-case letters, digits and hyphens")
	case strings.HasPrefix(ref.Name, controllerPrefix):
		f.forbidden(path.Child("secretKeyRef", "name"), "names that start with %s belong to a Jenkins controller; use a Secret of your own", controllerPrefix)
	}
}

// MayRead reports whether the manager may read a pool's key, whatever else is wrong with the pool.
func MayRead(source *v1alpha2.SecretSource) bool {
	f := &findings{}
	f.secret(field.NewPath("apiKey"), source, false)
	return len(f.list) == 0
}

func (f *findings) labels(path *field.Path, labels []string) {
	if len(labels) > maxLabels {
		f.invalid(path, len(labels), "keep at most %d labels", maxLabels)
		return
	}
	for i, label := range labels {
		if label == "" || strings.ContainsAny(label, `&|!()<>"'\,`) || strings.ContainsFunc(label, unicode.IsSpace) || strings.ContainsFunc(label, unicode.IsControl) {
			f.invalid(path.Index(i), label, "write one plain word in each entry, as in [linux, large]; expressions belong in jobs")
		}
	}
}

func (f *findings) sizes(path *field.Path, pool Pool) {
	if pool.Executors < 0 || pool.Executors > maxExecutors {
		f.invalid(path.Child("executors"), pool.Executors, "use 1 to %d, or 0 to switch the pool off", maxExecutors)
	} else if pool.Executors > 1 && pool.SingleUse {
		f.invalid(path.Child("reuse"), false, "an agent for one build has one executor; set executors to 1, or reuse to true")
	}
	if pool.Max < 1 || pool.Max > maxAgents {
		f.invalid(path.Child("max"), pool.Max, "use 1 to %d; to switch the pool off, set executors to 0", maxAgents)
	} else if pool.Warm < 0 || pool.Warm > pool.Max {
		f.invalid(path.Child("warm"), pool.Warm, "use 0 to max (%d), or raise max", pool.Max)
	}
}

func (f *findings) atLeast(path *field.Path, value *metav1.Duration, least time.Duration) {
	if value != nil && value.Duration < least {
		f.invalid(path, value.Duration.String(), "use at least %s", least)
	}
}
