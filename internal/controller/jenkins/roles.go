package jenkins

import (
	"context"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
	"majordomo/internal/instance"
)

// checkRoles keeps spec.roles from the manager's own rights. The API server would let the manager
// bind any role that it holds itself, its own included.
func (p *pass) checkRoles(ctx context.Context, in *instance.Instance) error {
	for i, reference := range in.Spec.Roles {
		name := reference.Kind + "/" + reference.Name
		if name == "ClusterRole/view" || slices.Contains(p.BindableRoles, name) {
			continue
		}
		refused := stalled("RoleNotAllowed", "spec.roles[%d]: %s could give Jenkins the manager's rights: name a narrower Role, "+
			"or have an administrator add it to the manager's --bindable-roles", i, name)
		if reference.Kind != "Role" {
			return refused
		}
		var role rbacv1.Role
		if found, err := p.findAnywhere(ctx, reference.Name, &role); err != nil {
			return err
		} else if !found {
			p.lookAgain(recheck)
			return stalled(bundle.ReferenceMissing, "Role %s does not exist: create it, or correct spec.roles[%d].name", reference.Name, i)
		}
		if slices.ContainsFunc(role.Rules, grantsManagerRight) {
			return refused
		}
	}
	return nil
}

// grantsManagerRight reports whether a rule can write what decides rights or steers the manager.
func grantsManagerRight(rule rbacv1.PolicyRule) bool {
	anyOf := func(values []string, wanted ...string) bool {
		return slices.ContainsFunc(values, func(value string) bool { return value == "*" || slices.Contains(wanted, value) })
	}
	writes := slices.ContainsFunc(rule.Verbs, func(verb string) bool { return verb != "get" && verb != "list" && verb != "watch" })
	return writes && (anyOf(rule.APIGroups, rbacv1.GroupName, v1alpha2.GroupVersion.Group, "coordination.k8s.io", "admissionregistration.k8s.io") ||
		anyOf(rule.APIGroups, "") && anyOf(rule.Resources, "serviceaccounts", "serviceaccounts/token"))
}
