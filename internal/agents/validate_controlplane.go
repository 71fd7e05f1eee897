package agents

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"majordomo/api/v1alpha2"
)

const (
	minMillicores = 50
	minMebibytes  = 128
	// Past this, a bare number is surely millicores that lost their unit.
	maxCores     = 49
	relaxedRatio = "cpln/relaxMemoryToCpuRatio"
	// The service takes 50 tags, and some are ours.
	maxTags = 45
)

var (
	controlPlaneName = regexp.MustCompile(`^[a-z][-a-z0-9]{0,62}[a-z0-9]$`)
	variableName     = regexp.MustCompile(`^[-._a-zA-Z][-._a-zA-Z0-9]{0,119}$`)
)

// WorkloadSize is the CPU and memory of a Control Plane agent, rounded up to whole units.
func WorkloadSize(spec *v1alpha2.ControlPlaneAgents) (millicores, mebibytes int64) {
	cpu := ptr.Deref(spec.CPU, resource.MustParse("200m"))
	memory := ptr.Deref(spec.Memory, resource.MustParse("512Mi"))
	return cpu.MilliValue(), ceilDiv(memory.Value(), 1<<20)
}

func ceilDiv(a, b int64) int64 { return (a + b - 1) / b }

func (f *findings) controlPlane(at *field.Path, spec *v1alpha2.ControlPlaneAgents, standalone bool) {
	f.controlPlaneName(at.Child("org"), spec.Org)
	f.controlPlaneName(at.Child("gvc"), spec.GVC)
	if spec.Location != "" {
		f.controlPlaneName(at.Child("location"), spec.Location)
	}
	if spec.Identity != "" {
		f.controlPlaneName(at.Child("identity"), spec.Identity)
	}
	f.secret(at.Child("apiKey"), &spec.APIKey, standalone)
	f.address(at.Child("jenkinsURL"), spec.JenkinsURL)
	f.workloadSize(at, spec)
	if spec.VolumeSet != nil {
		f.volumeSet(at.Child("volumeSet"), spec.VolumeSet)
	}
	if !slices.Contains([]string{"", v1alpha2.AgentSecretReference, v1alpha2.AgentSecretInline}, spec.AgentSecret) {
		f.invalid(at.Child("agentSecret"), spec.AgentSecret, "use Reference or Inline")
	}
	f.workloadEnv(at.Child("env"), spec.Env)
	if len(spec.Tags) > maxTags {
		f.invalid(at.Child("tags"), len(spec.Tags), "keep at most %d tags", maxTags)
	}
	if _, protected := spec.Tags["cpln/protected"]; protected {
		f.forbidden(at.Child("tags").Key("cpln/protected"), "agents could never be removed; remove this tag")
	}
}

func (f *findings) controlPlaneName(at *field.Path, name string) {
	if name == "" {
		f.required(at, "give the name; majordomo agents check lists those that the key can see")
	} else if !controlPlaneName.MatchString(name) {
		f.invalid(at, name, "Control Plane names have 2 to 64 lower-case letters, digits and hyphens, and start with a letter; majordomo agents check lists them")
	}
}

func (f *findings) workloadSize(at *field.Path, spec *v1alpha2.ControlPlaneAgents) {
	// Exact arithmetic on a quantity such as 1e999999999 would not end.
	before := len(f.list)
	if cpu := spec.CPU; cpu != nil && cpu.AsApproximateFloat64() > maxCores {
		f.invalid(at.Child("cpu"), cpu.String(), "a number without a unit counts whole cores; for millicores write %.6gm", cpu.AsApproximateFloat64())
	} else if cpu != nil && cpu.AsApproximateFloat64()*1000 < minMillicores {
		f.invalid(at.Child("cpu"), cpu.String(), "use at least %dm; 200m is the default", minMillicores)
	}
	if memory := spec.Memory; memory != nil && (memory.AsApproximateFloat64() < minMebibytes<<20 || memory.AsApproximateFloat64() > 1<<40) {
		f.invalid(at.Child("memory"), memory.String(), "use at least %dMi and at most 1Ti, with the unit; 512Mi is the default", minMebibytes)
	}
	if len(f.list) > before {
		return
	}
	ratio := int64(8)
	if spec.Tags[relaxedRatio] == "true" {
		ratio = 32
	}
	if millicores, mebibytes := WorkloadSize(spec); mebibytes > ratio*millicores {
		f.invalid(at.Child("memory"), resource.NewQuantity(mebibytes<<20, resource.BinarySI).String(),
			"Control Plane allows %dMi for each 1m of CPU; raise cpu to %dm, or lower memory to %dMi", ratio, ceilDiv(mebibytes, ratio), ratio*millicores)
	}
}

func (f *findings) volumeSet(at *field.Path, mount *v1alpha2.VolumeSetMount) {
	f.controlPlaneName(at.Child("name"), mount.Name)
	switch {
	case mount.Path == "":
		f.required(at.Child("path"), "say where the volume set appears in the agent, such as /cache")
	case !path.IsAbs(mount.Path):
		f.invalid(at.Child("path"), mount.Path, "use an absolute path, such as /cache")
	case slices.Contains([]string{"/", "/dev", "/dev/log", "/tmp", "/var", "/var/log"}, path.Clean(mount.Path)):
		f.invalid(at.Child("path"), mount.Path, "Control Plane reserves this path; use another, such as /cache")
	}
}

func (f *findings) workloadEnv(at *field.Path, env map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		switch {
		case slices.Contains(reservedVariables, name):
			f.forbidden(at.Key(name), "%s is set for each agent; remove it (Jenkins' address is controlPlane.jenkinsURL)", name)
		case strings.HasPrefix(name, "CPLN_"), name == "K_SERVICE", name == "K_REVISION", name == "K_CONFIGURATION":
			f.forbidden(at.Key(name), "Control Plane reserves this name; use another")
		case !variableName.MatchString(name):
			f.invalid(at.Key(name), name, "use at most 120 letters, digits and underscores, not starting with a digit")
		case len(env[name]) > 4096:
			f.invalid(at.Key(name), field.OmitValueType{}, "Control Plane takes at most 4096 characters; keep the value in a secret and write cpln://secret/NAME")
		}
	}
}
