package instance

import (
	"fmt"
	"net"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"majordomo/api/v1alpha2"
)

// maxReferences bounds the requests of one reconcile, and the watches of a supervisor.
const maxReferences = 1000

var specPath = field.NewPath("spec")

func (in *Instance) validate() field.ErrorList {
	spec := &in.Spec
	return slices.Concat(
		in.validateName(),
		in.validatePod(),
		validateService(spec.Service, specPath.Child("service")),
		validateService(spec.SlaveService, specPath.Child("slaveService")),
		apivalidation.ValidateAnnotations(spec.ServiceAccount.Annotations, specPath.Child("serviceAccount", "annotations")),
		in.validateExpose(),
		in.validateNetworkPolicy(),
		in.validateNotifications(),
		in.validateRoles(),
		oneOf(specPath.Child("jenkinsAPISettings", "authorizationStrategy"), spec.JenkinsAPISettings.AuthorizationStrategy,
			v1alpha2.CreateUserStrategy, v1alpha2.ServiceAccountStrategy),
		validateCustomization(spec.ConfigurationAsCode.Customization, specPath.Child("configurationAsCode")),
		validateCustomization(spec.GroovyScripts, specPath.Child("groovyScripts")),
		in.validateSeeds(),
		in.validateHistory(),
		in.validateSidecarBackup(),
		in.validateReferenceNames(),
	)
}

func (in *Instance) validateName() field.ErrorList {
	if len(in.Name) > maxNameLength || len(validation.IsDNS1123Label(in.Name)) > 0 {
		return field.ErrorList{field.Invalid(field.NewPath("metadata", "name"), in.Name,
			fmt.Sprintf("it becomes part of Service names: use at most %d lower-case letters, digits and inner dashes", maxNameLength))}
	}
	return nil
}

func validateService(service v1alpha2.Service, path *field.Path) field.ErrorList {
	errs := slices.Concat(
		oneOf(path.Child("type"), service.Type, corev1.ServiceTypeClusterIP, corev1.ServiceTypeNodePort, corev1.ServiceTypeLoadBalancer),
		invalid(path.Child("port"), service.Port, validation.IsValidPortNum(int(service.Port))),
		validateMetadata(service.Labels, service.Annotations, path),
	)
	if service.NodePort != 0 {
		errs = append(errs, invalid(path.Child("nodePort"), service.NodePort, validation.IsValidPortNum(int(service.NodePort)))...)
	}
	for i, source := range service.LoadBalancerSourceRanges {
		if _, _, err := net.ParseCIDR(strings.TrimSpace(source)); err != nil {
			errs = append(errs, field.Invalid(path.Child("loadBalancerSourceRanges").Index(i), source, "use a range such as 192.0.2.0/24"))
		}
	}
	return errs
}

func validateMetadata(labels, annotations map[string]string, path *field.Path) field.ErrorList {
	return append(metavalidation.ValidateLabels(labels, path.Child("labels")),
		apivalidation.ValidateAnnotations(annotations, path.Child("annotations"))...)
}

func (in *Instance) validateRoles() field.ErrorList {
	var errs field.ErrorList
	for i, role := range in.Spec.Roles {
		path := specPath.Child("roles").Index(i)
		errs = append(errs, slices.Concat(
			oneOf(path.Child("kind"), role.Kind, "Role", "ClusterRole"),
			oneOf(path.Child("apiGroup"), role.APIGroup, rbacv1.GroupName),
			required(path.Child("name"), role.Name, "name the role"))...)
	}
	return errs
}

func validateCustomization(files v1alpha2.Customization, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	if len(secretNames(files)) > 0 && len(files.Configurations) == 0 {
		errs = append(errs, field.Required(path.Child("configurations"),
			"a Secret only supplies values to files: name the ConfigMaps that hold them, or remove the Secret"))
	}
	for i, configMap := range files.Configurations {
		errs = append(errs, required(path.Child("configurations").Index(i).Child("name"), configMap.Name, "name a ConfigMap")...)
	}
	return errs
}

func (in *Instance) validateReferenceNames() field.ErrorList {
	references := in.References()
	if len(references) > maxReferences {
		return field.ErrorList{field.Forbidden(references[maxReferences].Path,
			fmt.Sprintf("the resource names ConfigMaps, Secrets and claims %d times, and the limit is %d: merge some, or use envFrom", len(references), maxReferences))}
	}
	var errs field.ErrorList
	for _, reference := range references {
		if len(validation.IsDNS1123Subdomain(reference.Name)) > 0 {
			errs = append(errs, field.Invalid(reference.Path, reference.Name,
				fmt.Sprintf("no %s can have this name: use lower-case letters, digits, dashes and dots", reference.Kind)))
		}
	}
	return errs
}

func oneOf[T ~string](path *field.Path, value T, allowed ...T) field.ErrorList {
	if slices.Contains(allowed, value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(path, value, allowed)}
}

func required(path *field.Path, value, fix string) field.ErrorList {
	if strings.TrimSpace(value) != "" {
		return nil
	}
	return field.ErrorList{field.Required(path, fix)}
}

func invalid(path *field.Path, value any, complaints []string) field.ErrorList {
	if len(complaints) == 0 {
		return nil
	}
	return field.ErrorList{field.Invalid(path, value, strings.Join(complaints, "; "))}
}
