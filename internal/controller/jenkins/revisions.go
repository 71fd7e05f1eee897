package jenkins

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/internal/bundle"
)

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
		} else {
			p.bundle = nil // or the status would list its files as in force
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
	secrets, err := p.secretsFingerprint(ctx, wanted)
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
	} else if !explained || !slices.Contains([]string{bundle.ReferenceMissing, "NoStorageClass", volumeInvalid}, problem.Reason) {
		return err
	}
	wanted, good := p.state.Wanted, p.state.Good
	if p.state.Failed != nil || good.ID == "" || good.PodHash == wanted.PodHash {
		return err
	}
	if problem.Secrets, err = p.secretsFingerprint(ctx, wanted); err != nil {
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
