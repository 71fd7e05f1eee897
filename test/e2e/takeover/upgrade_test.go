package takeover

import (
	"fmt"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"majordomo/api/v1alpha2"
	"majordomo/test/harness"
	"majordomo/test/images"
	"majordomo/test/machine"
)

// values suit both charts. The test image has no jenkins-plugin-cli, so a script stands in for it.
const values = `
jenkins:
  namespace: %[1]s
  image: %[2]s
  imagePullPolicy: IfNotPresent
  terminationGracePeriodSeconds: 10
  resources: {requests: {cpu: 400m}, limits: {cpu: "2"}}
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

// gatedValues fills in values, with a seed job that generates the job "gated".
func (s site) gatedValues(g *gate) string {
	git := s.Git(map[string]string{"all.jenkins": `pipelineJob('gated') { definition { cps { sandbox(); script('''
		node { sh 'until wget -qO- ` + s.Serve(g) + `/$BUILD_NUMBER; do sleep 1; done' }; echo 'after the gate' ''') } } }`})
	return fmt.Sprintf(values, s.Name, images.Jenkins, s.servePlugins(), images.Agent, git.URL, images.UpstreamSidecar)
}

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
	settings := s.gatedValues(g)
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
		archive := s.awaitBackupAfter(s.resource().Status.PendingBackup).LastBackup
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
}
