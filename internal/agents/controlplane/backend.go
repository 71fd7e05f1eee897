package controlplane

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync/atomic"

	"majordomo/api/v1alpha2"
	"majordomo/internal/agents"
)

// Backend implements agents.Backend. Each agent is a workload and, unless its secret is inline,
// a secret of the same name.
type Backend struct {
	Client           *Client
	PoolID, PoolName string
	Spec             *v1alpha2.ControlPlaneAgents
	// Image applies where Spec names none.
	Image string

	listing atomic.Pointer[listing]
}

// org and gvc escape each step: an invalid pool is surveyed too, and a node's name comes from Jenkins.
func (b *Backend) org(steps ...string) string {
	path := "/org"
	for _, step := range append([]string{b.Spec.Org}, steps...) {
		path += "/" + url.PathEscape(step)
	}
	return path
}

func (b *Backend) gvc(steps ...string) string {
	return b.org(append([]string{"gvc", b.Spec.GVC}, steps...)...)
}

// Create implements agents.Backend.
func (b *Backend) Create(ctx context.Context, name, agentSecret string) error {
	var err error
	if b.byReference() {
		err = b.create(ctx, b.org("secret"), name, b.secret(name, agentSecret))
	}
	if err == nil {
		err = b.create(ctx, b.gvc("workload"), name, b.workload(name, agentSecret))
	}
	if answer, ok := errors.AsType[*apiError](err); ok {
		answer.message = redact(answer.message, agentSecret)
	}
	return explain(err)
}

// create looks before it posts again, since a post that failed may have taken effect.
func (b *Backend) create(ctx context.Context, collection, name string, body any) error {
	var existing object
	look := func() error { return b.Client.send(ctx, http.MethodGet, collection+"/"+name, nil, &existing) }
	err := retry(ctx, func(again bool) error {
		if again {
			if err := look(); !hasStatus(err, http.StatusNotFound) {
				return err
			}
		}
		err := b.Client.send(ctx, http.MethodPost, collection, body, nil)
		if hasStatus(err, http.StatusConflict) {
			return look()
		}
		return err
	})
	if err == nil && existing.Name != "" && !b.owns(existing) {
		return agents.Problemf(agents.ReasonRefused, "%s/%s exists and is not this pool's; remove it, or rename the pool", collection, name)
	}
	return err
}

// Delete removes the workload first, so that it never restarts without its secret.
func (b *Backend) Delete(ctx context.Context, name string) error {
	if err := b.delete(ctx, b.gvc("workload", name)); err != nil {
		return explain(err)
	}
	return explain(b.unlessInlineOnly(b.delete(ctx, b.org("secret", name))))
}

// unlessInlineOnly overlooks that an inline pool's key has no rights on secrets, identities and
// policies. They are looked for all the same, as the pool may have used them before.
func (b *Backend) unlessInlineOnly(err error) error {
	if !b.byReference() && hasStatus(err, http.StatusForbidden) {
		return nil
	}
	return err
}

func (b *Backend) delete(ctx context.Context, path string) error {
	var existing object
	found, err := b.Client.find(ctx, path, &existing)
	if found && b.owns(existing) {
		err = b.Client.call(ctx, http.MethodDelete, path, nil, nil)
	}
	if hasStatus(err, http.StatusNotFound) {
		return nil
	}
	return err
}

// Release implements agents.Backend.
func (b *Backend) Release(ctx context.Context) error {
	for _, path := range []string{b.org("policy", b.sharedName()), b.gvc("identity", b.sharedName())} {
		if err := b.unlessInlineOnly(b.delete(ctx, path)); err != nil {
			return explain(err)
		}
	}
	return nil
}
