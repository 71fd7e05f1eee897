package instance

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"majordomo/api/v1alpha2"
)

var masterPath = field.NewPath("spec", "master")

// Commands that versions of the Jenkins Operator wrote into resources. They mean "the default".
var storedCommands = []string{
	"/var/jenkins/scripts/init.sh && exec /usr/bin/tini -s -- /usr/local/bin/jenkins.sh",
	"/var/jenkins/scripts/init.sh && exec /sbin/tini -s -- /usr/local/bin/jenkins.sh",
	"/var/jenkins/scripts/init.sh && /sbin/tini -s -- /usr/local/bin/jenkins.sh",
}

// storedJavaOpts was written into resources too, and today's JVMs refuse it.
const storedJavaOpts = "-XX:+UnlockExperimentalVMOptions -XX:+UseCGroupMemoryLimitForHeap -XX:MaxRAMFraction=1 " +
	"-Djenkins.install.runSetupWizard=false -Djava.awt.headless=true"

// foldOlderShapes gives the spec today's shape, with jenkins-master as the first container.
func (in *Instance) foldOlderShapes() field.ErrorList {
	master := &in.Spec.Master
	master.Annotations = merged(master.MasterAnnotations, master.Annotations)
	master.MasterAnnotations = nil

	var errs field.ErrorList
	hasShorthand := !reflect.ValueOf(master.ContainerSettings).IsZero()
	position := slices.IndexFunc(master.Containers, func(c v1alpha2.Container) bool { return c.Name == MasterContainer })
	if position > 0 || (position < 0 && len(master.Containers) > 0 && !hasShorthand) {
		errs = append(errs, field.Invalid(masterPath.Child("containers").Index(0).Child("name"), master.Containers[0].Name,
			"the first container runs Jenkins: name it "+MasterContainer+", and list sidecars after it"))
	}
	// In spite of that error too: a stored spec has lost a shorthand that was only an empty list.
	if position < 0 {
		master.Containers = slices.Insert(master.Containers, 0, v1alpha2.Container{Name: MasterContainer})
		in.impliedMaster = true
	}

	first := in.Master()
	if hasShorthand {
		first.ContainerSettings = overlay(master.ContainerSettings, first.ContainerSettings)
	}
	master.ContainerSettings = v1alpha2.ContainerSettings{}
	dropStoredDefaults(first)
	return errs
}

func overlay(under, over v1alpha2.ContainerSettings) v1alpha2.ContainerSettings {
	fields := map[string]json.RawMessage{}
	var result v1alpha2.ContainerSettings
	convert(under, &fields)
	convert(over, &fields)
	convert(fields, &result)
	return result
}

// convert copies between two forms of the same JSON.
func convert(from, to any) {
	encoded, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(encoded, to)
	}
	if err != nil {
		panic(err) // API types always survive the round trip
	}
}

func dropStoredDefaults(container *v1alpha2.Container) {
	if command := container.Command; len(command) == 3 && command[0] == "bash" && command[1] == "-c" &&
		slices.Contains(storedCommands, command[2]) {
		container.Command = nil
	}
	container.Env = slices.DeleteFunc(container.Env, func(variable corev1.EnvVar) bool {
		return variable.Name == "JAVA_OPTS" && (variable.Value == storedJavaOpts || variable.Value == defaultJavaOpts)
	})
	if lifecycle := container.Lifecycle; lifecycle != nil && *lifecycle == (corev1.Lifecycle{}) {
		container.Lifecycle = nil
	}
	// A probe of /login would delay readiness, and kill the container when only its JVM restarts.
	for _, probe := range []**corev1.Probe{&container.LivenessProbe, &container.ReadinessProbe} {
		if *probe != nil && (*probe).HTTPGet != nil && strings.HasSuffix("/"+(*probe).HTTPGet.Path, "/login") {
			*probe = nil
		}
	}
}

// merged joins maps; later ones win. It is nil if they are all empty.
func merged(layers ...map[string]string) map[string]string {
	result := map[string]string{}
	for _, layer := range layers {
		maps.Copy(result, layer)
	}
	if len(result) == 0 {
		return nil
	}
	return result
}
