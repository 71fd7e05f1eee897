package instance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"

	"majordomo/api/v1alpha2"
)

func TestLimitsOfAResource(t *testing.T) {
	seed := func(id string) v1alpha2.SeedJob {
		return v1alpha2.SeedJob{ID: id, RepositoryURL: "u", RepositoryBranch: "b", Targets: "t"}
	}
	hook := &v1alpha2.WebhookChannel{WebHookURLSecretKeySelector: v1alpha2.SecretKeySelector{Secret: v1alpha2.Reference{Name: "s"}, Key: "k"}}
	for message, test := range map[string]struct {
		limit int
		grow  func(*v1alpha2.Jenkins, int)
	}{
		"at most 40 lower-case":  {40, func(j *v1alpha2.Jenkins, n int) { j.Name = strings.Repeat("a", n) }},
		"at most 200 characters": {200, func(j *v1alpha2.Jenkins, n int) { j.Spec.SeedJobs = []v1alpha2.SeedJob{seed(strings.Repeat("a", n))} }},
		"at most 500 items": {500, func(j *v1alpha2.Jenkins, n int) {
			for i := range n {
				j.Spec.SeedJobs = append(j.Spec.SeedJobs, seed(fmt.Sprint(i)))
			}
		}},
		"at most 32 items": {32, func(j *v1alpha2.Jenkins, n int) {
			j.Spec.Notifications = slices.Repeat([]v1alpha2.Notification{{Slack: hook}}, n)
		}},
		"the limit is 1000": {1000, func(j *v1alpha2.Jenkins, n int) {
			j.Spec.GroovyScripts.Configurations = slices.Repeat([]v1alpha2.Reference{{Name: "c"}}, n)
		}},
	} {
		for _, size := range []int{test.limit, test.limit + 1, 50 * test.limit} {
			resource := resourceOf(t, `{}`)
			test.grow(resource, size)
			_, errs := New(resource, Platform{})
			if size <= test.limit && len(errs) > 0 || size > test.limit && (len(errs) != 1 || !strings.Contains(errs[0].Detail, message)) {
				t.Errorf("%s, with %d: %.300s", message, size, fmt.Sprint(errs))
			}
		}
	}
}

func TestEveryFaultOfALongListIsFound(t *testing.T) {
	resource := resourceOf(t, `{}`)
	resource.Spec.Roles = make([]rbacv1.RoleRef, 30_000) // about what fits in a resource
	if _, errs := New(resource, Platform{}); len(errs) != 2*len(resource.Spec.Roles) {
		t.Errorf("%d faults", len(errs))
	}
}

func TestFilesOverTheLimitAreRefusedBeforeTheyAreCopied(t *testing.T) {
	configMaps := ConfigMaps{"c": {"a.yaml": strings.Repeat("x", 1<<20-100)}}
	for count, refused := range map[int]bool{16: false, 17: true, maxReferences: true} {
		in := read(t, `{}`)
		in.Spec.ConfigurationAsCode.Configurations = slices.Repeat([]v1alpha2.Reference{{Name: "c"}}, count)
		b, errs := in.Bundle(configMaps)
		if refused != strings.Contains(fmt.Sprint(errs), "limit of 16 MiB") || refused != (len(b.CasC.Files) == 0) {
			t.Errorf("%d MiB: %d files, %v", count, len(b.CasC.Files), errs)
		}
	}
}
