package main

import "regexp"

// reasons say why a right stays that no request in the log took. A pattern matches "HOLDER RESOURCE VERB".
var reasons = []struct{ pattern, reason string }{
	{`.*\.openshift\.io.*`, "OpenShift, which the local cluster is not"},
	{`.*/finalizers update`, "owner references, where OwnerReferencesPermissionEnforcement is on; the log does not show that check"},
	{`manager .* bind`, "spec.roles; the log does not show that check"},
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
