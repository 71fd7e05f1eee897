package instance

import (
	"fmt"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
)

func (in *Instance) validatePod() field.ErrorList {
	master := &in.Spec.Master
	errs := validateMetadata(master.Labels, master.Annotations, masterPath)
	for _, key := range ownPodAnnotations {
		if _, set := master.Annotations[key]; set {
			errs = append(errs, field.Forbidden(masterPath.Child("annotations").Key(key), "this annotation is set for you: remove it"))
		}
	}
	if *master.TerminationGracePeriodSeconds < 0 {
		errs = append(errs, field.Invalid(masterPath.Child("terminationGracePeriodSeconds"), *master.TerminationGracePeriodSeconds, "use 0 or more"))
	}
	if master.Persistence != nil && master.HomeSizeLimit != nil {
		errs = append(errs, field.Forbidden(masterPath.Child("homeSizeLimit"), "the home is on a claim: set persistence.size instead"))
	} else if size := master.HomeSizeLimit; size != nil && !size.IsZero() { // zero is no limit
		errs = append(errs, validateSize(size, masterPath.Child("homeSizeLimit"))...)
	}

	volumes := map[string]bool{}
	for _, volume := range ownVolumes {
		volumes[volume] = true
	}
	for i, volume := range master.Volumes {
		at := masterPath.Child("volumes").Index(i).Child("name")
		errs = append(errs, invalid(at, volume.Name, validation.IsDNS1123Label(volume.Name))...)
		switch {
		case volume.Name == homeVolume:
			errs = append(errs, field.Invalid(at, volume.Name, "this name is reserved: to keep the home on a claim, set spec.master.persistence"))
		case volumes[volume.Name] || volume.Name == historyVolume:
			errs = append(errs, field.Invalid(at, volume.Name, "this name is reserved or used twice: choose another"))
		}
		volumes[volume.Name] = true
	}

	names := map[string]bool{installContainer: true}
	for at, container := range in.containers() {
		if names[container.Name] {
			errs = append(errs, field.Invalid(at.Child("name"), container.Name, "this name is reserved or used twice: choose another"))
		}
		names[container.Name] = true
		errs = append(errs, validateContainer(container, volumes, at)...)
	}
	return append(errs, in.validateMaster()...)
}

// containers yields each container with its place in the resource as the user wrote it.
func (in *Instance) containers() iter.Seq2[*field.Path, *v1alpha2.Container] {
	return func(yield func(*field.Path, *v1alpha2.Container) bool) {
		for i := range in.Spec.Master.Containers {
			if !yield(in.containerPath(i), &in.Spec.Master.Containers[i]) {
				return
			}
		}
		for i := range in.Spec.Master.InitContainers {
			if !yield(masterPath.Child("initContainers").Index(i), &in.Spec.Master.InitContainers[i]) {
				return
			}
		}
	}
}

func (in *Instance) containerPath(i int) *field.Path {
	switch {
	case !in.impliedMaster:
		return masterPath.Child("containers").Index(i)
	case i == 0:
		return masterPath
	default:
		return masterPath.Child("containers").Index(i - 1)
	}
}

func validateContainer(container *v1alpha2.Container, volumes map[string]bool, at *field.Path) field.ErrorList {
	errs := slices.Concat(
		invalid(at.Child("name"), container.Name, validation.IsDNS1123Label(container.Name)),
		validateImage(container.Image, at.Child("image")),
		validateResources(container.Resources, at.Child("resources")),
	)
	if container.ImagePullPolicy != "" {
		errs = append(errs, oneOf(at.Child("imagePullPolicy"), container.ImagePullPolicy, corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever)...)
	}
	for i, mount := range container.VolumeMounts {
		mountPath := at.Child("volumeMounts").Index(i)
		errs = append(errs, required(mountPath.Child("mountPath"), mount.MountPath, "say where to mount the volume")...)
		if !volumes[mount.Name] {
			errs = append(errs, field.Invalid(mountPath.Child("name"), mount.Name, "no volume has this name: add it to spec.master.volumes"))
		}
	}
	return errs
}

func validateImage(image string, at *field.Path) field.ErrorList {
	if _, err := name.ParseReference(image); err != nil {
		return field.ErrorList{field.Invalid(at, image, "use an image name such as "+defaultImage)}
	}
	return nil
}

func validateResources(resources corev1.ResourceRequirements, at *field.Path) field.ErrorList {
	var errs field.ErrorList
	for _, kind := range slices.Sorted(maps.Keys(resources.Requests)) {
		request := resources.Requests[kind]
		if limit, limited := resources.Limits[kind]; limited && request.Cmp(limit) > 0 {
			errs = append(errs, field.Invalid(at.Child("requests", string(kind)), request.String(),
				fmt.Sprintf("it is over the limit of %s: lower it, or raise the limit", limit.String())))
		}
	}
	return errs
}

// validateMaster checks that jenkins-master leaves the supervisor its variables, paths and ports.
func (in *Instance) validateMaster() field.ErrorList {
	var errs field.ErrorList
	master, at := in.Master(), in.containerPath(0)
	for i, variable := range master.Env {
		errs = append(errs, in.validateVariable(variable, at.Child("env").Index(i))...)
	}
	for i, mount := range master.VolumeMounts {
		clean := path.Clean(mount.MountPath)
		switch mountPath := at.Child("volumeMounts").Index(i).Child("mountPath"); {
		case clean == in.home():
			errs = append(errs, field.Invalid(mountPath, mount.MountPath, "this is the Jenkins home: to keep it on a claim, set spec.master.persistence"))
		case clean == bundle.HistoryDir || slices.ContainsFunc(ownMounts, func(m corev1.VolumeMount) bool { return m.MountPath == clean }):
			errs = append(errs, field.Invalid(mountPath, mount.MountPath, "this path is reserved: choose another"))
		}
	}
	for containerPath, container := range in.containers() {
		for i, port := range container.Ports {
			if port.ContainerPort >= bundle.ControlPort && port.ContainerPort <= bundle.ProbePort {
				errs = append(errs, field.Invalid(containerPath.Child("ports").Index(i).Child("containerPort"), port.ContainerPort,
					fmt.Sprintf("the supervisor uses ports %d to %d: choose another", bundle.ControlPort, bundle.ProbePort)))
			}
		}
	}
	return errs
}

func (in *Instance) validateVariable(variable corev1.EnvVar, at *field.Path) field.ErrorList {
	switch {
	case slices.ContainsFunc(in.ownEnv(true), func(own corev1.EnvVar) bool { return own.Name == variable.Name }),
		variable.Name == "SECRETS" && len(secretNames(in.Spec.ConfigurationAsCode.Customization)) > 0:
		return field.ErrorList{field.Invalid(at.Child("name"), variable.Name, "this variable is set for you: remove it")}
	case variable.Name == "JENKINS_HOME" && (!path.IsAbs(variable.Value) || path.Clean(variable.Value) == "/"):
		return field.ErrorList{field.Invalid(at.Child("value"), variable.Value, "JENKINS_HOME must be an absolute path, written here")}
	case variable.Name == "JAVA_OPTS" && variable.ValueFrom == nil:
		missing := slices.DeleteFunc([]string{noWizardFlag, headlessFlag}, func(flag string) bool { return strings.Contains(variable.Value, flag) })
		if len(missing) > 0 {
			return field.ErrorList{field.Invalid(at.Child("value"), field.OmitValueType{}, "add "+strings.Join(missing, " ")+" to JAVA_OPTS")}
		}
	}
	return nil
}
