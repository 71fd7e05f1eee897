package webhook

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"majordomo/api/v1alpha2"
	"majordomo/internal/instance"
	"majordomo/internal/plugins"
)

// A validator judges pins only. The supervisor, which knows the core, judges the whole resolved set.
type validator struct{ feed *feed }

// policy is the part of a resource that the webhook judges.
type policy struct {
	enforced   bool
	base, user []plugins.Want // pins
	ignored    []string
}

func readPolicy(raw []byte) (policy, error) {
	var resource v1alpha2.Jenkins
	if err := json.Unmarshal(raw, &resource); err != nil {
		return policy{}, err
	}
	spec := &resource.Spec
	p := policy{enforced: spec.ValidateSecurityWarnings && !spec.Master.SkipPlugins, ignored: spec.IgnoredSecurityWarnings}
	all := pins(&resource)
	spec.Master.Plugins = v1alpha2.PluginList{}
	p.base = pins(&resource)
	p.user = slices.DeleteFunc(all, func(pin plugins.Want) bool { return slices.Contains(p.base, pin) })
	return p, nil
}

// pins passes over what is invalid, which the resource's conditions report.
func pins(resource *v1alpha2.Jenkins) []plugins.Want {
	jenkins, _ := instance.New(resource, instance.Platform{})
	var pinned []plugins.Want
	for _, plugin := range jenkins.Plugins {
		if want := (plugins.Want{Name: plugin.Name, Version: plugin.Version}); want.Pinned() && want.Validate() == nil {
			pinned = append(pinned, want)
		}
	}
	return pinned
}

// covers reports whether whatever passed under p passes under next, too.
func (p policy) covers(next policy) bool {
	return p.enforced && subset(slices.Concat(next.base, next.user), slices.Concat(p.base, p.user)) && subset(p.ignored, next.ignored)
}

func subset[T comparable](some, all []T) bool {
	set := make(map[T]bool, len(all))
	for _, item := range all {
		set[item] = true
	}
	return !slices.ContainsFunc(some, func(item T) bool { return !set[item] })
}

func (v validator) Handle(ctx context.Context, request admission.Request) admission.Response {
	next, err := readPolicy(request.Object.Raw)
	if err != nil {
		return admission.Errored(http.StatusBadRequest, err)
	}
	// On a create there is no old object, which reads as a policy that is not enforced.
	previous, _ := readPolicy(request.OldObject.Raw)
	if !next.enforced || len(next.base)+len(next.user) == 0 || previous.covers(next) {
		return admission.Allowed("")
	}
	advisories := v.feed.get(ctx)
	if advisories == nil {
		return admission.Allowed("").WithWarnings(
			"security warnings were not checked, since the manager could not load them (see its log); the set is still checked before it is installed")
	}
	denial := complain(advisories, "base plugins", next.base, next.ignored) + complain(advisories, "user-defined plugins", next.user, next.ignored)
	if denial == "" {
		return admission.Allowed("")
	}
	return admission.Denied(denial + "Pin fixed releases, remove the pins, or list the ids in spec.ignoredSecurityWarnings.")
}

// complain begins as the Jenkins Operator's denial does, for scripts that look for it.
func complain(advisories *plugins.Advisories, kind string, pins []plugins.Want, ignored []string) string {
	var lines strings.Builder
	for _, pin := range pins {
		for _, finding := range plugins.Unexcepted(advisories.Check(pin.Name, pin.Version, ignored)) {
			fmt.Fprintf(&lines, "%s %s: %s (%s)\n", pin, finding.ID, finding.Message, finding.URL)
		}
	}
	if lines.Len() == 0 {
		return ""
	}
	return "security vulnerabilities detected in the following " + kind + ": \n" + lines.String()
}
