package jenkins

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"majordomo/api/v1alpha2"
	"majordomo/internal/instance"
)

// gatewayAPI watches HTTPRoutes once the cluster has them, which may be long after the manager's start.
type gatewayAPI struct {
	manager    ctrl.Manager
	controller controller.Controller

	mutex   sync.Mutex
	indexed bool
	watched atomic.Bool
}

func (g *gatewayAPI) setUp(ctx context.Context, manager ctrl.Manager, controller controller.Controller) error {
	g.manager, g.controller = manager, controller
	_, err := g.discover(ctx)
	return err
}

// discover reports whether the cluster has HTTPRoutes. Once it has, that takes no request.
func (g *gatewayAPI) discover(ctx context.Context) (bool, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.watched.Load() {
		return true, nil
	}
	if _, err := g.manager.GetRESTMapper().RESTMapping(instance.HTTPRoute.GroupKind(), instance.HTTPRoute.Version); meta.IsNoMatchError(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	routes := untypedKind(instance.HTTPRoute)
	if !g.indexed {
		if err := g.manager.GetFieldIndexer().IndexField(ctx, routes.object(), ownerIndex, indexOwner); err != nil {
			return false, err
		}
		g.indexed = true
	}
	err := g.controller.Watch(source.Kind(g.manager.GetCache(), routes.object(), handler.EnqueueRequestsFromMapFunc(labelledOwner)))
	g.watched.Store(err == nil)
	return err == nil, err
}

func untyped(gvk schema.GroupVersionKind) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(gvk)
	return object
}

func untypedKind(gvk schema.GroupVersionKind) kind {
	return kind{
		object: func() client.Object { return untyped(gvk) },
		list: func() client.ObjectList {
			list := &unstructured.UnstructuredList{}
			list.SetGroupVersionKind(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
			return list
		},
	}
}

// routeKinds lists those of the optional kinds that the cluster has.
func (r *reconciler) routeKinds() []kind {
	var kinds []kind
	if r.Platform.OpenShift {
		kinds = append(kinds, untypedKind(instance.Route))
	}
	if r.gatewayAPI.watched.Load() {
		kinds = append(kinds, untypedKind(instance.HTTPRoute))
	}
	return kinds
}

// checkRoute says why the route of spec.expose does not work, and leaves out one that the cluster has no API for.
func (p *pass) checkRoute(ctx context.Context, objects []instance.Object) ([]instance.Object, error) {
	var missing error
	switch p.in.ExposedBy() {
	case v1alpha2.RouteKind:
		if p.Platform.OpenShift {
			return objects, p.routeRefusal(ctx, instance.Route)
		}
		missing = stalled("APIMissing", "spec.expose asks for a Route, and the cluster had no %s when the manager started: "+
			"set spec.expose.kind to Ingress or HTTPRoute", instance.Route.GroupVersion())
	case v1alpha2.HTTPRouteKind:
		var served bool
		if served, missing = p.gatewayAPI.discover(ctx); served {
			return objects, p.routeRefusal(ctx, instance.HTTPRoute)
		} else if missing == nil {
			p.lookAgain(5 * recheck)
			missing = stalled("APIMissing", "spec.expose asks for an HTTPRoute, and the cluster has no %s: "+
				"install the Gateway API, or remove spec.expose.gateway to get an Ingress", instance.HTTPRoute.GroupVersion())
		}
	default:
		return objects, nil
	}
	return slices.DeleteFunc(objects, func(object instance.Object) bool {
		return object.GetObjectKind().GroupVersionKind().Kind == p.in.ExposedBy()
	}), missing
}

// routeStatus is what gateways say of an HTTPRoute, and routers of a Route.
type routeStatus struct {
	Parents []routeVerdict `json:"parents"`
	Ingress []routeVerdict `json:"ingress"`
}

type routeVerdict struct {
	Conditions []metav1.Condition `json:"conditions"`
}

// routeRefusal passes on why a route was refused, if no gateway or router took it.
func (p *pass) routeRefusal(ctx context.Context, gvk schema.GroupVersionKind) error {
	route := untyped(gvk)
	if found, err := find(ctx, p.client, p.key(instance.EntranceName(p.jenkins.Name)), route); !found {
		return err
	}
	var status routeStatus
	fields, _ := route.Object["status"].(map[string]any)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &status); err != nil {
		return fmt.Errorf("reading the status of %s %s: %w", gvk.Kind, route.GetName(), err)
	}
	var refusal error
	for _, verdict := range slices.Concat(status.Parents, status.Ingress) {
		for _, condition := range verdict.Conditions {
			outdated := condition.ObservedGeneration != 0 && condition.ObservedGeneration != route.GetGeneration()
			switch {
			case outdated, condition.Type != "Accepted" && condition.Type != "Admitted":
			case condition.Status == metav1.ConditionTrue:
				return nil
			case condition.Status == metav1.ConditionFalse && condition.Reason != "Pending":
				refusal = stalled("RouteRefused", "%s %s was refused; correct spec.expose, or have the gateway or router allow it: %s: %s",
					gvk.Kind, route.GetName(), condition.Reason, condition.Message)
			}
		}
	}
	return refusal
}
