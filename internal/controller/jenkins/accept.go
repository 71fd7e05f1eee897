package jenkins

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/internal/bundle"
	"majordomo/internal/instance"
)

// maxListed keeps a condition readable.
const maxListed = 8

// accept reads the spec and what it names into a bundle.
func (p *pass) accept(ctx context.Context) error {
	if p.jenkins.Namespace == p.BarredNamespace {
		return stalled("NamespaceNotAllowed", "a Jenkins in the manager's namespace could take the manager's rights over other namespaces: "+
			"move it to another, or start the manager with --allow-own-namespace")
	}
	in, errs := instance.New(p.jenkins, p.Platform)
	if len(errs) > 0 {
		return invalid(errs)
	}
	if err := p.checkRoles(ctx, in); err != nil {
		p.lookAgain(10 * recheck)
		return err
	}
	p.in = in

	configMaps, err := p.readReferences(ctx, in, true)
	if err != nil {
		return err
	}
	rendered, errs := in.Bundle(configMaps)
	if len(errs) > 0 {
		return invalid(errs)
	}
	p.bundle = rendered
	return nil
}

func invalid(errs field.ErrorList) error {
	texts := make([]string, len(errs))
	for i, err := range errs {
		texts[i] = err.Error()
	}
	return stalled("InvalidSpec", "%s", joinSome(texts))
}

func joinSome(texts []string) string {
	if len(texts) > maxListed {
		texts = append(texts[:maxListed:maxListed], fmt.Sprintf("and %d more", len(texts)-maxListed))
	}
	return strings.Join(texts, "; ")
}

// readReferences checks either the watched references, which it labels so that changes reach us, or the rest.
func (p *pass) readReferences(ctx context.Context, in *instance.Instance, watched bool) (instance.ConfigMaps, error) {
	configMaps := instance.ConfigMaps{}
	var missing []string
	for _, reference := range in.References() {
		if reference.Watched != watched {
			continue
		}
		var object client.Object
		switch reference.Kind {
		case instance.ConfigMapKind:
			object = &corev1.ConfigMap{}
		case instance.ClaimKind:
			object = &corev1.PersistentVolumeClaim{}
		default:
			object = metadataOf(reference.Kind)
		}
		found, err := p.findAnywhere(ctx, reference.Name, object)
		if found && watched {
			err = p.label(ctx, object, reference.Labels)
		}
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", reference.Kind, reference.Name, err)
		}
		if !found {
			missing = append(missing, fmt.Sprintf("%s %s does not exist: create it, or correct %s", reference.Kind, reference.Name, reference.Path))
		} else if configMap, ok := object.(*corev1.ConfigMap); ok {
			configMaps.Add(reference.Name, configMap)
		}
	}
	if len(missing) > 0 {
		p.lookAgain(recheck)
		problem := stalled(bundle.ReferenceMissing, "%s", joinSome(missing))
		if watched {
			problem.Stage = bundle.UserStage
		}
		return nil, problem
	}
	return configMaps, nil
}

// label puts an object in the cache, with any further labels, and leaves its others alone.
func (p *pass) label(ctx context.Context, object client.Object, further labels.Set) error {
	wanted := labels.Merge(further, labels.Set{instance.WatchLabel: "true"})
	if wanted.AsSelectorPreValidated().Matches(labels.Set(object.GetLabels())) {
		return nil
	}
	before, _ := object.DeepCopyObject().(client.Object)
	object.SetLabels(labels.Merge(object.GetLabels(), wanted))
	return p.client.Patch(ctx, object, client.MergeFrom(before))
}
