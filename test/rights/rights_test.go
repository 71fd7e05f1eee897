package main

import (
	"strings"
	"testing"
)

func TestOnlyAHoldersOwnAllowedRequestsCount(t *testing.T) {
	const account = `"user": {"username": "system:serviceaccount:a:jenkins-operator"}`
	used, err := readUsed(strings.NewReader(`
{"verb": "patch", "userAgent": "majordomo", ` + account + `, "objectRef": {"apiGroup": "apps", "resource": "deployments"}, "responseStatus": {"code": 201}}
{"verb": "delete", "userAgent": "majordomo", ` + account + `, "objectRef": {"apiGroup": "apps", "resource": "deployments"}, "responseStatus": {"code": 403}}
{"verb": "update", "userAgent": "manager/v0.0.0", ` + account + `, "objectRef": {"apiGroup": "apps", "resource": "deployments"}, "responseStatus": {"code": 200}}
{"verb": "get", "user": {"username": "system:serviceaccount:a:jenkins-operator-main"}, "objectRef": {"resource": "pods", "subresource": "log"}}
`))
	if err != nil {
		t.Fatal(err)
	}
	granted := rights{}
	const logs = "{apiGroups: [''], resources: [pods/log], verbs: [get]}"
	for holder, rules := range map[string]string{
		manager: logs + ", {apiGroups: [apps], resources: [deployments], verbs: [create, patch, update, delete]}",
		jenkins: logs,
	} {
		if err := granted.addManifests(holder, []byte("rules: ["+rules+"]")); err != nil {
			t.Fatal(err)
		}
	}
	var out strings.Builder
	if report(&out, granted, used) == nil {
		t.Error("rights without a reason passed")
	}
	const want = "HOLDER RESOURCE UNUSED KEPT FOR manager deployments.apps delete,update NO REASON " +
		"manager pods/log get granting it to a Jenkins 6 granted, 3 used, 1 kept for a reason, 2 without one"
	if strings.Join(strings.Fields(out.String()), " ") != want {
		t.Error(&out)
	}
}
