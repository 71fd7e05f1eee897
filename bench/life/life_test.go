// Package life times the life of one real Jenkins on the local cluster, beside Jenkins by itself and
// beside the Jenkins Operator:
//
//	go test ./bench/life -run '^$' -bench . -benchtime 1x -timeout 1h -v
package life

import (
	"archive/tar"
	"bytes"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"majordomo/bench/figure"
	"majordomo/internal/podaccess"
	"majordomo/test/harness"
)

var (
	rounds = flag.Int("rounds", 3, "how often to time each start of ours, and of Jenkins by itself")
	builds = flag.Int("builds", 5000, "the size of the history to restore")
)

func TestMain(m *testing.M) { harness.Main(m) }

// What is timed, and of whom.
const (
	cold       = "Apply to `Ready`, new claim and plugins downloaded"
	ready      = "Apply to `Ready`, plugins at hand"
	configured = "Apply to configured with CasC and Groovy"
	restored   = "Pod deleted to serving its history"
	launched   = "Launch to up"

	us, defaultPeer, tunedPeer = "Majordomo", "Jenkins Operator", "Jenkins Operator, probes tuned"
	bare, tunedBare            = "Jenkins by itself", "Jenkins by itself with our compiler options"
)

// table holds seconds, by what was timed and of whom.
type table map[[2]string][]float64

func (t table) add(what, who string, took time.Duration) {
	key := [2]string{what, who}
	t[key] = append(t[key], took.Seconds())
	fmt.Printf("%s, %s: %.2f s\n", what, who, took.Seconds())
}

func (t table) time(what, who string, work func()) {
	began := time.Now()
	work()
	t.add(what, who, time.Since(began))
}

func (t table) median(what, who string) float64 { return figure.Median(t[[2]string{what, who}]) }

func (t table) reportOurs() {
	figure.Alone(cold, "s", t.median(cold, us))
	for _, who := range []string{bare, tunedBare} {
		figure.Beside(ready, "s", t.median(ready, us), who+", from launch", t.median(launched, who), 0)
		figure.Within("Apply to `Ready`, over "+who, "s", t.median(ready, us)-t.median(launched, who), 3)
	}
	for _, kind := range []string{"ConfigMap", "Secret"} {
		figure.Within(edited(kind), "s", t.median(edited(kind), us), 1)
	}
}

func (t table) reportBeside() {
	beside := func(measure, what, who string, times float64) {
		figure.Beside(measure, "s", t.median(what, us), who, t.median(what, who), times)
	}
	beside(configured, configured, defaultPeer, 3)
	beside(configured, configured, tunedPeer, 0)
	withBuilds := fmt.Sprintf("Pod deleted to serving %d builds", *builds)
	beside(withBuilds, restored, defaultPeer, 3)
	beside(withBuilds, restored, tunedPeer, 2)
	beside(edited("ConfigMap"), edited("ConfigMap"), defaultPeer, 0)
	beside(edited("Secret"), edited("Secret"), defaultPeer, 10)
}

func edited(kind string) string { return kind + " edit to live" }

func BenchmarkLife(b *testing.B) {
	harness.JavaOptions = ""
	harness.NeedJenkins(b)
	askForWebhook(b)
	harness.NeedManager(b)
	b.Run("Webhook", timeWebhook)
	results := table{}
	var lock string
	if b.Run("Majordomo", func(b *testing.B) { lock = ours(b, results) }) {
		b.Run("JenkinsOperator", func(b *testing.B) { upstream(b, results, lock) })
	}
}

// offline keeps a Jenkins that we do not supervise from asking the public update centre.
const offline = `{name: JENKINS_JAVA_OPTS, value: "-Dhudson.model.UpdateCenter.never=true -Dhudson.model.DownloadService.never=true ` +
	`-Dhudson.model.UpdateCenter.updateCenterUrl=file:///none/"}`

// Both operators get the same files. The script makes the job, which upstream's backup leaves out.
// Upstream puts its own code before the script's first line, which must therefore be empty.
const (
	files = `
apiVersion: v1
kind: ConfigMap
metadata: {name: files}
data:
  a.yaml: 'jenkins: {systemMessage: "%s ${VALUE}"}'
  a.groovy: |

    def root = jenkins.model.Jenkins.get()
    if (!root.getItem('app')) root.createProjectFromXML('app', new ByteArrayInputStream('<project/>'.bytes))`
	secret     = `{apiVersion: v1, kind: Secret, metadata: {name: values}, stringData: {VALUE: %s}}`
	usingFiles = `configurationAsCode: {configurations: [{name: files}], secret: {name: values}}, groovyScripts: {configurations: [{name: files}], secret: {name: ""}}`
)

// timeEdits times from the API server's answer to Jenkins' showing the value.
func timeEdits(b *testing.B, ns *harness.Namespace, results table, who string, times int) {
	jenkins := ns.Jenkins("a")
	until := func(kind, text string) {
		results.time(edited(kind), who, func() {
			poll(b, 20*time.Millisecond, func() bool {
				page, _ := jenkins.Get(b.Context(), "/api/json?tree=description")
				return strings.Contains(page, text)
			})
		})
	}
	jenkins.WaitPath("/api/json?tree=description")
	for i := range times {
		ns.Apply(fmt.Sprintf(files, fmt.Sprint("file", i)))
		until("ConfigMap", fmt.Sprint("file", i))
		ns.Apply(fmt.Sprintf(secret, fmt.Sprint("secret", i)))
		until("Secret", fmt.Sprint("secret", i))
	}
}

func poll(b *testing.B, interval time.Duration, done func() bool) {
	b.Helper()
	for deadline := time.Now().Add(harness.Patience); !done(); time.Sleep(interval) {
		if time.Now().After(deadline) {
			b.Fatal("it did not happen in time")
		}
	}
}

// addHistory writes finished builds into the job, each with a record and a log of 20 KB.
func addHistory(b *testing.B, ns *harness.Namespace) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	write := func(name, text string) {
		_ = writer.WriteHeader(&tar.Header{Name: "jobs/app/" + name, Mode: 0o644, Size: int64(len(text)), ModTime: time.Now()})
		_, _ = writer.Write([]byte(text))
	}
	for number := 1; number <= *builds; number++ {
		var log strings.Builder
		for line := range 500 {
			fmt.Fprintf(&log, "[%d] step %d gave %x\n", number, line, uint64(number*7919+line)*0x9e3779b97f4a7c15)
		}
		write(fmt.Sprintf("builds/%d/log", number), log.String())
		write(fmt.Sprintf("builds/%d/build.xml", number), "<build><actions/><timestamp>1</timestamp><result>SUCCESS</result></build>")
	}
	write("nextBuildNumber", fmt.Sprintln(*builds+1))
	if err := writer.Close(); err != nil {
		b.Fatal(err)
	}
	var complaints bytes.Buffer
	if err := (podaccess.Pod{Config: ns.Config, Namespace: ns.Name, Name: "jenkins-a"}).Exec(b.Context(), "jenkins-master",
		[]string{"tar", "-x", "-C", "/var/lib/jenkins"}, &archive, nil, &complaints); err != nil {
		b.Fatal(err, complaints.String())
	}
}

// timeReturn times from deleting the pod to the Service's serving the last build.
func timeReturn(b *testing.B, ns *harness.Namespace, results table, who string) {
	results.time(restored, who, func() {
		ns.Kubectl("delete", "pod", "jenkins-a")
		ns.Kubectl("wait", "--for=create", "pod/jenkins-a", "--timeout=5m")
		ns.Kubectl("wait", "--for=condition=Ready", "pod/jenkins-a", "--timeout=5m")
		// With the password, since the Jenkins Operator's token changes with the pod.
		jenkins := ns.Jenkins("a").As("jenkins-operator", ns.Secret("jenkins-operator-credentials-a", "password"))
		poll(b, 200*time.Millisecond, func() bool {
			_, err := jenkins.Get(b.Context(), fmt.Sprintf("/job/app/%d/api/json?tree=number", *builds))
			return err == nil
		})
	})
}

func remove(ns *harness.Namespace) {
	ns.Kubectl("delete", "jenkins", "a", "--cascade=foreground")
}
