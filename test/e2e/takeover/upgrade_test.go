package takeover

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"majordomo/api/v1alpha2"
	"majordomo/test/harness"
	"majordomo/test/images"
	"majordomo/test/jenkinsapi"
	"majordomo/test/machine"
)

// values suit both charts. The test image has no jenkins-plugin-cli, so a script stands in for it.
const values = `
jenkins:
  namespace: %[1]s
  image: %[2]s
  imagePullPolicy: IfNotPresent
  terminationGracePeriodSeconds: 10
  resources: {requests: {cpu: 100m}, limits: {cpu: "2"}}
  env:
  - name: JENKINS_JAVA_OPTS # so that the Jenkins Operator's pod asks no public update centre
    value: -Dhudson.model.UpdateCenter.never=true -Dhudson.model.DownloadService.never=true -Dhudson.model.UpdateCenter.updateCenterUrl=http://127.0.0.1:8080/
  readinessProbe: {initialDelaySeconds: 1, periodSeconds: 2}
  livenessProbe: {initialDelaySeconds: 900}
  basePlugins: [%[3]s]
  volumes:
  - {name: backup, persistentVolumeClaim: {claimName: jenkins-backup}}
  - {name: installer, configMap: {name: installer, defaultMode: 493}}
  volumeMounts: [{name: installer, mountPath: /usr/local/bin/jenkins-plugin-cli, subPath: script}]
  seedJobAgentImage: %[4]s
  seedJobs: [{id: jobs, targets: "*.jenkins", repositoryBranch: master, repositoryUrl: %[5]q}]
  backup:
    image: %[6]s
    interval: 3
    resources: {requests: {cpu: 10m}}
    env: [{name: BACKUP_DIR, value: /backup}, {name: JENKINS_HOME, value: /jenkins-home}] # no pruning
  configuration:
    secretData: {EXECUTORS: Mg==, GREETING: aGVsbG8=} # 2 and hello
    groovyScripts:
    - configMapName: groovy
      content: {a.groovy: "import jenkins.model.Jenkins\nJenkins.get().numExecutors = secrets['EXECUTORS'] as int"}
    configurationAsCode:
    - configMapName: casc
      content:
        a.yaml: "jenkins: {mode: NORMAL, quietPeriod: 0, systemMessage: '${GREETING}'}"
        b.yaml: "jenkins: {authorizationStrategy: {loggedInUsersCanDoAnything: {allowAnonymousRead: true}}}"
`

// TestUpgrade goes from the Jenkins Operator's real chart and manager to ours, with a real Jenkins.
func TestUpgrade(t *testing.T) {
	chart, program := machine.Require(t, "UPSTREAM_CHART"), machine.Require(t, "UPSTREAM_MANAGER")
	harness.NeedJenkins(t)
	s, ours := newSite(t, "jenkins"), harness.ManagerImage(t)
	s.importSidecar()
	manager, err := images.BuildUpstreamManager(t.Context(), program)
	s.check(err)
	s.check(harness.Cluster(t).Import(t.Context(), map[string]v1.Image{images.UpstreamManager: manager}))

	g := &gate{}
	git := s.Git(map[string]string{"all.jenkins": `pipelineJob('gated') { definition { cps { sandbox(); script('''
		node { sh 'until wget -qO- ` + s.Serve(g) + `/$BUILD_NUMBER; do sleep 1; done' }; echo 'after the gate' ''') } } }`})
	settings := fmt.Sprintf(values, s.Name, images.Jenkins, s.servePlugins(), images.Agent, git.URL, images.UpstreamSidecar)
	upgrade := func(s site, more ...string) {
		s.helm(settings, append([]string{"upgrade", "ci", machine.Repository("deploy", "chart"), "--set=operator.image=" + ours}, more...)...)
	}
	s.applyCRDsOf(chart)
	s.helm(settings, "install", "ci", chart, "--server-side=false", "--set=operator.image="+images.UpstreamManager)
	s.pod()
	// Only now that the Jenkins Operator has stored its defaults under its own CRD can the other tests run.
	s.applyCRDs()
	t.Parallel()
	s.awaitStatus("Jenkins to serve", func(status v1alpha2.JenkinsStatus) bool { return status.BaseConfigurationCompletedTime != nil })
	s.awaitStatus("its configuration", func(status v1alpha2.JenkinsStatus) bool { return status.UserConfigurationCompletedTime != nil })

	const credentials = "jenkins-operator-credentials-jenkins"
	jenkins, old, password := s.Jenkins(s.name), s.pod(), s.Secret(credentials, "password")
	jenkins.WaitPath("/job/gated/api/json")
	s.check(jenkins.CreatePipeline(t.Context(), "by-hand", "echo 'built'"))
	jenkins.Succeed("by-hand")
	finish := s.startGated(g, jenkins)
	var archive uint64

	s.step("the pod, the password and a running build survive", func(s site) {
		upgrade(s)
		s.WaitCondition(s.object(), "Ready", "True", "Jenkins Operator's pod")
		finish()
		s.awaitBuild(jenkins, "gated", 1)
		s.mustKeepPod(old.UID)
		_, err := jenkins.As(jenkins.User, password).Get(s.t.Context(), "/api/json")
		s.check(err)
	})
	s.step("the sidecar and the seed agent go on, although the spec has no sidecar", func(s site) {
		if spec := s.resource().Spec; spec.Backup.ContainerName != "" || spec.History == nil {
			s.t.Fatalf("the spec is %+v", spec)
		}
		jenkins.Succeed("jobs-job-dsl-seed")
		archive = s.awaitBackupAfter(s.resource().Status.PendingBackup).LastBackup
		s.inSidecar(fmt.Sprintf("tar --zstd -tf /backup/%d.tar.zstd jobs/gated/builds/1/build.xml", archive))
		s.WaitCondition(s.object(), "BackedUp", "True")
		s.mustKeepPod(old.UID)
	})
	s.step("the first change waits for a Pipeline, and history is whole", func(s site) {
		finish := s.startGated(g, jenkins)
		upgrade(s, "--set=jenkins.service.port=80")
		s.WaitCondition(s.object(), "Ready", "False", "Draining", "gated #2")
		jenkins := s.Jenkins(s.name)
		jenkins.WaitPath("/api/json")
		_, _, err := jenkins.PostForm(s.t.Context(), "/job/by-hand/build?delay=0sec", nil)
		s.check(err)
		s.mustShow(jenkins, "/queue/api/json", "about to restart")
		finish()
		s.awaitNewPod(old.UID)
		s.mustHaveBuilds("gated", 2)
		s.awaitBuild(jenkins, "by-hand", 2)
		s.mustHaveBuilds("by-hand", 2)
		if s.Secret(credentials, "password") != password {
			s.t.Error("the password changed")
		}
		s.WaitCondition(s.object(), "Seeded", "True")
		s.WaitCondition(s.object(), "BackedUp", "True", "SnapshotTaken")
		s.awaitGone("configmap/jenkins-operator-scripts-jenkins")
	})
	s.step("Groovy reads its Secret, and both CasC files apply, one with a variable", func(s site) {
		s.mustShow(s.Jenkins(s.name).As("", ""), "/api/json", `"numExecutors":2`, `"description":"hello"`)
	})
	s.step("a job that is generated after the sidecar's restore regains its history", func(s site) {
		machine.Require(s.t, "MAJORDOMO_SLOW")
		old := s.pod()
		upgrade(s, "--set=jenkins.service.port=80,jenkins.backup.method=sidecar", fmt.Sprint("--set=jenkins.backup.recoveryOnce=", archive))
		if status := s.awaitRestored(old); status.RecoveredOnce != archive {
			s.t.Errorf("the status is %+v", status)
		}
		s.mustHaveBuilds("gated", 1)
		s.WaitCondition(s.object(), "Seeded", "True")
	})
	s.step("a safe restart keeps the user's authorization, the hardening and what is new", func(s site) {
		machine.Require(s.t, "MAJORDOMO_SLOW")
		jenkins := s.Jenkins(s.name)
		old, session := s.pod(), jenkins.Groovy("print(Jenkins.SESSION_HASH)")
		s.check(jenkins.CreatePipeline(s.t.Context(), "newer", "echo 'built'"))
		jenkins.Succeed("newer")
		jenkins.Groovy("Jenkins.get().safeRestart()")
		s.Eventually("another JVM", func() error {
			now, err := jenkins.Script(s.t.Context(), "print(Jenkins.SESSION_HASH)")
			if err == nil && now == session {
				return errors.New("the first one still runs")
			}
			return err
		})
		jenkins.As("", "").WaitPath("/api/json")
		if _, err := jenkins.Get(s.t.Context(), "/cli/"); jenkinsapi.Status(err) != http.StatusNotFound {
			s.t.Errorf("/cli is back: %v", err)
		}
		s.mustHaveBuilds("newer", 1)
		s.mustKeepPod(old.UID)
	})
	s.step("another supervisor and bridge disturb no build, and live changes apply", func(s site) {
		machine.Require(s.t, "MAJORDOMO_SLOW")
		jenkins := s.Jenkins(s.name)
		old, session := s.pod(), jenkins.Groovy("print(Jenkins.SESSION_HASH)")
		finish := s.startGated(g, jenkins)
		ours = s.anotherBuild()
		upgrade(s, "--reuse-values")
		s.awaitManager(ours)
		s.Kubectl("patch", "configmap/casc", "--patch", `{"data": {"c.yaml": "jenkins: {systemMessage: second}"}}`)
		s.mustShow(jenkins, "/api/json", `"description":"second"`)
		finish()
		s.awaitBuild(jenkins, "gated", 2)
		s.WaitCondition(s.object(), "Ready", "True")
		s.mustKeepPod(old.UID)
		if jenkins.Groovy("print(Jenkins.SESSION_HASH)") != session || s.hasAnotherBridge() {
			s.t.Error("Jenkins was restarted")
		}
	})
	s.step("the next pod has that bridge, and with serviceAccount authorization no user", func(s site) {
		machine.Require(s.t, "MAJORDOMO_SLOW")
		jenkins := s.Jenkins(s.name)
		old, anonymous := s.pod(), jenkins.As("", "")
		upgrade(s, "--reuse-values", "--set=jenkins.authorizationStrategy=serviceAccount,jenkins.terminationGracePeriodSeconds=11")
		s.awaitNewPod(old.UID)
		s.WaitCondition(s.object(), "Seeded", "True")
		s.mustShow(anonymous, "/computer/seed-job-agent/api/json", `"offline":false`)
		s.mustShow(anonymous, "/job/gated/2/api/json", `"result":"SUCCESS"`)
		for _, client := range []harness.Jenkins{anonymous, jenkins, jenkins.As(jenkins.User, password)} {
			if _, err := client.Get(s.t.Context(), "/script"); jenkinsapi.Status(err) != http.StatusUnauthorized && jenkinsapi.Status(err) != http.StatusForbidden {
				s.t.Errorf("the script console answers %q: %v", client.User, err)
			}
		}
		if !s.hasAnotherBridge() {
			s.t.Error("it has the old bridge")
		}
	})
}
