package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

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
	object   *corev1.ConfigMap // nil until a Jenkins needs it
}

// checkConfigMaps reads each Jenkins whose ConfigMaps are at hand once more. Keeping them all until
// the files end would take many times the memory.
func checkConfigMaps(ctx context.Context, subjects []subject, namespace string) manifest.Problems {
	known := configMaps{}
	for _, s := range subjects {
		if s.configMap != nil {
			known[types.NamespacedName{Namespace: cmp.Or(s.configMap.Namespace, namespace), Name: s.configMap.Name}] = &configMap{document: s.configMap}
		}
	}
	var problems manifest.Problems
	var again []source
	for _, s := range subjects {
		for _, name := range s.needs {
			if found := known[name]; found != nil {
				problems = append(problems, found.decode()...)
				again = append(again, source{part: s.part, reread: true})
			}
		}
	}
	found := examiner[[]cascFile](func(document *manifest.Document) ([]cascFile, manifest.Problems) {
		if kindOf(document) != jenkinsKind {
			return nil, nil
		}
		return known.checkWith(document, namespace)
	}).onAll(ctx, slices.Values(slices.Compact(again)))
	problems = append(problems, found.problems...)

	seen := map[cascFile]bool{}
	for _, file := range slices.Concat(found.results...) {
		if !seen[file] {
			seen[file], problems = true, append(problems, file.checkSyntax()...)
		}
	}
	return problems
}

// decode returns the ConfigMap's own problems the first time only.
func (c *configMap) decode() manifest.Problems {
	if c.object != nil {
		return nil
	}
	c.object = new(corev1.ConfigMap)
	return c.document.Decode(c.object)
}

func (known configMaps) checkWith(document *manifest.Document, namespace string) (files []cascFile, problems manifest.Problems) {
	jenkins, _ := decodeJenkins(document, namespace)
	in, _ := instance.New(jenkins, instance.Platform{})
	names, data := watched(in, instance.ConfigMapKind), instance.ConfigMaps{}
	for _, name := range names {
		if found := known[types.NamespacedName{Namespace: in.Namespace, Name: name}]; found != nil {
			data.Add(name, found.object)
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
		files = append(files, cascFile{known[types.NamespacedName{Namespace: in.Namespace, Name: file.ConfigMap}].document, file.Key, file.Text})
	}
	return files, problems
}

// A cascFile is one key of a ConfigMap, as a Jenkins reads it.
type cascFile struct {
	configMap *manifest.Document
	key, text string
}

// checkSyntax only warns, since Jenkins has another parser than ours.
func (f cascFile) checkSyntax() (problems manifest.Problems) {
	path := field.NewPath("data").Key(f.key).String()
	for _, inner := range manifest.Documents(f.key, strings.NewReader(f.text)) {
		if inner != nil {
			problems = append(problems, manifest.Problem{
				File: f.configMap.File, Line: f.configMap.LineIn(path, inner.Line), Field: path, Message: inner.Message, Warning: true,
			})
		}
	}
	return problems
}
