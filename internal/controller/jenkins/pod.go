package jenkins

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/internal/bundle"
	"majordomo/internal/instance"
	"majordomo/internal/version"
)

// recreateDelay keeps a pod that a node refuses at once from becoming a busy loop.
const recreateDelay = 10 * time.Second

// runPod keeps one pod of the target revision. It decides by hash, never from the live pod, which others mutate.
func (p *pass) runPod(ctx context.Context) error {
	target := p.target()
	switch {
	case p.pod == nil && (target.ID == "" || p.jenkins.Spec.Suspend || p.jenkins.Namespace == p.BarredNamespace):
		return nil
	case p.pod == nil:
		return p.failIfRefused(ctx, p.createPod(ctx, target))
	case p.pod.DeletionTimestamp != nil:
		return p.awaitDeletion()
	case p.pod.Status.Phase == corev1.PodFailed || p.pod.Status.Phase == corev1.PodSucceeded:
		if wait := time.Until(p.pod.CreationTimestamp.Add(recreateDelay)); wait > 0 {
			p.lookAgain(wait)
			return waiting("PodFailed", "the pod ended, and will be made again: %s %s", p.pod.Status.Reason, p.pod.Status.Message)
		}
		return p.deletePod(ctx, strings.TrimSpace("it ended: "+p.pod.Status.Reason+" "+p.pod.Status.Message))
	case p.jenkins.Spec.Suspend:
		return p.retirePod(ctx, "spec.suspend is set")
	case target.ID != "" && (p.outdated || (!p.adopted() && podHash(p.pod) != target.PodHash)):
		return p.replacePod(ctx, target)
	case target.ID != "" && p.endedContainer() != "":
		return p.retirePod(ctx, "container "+p.endedContainer()+" ended")
	case p.recoveryIsDue():
		return p.retirePod(ctx, "spec.restore.recoveryOnce has a new value")
	}
	if err := p.keepPod(ctx); err != nil {
		return err
	}
	return p.failIfRefused(ctx, p.explainWait(ctx))
}

func podHash(pod *corev1.Pod) string { return pod.Annotations[instance.PodHashAnnotation] }

func (p *pass) createPod(ctx context.Context, target bundle.Revision) error {
	if err := p.refuseSecondController(ctx); err != nil {
		return err
	}
	in, err := p.instanceOf(ctx, target)
	if err != nil {
		return err
	}
	if err := p.recordTry(ctx, in); err != nil {
		return err
	}
	if _, err := p.readReferences(ctx, in, false); err != nil {
		return err
	}
	hasHistory, err := p.makeClaim(ctx, in.HistoryClaim())
	if err != nil {
		return err
	}
	if err := p.makeHomeClaim(ctx, in); err != nil {
		return err
	}
	former, err := p.usableClaim(ctx, in.FormerHistoryClaim(p.state))
	if err != nil {
		return err
	}
	pod := in.Pod(instance.PodOptions{Good: p.state.Good, WithoutHistoryClaim: !hasHistory, FormerHistoryClaim: former})
	setMetadata(pod, in)
	noteSidecar(pod, sidecarOf(&in.Spec))
	p.own(pod)
	if err := p.client.Create(ctx, pod); apierrors.IsAlreadyExists(err) {
		return p.meetPod(ctx, err)
	} else if err != nil {
		return fmt.Errorf("creating pod %s: %w", pod.Name, err)
	}
	err = p.clearLeftovers(ctx)
	p.pod, p.report, p.status.OperatorVersion = pod, bundle.Report{}, version.Version
	p.announce(announcement{stage: bundle.BaseStage, reason: "PodCreation", message: "Created pod " + pod.Name})
	return err
}

// meetPod deals with a pod of our name that the cache does not show as ours.
func (p *pass) meetPod(ctx context.Context, exists error) error {
	var pod corev1.Pod
	found, err := find(ctx, p.live, p.key(bundle.PodName(p.jenkins.Name)), &pod)
	switch {
	case err != nil:
		return err
	case !found:
		return exists
	case p.owns(&pod):
		if err := p.label(ctx, &pod, nil); err != nil {
			return err
		}
		return exists
	case p.claims(&pod) && (pod.DeletionTimestamp != nil || len(pod.OwnerReferences) > 0):
		p.lookAgain(recheck)
		return waiting("PodTerminating", "waiting for pod %s of an earlier resource to end", pod.Name)
	case p.claims(&pod):
		// It was orphaned, as by a delete with --cascade=orphan.
		before := pod.DeepCopy()
		p.own(&pod)
		if err := p.client.Patch(ctx, &pod, client.MergeFrom(before)); err != nil {
			return err
		}
		return exists
	}
	p.lookAgain(10 * recheck)
	return nameTaken("Pod", pod.Name)
}

// keepPod withdraws an order to stop, and brings the labels and annotations up to date.
func (p *pass) keepPod(ctx context.Context) error {
	if err := p.withdrawStop(ctx); err != nil {
		return err
	}
	if err := p.endPull(ctx); err != nil || p.in == nil {
		return err
	}
	next := p.pod.DeepCopy()
	if setMetadata(next, p.in); equality.Semantic.DeepEqual(next.ObjectMeta, p.pod.ObjectMeta) {
		return nil
	}
	return p.client.Patch(ctx, next, client.MergeFrom(p.pod))
}

func setMetadata(pod *corev1.Pod, in *instance.Instance) {
	for key := range strings.FieldsSeq(pod.Annotations[instance.KeysAnnotation]) {
		if label, isLabel := strings.CutPrefix(key, "label:"); isLabel {
			delete(pod.Labels, label)
		} else {
			delete(pod.Annotations, key)
		}
	}
	meta := in.PodMeta()
	keys := slices.Sorted(maps.Keys(meta.Annotations))
	for _, label := range slices.Sorted(maps.Keys(in.Spec.Master.Labels)) {
		keys = append(keys, "label:"+label)
	}
	pod.Labels, pod.Annotations = labels.Merge(pod.Labels, meta.Labels), labels.Merge(pod.Annotations, meta.Annotations)
	pod.Annotations[instance.KeysAnnotation] = strings.Join(keys, " ")
}
