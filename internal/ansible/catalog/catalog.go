// Package catalog knows the cluster's kinds. It asks for one group at a time, so that a broken
// aggregated API harms only those who use it.
package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

// ErrUnknown says that the cluster does not serve a kind.
var ErrUnknown = errors.New("the cluster has no such kind")

// A Kind is what the cluster says of a type of object.
type Kind struct {
	GVK        schema.GroupVersionKind
	Resource   schema.GroupVersionResource
	Namespaced bool
	// Stored is false for kinds that are only questions, such as TokenReview.
	Stored    bool
	HasStatus bool
}

// A Catalog is safe for concurrent use.
type Catalog struct {
	client rest.Interface
	groups sync.Map // schema.GroupVersion to []Kind
}

// New takes the REST client of a discovery client.
func New(client rest.Interface) *Catalog { return &Catalog{client: client} }

// ByKind looks up a kind by its name.
func (c *Catalog) ByKind(ctx context.Context, gvk schema.GroupVersionKind) (Kind, error) {
	return c.find(ctx, gvk.GroupVersion(), func(kind Kind) bool { return kind.GVK == gvk })
}

// ByResource looks up a kind by the name in its URL.
func (c *Catalog) ByResource(ctx context.Context, gvr schema.GroupVersionResource) (Kind, error) {
	return c.find(ctx, gvr.GroupVersion(), func(kind Kind) bool { return kind.Resource == gvr })
}

func (c *Catalog) find(ctx context.Context, group schema.GroupVersion, matches func(Kind) bool) (Kind, error) {
	known, _ := c.groups.Load(group)
	kinds, _ := known.([]Kind)
	if i := slices.IndexFunc(kinds, matches); i >= 0 {
		return kinds[i], nil
	}
	kinds, err := c.fetch(ctx, group)
	if err != nil {
		return Kind{}, err
	}
	c.groups.Store(group, kinds)
	if i := slices.IndexFunc(kinds, matches); i >= 0 {
		return kinds[i], nil
	}
	return Kind{}, ErrUnknown
}

func (c *Catalog) fetch(ctx context.Context, group schema.GroupVersion) ([]Kind, error) {
	root := "/apis"
	if group.Group == "" {
		root = "/api"
	}
	var list metav1.APIResourceList
	if err := c.client.Get().AbsPath(root, group.String()).Do(ctx).Into(&list); apierrors.IsNotFound(err) {
		return nil, ErrUnknown
	} else if err != nil {
		return nil, fmt.Errorf("listing the kinds of %s: %w", group, err)
	}
	var kinds []Kind
	for _, resource := range list.APIResources {
		if strings.Contains(resource.Name, "/") {
			continue
		}
		verbs := resource.Verbs
		kinds = append(kinds, Kind{
			GVK:        group.WithKind(resource.Kind),
			Resource:   group.WithResource(resource.Name),
			Namespaced: resource.Namespaced,
			Stored:     slices.Contains(verbs, "get") && slices.Contains(verbs, "list") && slices.Contains(verbs, "watch"),
			HasStatus:  slices.ContainsFunc(list.APIResources, func(sub metav1.APIResource) bool { return sub.Name == resource.Name+"/status" }),
		})
	}
	return kinds, nil
}
