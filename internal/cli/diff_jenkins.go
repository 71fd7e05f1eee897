package cli

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	textdiff "github.com/rogpeppe/go-internal/diff"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
	"majordomo/internal/instance"
)

func (p *proposal) jenkinsOutcome(ctx context.Context, name string) (outcome, error) {
	o := outcome{Kind: jenkinsKind, Namespace: p.namespace, Name: name, Effect: created}
	before, after, err := sides[v1alpha2.Jenkins](ctx, p, objectName{jenkinsKind, name})
	if err != nil {
		return o, err
	}
	next, _ := instance.New(after, instance.Platform{})
	current := next
	if before != nil {
		current, _ = instance.New(before, instance.Platform{})
	}
	currentFiles, nextFiles, err := p.configMaps(ctx, current, next, &o)
	if err != nil || before == nil {
		return o, err
	}
	secretChanges, err := p.secretChanges(ctx, next)
	if err != nil {
		return o, err
	}
	currentBundle, _ := current.Bundle(currentFiles)
	nextBundle, _ := next.Bundle(nextFiles)

	o.Changes = slices.Concat(
		changesIn("metadata.annotations", orders(before), orders(after)),
		changesIn("spec", comparableSpec(current), comparableSpec(next)),
		changesIn("plugins", current.Plugins, next.Plugins),
		fileChanges(currentFiles, nextFiles, currentBundle, nextBundle),
		secretChanges,
	)
	switch {
	case len(o.Changes) == 0:
		o.Effect = noEffect
	case next.Spec.Suspend:
		o.Effect = suspended
	case current.Spec.Suspend || current.PodHash != next.PodHash:
		o.Effect = newPod
	case (len(secretChanges) > 0 || bundle.Hash(currentBundle) != bundle.Hash(nextBundle)) && p.isAdopted(ctx, name):
		o.Effect = newPod
	case restartsJVM(currentBundle, nextBundle):
		o.Effect = jvmRestart
	default:
		o.Effect = live
	}
	return o, nil
}

// isAdopted reports whether the pod is still the Jenkins Operator's, with no supervisor to apply a change.
func (p *proposal) isAdopted(ctx context.Context, name string) bool {
	var pod corev1.Pod
	err := p.client.Get(ctx, client.ObjectKey{Namespace: p.namespace, Name: bundle.PodName(name)}, &pod)
	return err == nil && pod.Annotations[instance.PodHashAnnotation] == ""
}

func restartsJVM(current, next *bundle.Bundle) bool {
	fixedAtStart := func(b *bundle.Bundle) []any {
		byName := func(a, b bundle.Plugin) int { return strings.Compare(a.Name, b.Name) }
		return []any{slices.SortedFunc(slices.Values(b.Plugins.Wanted), byName), b.Plugins.Latest, b.Plugins.Skip, b.Plugins.Lock, b.TrustedCA}
	}
	return !reflect.DeepEqual(fixedAtStart(current), fixedAtStart(next))
}

func orders(jenkins *v1alpha2.Jenkins) map[string]string {
	annotations := maps.Collect(maps.All(jenkins.Annotations))
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return key != v1alpha2.RestartAnnotation && key != v1alpha2.RefreshAnnotation
	})
	return annotations
}

// comparableSpec leaves out the plugin lists, since only what they add up to matters.
func comparableSpec(in *instance.Instance) v1alpha2.JenkinsSpec {
	spec := in.Spec
	spec.Master.BasePlugins, spec.Master.Plugins = v1alpha2.PluginList{}, v1alpha2.PluginList{}
	return spec
}

func (p *proposal) configMaps(ctx context.Context, current, next *instance.Instance, o *outcome) (before, after instance.ConfigMaps, err error) {
	before, after = instance.ConfigMaps{}, instance.ConfigMaps{}
	used, needed := watched(current, instance.ConfigMapKind), watched(next, instance.ConfigMapKind)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(used, needed)))) {
		now, then, err := sides[corev1.ConfigMap](ctx, p, objectName{instance.ConfigMapKind, name})
		if err != nil {
			return nil, nil, err
		}
		if now != nil && slices.Contains(used, name) {
			before.Add(name, now)
		}
		switch {
		case !slices.Contains(needed, name):
		case then == nil:
			o.Missing = append(o.Missing, "ConfigMap "+name)
		default:
			after.Add(name, then)
		}
	}
	return before, after, nil
}

// fileChanges shows the edits of ConfigMaps, unless they are all to keys that Jenkins does not read.
func fileChanges(before, after instance.ConfigMaps, current, next *bundle.Bundle) []change {
	read := func(b *bundle.Bundle) []any { return []any{b.CasC.Files, b.Groovy.Files, b.TrustedCA, b.Plugins.Lock} }
	if reflect.DeepEqual(read(current), read(next)) {
		return nil
	}
	var changes []change
	for _, name := range keysOf(before, after) {
		for _, key := range keysOf(before[name], after[name]) {
			if edit := textdiff.Diff("", []byte(before[name][key]), "", []byte(after[name][key])); edit != nil {
				hunks := string(edit[strings.Index(string(edit), "@@"):])
				changes = append(changes, change{Path: bundle.File{ConfigMap: name, Key: key}.Source(), Diff: hunks})
			}
		}
	}
	return changes
}

// secretChanges reads only the Secrets that the files hold, so that others need no right to them.
func (p *proposal) secretChanges(ctx context.Context, in *instance.Instance) ([]change, error) {
	var changes []change
	for _, name := range watched(in, instance.SecretKind) {
		object := objectName{instance.SecretKind, name}
		if p.documents[object] == nil {
			continue
		}
		before, after, err := sides[corev1.Secret](ctx, p, object)
		if err != nil {
			return nil, err
		}
		old, proposed := valuesOf(before), valuesOf(after)
		for _, key := range keysOf(old, proposed) {
			if !reflect.DeepEqual(old[key], proposed[key]) {
				changes = append(changes, change{Path: fmt.Sprintf("Secret %s, key %s", name, key), From: hidden(old[key]), To: hidden(proposed[key])})
			}
		}
	}
	return changes, nil
}

func valuesOf(secret *corev1.Secret) map[string]*string {
	values := map[string]*string{}
	if secret != nil {
		for key, value := range secret.Data {
			values[key] = new(string(value))
		}
		for key, value := range secret.StringData {
			values[key] = &value
		}
	}
	return values
}

func hidden(value *string) any {
	if value == nil {
		return nil
	}
	return "(hidden)"
}
