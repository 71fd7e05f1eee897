package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/api/v1alpha2"
	"majordomo/internal/cli/command"
	"majordomo/internal/cli/schemas"
	"majordomo/internal/instance"
	"majordomo/internal/manifest"
)

func diffCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diff -f FILE...",
		Short: "Say what applying files would change, and whether Jenkins would restart",
		Long: `Compare the files with the cluster. For each Jenkins that they hold, or whose ConfigMaps or Secrets
they hold, say what would change and how it would take effect: live, by a restart of the JVM, or in a
new pod. Nothing is written, and the values of Secrets are never printed. The exit status is 1 if
anything would change.`,
		Example: `  majordomo diff -f jenkins.yaml
  kustomize build overlays/prod | majordomo diff -f - -o json`,
	}
	files, format := addFileFlag(cmd), command.AddFormatFlag(cmd)
	return inCluster(cmd, func(ctx context.Context, s *session, args []string) error {
		documents, problems, err := examine(cmd, append(*files, args...), func(document *manifest.Document) (*manifest.Document, manifest.Problems) {
			return comparableDocument(document, s.Namespace)
		})
		if err == nil {
			err = refuse(cmd, problems)
		}
		if err != nil {
			return err
		}
		proposals := map[string]*proposal{}
		for _, document := range documents {
			if document == nil {
				continue
			}
			namespace := cmp.Or(document.Namespace, s.Namespace)
			if proposals[namespace] == nil {
				proposals[namespace] = &proposal{session: s, namespace: namespace, documents: map[objectName]*manifest.Document{}}
			}
			proposals[namespace].documents[objectName{document.Kind, document.Name}] = document
		}
		outcomes := []outcome{}
		for _, namespace := range slices.Sorted(maps.Keys(proposals)) {
			found, err := proposals[namespace].outcomes(ctx)
			if err != nil {
				return err
			}
			outcomes = append(outcomes, found...)
		}
		if format.JSON() {
			err = command.PrintJSON(cmd, outcomes)
		} else {
			s.printOutcomes(outcomes)
		}
		if err == nil && slices.ContainsFunc(outcomes, func(o outcome) bool { return o.Effect != noEffect }) {
			return command.ErrFinding
		}
		return err
	})
}

type objectName struct{ kind, name string }

// A proposal is what the files hold for one namespace.
type proposal struct {
	*session
	namespace string
	documents map[objectName]*manifest.Document
}

// comparableDocument checks a document, and returns nil for a kind that no Jenkins reads.
func comparableDocument(document *manifest.Document, namespace string) (_ *manifest.Document, problems manifest.Problems) {
	switch kind := kindOf(document); {
	case kind == jenkinsKind:
		_, problems = readJenkins(document, namespace, instance.Platform{})
	case kind == poolKind:
		problems = checkPool(document, namespace)
	case document.Kind == instance.ConfigMapKind:
		problems = document.Decode(&corev1.ConfigMap{})
	case document.Kind != instance.SecretKind:
		return nil, nil
	case document.Decode(&corev1.Secret{}) != nil: // the decoder's messages quote values
		problems = manifest.Problems{document.Problem("", "this Secret cannot be read; check its keys, put base64 in data, and quote what is in stringData")}
	}
	return document, problems
}

func (p *proposal) names(kind string) []string {
	var names []string
	for object := range p.documents {
		if object.kind == kind {
			names = append(names, object.name)
		}
	}
	slices.Sort(names)
	return names
}

func (p *proposal) outcomes(ctx context.Context) ([]outcome, error) {
	names := p.names(jenkinsKind)
	if len(names)+len(p.names(poolKind)) < len(p.documents) {
		var live v1alpha2.JenkinsList
		if err := p.client.List(ctx, &live, client.InNamespace(p.namespace)); err != nil {
			return nil, err
		}
		for i := range live.Items {
			in, _ := instance.New(&live.Items[i], instance.Platform{})
			if slices.ContainsFunc(in.References(), func(r instance.Reference) bool { return r.Watched && p.documents[objectName{r.Kind, r.Name}] != nil }) {
				names = append(names, in.Name)
			}
		}
		slices.Sort(names)
	}
	var outcomes []outcome
	for _, name := range slices.Compact(names) {
		o, err := p.jenkinsOutcome(ctx, name)
		if err != nil {
			return nil, err
		}
		outcomes = append(outcomes, o)
	}
	for _, name := range p.names(poolKind) {
		before, after, err := sides[v1alpha2.AgentPool](ctx, p, objectName{poolKind, name})
		if err != nil {
			return nil, err
		}
		o := outcome{Kind: poolKind, Namespace: p.namespace, Name: name, Effect: created}
		if before != nil {
			o.Changes = changesIn("spec", before.Spec, after.Spec)
			o.Effect = liveIf(len(o.Changes) > 0)
		}
		outcomes = append(outcomes, o)
	}
	return outcomes, nil
}

// sides returns an object as it is and as it would be. Each is nil if it would not exist.
func sides[T any, P interface {
	*T
	client.Object
}](ctx context.Context, p *proposal, object objectName) (before, after P, err error) {
	before = new(T)
	if err := p.client.Get(ctx, client.ObjectKey{Namespace: p.namespace, Name: object.name}, before); apierrors.IsNotFound(err) {
		before = nil
	} else if err != nil {
		return nil, nil, err
	}
	document := p.documents[object]
	if document == nil {
		return before, before, nil
	}
	after = new(T)
	if before == nil || object.kind == instance.SecretKind {
		_ = document.Decode(after) // it was checked when it was read
	} else if err := applyTo(before, document, after); err != nil {
		return nil, nil, fmt.Errorf("merging %s %s with the cluster's: %w", object.kind, object.name, err)
	}
	after.SetNamespace(p.namespace)
	return before, after, nil
}

// applyTo merges as kubectl apply does, which keeps the fields that others wrote. It needs no right
// to write, as a dry run would.
func applyTo(live client.Object, document *manifest.Document, result any) error {
	var wanted map[string]any
	_ = document.Decode(&wanted)
	switch document.Kind {
	case jenkinsKind:
		schemas.Jenkins().FillDefaults(wanted)
	case poolKind:
		schemas.AgentPool().FillDefaults(wanted)
	}
	// kubectl's record has this key even if the file has not, and its absence would delete every annotation.
	if metadata, ok := wanted["metadata"].(map[string]any); ok && metadata["annotations"] == nil {
		metadata["annotations"] = map[string]any{}
	}
	current := compact(live)
	last := live.GetAnnotations()[corev1.LastAppliedConfigAnnotation]
	if last == "" {
		// Nothing says who wrote what, so the file replaces all but the annotations, which hold orders to restart.
		current, last = compact(map[string]any{"metadata": map[string]any{"annotations": live.GetAnnotations()}}), "{}"
	}
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch([]byte(last), []byte(compact(wanted)), []byte(current))
	if err != nil {
		return err
	}
	merged, err := jsonpatch.MergePatch([]byte(current), patch)
	if err != nil {
		return err
	}
	return json.Unmarshal(merged, result)
}
