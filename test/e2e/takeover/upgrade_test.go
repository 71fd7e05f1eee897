package takeover

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"majordomo/api/v1alpha2"
	"majordomo/test/harness"
	"majordomo/test/images"
	"majordomo/test/jenkinsapi"
	"majordomo/test/machine"
)

// slowTests turns on the steps that cost a further start of Jenkins each.
const slowTests = "TAKEOVER_SLOW_TESTS"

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
  backup: {image: %[6]s, interval: 5, resources: {requests: {cpu: 10m}}}
  configuration:
    configurationAsCode:
    - configMapName: casc
      content:
        a.yaml: "jenkins: {numExecutors: 1, mode: NORMAL}"
        b.yaml: "jenkins: {authorizationStrategy: {loggedInUsersCanDoAnything: {allowAnonymousRead: true}}}"
`

// gate holds each build of a job until the test lets it pass.
type gate struct{ reached, open sync.Map }

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.reached.Store(r.URL.Path, true)
	if _, open := g.open.Load(r.URL.Path); !open {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
}

func (s site) startGated(g *gate, jenkins harness.Jenkins) (finish func()) {
	s.t.Helper()
	number, err := jenkins.Start(s.t.Context(), "gated")
	s.check(err)
	path := fmt.Sprint("/", number)
	s.Eventually("the build to reach the gate", func() error {
		if _, reached := g.reached.Load(path); !reached {
			console, err := jenkins.Get(s.t.Context(), "/job/gated"+path+"/consoleText")
			return fmt.Errorf("%v: %s", err, console) //nolint:errorlint // it may be nil
		}
		return nil
	})
	return func() { g.open.Store(path, true) }
}

// servePlugins gives the Jenkins Operator's pod the real plugins, and returns the base plugins as YAML.
func (s site) servePlugins() string {
	folder := machine.Require(s.t, "JENKINS_PLUGINS")
	paths, err := filepath.Glob(filepath.Join(folder, "*.hpi"))
	s.check(err)
	var names, base []string
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".hpi")
		if !strings.HasPrefix(name, "github") {
			names = append(names, name)
		}
		if slices.Contains([]string{"configuration-as-code", "git", "job-dsl", "kubernetes", "kubernetes-credentials-provider", "workflow-aggregator"}, name) {
			base = append(base, fmt.Sprintf("{name: %s, version: %q}", name, s.pluginVersion(path)))
		}
	}
	s.Kubectl("create", "configmap", "installer", fmt.Sprintf(`--from-literal=script=#!/bin/sh -e
		mkdir -p "$REF/plugins"; cd "$REF/plugins"
		for name in %s; do test -e $name.jpi || wget -qO $name.jpi %s/$name.hpi; done`, strings.Join(names, " "), s.Serve(http.FileServerFS(os.DirFS(folder)))))
	return strings.Join(base, ", ")
}

// TestUpgrade goes from the Jenkins Operator's real chart and manager to ours, with a real Jenkins.
// It is not parallel, since it begins with the Jenkins Operator's CRD.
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
		s.applyCRDs()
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
		s.inSidecar(fmt.Sprintf("tar --zstd -tf /backup/%d.tar.zstd jobs/gated/builds/1/build.xml; cp /backup/%[1]d.tar.zstd /backup/kept", archive))
		s.WaitCondition(s.object(), "BackedUp", "True")
		s.mustKeepPod(old.UID)
	})
	s.step("the first change waits for a Pipeline, and history is whole", func(s site) {
		finish := s.startGated(g, jenkins)
		upgrade(s, "--set=jenkins.service.port=80")
		s.WaitCondition(s.object(), "Ready", "False", "Draining", "gated #2")
		jenkins = s.Jenkins(s.name)
		jenkins.WaitPath("/api/json")
		_, _, err := jenkins.PostForm(s.t.Context(), "/job/by-hand/build?delay=0sec", nil)
		s.check(err)
		s.Eventually("the new build to be held", func() error {
			if queue := jenkins.WaitPath("/queue/api/json"); !strings.Contains(queue, "about to restart") {
				return fmt.Errorf("the queue is %s", queue)
			}
			return nil
		})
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
	s.step("a job that is generated after the sidecar's restore regains its history", func(s site) {
		machine.Require(s.t, slowTests)
		old := s.pod()
		s.Kubectl("exec", old.Name, "--", "cp", "/var/jenkins/history/kept", fmt.Sprintf("/var/jenkins/history/%d.tar.zstd", archive))
		upgrade(s, "--set=jenkins.service.port=80,jenkins.backup.method=sidecar", fmt.Sprint("--set=jenkins.backup.recoveryOnce=", archive))
		if status := s.awaitRestored(old); status.RecoveredOnce != archive {
			s.t.Errorf("the status is %+v", status)
		}
		s.mustHaveBuilds("gated", 1)
		s.WaitCondition(s.object(), "Seeded", "True")
	})
	s.step("a safe restart keeps the user's authorization, the hardening and what is new", func(s site) {
		machine.Require(s.t, slowTests)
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
}

func (s site) awaitBuild(jenkins harness.Jenkins, job string, number int) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), harness.Patience)
	defer cancel()
	if build, err := jenkins.Wait(ctx, job, number); build.Result != "SUCCESS" {
		s.t.Fatalf("%s #%d ended as %q: %v\n%s", job, number, build.Result, err, build.Console)
	}
}

func (s site) pluginVersion(path string) string {
	s.t.Helper()
	plugin, err := zip.OpenReader(path)
	s.check(err)
	defer plugin.Close()
	manifest, err := fs.ReadFile(plugin, "META-INF/MANIFEST.MF")
	s.check(err)
	return string(regexp.MustCompile(`(?m)^Plugin-Version: (\S+)`).FindSubmatch(manifest)[1])
}
