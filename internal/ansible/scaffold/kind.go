package scaffold

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"
)

// A Kind is a custom resource's type.
type Kind struct {
	Group, Version, Kind, Plural string
	// Playbook runs the role through a playbook.
	Playbook bool
}

var (
	kindName    = regexp.MustCompile(`^[A-Z][A-Za-z0-9]{0,58}$`)
	versionName = regexp.MustCompile(`^v\d+((alpha|beta)\d+)?$`)
	takesES     = regexp.MustCompile(`(s|x|z|ch|sh)$`)
	takesIES    = regexp.MustCompile(`[^aeiou]y$`)
)

// NewKind checks the names as the API server will. An empty plural is guessed.
func NewKind(apiVersion, kind, plural string) (Kind, error) {
	group, version, _ := strings.Cut(apiVersion, "/")
	k := Kind{Group: group, Version: version, Kind: kind, Plural: cmp.Or(plural, guessPlural(strings.ToLower(kind)))}
	switch {
	case len(validation.IsDNS1123Subdomain(group)) > 0 || !strings.Contains(group, ".") || !versionName.MatchString(version):
		return k, fmt.Errorf("--api-version %q: use a domain of yours and a version, as in cache.example.com/v1alpha1", apiVersion)
	case !kindName.MatchString(kind):
		return k, fmt.Errorf("--kind %q: use letters and digits, with a capital first, as in Memcached", kind)
	case len(validation.IsDNS1035Label(k.Plural)) > 0:
		return k, fmt.Errorf("--plural %q: use lower-case letters and digits, as in memcacheds", plural)
	}
	return k, nil
}

func guessPlural(word string) string {
	switch {
	case takesES.MatchString(word):
		return word + "es"
	case takesIES.MatchString(word):
		return word[:len(word)-1] + "ies"
	}
	return word + "s"
}

// Lower names the kind's role and files.
func (k Kind) Lower() string { return strings.ToLower(k.Kind) }

// Manifests is how the names of the CRD and the sample start.
func (k Kind) Manifests() string {
	group, _, _ := strings.Cut(k.Group, ".")
	return "deploy/crds/" + group + "_" + k.Version + "_" + k.Lower()
}

// Quoted writes a name so that YAML reads it as text, also one such as No.
func (Kind) Quoted(name string) (string, error) {
	text, err := yaml.Marshal(name)
	return strings.TrimSpace(string(text)), err
}
