package life

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"majordomo/bench/figure"
	"majordomo/internal/bundle"
	"majordomo/internal/plugins"
	"majordomo/internal/supervisor"
	"majordomo/test/harness"
	"majordomo/test/images"
	"majordomo/test/machine"
)

// ours returns the plugin lock, so that the others can run the same set.
func ours(b *testing.B, results table) (lock string) {
	ns := harness.New(b)
	apply := func(name, spec string) {
		ns.Apply(`{apiVersion: jenkins.io/v1alpha2, kind: Jenkins, metadata: {name: a}, spec: {` + spec + `}}`)
		results.time(name, us, func() { ns.Kubectl("wait", "--for=condition=Ready", "jenkins/a", "--timeout=5m") })
		pod, err := ns.Get("pod/jenkins-a")
		if err != nil {
			b.Fatal(err)
		}
		steps, _ := json.Marshal(bundle.ParseReport(pod.GetAnnotations()).Seconds)
		fmt.Printf("  the supervisor's steps: %s\n", steps)
	}
	apply(cold, "")
	lock = ns.Kubectl("get", "configmap", bundle.StateName("a"), `--output=jsonpath={.data.plugins\.lock}`)
	remove(ns)
	for range *rounds {
		byItself(b, ns, results, lock, bare, nil)
		byItself(b, ns, results, lock, tunedBare, supervisor.CompilerOptions)
		apply(ready, "")
		remove(ns)
	}

	ns.Apply(fmt.Sprintf(files, "first") + "\n---\n" + fmt.Sprintf(secret, "first"))
	apply(configured, usingFiles)
	timeEdits(b, ns, results, us, 5)
	idleSupervisor(ns)
	addHistory(b, ns)
	ns.Kubectl("annotate", "jenkins", "a", "jenkins.io/restart=1") // so that the history is in a snapshot, as upstream's will be
	ns.WaitCondition("jenkins/a", "Available", "False")
	ns.WaitCondition("jenkins/a", "Ready", "True")
	for range *rounds {
		timeReturn(b, ns, results, us)
	}
	remove(ns)
	results.reportOurs()
	return lock
}

var fullyUp = regexp.MustCompile(`(?m)^(\S+) .*Jenkins is fully up and running`)

// byItself starts the same image, plugins and limits with nothing of ours. It reads the times from the
// log afterwards, since asking Jenkins would slow it.
func byItself(b *testing.B, ns *harness.Namespace, results table, lockText, who string, options []string) {
	lock, err := plugins.ParseLock(lockText)
	home := b.TempDir()
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	check(err)
	check(os.Mkdir(filepath.Join(home, "plugins"), 0o755))
	for _, plugin := range lock.Plugins {
		archive, err := os.ReadFile(filepath.Join(machine.Require(b, "JENKINS_PLUGINS"), plugin.Name+".hpi"))
		check(err)
		check(os.WriteFile(filepath.Join(home, "plugins", plugin.Name+".jpi"), archive, 0o644))
	}
	ns.Kubectl("delete", "rolebinding", "bare", "--ignore-not-found")
	ns.Kubectl("create", "rolebinding", "bare", "--clusterrole=edit", "--serviceaccount="+ns.Name+":default") // the credentials provider lists Secrets
	ns.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {volumes: [{name: home, hostPath: {path: %q}}], containers: [{
  name: jenkins, image: %q, command: [bash, -c, "echo launched; exec /usr/local/bin/jenkins.sh"], securityContext: {runAsUser: 0},
  resources: {requests: {cpu: 1, memory: 500Mi}, limits: {cpu: 1500m, memory: 3Gi}}, volumeMounts: [{name: home, mountPath: /var/jenkins_home}],
  env: [`+offline+`, {name: JAVA_OPTS, value: "-XX:MinRAMPercentage=50.0 -XX:MaxRAMPercentage=80.0 -Djenkins.install.runSetupWizard=false -Djava.awt.headless=true %s"}],
  readinessProbe: {exec: {command: [test, -e, /var/jenkins_home/jenkins.install.InstallUtil.lastExecVersion]}, periodSeconds: 2}}]}}`, home, images.Jenkins, strings.Join(options, " ")))
	applied := time.Now()
	ns.Kubectl("wait", "--for=condition=Ready", "pod/bare", "--timeout=5m")
	var log string
	poll(b, time.Second, func() bool {
		log = ns.Kubectl("logs", "bare", "--timestamps")
		return fullyUp.MatchString(log)
	})
	began, err := time.Parse(time.RFC3339Nano, strings.Fields(log)[0])
	check(err)
	up, err := time.Parse(time.RFC3339Nano, fullyUp.FindStringSubmatch(log)[1])
	check(err)
	results.add(launched, who, up.Sub(began))
	results.add("Plain pod applied to up", who, up.Sub(applied))
	ns.Kubectl("delete", "pod", "bare")
}

func idleSupervisor(ns *harness.Namespace) {
	const window = 30 * time.Second
	ticks := func() int {
		fields := strings.Fields(ns.Kubectl("exec", "jenkins-a", "--", "cat", "/proc/1/stat"))
		user, _ := strconv.Atoi(fields[13])
		system, _ := strconv.Atoi(fields[14])
		return user + system
	}
	before := ticks()
	time.Sleep(window)
	figure.Within("The idle supervisor, CPU", "% of a core", float64(ticks()-before)/window.Seconds(), 0.2)
	kibibytes, _ := strconv.Atoi(strings.Fields(ns.Kubectl("exec", "jenkins-a", "--", "grep", "^VmRSS", "/proc/1/status"))[1])
	figure.Within("The idle supervisor, resident memory", "MiB", float64(kibibytes)/1024, 25)
}
