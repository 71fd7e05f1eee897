package cli

import (
	"cmp"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"majordomo/api/v1alpha2"
	"majordomo/internal/agents"
	"majordomo/internal/cli/schemas"
	"majordomo/internal/instance"
	"majordomo/internal/manifest"
)

const (
	jenkinsKind = "Jenkins"
	poolKind    = "AgentPool"
)

// kindOf names the kind of ours that a document is, or was plainly meant to be; otherwise it is empty.
// Jenkins X has other kinds in the same group, and other projects a Jenkins in theirs.
func kindOf(document *manifest.Document) string {
	ours := v1alpha2.GroupVersion
	kind := manifest.Nearest(document.Kind, []string{jenkinsKind, poolKind})
	group, _, grouped := strings.Cut(document.APIVersion, "/")
	switch {
	case kind != "" && (!grouped || manifest.Nearest(group, []string{ours.Group}) != ""):
		return kind
	case document.APIVersion == ours.String():
		return jenkinsKind
	default:
		return ""
	}
}

// readJenkins reads a document as the API server and then the manager would.
func readJenkins(document *manifest.Document, namespace string, platform instance.Platform) (*instance.Instance, manifest.Problems) {
	var jenkins v1alpha2.Jenkins
	problems := document.Decode(&jenkins)
	jenkins.Namespace = cmp.Or(jenkins.Namespace, namespace)
	in, errs := instance.New(&jenkins, platform)
	errs = addUnsaid(errs, checkHeader(document, jenkinsKind, &jenkins.ObjectMeta), document.Check(schemas.Jenkins()))
	return in, append(problems, document.Locate(errs)...)
}

func checkPool(document *manifest.Document, namespace string) manifest.Problems {
	var pool v1alpha2.AgentPool
	problems := document.Decode(&pool)
	pool.Namespace = cmp.Or(pool.Namespace, namespace)
	errs := addUnsaid(agents.Validate(&pool), checkHeader(document, poolKind, &pool.ObjectMeta), document.Check(schemas.AgentPool()))
	return append(problems, document.Locate(errs)...)
}

func checkHeader(document *manifest.Document, kind string, meta *metav1.ObjectMeta) field.ErrorList {
	errs := apivalidation.ValidateObjectMeta(meta, true, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata"))
	if want := v1alpha2.GroupVersion.String(); document.APIVersion != want {
		errs = append(errs, field.Invalid(field.NewPath("apiVersion"), document.APIVersion, "use "+want))
	}
	if document.Kind != kind {
		errs = append(errs, field.NotSupported(field.NewPath("kind"), document.Kind, []string{jenkinsKind, poolKind}))
	}
	return errs
}

// addUnsaid adds the API server's errors for the fields about which our own, which name a fix, say nothing.
func addUnsaid(own field.ErrorList, others ...field.ErrorList) field.ErrorList {
	said := map[string]bool{}
	for _, err := range own {
		said[err.Field] = true
	}
	return append(own, slices.DeleteFunc(slices.Concat(others...), func(err *field.Error) bool { return said[err.Field] })...)
}
