package history

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"majordomo/internal/backup"
	"majordomo/test/harness"
)

const (
	// createJobs makes a freestyle job and a Pipeline in a folder, and a multibranch job, from a URL.
	createJobs = `
		def jenkins = Jenkins.get()
		jenkins.numExecutors = 1
		def team = jenkins.createProject(com.cloudbees.hudson.plugins.folder.Folder, 'team')
		team.createProject(FreeStyleProject, 'free').buildersList.add(new hudson.tasks.Shell('echo from-freestyle'))
		team.createProject(org.jenkinsci.plugins.workflow.job.WorkflowJob, 'flow').definition =
			new org.jenkinsci.plugins.workflow.cps.CpsFlowDefinition('echo "from-pipeline"', true)
		team.items*.save()
		def multi = jenkins.createProject(org.jenkinsci.plugins.workflow.multibranch.WorkflowMultiBranchProject, 'multi')
		def source = new jenkins.plugins.git.GitSCMSource('%s')
		source.traits = [new jenkins.plugins.git.traits.BranchDiscoveryTrait()]
		multi.sourcesList.add(new jenkins.branch.BranchSource(source))
		multi.save()
		multi.scheduleBuild2(0).future.get()
		def branch = multi.getItem('master')
		if (!branch) { throw new IllegalStateException(multi.indexing.logFile.text) }
		while (branch.lastCompletedBuild == null) { sleep 100 }
		9.times { branch.scheduleBuild2(0).get() }
		print "last build: ${branch.lastBuild.number} ${branch.lastBuild.result}"`
	rescan = `
		Jenkins.get().getItem('multi').scheduleBuild2(0).future.get()
		def branch = Jenkins.get().getItemByFullName('multi/master')
		print "builds=${branch.builds.size()} queued=${branch.inQueue} next=${branch.nextBuildNumber}"`
	credentials = `com.cloudbees.plugins.credentials.SystemCredentialsProvider.instance`
)

// TestHistory follows one history through every way of losing it. Each step builds on the last,
// since each start of a real Jenkins is costly.
func TestHistory(t *testing.T) {
	t.Parallel()
	harness.NeedJenkins(t)
	harness.NeedManager(t)
	first, second := harness.New(t), harness.New(t)
	s := site{first, t}
	s.Restrict()
	git := s.Git(map[string]string{"Jenkinsfile": `echo "from-branch"`})
	b := startBucket(s)
	spec := "history: {s3: " + b.grant(s) + "}"
	s.apply(spec)
	for _, step := range []struct {
		name      string
		namespace *harness.Namespace
		run       func(site)
	}{
		{"builds are saved unasked", first, func(s site) { buildAndSave(s, b, git.URL) }},
		{"a re-created resource passes over a truncated archive", first, func(s site) { recreateAfterDamage(s, b, spec) }},
		{"snapshots resume after an outage", first, func(s site) { outlastOutage(s, b) }},
		{"a pod cannot write over its successor", first, func(s site) { supersede(s, b) }},
		{"an empty namespace restores from the bucket", second, func(s site) { restoreElsewhere(s, b, first.Name) }},
		{"a persistent home keeps credentials and a running Pipeline", second, keepHome},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.run(site{step.namespace.With(t), t}) }) {
			return
		}
	}
}

func buildAndSave(s site, b *bucket, repository string) {
	jenkins := s.serving("")
	s.wantText("the branch's last build", jenkins.Groovy(fmt.Sprintf(createJobs, repository)), "last build: 10 SUCCESS")
	jenkins.Succeed("team/flow")
	jenkins.Succeed("team/free")
	s.awaitStored(b.open(s), "jobs/team/jobs/free/builds/1/build.xml")
	s.WaitCondition(resource, "BackedUp", "True")

	var created backup.SnapshotResult
	var verified backup.VerifyResult
	var listed []backup.Snapshot
	s.check(errors.Join(s.backup(&created, "create"), s.backup(&verified, "verify"), s.backup(&listed, "list")))
	if verified.Segments == 0 || verified.Sealed > 0 || !slices.Contains(listed, created.Snapshot) {
		s.t.Fatalf("created %+v, verified %+v, listed %+v", created, verified, listed)
	}
}

func (s site) wantHistory(jenkins harness.Jenkins) {
	s.t.Helper()
	s.wantText("freestyle log", jenkins.WaitPath("/job/team/job/free/1/consoleText"), "from-freestyle")
	s.wantText("Pipeline log", jenkins.WaitPath("/job/team/job/flow/1/consoleText"), "from-pipeline")
	s.wantText("branch log", jenkins.WaitPath("/job/multi/job/master/10/consoleText"), "from-branch")
}

func recreateAfterDamage(s site, b *bucket, spec string) {
	s.deleteResource()
	b.truncateNewestArchive(s)
	s.apply(spec)
	jenkins := s.serving("")
	s.wantHistory(jenkins)
	s.wantText("the branch after a scan", jenkins.Groovy(rescan), "builds=10 queued=false next=11")
	if number := jenkins.Succeed("multi/master").Number; number != 11 {
		s.t.Fatalf("the next build is %d", number)
	}
	s.WaitCondition(resource, "BackedUp", "True", "damaged")
	s.Eventually("an event", func() error {
		if s.Kubectl("get", "events", "--field-selector=reason=RestoredWithNotice", "--output=name") == "" {
			return errors.New("there is none")
		}
		return nil
	})
}

func outlastOutage(s site, b *bucket) {
	jenkins := s.Jenkins(name)
	s.WaitCondition(resource, "BackedUp", "True")
	b.refused.Store(0)
	b.down.Store(true)
	number := jenkins.Succeed("team/flow").Number
	s.WaitCondition(resource, "BackedUp", "False", "SnapshotFailed")
	lastGood := s.status().LastSnapshotTime

	// Jenkins hangs too. Each refusal here is one more failed snapshot.
	jvm := jenkins.Groovy("print java.lang.management.ManagementFactory.runtimeMXBean.name.tokenize('@')[0]")
	if _, err := strconv.Atoi(jvm); err != nil {
		s.t.Fatal(err)
	}
	s.Kubectl("exec", pod, "--", "sh", "-c", `kill -STOP "$0"`, jvm)
	for b.refused.Load() < 20 {
		s.wantText("a snapshot by hand", fmt.Sprint(s.backup(new(backup.SnapshotResult), "create")), "cannot reach")
	}
	b.down.Store(false)
	s.WaitCondition(resource, "BackedUp", "True")
	s.Kubectl("exec", pod, "--", "sh", "-c", `kill -CONT "$0"`, jvm)
	s.awaitStored(b.open(s), fmt.Sprintf("jobs/team/jobs/flow/builds/%d/build.xml", number))
	s.Eventually("the last snapshot's time to move", func() error {
		if now := s.status().LastSnapshotTime; lastGood == nil || !lastGood.Before(now) {
			return fmt.Errorf("it went from %v to %v", lastGood, now)
		}
		return nil
	})
	s.Eventually("the metric to equal the status", func() error {
		manager := s.Kubectl("get", "pods", "--namespace", harness.ManagerNamespace, "--field-selector=status.phase=Running", "--output=jsonpath={.items[0].metadata.name}")
		metrics, err := s.TryKubectl("get", "--raw", "/api/v1/namespaces/"+harness.ManagerNamespace+"/pods/"+manager+":8383/proxy/metrics")
		line := regexp.MustCompile(`majordomo_jenkins_last_snapshot_timestamp_seconds\{.*namespace="` + s.Name + `".*} .*`).FindString(metrics)
		if want := fmt.Sprint(" ", float64(s.status().LastSnapshotTime.Unix())); err == nil && !strings.HasSuffix(line, want) {
			return fmt.Errorf("%q does not end in %q", line, want)
		}
		return err
	})
	s.WaitCondition(resource, "Ready", "True")
}

// supersede plays the successor of a pod that was cut off, and lets the real pod go on building.
func supersede(s site, b *bucket) {
	store := b.open(s)
	_, err := store.Claim(s.t.Context(), "successor")
	s.check(err)
	before, err := store.List(s.t.Context())
	s.check(err)
	s.Jenkins(name).Succeed("team/flow")
	s.WaitCondition(resource, "BackedUp", "False", "Superseded")
	s.deleteResource()
	after, err := store.List(s.t.Context())
	s.check(err)
	if after[0] != before[0] {
		s.t.Fatalf("the newest snapshot went from %+v to %+v", before[0], after[0])
	}
}

func restoreElsewhere(s site, b *bucket, from string) {
	s.apply(fmt.Sprintf("master: {persistence: {}}, history: {encrypt: true, restoreFrom: %s/%s, s3: %s}", from, name, b.grant(s)))
	s.wantHistory(s.serving(""))
	s.WaitCondition(resource, "BackedUp", "True", "without Jenkins' key files")
	s.awaitStored(b.open(s), "jobs/multi/branches/master/builds/11/build.xml")
}

func keepHome(s site) {
	uid, jenkins := s.podUID(), s.Jenkins(name)
	s.check(jenkins.CreatePipeline(s.t.Context(), "kept", `echo "from-persistent"`))
	jenkins.Succeed("kept")
	jenkins.Groovy(credentials + `.with {
		credentials << new com.cloudbees.plugins.credentials.impl.UsernamePasswordCredentialsImpl(null, 'kept', '', 'user', 'open sesame')
		save()
	}`)
	agent := s.startOnAgent(jenkins, "running")
	s.Kubectl("delete", "pod", pod, "--wait=false")
	jenkins = s.serving(uid)
	s.wantResumed(jenkins, "running", agent)
	s.wantText("log", jenkins.WaitPath("/job/kept/1/consoleText"), "from-persistent")
	s.wantText("password", jenkins.Groovy("print "+credentials+".credentials.find { it.id == 'kept' }.password.plainText"), "open sesame")
	s.deleteResource()
	s.wantText("the home's claim", s.Kubectl("get", "pvc", "jenkins-operator-home-"+name, "--output=jsonpath={.status.phase}/{.metadata.deletionTimestamp}/"), "Bound//")
}
