package instance

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"majordomo/api/v1alpha2"
)

func (in *Instance) validateHistory() field.ErrorList {
	history, path := in.Spec.History, specPath.Child("history")
	errs := append(validateClaim(history.Volume, path.Child("volume")), validateClaim(in.Spec.Master.Persistence, masterPath.Child("persistence"))...)
	if claim := in.historyClaim(); claim != "" && claim == in.homeClaim() {
		errs = append(errs, field.Invalid(path.Child("volume", "claimName"), claim, "this claim holds the home: name another, or remove the field"))
	}
	if s3 := history.S3; s3 != nil {
		errs = append(errs, required(path.Child("s3", "bucket"), s3.Bucket, "name the bucket")...)
		if history.Volume != nil {
			errs = append(errs, field.Forbidden(path.Child("volume"), "the store has one place: remove either volume or s3"))
		}
		if s3.Endpoint != "" && !isHTTPURL(s3.Endpoint) {
			errs = append(errs, field.Invalid(path.Child("s3", "endpoint"), s3.Endpoint, "use a URL that begins with https:// or http://"))
		}
	}
	if history.VerifyInterval.Duration < time.Minute {
		errs = append(errs, field.Invalid(path.Child("verifyInterval"), history.VerifyInterval.Duration.String(), "use 1m or more"))
	}
	if deadline := in.Spec.ProgressDeadline.Duration; deadline < 10*time.Second {
		errs = append(errs, field.Invalid(specPath.Child("progressDeadline"), deadline.String(), "use 10s or more, or every changed pod is rolled back"))
	}
	if history.RestoreFrom != "" {
		namespace, name, _ := strings.Cut(history.RestoreFrom, "/")
		if len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Label(name)) > 0 {
			errs = append(errs, field.Invalid(path.Child("restoreFrom"), history.RestoreFrom, "write it as namespace/name"))
		}
	}
	return errs
}

func validateClaim(claim *v1alpha2.Claim, path *field.Path) field.ErrorList {
	switch {
	case claim == nil:
	case claim.ClaimName != "" && (claim.Size != nil || claim.StorageClassName != nil):
		return field.ErrorList{field.Forbidden(path.Child("claimName"), "an existing claim has its own size and class: remove those, or claimName")}
	case claim.Size != nil:
		return validateSize(claim.Size, path.Child("size"))
	}
	return nil
}

func validateSize(size *resource.Quantity, path *field.Path) field.ErrorList {
	if size.CmpInt64(1<<20) < 0 {
		return field.ErrorList{field.Invalid(path, size.String(), "this is a number of bytes: give a unit, as in 10Gi")}
	}
	return nil
}

func (in *Instance) validateSidecarBackup() field.ErrorList {
	backup, restore := in.Spec.Backup, in.Spec.Restore
	if backup.ContainerName == "" && restore.ContainerName == "" {
		return nil
	}
	return append(in.validateSidecarCommand(backup.ContainerName, backup.Action, specPath.Child("backup")),
		in.validateSidecarCommand(restore.ContainerName, restore.Action, specPath.Child("restore"))...)
}

func (in *Instance) validateSidecarCommand(container string, action v1alpha2.Handler, path *field.Path) field.ErrorList {
	if container == "" {
		return field.ErrorList{field.Required(path.Child("containerName"), "set both backup and restore, or neither to use the snapshot store")}
	}
	var errs field.ErrorList
	if !slices.ContainsFunc(in.Spec.Master.Containers, func(c v1alpha2.Container) bool { return c.Name == container }) {
		errs = append(errs, field.Invalid(path.Child("containerName"), container, "no container has this name: add it to spec.master.containers"))
	}
	if action.Exec == nil || len(action.Exec.Command) == 0 {
		errs = append(errs, field.Required(path.Child("action", "exec", "command"), "give the command to run in the container"))
	}
	return errs
}
