package jenkins

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
	"majordomo/internal/instance"
)

// revisionLabel marks a bundle's ConfigMap.
const revisionLabel = "jenkins.io/revision"

func (p *pass) loadState(ctx context.Context) error {
	var object corev1.ConfigMap
	found, err := find(ctx, p.client, p.key(bundle.StateName(p.jenkins.Name)), &object)
	if found {
		p.stateObject = &object
	}
	// One that is damaged, or left from an earlier resource of this name, is written afresh.
	if found && p.owns(&object) {
		p.state, _ = bundle.ParseState(object.Data)
	}
	return err
}

func (p *pass) saveState(ctx context.Context) error {
	data, err := p.state.Data()
	if err != nil || p.state.Wanted.ID == "" || (p.stateObject != nil && p.owns(p.stateObject) && maps.Equal(data, p.stateObject.Data)) {
		return err
	}
	var next *corev1.ConfigMap
	if p.stateObject == nil {
		next = &corev1.ConfigMap{ObjectMeta: p.in.Meta(bundle.StateName(p.jenkins.Name)), Data: data}
		p.own(next)
		err = p.client.Create(ctx, next)
	} else {
		next = p.stateObject.DeepCopy()
		next.Data = data
		p.own(next)
		err = p.client.Patch(ctx, next, client.MergeFromWithOptions(p.stateObject, client.MergeFromWithOptimisticLock{}))
	}
	if err != nil {
		return fmt.Errorf("ConfigMap %s: %w", next.Name, err)
	}
	p.stateObject = next
	return nil
}

// recordRevisions makes the spec the wanted revision, and learns from the pod which are good and failed.
func (p *pass) recordRevisions(ctx context.Context) error {
	// First, or a revision that came into force just before the next edit would never count as good.
	if p.available() && p.report.Revision == p.state.Wanted.ID {
		p.markGood()
	}
	p.markServed()
	var refused error
	if p.bundle != nil {
		wanted := p.in.Revision(p.bundle)
		if refused = p.storeBundle(ctx, wanted.ID); refused == nil {
			p.state.Wanted = wanted
		}
	}
	if err := p.judge(ctx); err != nil {
		return err
	}
	if err := p.saveState(ctx); err != nil {
		return err
	}
	if refused != nil {
		return refused
	}
	return p.eachOwned(ctx, &corev1.ConfigMapList{}, func(object client.Object) error {
		if id, isBundle := object.GetLabels()[revisionLabel]; isBundle && !slices.Contains([]string{p.state.Wanted.ID, p.state.Good.ID, p.state.Served.ID}, id) {
			return p.delete(ctx, object)
		}
		return nil
	})
}

func (p *pass) markGood() {
	p.state.Good = p.state.Wanted
	p.state.Good.Digest = imageDigest(p.pod, p.state.Wanted.Image)
	if p.report.Lock != "" {
		p.state.Lock = p.report.Lock
	}
}

// markServed remembers a pod that may have built without ever being ready, since its store has those builds.
func (p *pass) markServed() {
	if p.report.Revision == "" || p.adopted() {
		return
	}
	switch podHash(p.pod) {
	case p.state.Good.PodHash:
		p.state.Served = bundle.Revision{}
	case p.state.Wanted.PodHash:
		p.state.Served = p.state.Wanted
	}
}

// imageDigest is the digest that the image can be pulled by, or nothing for one that was side-loaded or has its own.
// An adopted pod may run another tag.
func imageDigest(pod *corev1.Pod, image string) string {
	wanted, err := name.ParseReference(image)
	status := masterStatus(pod)
	if err != nil || status == nil || podHash(pod) == "" || strings.Contains(image, "@") {
		return ""
	}
	actual, err := name.NewDigest(strings.TrimPrefix(status.ImageID, "docker-pullable://"))
	if err != nil || actual.Context().Name() != wanted.Context().Name() {
		return ""
	}
	return actual.DigestStr()
}

// judge records why the wanted revision failed, and forgets it once something has changed.
func (p *pass) judge(ctx context.Context) error {
	wanted := p.state.Wanted
	secrets, err := p.fingerprint(ctx, wanted)
	if err != nil {
		return err
	}
	if p.isMended(ctx) {
		p.state.Failed = nil
	}
	switch trouble, fatal := p.trouble(); {
	case p.report.Problem.Bars(wanted.ID, secrets):
		p.state.Failed = p.report.Problem
	case p.available() && p.report.Revision == wanted.ID, !p.state.Failed.Bars(wanted.ID, secrets):
		p.state.Failed = nil
		if fatal && podHash(p.pod) == wanted.PodHash && p.state.Good.ID != "" && p.state.Good.PodHash != wanted.PodHash {
			trouble.Revision, trouble.Secrets, trouble.Passing = wanted.ID, secrets, false
			p.state.Failed = trouble
			if trouble.Reason == progressDeadlineExceeded || trouble.Reason == unschedulable {
				p.state.Tried.Deadline = p.in.Spec.ProgressDeadline.Duration
			}
		}
	}
	return nil
}

// failIfRefused gives up the wanted revision if its pod cannot be made, or cannot mount its volumes.
func (p *pass) failIfRefused(ctx context.Context, err error) error {
	problem, explained := errors.AsType[*bundle.Problem](err)
	if p.awaitsQuota(err) {
		p.lookAgain(time.Second)
		return waiting(podRefused, "waiting for room in the quota: %v", err)
	}
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) {
		problem = stalled(podRefused, "correct spec.master: %v", err)
	} else if !explained || !slices.Contains([]string{referenceMissing, "NoStorageClass", volumeInvalid}, problem.Reason) {
		return err
	}
	wanted, good := p.state.Wanted, p.state.Good
	if p.state.Failed != nil || good.ID == "" || good.PodHash == wanted.PodHash {
		return err
	}
	if problem.Secrets, err = p.fingerprint(ctx, wanted); err != nil {
		return err
	}
	problem.Revision, p.state.Failed = wanted.ID, problem
	return p.saveState(ctx)
}

// target is the revision that the pod should be made from.
func (p *pass) target() bundle.Revision {
	wanted, good := p.state.Wanted, p.state.Good
	// A newer core may have rewritten a persistent home.
	movedCore := p.jenkins.Spec.Master.Persistence != nil && (good.Image != wanted.Image || good.Refresh != wanted.Refresh)
	if p.state.Failed != nil && good.ID != "" && !movedCore {
		return good
	}
	return wanted
}

// storeBundle keeps the spec beside the bundle, so that a pod can be made for this revision later.
func (p *pass) storeBundle(ctx context.Context, id string) error {
	object := &corev1.ConfigMap{}
	if found, err := find(ctx, p.client, p.key(bundle.Name(p.jenkins.Name, id)), object); err != nil || (found && p.owns(object)) {
		return err
	}
	packed, err := p.bundle.Encode()
	if err != nil {
		return stalled("ConfigurationTooLarge", "%v", err)
	}
	resource, err := json.Marshal(v1alpha2.Jenkins{Spec: p.jenkins.Spec, ObjectMeta: metav1.ObjectMeta{
		Name: p.jenkins.Name, Namespace: p.jenkins.Namespace, Annotations: map[string]string{
			v1alpha2.RestartAnnotation: p.jenkins.Annotations[v1alpha2.RestartAnnotation],
			v1alpha2.RefreshAnnotation: p.jenkins.Annotations[v1alpha2.RefreshAnnotation],
		},
	}})
	if err != nil {
		return err
	}
	object = &corev1.ConfigMap{
		ObjectMeta: p.in.Meta(bundle.Name(p.jenkins.Name, id)), Immutable: new(true),
		BinaryData: map[string][]byte{bundle.BundleKey: packed, bundle.SpecKey: resource},
	}
	object.Labels[revisionLabel] = id
	p.own(object)
	return client.IgnoreAlreadyExists(p.client.Create(ctx, object))
}

// instanceOf reads the resource as it was at a revision.
func (p *pass) instanceOf(ctx context.Context, revision bundle.Revision) (*instance.Instance, error) {
	if p.in != nil && p.in.PodHash == revision.PodHash {
		return p.in, nil
	}
	var object corev1.ConfigMap
	var resource v1alpha2.Jenkins
	err := p.live.Get(ctx, p.key(bundle.Name(p.jenkins.Name, revision.ID)), &object)
	if err == nil {
		err = json.Unmarshal(object.BinaryData[bundle.SpecKey], &resource)
	}
	if err != nil {
		return nil, fmt.Errorf("reading revision %s: %w", revision.ID, err)
	}
	in, _ := instance.New(&resource, p.Platform) // it was valid when it was stored
	return in, nil
}
