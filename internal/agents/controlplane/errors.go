package controlplane

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"majordomo/internal/agents"
)

// apiError is an answer other than success.
type apiError struct {
	status     int
	call       string
	message    string
	retryAfter time.Duration
}

func (e *apiError) Error() string {
	return fmt.Sprintf("Control Plane answered %s with %d: %s", e.call, e.status, cmp.Or(e.message, http.StatusText(e.status)))
}

func (e *apiError) isQuota() bool {
	return e.status == http.StatusTooManyRequests && strings.Contains(strings.ToLower(e.message), "quota")
}

func (e *apiError) passing() bool {
	return e.status >= http.StatusInternalServerError ||
		e.status == http.StatusTooManyRequests && !e.isQuota() ||
		e.status == http.StatusConflict && strings.HasPrefix(e.call, http.MethodDelete)
}

func hasStatus(err error, status int) bool {
	answer, ok := errors.AsType[*apiError](err)
	return ok && answer.status == status
}

func redact(text, secret string) string {
	if secret == "" {
		return text
	}
	return strings.ReplaceAll(text, secret, "[redacted]")
}

// explain gives an error its reason and fix.
func explain(err error) error {
	if _, explained := errors.AsType[*agents.Problem](err); explained || err == nil {
		return err
	}
	answer, answered := errors.AsType[*apiError](err)
	switch {
	case !answered || answer.passing():
		return agents.Problemf(agents.ReasonBackendUnreachable, "Control Plane cannot be reached, so no agent is added or removed: %v", err)
	case answer.isQuota():
		return agents.Problemf(agents.ReasonQuotaExceeded, "%v; ask for a higher quota, or lower the pool's max", err)
	case answer.status == http.StatusUnauthorized:
		return agents.Problemf(agents.ReasonBadKey, "Control Plane refused the API key; put a current key of a service account in controlPlane.apiKey")
	case answer.status == http.StatusForbidden && (strings.Contains(answer.call, "/secret") || strings.Contains(answer.call, "/policy") || strings.HasSuffix(answer.call, "/identity")):
		return agents.Problemf(agents.ReasonForbidden, "%v; let the key manage secrets, identities and policies, or set controlPlane.agentSecret to Inline", err)
	case answer.status == http.StatusForbidden:
		return agents.Problemf(agents.ReasonForbidden, "%v; check org and gvc, and let the key view the GVC and view, create and delete its workloads", err)
	}
	return agents.Problemf(agents.ReasonRefused, "%v; correct spec.controlPlane", err)
}
