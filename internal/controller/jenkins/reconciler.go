// Package jenkins reconciles Jenkins resources.
package jenkins

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
	"majordomo/internal/instance"
	"majordomo/internal/notify"
)

// recheck is how soon we look again at what no watch tells us about, such as a missing ConfigMap.
const recheck = 3 * time.Second

type reconciler struct {
	Options
	client client.Client
	// live reads past the cache.
	live    client.Reader
	events  events.EventRecorder
	errands *errands

	gatewayAPI gatewayAPI
	notifier   *notify.Dispatcher
}

// pass is one reconcile of one Jenkins: what it has seen, and what it has decided.
type pass struct {
	*reconciler
	jenkins *v1alpha2.Jenkins
	// status is written at the end, if it differs from the resource's.
	status *v1alpha2.JenkinsStatus

	// in is nil if the spec is invalid, and bundle also if something that it names is missing, or it cannot be stored.
	in     *instance.Instance
	bundle *bundle.Bundle

	state bundle.State
	// stateObject is nil until the state has been stored.
	stateObject *corev1.ConfigMap
	// pod is nil if there is none.
	pod    *corev1.Pod
	report bundle.Report
	// doomed names the pod's history claim while that is being deleted.
	doomed string

	// ledger outlasts the pass.
	ledger *ledger
	// outdated is set if an adopted pod no longer stands for the spec, parting if the pod is on its
	// way out, and needsCarrier if its history must be moved first.
	outdated, parting, needsCarrier bool

	// problem is the first thing that stood in this pass's way.
	problem *bundle.Problem
	// announcements are sent once the status that goes with them is written.
	announcements []announcement
	again         time.Duration
}

// Reconcile takes every step that it can. A broken spec stops new revisions, and never the last good one.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	p := &pass{reconciler: r, jenkins: &v1alpha2.Jenkins{}}
	if err := r.client.Get(ctx, request.NamespacedName, p.jenkins); err != nil || p.jenkins.DeletionTimestamp != nil {
		r.errands.forget(request.NamespacedName)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	p.status = p.jenkins.Status.DeepCopy()
	if err := p.observe(ctx); err != nil {
		return ctrl.Result{}, err
	}

	var failures error
	for _, step := range []func(context.Context) error{
		p.accept, p.adopt, p.meetSidecar, p.keepObjects, p.recordRevisions, p.runPod, p.tendSidecar, p.writeStatus,
	} {
		err := step(ctx)
		if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
			// The cache was behind. Nothing may be decided, or reported, from it.
			return ctrl.Result{RequeueAfter: 100 * time.Millisecond}, nil
		}
		failures = errors.Join(failures, p.note(err))
	}
	if failures != nil {
		return ctrl.Result{}, failures
	}
	return ctrl.Result{RequeueAfter: p.again}, nil
}

func (p *pass) observe(ctx context.Context) error {
	var pod corev1.Pod
	if found, err := find(ctx, p.client, p.key(bundle.PodName(p.jenkins.Name)), &pod); err != nil {
		return err
	} else if found && p.owns(&pod) {
		p.pod, p.report = &pod, bundle.ParseReport(pod.Annotations)
	}
	if err := p.findUnlabelledPod(ctx); err != nil {
		return err
	}
	p.collectErrand()
	err := p.loadState(ctx)
	p.doomed = p.doomedClaim(ctx)
	return err
}

// note keeps a step's error for the status. It returns only what is worth retrying with backoff.
func (p *pass) note(err error) error {
	if err == nil {
		return nil
	}
	problem, explained := errors.AsType[*bundle.Problem](err)
	if !explained {
		problem = &bundle.Problem{
			Stage: bundle.BaseStage, Reason: "ReconcileLoopFailed", Message: err.Error(),
			Passing: !apierrors.IsInvalid(err) && !apierrors.IsForbidden(err),
		}
	}
	if p.problem == nil {
		p.problem = problem
	}
	if explained {
		return nil
	}
	return err
}

func (p *pass) lookAgain(after time.Duration) {
	if p.again == 0 || after < p.again {
		p.again = after
	}
}

func (p *pass) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: p.jenkins.Namespace, Name: name}
}

// stalled is a problem that needs a person.
func stalled(reason, format string, args ...any) *bundle.Problem {
	return &bundle.Problem{Stage: bundle.BaseStage, Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// waiting is a problem that may need only time.
func waiting(reason, format string, args ...any) *bundle.Problem {
	problem := stalled(reason, format, args...)
	problem.Passing = true
	return problem
}

func find(ctx context.Context, reader client.Reader, key client.ObjectKey, object client.Object) (bool, error) {
	err := reader.Get(ctx, key, object)
	return err == nil, client.IgnoreNotFound(err)
}

// findAnywhere also finds what the cache lacks: an object that is new, or not yet labelled.
func (p *pass) findAnywhere(ctx context.Context, name string, object client.Object) (bool, error) {
	if found, err := find(ctx, p.client, p.key(name), object); found || err != nil {
		return found, err
	}
	return find(ctx, p.live, p.key(name), object)
}
