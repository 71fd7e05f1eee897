package instance

import (
	"net"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"majordomo/api/v1alpha2"
)

// routablePrefix is what all three kinds accept, and none reads as a pattern.
var routablePrefix = regexp.MustCompile(`^(/[\w.~-]+)+$`)

func (in *Instance) validateExpose() field.ErrorList {
	expose, at := in.Spec.Expose, specPath.Child("expose")
	if expose == nil {
		return nil
	}
	errs := slices.Concat(
		in.validateHost(at.Child("host")),
		oneOf(at.Child("kind"), expose.Kind, v1alpha2.IngressKind, v1alpha2.HTTPRouteKind, v1alpha2.RouteKind),
		oneOf(at.Child("scheme"), expose.Scheme, "http", "https"),
		apivalidation.ValidateAnnotations(expose.Annotations, at.Child("annotations")),
	)
	if in.Prefix != "" && (!routablePrefix.MatchString(in.Prefix) || path.Clean(in.Prefix) != in.Prefix) {
		errs = append(errs, field.Invalid(at, in.Prefix, "the --prefix in JENKINS_OPTS cannot be routed: use a path such as /ci, of letters, digits and -._~"))
	}
	onlyFor := func(kind, name string) {
		if expose.Kind != kind {
			errs = append(errs, field.Forbidden(at.Child(name), "only kind "+kind+" has this, and the kind is "+expose.Kind+": remove it, or change the kind"))
		}
	}
	if expose.IngressClassName != nil {
		onlyFor(v1alpha2.IngressKind, "ingressClassName")
		errs = append(errs, objectName(at.Child("ingressClassName"), *expose.IngressClassName)...)
	}
	if expose.TLSSecretName != "" {
		onlyFor(v1alpha2.IngressKind, "tlsSecretName")
		errs = append(errs, objectName(at.Child("tlsSecretName"), expose.TLSSecretName)...)
	}
	if expose.Gateway != nil {
		onlyFor(v1alpha2.HTTPRouteKind, "gateway")
		errs = append(errs, validateGateway(expose.Gateway, at.Child("gateway"))...)
	} else if expose.Kind == v1alpha2.HTTPRouteKind {
		errs = append(errs, field.Required(at.Child("gateway"), "name the Gateway that the HTTPRoute attaches to"))
	}
	return errs
}

func (in *Instance) validateHost(at *field.Path) field.ErrorList {
	host, name := in.Spec.Expose.Host, in.hostName()
	_, portErr := strconv.ParseUint(strings.TrimPrefix(host, name+":"), 10, 16)
	var fix string
	switch {
	case host == "":
		return required(at, host, "give the public host name, such as ci.example.com")
	case strings.Contains(host, "://"):
		fix = "give the host name alone; the scheme goes in spec.expose.scheme"
	case strings.Contains(host, "/"):
		fix = "give the host name alone; for a path, put --prefix=/PATH in the variable JENKINS_OPTS"
	case net.ParseIP(name) != nil:
		fix = "routing needs a host name; to publish an address, set spec.service.type instead"
	case len(validation.IsDNS1123Subdomain(name)) > 0 || (host != name && portErr != nil):
		fix = "use one host name, such as ci.example.com or ci.example.com:8443, in ASCII"
	default:
		return nil
	}
	return field.ErrorList{field.Invalid(at, host, fix)}
}

func validateGateway(gateway *v1alpha2.Gateway, at *field.Path) field.ErrorList {
	errs := objectName(at.Child("name"), gateway.Name)
	if gateway.Namespace != "" {
		errs = append(errs, invalid(at.Child("namespace"), gateway.Namespace, validation.IsDNS1123Label(gateway.Namespace))...)
	}
	if gateway.SectionName != "" {
		errs = append(errs, objectName(at.Child("sectionName"), gateway.SectionName)...)
	}
	return errs
}

func objectName(at *field.Path, name string) field.ErrorList {
	if len(validation.IsDNS1123Subdomain(name)) == 0 {
		return nil
	}
	return field.ErrorList{field.Invalid(at, name, "use a name of lower-case letters, digits, dashes and dots")}
}

func (in *Instance) validateNetworkPolicy() field.ErrorList {
	if in.Spec.NetworkPolicy == nil {
		return nil
	}
	var errs field.ErrorList
	for i, peer := range in.Spec.NetworkPolicy.From {
		at := specPath.Child("networkPolicy", "from").Index(i)
		if selects := peer.PodSelector != nil || peer.NamespaceSelector != nil; selects == (peer.IPBlock != nil) {
			errs = append(errs, field.Invalid(at, field.OmitValueType{}, "set either ipBlock, or one or both of namespaceSelector and podSelector"))
		}
		var strict metavalidation.LabelSelectorValidationOptions
		errs = append(errs, slices.Concat(
			metavalidation.ValidateLabelSelector(peer.PodSelector, strict, at.Child("podSelector")),
			metavalidation.ValidateLabelSelector(peer.NamespaceSelector, strict, at.Child("namespaceSelector")),
			validateIPBlock(peer.IPBlock, at.Child("ipBlock")))...)
	}
	return errs
}

func validateIPBlock(block *networkingv1.IPBlock, at *field.Path) field.ErrorList {
	if block == nil {
		return nil
	}
	whole, err := netip.ParsePrefix(block.CIDR)
	if err != nil {
		return field.ErrorList{field.Invalid(at.Child("cidr"), block.CIDR, "use a range such as 192.0.2.0/24")}
	}
	var errs field.ErrorList
	for i, text := range block.Except {
		if part, err := netip.ParsePrefix(text); err != nil || !whole.Contains(part.Addr()) || part.Bits() <= whole.Bits() {
			errs = append(errs, field.Invalid(at.Child("except").Index(i), text, "use a smaller range inside "+block.CIDR))
		}
	}
	return errs
}
