package jenkins

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/internal/bundle"
	"majordomo/internal/instance"
)

// preflight finds out what it can about the next pod while the present one serves.
func (p *pass) preflight(ctx context.Context, target bundle.Revision) error {
	in, err := p.instanceOf(ctx, target)
	if err != nil {
		return err
	}
	if _, err := p.readReferences(ctx, in, false); err != nil {
		return err
	}
	if err := p.makeHomeClaim(ctx, in); err != nil {
		return err
	}
	if made, err := p.makeClaim(ctx, in.HistoryClaim()); err != nil {
		return err
	} else if !made && !p.report.History.LastSnapshot.IsZero() {
		p.lookAgain(10 * recheck)
		return stalled(bundle.HistoryUnsafe, "the present pod is kept, since the cluster has no default storage class for the next one's history: "+
			"set storageClassName or claimName in spec.history.volume")
	}
	next := in.Pod(instance.PodOptions{Good: p.state.Good})
	refusal := p.tryPod(ctx, next)
	if excess, overQuota := parseExcess(refusal); refusal != nil && !(overQuota && p.hasRoom(ctx, excess)) {
		p.lookAgain(3 * recheck)
		return stalled(podRefused, "the present pod is kept, since the cluster would refuse the next; correct spec.master, or what refuses it: %v", refusal)
	}
	return p.pull(ctx, in.PullPod(next, p.pod))
}

// tryPod asks whether the cluster would admit a pod. Its name is taken, which shows only after admission.
func (p *pass) tryPod(ctx context.Context, pod *corev1.Pod) error {
	return client.IgnoreAlreadyExists(p.client.Create(ctx, pod.DeepCopy(), client.DryRunAll))
}

// pull runs a pod that only fetches the new images, on the present node.
func (p *pass) pull(ctx context.Context, wanted *corev1.Pod) error {
	if len(wanted.Spec.Containers) == 0 {
		return nil
	}
	pulling := waiting("PullingImage", "the present pod serves while the new images are pulled")
	var pod corev1.Pod
	found, err := find(ctx, p.client, client.ObjectKeyFromObject(wanted), &pod)
	switch {
	case err != nil:
		return err
	case !found:
		p.own(wanted)
		if err := p.client.Create(ctx, wanted); apierrors.IsForbidden(err) {
			return nil // a quota or a policy against this pod must not stop the change
		} else if err != nil {
			return fmt.Errorf("creating pod %s: %w", wanted.Name, err)
		}
		return pulling
	case podHash(&pod) != podHash(wanted):
		if err := p.endPull(ctx); err != nil {
			return err
		}
		return pulling
	}
	if trouble, _ := podTrouble(&pod); trouble != nil && trouble.Reason == imagePullFailed {
		trouble.Message = "the present pod is kept: " + trouble.Message
		return trouble
	}
	statuses := pod.Status.ContainerStatuses
	if pod.Status.Phase != corev1.PodFailed && (len(statuses) == 0 || slices.ContainsFunc(statuses, stillCreating)) {
		return pulling
	}
	return nil
}

func stillCreating(status corev1.ContainerStatus) bool {
	return status.State.Waiting != nil && (status.State.Waiting.Reason == "ContainerCreating" || status.State.Waiting.Reason == "PodInitializing")
}

func (p *pass) endPull(ctx context.Context) error {
	return p.dismiss(ctx, instance.PullPodName(p.jenkins.Name))
}
