package main

import "regexp"

// reasons say why a right stays that no request in the log took. A pattern matches "HOLDER RESOURCE VERB".
var reasons = []struct{ pattern, reason string }{
	{`.*\.openshift\.io.*`, "OpenShift, which the local cluster is not"},
	{`.*/finalizers update`, "owner references, where OwnerReferencesPermissionEnforcement is on; the log does not show that check"},
	{`manager .* bind`, "spec.roles; the log does not show that check"},
	{`manager (serviceaccounts|services|roles\..*) delete`, "changing an object's owner, where OwnerReferencesPermissionEnforcement is on"},
	{`manager (pods|pods/exec|pods/log|events) (get|list|watch|update|delete)|manager pods/exec patch`, "the Jenkins Operator's Role for a Jenkins, which Roles in spec.roles repeat"},
	{`manager httproutes\..*`, "the Gateway API, which the local cluster lacks"},
	{`manager (ingresses|networkpolicies|poddisruptionbudgets)\..*`, "spec.expose and the policies, which test/operations runs with these roles"},
	{`.* events(\..*)? patch`, "counting an event that repeats"},
	{`manager persistentvolumeclaims patch`, "growing a claim"},
	{`jenkins (pods/exec|pods/log|events) .*|jenkins secrets get`, "the Kubernetes plugin's steps and pages, and scripts that read a Secret"},
	{`ansible events get`, "the module k8s_event"},
	{`ansible memcacheds\.[^/]* (patch|update)`, "finalizers, and roles that change their resource"},
	{`ansible memcacheds\..*/.*`, "the module k8s_status; the API serves no other of these requests"},
	{`ansible (configmaps|persistentvolumeclaims|pods|secrets|services|.*\.apps) .*`, "the author's own roles, as a start to edit"},
}

func reasonToKeep(r right, granted rights) string {
	if r.holder == manager && granted[right{jenkins, r.resource, r.verb}] {
		return "granting it to a Jenkins"
	}
	for _, kept := range reasons {
		if regexp.MustCompile("^(" + kept.pattern + ")$").MatchString(r.holder + " " + r.resource + " " + r.verb) {
			return kept.reason
		}
	}
	return ""
}
