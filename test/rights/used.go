package main

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"majordomo/internal/instance"
)

type request struct {
	Verb, UserAgent string
	User            struct{ Username string }
	ObjectRef       struct{ APIGroup, Resource, Subresource string }
	ResponseStatus  struct{ Code int }
}

// readUsed finds the rights that the requests of an audit log took.
func readUsed(auditLog io.Reader) (rights, error) {
	used := rights{}
	for lines := json.NewDecoder(auditLog); lines.More(); {
		var r request
		if err := lines.Decode(&r); err != nil {
			return nil, err
		}
		if r.ResponseStatus.Code == http.StatusForbidden {
			continue
		}
		resource := resourceName(r.ObjectRef.APIGroup, r.ObjectRef.Resource, r.ObjectRef.Subresource)
		used[right{r.holder(), resource, r.Verb}] = true
		// The API server also asks for create before an apply makes an object, and before it opens a WebSocket.
		if r.ResponseStatus.Code == http.StatusCreated || r.ResponseStatus.Code == http.StatusSwitchingProtocols {
			used[right{r.holder(), resource, "create"}] = true
		}
	}
	return used, nil
}

func (r request) holder() string {
	switch account := r.User.Username[strings.LastIndex(r.User.Username, ":")+1:]; {
	// In the tests of an upgrade, the Jenkins Operator has the same account. Leader election names neither.
	case account == "jenkins-operator" && (r.UserAgent == "majordomo" || r.ObjectRef.Resource == "leases"):
		return manager
	case strings.HasPrefix(account, instance.AccountName("")):
		return jenkins
	case account == "memcached-operator":
		return ansible
	}
	return ""
}
