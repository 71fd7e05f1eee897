package jenkins

import (
	"context"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
	"majordomo/internal/instance"
	"majordomo/internal/podguard"
)

// This file keeps the ConfigMaps that the supervisor reads: the state, and a bundle for each revision.

// revisionLabel marks a bundle's ConfigMap.
const revisionLabel = "jenkins.io/revision"

const tooLarge = "ConfigurationTooLarge"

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

// storeBundle keeps the spec beside the bundle, so that a pod can be made for this revision later.
func (p *pass) storeBundle(ctx context.Context, id string) error {
	object := &corev1.ConfigMap{}
	if found, err := find(ctx, p.client, p.key(bundle.Name(p.jenkins.Name, id)), object); err != nil || (found && p.owns(object)) {
		return err
	}
	packed, err := p.bundle.Encode()
	if err != nil {
		return stalled(tooLarge, "%v", err)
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
	if len(packed)+len(resource) > corev1.MaxSecretSize { // a ConfigMap's limit too
		return stalled(tooLarge, "the spec (%d KiB) and its compressed configuration (%d KiB) are over the limit of 1 MiB: move large values into the image or a volume",
			len(resource)>>10, len(packed)>>10)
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
		err = decodeStored(object.BinaryData[bundle.SpecKey], &resource)
	}
	if err != nil {
		return nil, fmt.Errorf("reading revision %s: %w", revision.ID, err)
	}
	// Others in the namespace can write that ConfigMap, so it must not say where the pod goes.
	resource.Namespace, resource.Name = p.jenkins.Namespace, p.jenkins.Name
	in, _ := instance.New(&resource, p.Platform) // it was valid when it was stored
	// Storing drops empty maps, which the hash counts. With another hash, the pod would be replaced for ever.
	in.PodHash = revision.PodHash
	return in, nil
}

// decodeStored types only what it has checked: the text itself may hold a key twice, or a bare number.
func decodeStored(text []byte, resource *v1alpha2.Jenkins) error {
	var plain any
	err := json.Unmarshal(text, &plain)
	if err := errors.Join(err, podguard.CheckQuantities(plain)); err != nil {
		return err
	}
	if text, err = json.Marshal(plain); err != nil {
		return err
	}
	return json.Unmarshal(text, resource)
}
