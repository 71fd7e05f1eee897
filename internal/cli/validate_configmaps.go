package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"majordomo/internal/instance"
	"majordomo/internal/manifest"
)

// configMaps holds those of the files, for the Jenkins resources that name them.
type configMaps map[types.NamespacedName]*configMap

type configMap struct {
	document *manifest.Document
	decode   func() (*corev1.ConfigMap, manifest.Problems)
}

// findConfigMaps goes through the files first, since a ConfigMap may follow its Jenkins, and keeping
// every Jenkins until the end would take many times the memory.
func findConfigMaps(ctx context.Context, sources []source, namespace string) configMaps {
	likely := slices.DeleteFunc(slices.Clone(sources), func(s source) bool { return s.part == nil || !s.part.MayHold(instance.ConfigMapKind) })
	found := examiner[*manifest.Document](func(document *manifest.Document) (*manifest.Document, manifest.Problems) {
		if document.Kind != instance.ConfigMapKind {
			return nil, nil
		}
		return document, nil
	}).onAll(ctx, slices.Values(likely))

	known := configMaps{}
	for _, document := range found.results {
		if document != nil {
			known[types.NamespacedName{Namespace: cmp.Or(document.Namespace, namespace), Name: document.Name}] = &configMap{
				document: document,
				decode: sync.OnceValues(func() (*corev1.ConfigMap, manifest.Problems) {
					object := new(corev1.ConfigMap)
					return object, document.Decode(object)
				}),
			}
		}
	}
	return known
}

// checkWith checks a Jenkins together with those of its ConfigMaps that are at hand.
func (known configMaps) checkWith(document *manifest.Document, in *instance.Instance) (uses []use, problems manifest.Problems) {
	named := func(name string) *configMap { return known[types.NamespacedName{Namespace: in.Namespace, Name: name}] }
	names, data := watched(in, instance.ConfigMapKind), instance.ConfigMaps{}
	for _, name := range names {
		if found := named(name); found != nil {
			object, _ := found.decode()
			data.Add(name, object)
			uses = append(uses, use{configMap: found})
		}
	}
	if len(data) == 0 {
		return nil, nil
	}
	b, errs := in.Bundle(data)
	if len(data) < len(names) { // a key may be missing only because its ConfigMap is elsewhere
		errs = slices.DeleteFunc(errs, func(err *field.Error) bool { return strings.HasSuffix(err.Field, ".key") })
	}
	problems = document.Locate(errs)
	if _, err := b.Encode(); err != nil {
		problems = append(problems, document.Problem("spec", err.Error()))
	}
	for _, file := range b.CasC.Files {
		uses = append(uses, use{named(file.ConfigMap), file.Key, file.Text})
	}
	return uses, problems
}

// A use is a ConfigMap that a Jenkins names or, with a key, a text in it that Jenkins reads as CasC.
// Its problems are said once, however many share it.
type use struct {
	*configMap
	key, text string
}

func (u use) problems() (problems manifest.Problems) {
	if u.key == "" {
		_, problems = u.decode()
		return problems
	}
	path := field.NewPath("data").Key(u.key).String()
	for _, inner := range manifest.Documents(u.key, strings.NewReader(u.text)) {
		if inner != nil {
			// Only a warning, since Jenkins has another parser than ours.
			problems = append(problems, manifest.Problem{
				File: u.document.File, Line: u.document.LineIn(path, inner.Line), Field: path, Message: inner.Message, Warning: true,
			})
		}
	}
	return problems
}
