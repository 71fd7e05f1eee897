//go:build unix

package standalone_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"majordomo/internal/agents"
	"majordomo/internal/agents/jenkins"
	"majordomo/test/cpln"
	"majordomo/test/jenkinsapi"
	"majordomo/test/machine"
)

// One Jenkins serves all the steps, since a boot costs more than all of them.
func TestAgentsOfAnUnmanagedJenkins(t *testing.T) {
	w := newWorld(t)
	file := w.poolFile(map[string]string{
		"linux":  "labels: [linux, large], max: 1",
		"shared": "labels: [small], allowJobsWithoutLabels: true, executors: 2, max: 1, idleTimeout: 5s",
	})
	w.groovy(`Jenkins.get().addNode(new hudson.slaves.DumbSlave('linux-static', '/none', new hudson.slaves.JNLPLauncher()))`)
	w.run("check changes nothing", func(w world) { checkChangesNothing(w, file) })
	stop := w.provision(file)
	w.run("labels and expressions choose the pool", labelsChooseThePool)
	w.run("only administrators reach the hook", onlyAdministratorsReachTheHook)
	w.run("a dead agent ends its block, which retry can repeat", deadAgentEndsItsBlock)

	var survivor string
	w.run("a busy node is not retired, and outlasts CasC", func(w world) { survivor = busyNodeStays(w) })
	w.run("a lost connection counts from its loss", func(w world) { outageCountsFromItsStart(w, survivor) })
	stop()
	w.run("a Pipeline resumes on its fenced agent with no provisioner", func(w world) { pipelineResumes(w, survivor) })
	stop = w.provision(file)
	w.run("removing a node by hand removes its workload", func(w world) {
		w.awaitGone(survivor)
		agent := w.agent("next", "linux")
		_, _, err := w.jenkins.PostForm(w.patient(), "/computer/"+agent+"/doDelete", nil)
		w.must(err)
		w.awaitGone(agent)
		w.ends("next", "ABORTED")
	})
	w.run("slow", func(w world) {
		if machine.Setting("MAJORDOMO_SLOW") == "" {
			w.Skip("set MAJORDOMO_SLOW=1 for seven more minutes; internal/agents tests these rules on a virtual clock")
		}
		w.run("a build ends whose agent died while Jenkins was down", agentDiesDuringRestart)
		w.run("a frozen agent's pings go unanswered", frozenAgentIsNoticed)
		w.run("a build that is silent for five minutes is left alone", silentBuildIsLeftAlone)
	})
	stop()
	w.run("remove leaves nothing of ours", func(w world) { removeLeavesNothing(w, file) })
}

func checkChangesNothing(w world, file string) {
	var output strings.Builder
	w.must(majordomo(w.patient(), &output, "check", "-f", file))
	if _, _, err := w.jenkins.PostForm(w.patient(), "/majordomo-agents/verb", nil); jenkinsapi.Status(err) != http.StatusNotFound {
		w.Errorf("check installed the hook: %v", err)
	}
	w.Setenv("JENKINS_TOKEN", "11wrong")
	if err := majordomo(w.patient(), &output, "check", "-f", file); err == nil || !strings.Contains(output.String(), "refused the token of admin") {
		w.Errorf("a wrong token gave %v:\n%s", err, &output)
	}
}

func labelsChooseThePool(w world) {
	w.freestyle("nowhere", "windows", announce)
	w.freestyle("unlabelled", "", w.held("unlabelled"))
	w.pipeline("either", fmt.Sprintf(`node('small || windows') { sh '%s' }; node { sh '%[1]s' }`, announce))
	w.freestyle("labelled", "small", announce)
	shared := w.agent("unlabelled", "shared")
	w.agent("labelled", "shared")
	if others := w.agents("either", 2); others[0] != shared || others[1] != shared {
		w.Errorf("the shared agent is %s, but the Pipeline ran on %s", shared, others)
	}
	w.release("unlabelled")

	w.freestyle("expression", "linux && large && !small", announce)
	w.awaitGone(w.agent("expression", "linux"))
	for _, job := range []string{"unlabelled", "labelled", "either", "expression"} {
		w.ends(job, "SUCCESS")
	}
	w.awaitGone(shared)
	if created := len(w.service.Requests(http.MethodPost, "/gvc/west/workload")); created != 2 {
		w.Errorf("%d workloads were created, and 2 needed", created)
	}
}

func onlyAdministratorsReachTheHook(w world) {
	// Without a crumb to stop it first, an anonymous caller meets the hook's own check.
	w.groovy(`Jenkins.get().authorizationStrategy.allowAnonymousRead = true`)
	anonymous := jenkinsapi.Client{URL: w.jenkins.URL}
	if _, err := anonymous.Get(w.patient(), "/majordomo-agents/verb?verb=state"); jenkinsapi.Status(err) != http.StatusForbidden {
		w.Errorf("a reader got %v", err)
	}
	if _, err := w.jenkins.Get(w.patient(), "/majordomo-agents/verb?verb=state"); jenkinsapi.Status(err) != http.StatusMethodNotAllowed {
		w.Errorf("a GET gave %v", err)
	}
	for _, verb := range []string{"create", "drain", "retire", "kill"} {
		if answer := w.verb(verb, "linux-static"); !strings.Contains(answer, "pool's") {
			w.Errorf("%s on a node that is not ours gave %s", verb, answer)
		}
	}
}

func (w world) verb(verb, node string) string {
	request, _ := json.Marshal(map[string]any{"name": node, "nodes": []agents.NodeSpec{{Name: node, Pool: "another"}}})
	answer, _, err := w.jenkins.PostForm(w.patient(), "/majordomo-agents/verb", url.Values{"verb": {verb}, "request": {string(request)}})
	w.must(err)
	return answer
}

func deadAgentEndsItsBlock(w world) {
	w.pipeline("retried", fmt.Sprintf(`retry(count: 2, conditions: [agent()]) { node('linux') { sh '%s' } }`, w.held("retried")))
	first := w.agent("retried", "linux")
	killedAt := time.Now()
	w.service.Kill(workloads+"/"+first, cpln.Exit{Code: 137, Reason: "OOMKilled"})
	w.eventually("the block has ended", func() bool {
		console, _ := w.jenkins.Get(w.Context(), "/job/retried/1/consoleText")
		return strings.Contains(console, "// node")
	})
	w.Logf("the block ended %s after its agent", time.Since(killedAt).Round(100*time.Millisecond))
	w.release("retried")
	if both := w.agents("retried", 2); both[1] == first {
		w.Errorf("the block was repeated on its dead agent")
	}
	if build := w.ends("retried", "SUCCESS"); !strings.Contains(build.Console, "OOMKilled") {
		w.Errorf("the log does not say why the agent died:\n%s", build.Console)
	}
	w.awaitGone(first)
}

func busyNodeStays(w world) string {
	w.pipeline("survivor", fmt.Sprintf(`node('linux') { sh '%s' }`, w.held("survivor")))
	agent := w.agent("survivor", "linux")
	if answer := w.verb("retire", agent); !strings.Contains(answer, `"removed":false`) {
		w.Errorf("retiring a busy node gave %s", answer)
	}
	thresholds := w.groovy(fmt.Sprintf(`println Jenkins.get().getNode('%s').getNodeProperty(hudson.node_monitors.DiskSpaceMonitorNodeProperty).freeDiskSpaceThreshold`, agent))
	if thresholds != "10MiB" {
		w.Errorf("the disk monitor would take a small agent offline: %s", thresholds)
	}
	casc := filepath.Join(w.folder, "nodes.yaml")
	w.must(os.WriteFile(casc, []byte("jenkins: {nodes: [{permanent: {name: from-casc, remoteFS: /none, launcher: inbound}}]}"), 0o644))
	output := w.groovy(fmt.Sprintf(`io.jenkins.plugins.casc.ConfigurationAsCode.get().configure('%s')`, casc))
	if nodes := w.nodes(); !slices.Equal(nodes, []string{"from-casc", agent}) {
		w.Errorf("after CasC the nodes are %s: %s", nodes, output)
	}
	return agent
}

// Jenkins drops an agent's channel first, and tells its listeners once that has closed. Here it is held in between.
func outageCountsFromItsStart(w world, agent string) {
	offlineFor := w.groovy(fmt.Sprintf(`def computer = Jenkins.get().getComputer('%s')
def field = hudson.slaves.SlaveComputer.getDeclaredField('channel')
field.accessible = true
def channel = field.get(computer), hook = Jenkins.get().actions.find { it.urlName == 'majordomo-agents' }
hudson.model.Queue.withLock({
  field.set(computer, null)
  try { println hook.verbs.state([since: [:], wait: 0, pools: []]).nodes.find { it.name == computer.name }.offlineFor } finally { field.set(computer, channel) }
} as Runnable)`, agent))
	if offlineFor != "0" {
		w.Errorf("an agent that has just lost its connection has been offline for %s ms", offlineFor)
	}
}

func pipelineResumes(w world, agent string) {
	w.pipeline("next", fmt.Sprintf(`node('linux') { sh '%s' }`, w.held("next")))
	// A Pipeline that Jenkins stops before its first step does not resume.
	w.eventually("the next block is queued", func() bool {
		return w.groovy(`println Jenkins.get().queue.buildableItems.count { it.task.ownerTask.name == 'next' }`) == "1"
	})
	w.jenkins.Stop()
	w.must(w.jenkins.Start(w.patient()))
	w.release("survivor")
	if build := w.ends("survivor", "SUCCESS"); !strings.Contains(build.Console, "Resuming build") {
		w.Errorf("the build did not span the restart:\n%s", build.Console)
	}
	w.eventually("the used agent refuses the next build", func() bool {
		return strings.Contains(w.groovy(`Jenkins.get().queue.maintain(); println Jenkins.get().queue.items*.why`), agent+"’ is not accepting tasks")
	})
}

func agentDiesDuringRestart(w world) {
	w.pipeline("bereft", fmt.Sprintf(`node('linux') { sh '%s' }`, w.held("bereft")))
	agent := w.agent("bereft", "linux")
	w.jenkins.Stop()
	w.service.Remove(workloads + "/" + agent)
	w.must(w.jenkins.Start(w.patient()))
	upAt := time.Now()
	w.ends("bereft", "ABORTED")
	w.Logf("the build ended %s after Jenkins was up", time.Since(upAt).Round(100*time.Millisecond))
}

func frozenAgentIsNoticed(w world) {
	// A freestyle step's parent is its agent.
	w.freestyle("frozen", "linux", announce+"; sleep 2; kill -STOP $PPID; sleep 600")
	agent := w.agent("frozen", "linux")
	remote := jenkins.Client{Caller: &jenkins.Remote{URL: w.jenkins.URL, User: w.jenkins.User, Token: w.jenkins.Secret}}
	w.eventually("a ping is overdue", func() bool {
		state, err := remote.State(w.Context(), agents.Query{Pools: []agents.Selector{}})
		w.must(err)
		return slices.ContainsFunc(state.Nodes, func(n agents.Node) bool { return n.Name == agent && n.Online && n.Unanswered > 5000 && n.Silent > 5000 })
	})
	w.verb("kill", agent)
	build, err := w.jenkins.Wait(w.patient(), "frozen", 1)
	if err != nil || build.Result == "SUCCESS" {
		w.Errorf("the build ended as %s: %v", build.Result, err)
	}
	w.awaitGone(agent)
}

func silentBuildIsLeftAlone(w world) {
	w.freestyle("quiet", "linux", w.held("quiet"))
	w.pipeline("quiet-block", fmt.Sprintf(`node('small') { sh '%s' }`, w.held("quiet")))
	w.agent("quiet", "linux")
	w.agent("quiet-block", "shared")
	time.Sleep(5*time.Minute + 30*time.Second)
	w.release("quiet")
	w.ends("quiet", "SUCCESS")
	w.ends("quiet-block", "SUCCESS")
}

func removeLeavesNothing(w world, file string) {
	w.must(majordomo(w.patient(), w.log, "remove", "-f", file))
	for _, collection := range []string{workloads, cpln.OrgPath + "/secret", cpln.OrgPath + "/policy", cpln.GVCPath + "/identity"} {
		if left := w.service.Names(collection); len(left) > 0 {
			w.Errorf("%s still holds %s", collection, left)
		}
	}
	if _, err := os.Stat(filepath.Join(w.jenkins.Home, jenkins.InitScript)); !errors.Is(err, fs.ErrNotExist) {
		w.Errorf("the hook's file is still there: %v", err)
	}
	if left := w.groovy(`println hudson.model.queue.QueueTaskDispatcher.all().count { it.class.name == 'AgentFence' }`); left != "0" {
		w.Errorf("%s fences are left", left)
	}
	jenkinsLog, err := os.ReadFile(w.jenkins.LogFile())
	w.must(err)
	if text := w.log.String() + string(jenkinsLog); strings.Contains(text, cpln.AdminKey) || strings.Contains(text, w.jenkins.Secret) || strings.Contains(text, "groovy.lang.Missing") {
		w.Errorf("a log holds a secret, or an error of the hook")
	}
}
