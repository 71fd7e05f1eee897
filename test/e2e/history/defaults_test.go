package history

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"majordomo/internal/backup"
	"majordomo/test/harness"
	"majordomo/test/images"
	"majordomo/test/machine"
)

// TestDefaults follows a real Jenkins that begins with an empty spec through seven starts.
func TestDefaults(t *testing.T) {
	machine.Require(t, "MAJORDOMO_SLOW")
	harness.NeedJenkins(t)
	harness.NeedManager(t)
	s := site{harness.New(t), t}
	s.Restrict()
	git, b := s.Git(map[string]string{"Jenkinsfile": `echo "from-branch"`}), startBucket(s)
	s.apply("")
	jenkins := s.serving("")
	s.wantText("the branch's last build", jenkins.Groovy(fmt.Sprintf(createJobs, git.URL)), "last build: 10 SUCCESS")
	jenkins.Succeed("team/flow")
	jenkins.Succeed("team/free")
	for _, step := range []struct {
		name string
		run  func(site, harness.Jenkins)
	}{
		{"builds outlive a change of image", changeImage},
		{"a drain ends at its deadline, and the queue outlives a failed start", failStart},
		{"a deleted job is restored", restoreJob},
		{"history moves to a bucket while suspended", func(s site, jenkins harness.Jenkins) { moveWhileSuspended(s, jenkins, b) }},
		{"Pipelines resume or end after a pod had no last snapshot", func(s site, jenkins harness.Jenkins) { loseLastSnapshot(s, jenkins, b) }},
	} {
		if !t.Run(step.name, func(t *testing.T) {
			s := site{s.With(t), t}
			step.run(s, s.Jenkins(name))
		}) {
			return
		}
	}
}

func changeImage(s site, jenkins harness.Jenkins) {
	uid, agent := s.podUID(), s.startOnAgent(jenkins, "pipeline")
	s.startFreestyle(jenkins, "slow")
	s.patch("master: {image: " + images.Rebuilt + "}")
	s.WaitCondition(resource, "Ready", "False", "Draining", "slow #1")
	s.wantText("Jenkins", jenkins.Groovy("Jenkins.get().getItemByFullName('team/flow').scheduleBuild2(0); print Jenkins.get().quietingDown"), "true")
	s.wantText("the pod", s.podUID(), uid)
	s.Kubectl("exec", pod, "--", "touch", releaseFile)

	s.serving(uid)
	s.Kubectl("exec", pod, "--", "cat", images.RebuiltMark)
	s.wantResumed(jenkins, "pipeline", agent)
	s.wantText("the build that was waited for", s.ended(jenkins, "slow", 1).Result, "SUCCESS")
	s.wantText("the build that was queued", s.ended(jenkins, "team/flow", 2).Result, "SUCCESS")
	s.wantHistory(jenkins)
	s.wantText("the branch after a scan", jenkins.Groovy(rescan), "builds=10 queued=false next=11")
}

func failStart(s site, jenkins harness.Jenkins) {
	s.patch("drainTimeout: 3s")
	s.WaitCondition(resource, "Ready", "True")
	uid := s.podUID()
	jenkins.Groovy("Jenkins.get().numExecutors = 1")
	s.startFreestyle(jenkins, "endless")
	jenkins.Groovy("Jenkins.get().getItemByFullName('team/free').scheduleBuild2(0)")
	s.Kubectl("create", "configmap", "scripts", "--from-literal=a.groovy=throw new IllegalStateException('no start')")
	s.patch("master: {homeSizeLimit: 2Gi}, groovyScripts: {configurations: [{name: scripts}]}")
	s.WaitCondition(resource, "Stalled", "True", "no start", "last good revision")
	s.WaitCondition(resource, "Available", "True")
	if s.podUID() == uid {
		s.t.Fatal("the pod was not replaced")
	}
	s.wantText("the build past the deadline", jenkins.WaitPath("/job/endless/1/api/json?tree=building"), `"building":false`)
	jenkins.Groovy("Jenkins.get().numExecutors = 1; Jenkins.get().mode = hudson.model.Node.Mode.NORMAL")
	s.wantText("the build that was queued", s.ended(jenkins, "team/free", 2).Result, "SUCCESS")
	s.patch("master: {homeSizeLimit: null}, groovyScripts: null")
	s.WaitCondition(resource, "Ready", "True")
}

func restoreJob(s site, jenkins harness.Jenkins) {
	uid := s.podUID()
	s.check(s.backup(new(backup.SnapshotResult), "create"))
	jenkins.Groovy("Jenkins.get().getItemByFullName('team/flow').delete()")
	s.check(s.backup(new(backup.SnapshotResult), "create"))
	s.check(s.backup(new(backup.RestoreResult), "restore", "--job=team/flow"))
	s.wantHistory(jenkins)
	s.wantText("the pod", s.podUID(), uid)
	s.wantText("the next number", fmt.Sprint("#", jenkins.Succeed("team/flow").Number), "#3")
}

func moveWhileSuspended(s site, jenkins harness.Jenkins, b *bucket) {
	uid := s.podUID()
	s.patch("suspend: true")
	s.WaitCondition(resource, "Ready", "False", "Suspended")
	s.Kubectl("get", "service/jenkins-operator-http-"+name, "pvc/jenkins-operator-history-"+name)
	s.patch("suspend: false, master: {homeSizeLimit: 2Gi, terminationGracePeriodSeconds: 5}, history: {s3: " + b.grant(s) + "}")
	s.serving(uid)
	s.wantHistory(jenkins)
	s.awaitStored(b.open(s), "jobs/team/jobs/flow/builds/3/build.xml")
	s.wantText("the home's limit", s.Kubectl("get", "pod", pod, `--output=jsonpath={.spec.volumes[?(@.name=="jenkins-home")].emptyDir.sizeLimit}`), "2Gi")
}

// loseLastSnapshot cuts the pod off from its store before it ends, as a lost node does.
func loseLastSnapshot(s site, jenkins harness.Jenkins, b *bucket) {
	uid, lost, kept := s.podUID(), s.startOnAgent(jenkins, "lost"), s.startOnAgent(jenkins, "kept")
	store := b.open(s)
	s.Eventually("a snapshot of the running build", func() error {
		home := s.t.TempDir()
		if _, err := store.Restore(s.t.Context(), home, backup.RestoreOptions{Job: "kept"}); err != nil {
			return err
		}
		if log, _ := os.ReadFile(filepath.Join(home, "jobs/kept/builds/1/log")); !strings.Contains(string(log), "\nwaiting") {
			return fmt.Errorf("its log is %q", log)
		}
		return nil
	})
	b.down.Store(true)
	s.Kubectl("delete", "pod", pod)
	s.Kubectl("delete", "pod", lost, "--grace-period=1")
	b.down.Store(false)
	s.serving(uid)
	s.wantResumed(jenkins, "kept", kept)
	s.wantText("the build without an agent, after Jenkins' five minutes", s.ended(jenkins, "lost", 1).Result, "ABORTED")
}
