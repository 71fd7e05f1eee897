package cpln

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

type workloadSpec struct {
	Type           string
	IdentityLink   string
	Containers     []containerSpec
	DefaultOptions options
	LocalOptions   []options
	FirewallConfig struct {
		External struct{ OutboundAllowCIDR []string }
	}
	RolloutOptions  struct{ TerminationGracePeriodSeconds int }
	SecurityOptions struct{ RunAsUser, FilesystemGroupID *int }
}

type options struct {
	Location    string
	Suspend     bool
	Autoscaling struct {
		Metric   string
		MinScale *int
	}
}

type containerSpec struct {
	Name, Image string
	CPU, Memory resource.Quantity
	Env         []struct{ Name, Value string }
	Volumes     []struct{ URI, Path string }
}

var (
	validName         = regexp.MustCompile(`^[a-z][-a-z0-9]{0,62}[a-z0-9]$`)
	reservedContainer = regexp.MustCompile(`^(cpln-.*|debugger-.*|istio-proxy|istio-validation|queue-proxy)$`)
	reservedVariable  = regexp.MustCompile(`^(CPLN_.*|K_SERVICE|K_REVISION|K_CONFIGURATION)$`)
)

// broken is an error if a rule is not kept.
func broken(kept bool, format string, args ...any) error {
	if kept {
		return nil
	}
	return fmt.Errorf(format, args...)
}

func (s *Server) validate(collection, name string, body fields, encoded []byte) error {
	kind := path.Base(collection)
	common := decode[struct {
		Description string
		Tags        fields
		Spec        workloadSpec
	}](encoded)
	err := errors.Join(
		s.Schemas.validate(kind, body),
		broken(validName.MatchString(name), "name %q is not valid", name),
		broken(len(common.Description) <= 250, "description is too long"),
		broken(len(common.Tags) <= 50, "there are too many tags"),
	)
	if kind != "workload" {
		return err
	}
	spec, scaling := common.Spec, common.Spec.DefaultOptions.Autoscaling
	validID := func(id *int) bool { return id == nil || *id >= 1 && *id <= 65534 }
	err = errors.Join(err,
		broken(len(name) <= 49 && !strings.HasSuffix(name, "-headless"), "name %q is not valid for a workload", name),
		broken(len(spec.Containers) >= 1 && len(spec.Containers) <= 8, "a workload has 1 to 8 containers"),
		broken(spec.Type != "standard" || scaling.Metric != "concurrency" && (scaling.MinScale == nil || *scaling.MinScale > 0), "a standard workload cannot scale this way"),
		broken(spec.RolloutOptions.TerminationGracePeriodSeconds <= 900, "the grace period is too long"),
		broken(validID(spec.SecurityOptions.RunAsUser) && validID(spec.SecurityOptions.FilesystemGroupID), "user and group are 1 to 65534"),
	)
	ratio := int64(8)
	if fmt.Sprint(common.Tags["cpln/relaxMemoryToCpuRatio"]) == "true" {
		ratio = 32
	}
	for i, container := range spec.Containers {
		repeated := slices.ContainsFunc(spec.Containers[:i], func(c containerSpec) bool { return c.Name == container.Name })
		err = errors.Join(err, broken(!repeated, "container names must differ"), container.validate(ratio), s.validateVolumes(path.Dir(collection), container))
	}
	return err
}

func (c containerSpec) validate(ratio int64) error {
	millicores, mebibytes := c.CPU.MilliValue(), c.Memory.Value()>>20
	err := errors.Join(
		broken(validName.MatchString(c.Name) && !reservedContainer.MatchString(c.Name), "container name %q is not valid", c.Name),
		broken(millicores >= 25 && mebibytes >= 32, "a container has at least 25m and 32Mi"),
		broken(mebibytes <= ratio*millicores, "the ratio of memory to CPU is above %d", ratio),
	)
	for _, env := range c.Env {
		err = errors.Join(err, broken(len(env.Name) <= 120 && len(env.Value) <= 4096 && !reservedVariable.MatchString(env.Name), "variable %s is not valid", env.Name))
	}
	return err
}

func (s *Server) validateVolumes(gvc string, container containerSpec) error {
	err := broken(len(container.Volumes) <= 15, "there are too many volumes")
	for i, volume := range container.Volumes {
		err = errors.Join(err, broken(!slices.Contains([]string{"/dev", "/dev/log", "/tmp", "/var", "/var/log"}, volume.Path), "path %s is reserved", volume.Path))
		for j, other := range container.Volumes {
			err = errors.Join(err, broken(i == j || !strings.HasPrefix(volume.Path+"/", other.Path+"/"), "volume paths overlap"))
		}
		if name, ok := strings.CutPrefix(volume.URI, "cpln://volumeset/"); ok {
			set := s.find(gvc + "/volumeset/" + name)
			shared := set != nil && decode[struct {
				Spec struct{ FileSystemType string }
			}](set.encoded).Spec.FileSystemType == "shared"
			err = errors.Join(err, broken(shared, "a standard workload mounts only shared volume sets"))
		}
	}
	return err
}
