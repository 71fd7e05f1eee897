//go:build unix

package agents_test

import (
	"fmt"
	"testing"
	"time"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bridge"
	"majordomo/test/cpln"
	"majordomo/test/harness"
	"majordomo/test/machine"
)

// One Jenkins serves all the steps, since a boot costs more than all of them.
func TestPoolsOfAManagedJenkins(t *testing.T) {
	slow := machine.Setting("MAJORDOMO_SLOW") != ""
	setups := []setup{"managed-pods", "managed-workloads", "standalone-pods"}
	if slow {
		setups = append(setups, "standalone-workloads") // test/standalone has it too
	}
	w := newWorld(t, setups)
	for _, s := range setups {
		w.run(string(s)+" serves labels, expressions and unlabelled jobs", func(w world) { buildsRunInTheRightPool(w, s) })
	}
	w.run("the Kubernetes plugin works alongside, without a pool's key", kubernetesPluginWorks)

	agents := map[setup]string{}
	w.run("Pipelines start in every pool", func(w world) { startSurvivors(w, agents) })
	w.run("a build that is silent for five minutes is left alone", func(w world) {
		if !slow {
			w.Skip("set MAJORDOMO_SLOW=1 for six more minutes; internal/agents tests this rule on a virtual clock")
		}
		silentBuildsAreLeftAlone(w)
	})
	w.run("Pipelines outlast their Jenkins pod, and one its pool", func(w world) { pipelinesOutlastJenkins(w, agents) })
	w.run("builds end when their agents do", func(w world) { buildsEndWithTheirAgents(w, agents) })
}

func buildsRunInTheRightPool(w world, s setup) {
	w.serve(s)
	name := string(s)
	labels := map[string]string{name + "-label": name, name + "-expression": "any && (windows || " + name + ")", name + "-unlabelled": ""}
	// The first block keeps the agent from idling out between the builds.
	w.pipeline(name, fmt.Sprintf(`node('%s') { node('%s') { sh '%s' }; node { sh '%[3]s' }; sh '%s' }`, name, labels[name+"-expression"], announce, held))
	for job, label := range labels {
		w.freestyle(job, label, announce)
	}
	for job := range labels {
		w.wantPool(job, s, 1)
		w.ends(job, "SUCCESS", "")
	}
	w.release(name, w.wantPool(name, s, 3))
	w.ends(name, "SUCCESS", "")
	w.awaitNoAgents()
}

func kubernetesPluginWorks(w world) {
	w.pipeline("plugin", fmt.Sprintf(`podTemplate { node(POD_LABEL) { sh '%s' } }`, announce))
	w.wantPool("plugin", "plugin", 1)
	w.ends("plugin", "SUCCESS", "")
	w.pipeline("prying", `podTemplate(volumes: [secretVolume(secretName: 'cpln', mountPath: '/key')]) { node(POD_LABEL) { } }`)
	w.ends("prying", "FAILURE|ABORTED", "Secret cpln")
}

const singleUse setup = "single-use"

func startSurvivors(w world, agents map[setup]string) {
	w.ns.Apply(poolText(string(singleUse), "jenkins: {name: ci}, labels: [single-use], "+smallPod))
	for _, s := range append([]setup{singleUse}, w.setups...) {
		w.pipeline("survivor-"+string(s), fmt.Sprintf(`node('%s') { sh '%s' }`, s, held))
		agents[s] = w.wantPool("survivor-"+string(s), s, 1)
	}
	w.ns.Eventually("a busy agent in the status", func() error {
		var pool v1alpha2.AgentPool
		if err := w.ns.Client.Get(w.Context(), w.ns.Key(string(singleUse)), &pool); err != nil || pool.Status.Busy != 1 {
			return fmt.Errorf("the status is %+v: %w", pool.Status, err)
		}
		return nil
	})
}

// The survivors are silent too, and the next step shows that they were left alone.
func silentBuildsAreLeftAlone(w world) {
	for _, s := range w.setups {
		w.freestyle("quiet-"+string(s), string(s), "set +x; "+announce+"; sleep 320")
		w.wantPool("quiet-"+string(s), s, 1)
	}
	time.Sleep(5 * time.Minute)
	for _, s := range w.setups {
		w.ends("quiet-"+string(s), "SUCCESS", "")
	}
}

func pipelinesOutlastJenkins(w world, agents map[setup]string) {
	w.jenkins.Groovy(bridge.AgentScript() + `
AgentNodes.create([nodes: [[name: 'fresh', pool: 'another', revision: '', singleUse: true, executors: 1, labels: [], workDir: '/none']]])`)
	w.ns.Kubectl("delete", "agentpool", string(singleUse), "--wait=false")
	w.ns.WaitCondition("agentpools.jenkins.io/"+string(singleUse), "CanGrow", "False", "Draining")
	w.ns.Kubectl("delete", "pod", "jenkins-ci")
	// The snapshot could be older than a build on it.
	if drained := w.jenkins.Groovy(`println Jenkins.get().getNode('fresh').nodeProperties.get(hudson.slaves.EnvironmentVariablesNodeProperty).envVars.MAJORDOMO_DRAINED`); drained != "true" {
		w.Errorf("a restored single-use agent may take a build: %s", drained)
	}
	// These keep the shared agents for the next step.
	for _, s := range w.setups {
		w.pipeline("doomed-"+string(s), fmt.Sprintf(`node('%s') { sh '%s' }`, s, held))
		w.freestyle("doomed-freestyle-"+string(s), string(s), held)
	}
	for _, s := range w.setups {
		w.wantPool("doomed-"+string(s), s, 1)
		w.wantPool("doomed-freestyle-"+string(s), s, 1)
	}
	for s, agent := range agents {
		w.release("survivor-"+string(s), agent)
	}
	for s := range agents {
		w.ends("survivor-"+string(s), "SUCCESS", "Resuming build")
	}
	w.ns.Kubectl("wait", "--for=delete", "agentpool/"+string(singleUse), "--timeout", harness.Patience.String())
}

func buildsEndWithTheirAgents(w world, agents map[setup]string) {
	for _, s := range w.setups {
		why := "is lost: its pod"
		if s.pods() {
			w.ns.Kubectl("delete", "pod", agents[s], "--wait=false")
		} else {
			w.service.Kill(cpln.GVCPath+"/workload/"+agents[s], cpln.Exit{Code: 137, Reason: "OOMKilled"})
			why = "OOMKilled"
		}
		diedAt := time.Now()
		w.ends("doomed-"+string(s), "ABORTED", why)
		// A freestyle build also fails by itself when its connection closes.
		w.ends("doomed-freestyle-"+string(s), "ABORTED|FAILURE", "")
		w.Logf("%s: both builds ended %s after their agent", s, time.Since(diedAt).Round(100*time.Millisecond))
	}
	w.awaitNoAgents()
}
