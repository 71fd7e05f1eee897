package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	corev1 "k8s.io/api/core/v1"

	"majordomo/internal/bundle"
	"majordomo/internal/image"
	"majordomo/internal/plugins"
	"majordomo/test/harness"
	"majordomo/test/images"
	"majordomo/test/machine"
	"majordomo/test/updatecenter"
)

// A pluginSite is one real Jenkins in a closed network.
type pluginSite struct {
	*harness.Namespace
	t       *testing.T
	network *closedNetwork
	// spec, master and container are further keys at each level of the resource, in flow style.
	spec, master, container string
}

func newPluginSite(t *testing.T) *pluginSite {
	harness.NeedJenkins(t)
	harness.NeedManager(t)
	ns := harness.New(t)
	return &pluginSite{Namespace: ns, t: t, network: newClosedNetwork(t, ns)}
}

// step ends the test at the first failure, since each step builds on the last.
func (s *pluginSite) step(name string, run func(t *testing.T, s *pluginSite)) {
	if !s.t.Run(name, func(t *testing.T) {
		inner := *s
		inner.Namespace, inner.t = s.With(t), t
		run(t, &inner)
	}) {
		s.t.FailNow()
	}
}

func (s *pluginSite) want(plugins ...string) {
	s.t.Helper()
	var entries []string
	for _, plugin := range plugins {
		name, version, _ := strings.Cut(plugin, ":")
		entries = append(entries, fmt.Sprintf("{name: %s, version: %q}", name, version))
	}
	s.Apply(fmt.Sprintf(`{apiVersion: jenkins.io/v1alpha2, kind: Jenkins, metadata: {name: ci}, spec: {%s master: {%s plugins: [%s],
		containers: [{%s name: jenkins-master, env: [{name: JENKINS_UC, value: %q}, {name: JAVA_OPTS, value: %q}]}]}}}`,
		s.spec, s.master, strings.Join(entries, ", "), s.container, s.network.URL, s.network.javaOptions()))
}

func (s *pluginSite) pod() corev1.Pod {
	s.t.Helper()
	var pod corev1.Pod
	s.Eventually("the pod", func() error { return s.Client.Get(s.t.Context(), s.Key(bundle.PodName("ci")), &pod) })
	return pod
}

// A runningSet tells one JVM from another, and lists its plugins.
type runningSet struct{ pod, jvm, plugins string }

func (s *pluginSite) running() runningSet {
	s.t.Helper()
	jvm, active, _ := strings.Cut(s.Jenkins("ci").Groovy(`println(java.lang.management.ManagementFactory.runtimeMXBean.startTime)
		println(Jenkins.get().pluginManager.plugins.findAll { it.active }.sort { it.shortName }.collect { "$it.shortName:$it.version" }.join(' '))`), "\n")
	return runningSet{string(s.pod().UID), jvm, strings.TrimSpace(active)}
}

// ready waits for the resource, and checks that the recorded lock is what runs.
func (s *pluginSite) ready() runningSet {
	s.t.Helper()
	s.WaitCondition("jenkins/ci", "Ready", "True")
	now := s.running()
	lock, err := plugins.ParseLock(s.Kubectl("get", "configmap", bundle.StateName("ci"), "-o", `jsonpath={.data.plugins\.lock}`))
	if err != nil {
		s.t.Fatal(err)
	}
	if locked := strings.Trim(fmt.Sprint(lock.Plugins), "[]"); locked != now.plugins {
		s.t.Fatalf("the lock has\n%s\nand Jenkins runs\n%s", locked, now.plugins)
	}
	return now
}

func (s *pluginSite) checkNewPodRuns(before runningSet) {
	s.t.Helper()
	s.Kubectl("delete", "pod", bundle.PodName("ci"))
	s.Eventually("a new pod that is ready", func() error {
		if pod := s.pod(); string(pod.UID) == before.pod || len(pod.Status.ContainerStatuses) == 0 || !pod.Status.ContainerStatuses[0].Ready {
			return errors.New("there is none yet")
		}
		return nil
	})
	if after := s.ready(); after.plugins != before.plugins {
		s.t.Errorf("the set moved from\n%s\nto\n%s", before.plugins, after.plugins)
	}
}

// TestPluginsInAClosedNetwork starts Jenkins three times. PLUGINS_SLOW_DOWNLOAD, such as 15m,
// stretches the first download, and adds the steps that need three more starts.
func TestPluginsInAClosedNetwork(t *testing.T) {
	s := newPluginSite(t)
	network, thorough := s.network, machine.Setting("PLUGINS_SLOW_DOWNLOAD")
	slowness, err := time.ParseDuration(cmp.Or(thorough, "5s"))
	if err != nil {
		t.Fatal(err)
	}
	casc, err := plugins.ReadArchive(filepath.Join(machine.Require(t, "JENKINS_PLUGINS"), "configuration-as-code.hpi"))
	if err != nil {
		t.Fatal(err)
	}
	pin := casc.Name + ":" + casc.Version
	warning := updatecenter.Warning{ID: "SECURITY-9001", Name: "leaky", Pattern: ".*"}
	network.Warn(warning)
	network.Add(
		updatecenter.Plugin{Name: "base", Version: "1"}, updatecenter.Plugin{Name: "base", Version: "2"},
		updatecenter.Plugin{Name: "middle", Version: "1", Needs: []string{"base:2"}},
		updatecenter.Plugin{Name: "top", Version: "1", Needs: []string{"middle:1"}},
		updatecenter.Plugin{Name: "modern", Version: "1", RequiredCore: "9.1"},
		updatecenter.Plugin{Name: "leaky", Version: "1"},
		updatecenter.Plugin{Name: "uses-leaky", Version: "1", Needs: []string{"leaky:1"}},
		updatecenter.Plugin{Name: "broken", Version: "1", Manifest: []string{"Plugin-Class: example.Missing"}},
	)
	git := s.Git(map[string]string{"jobs.groovy": "pipelineJob('seeded')"})
	s.Kubectl("create", "configmap", "authorities", "--from-literal=ca.crt="+network.authority+git.CA)
	s.Kubectl("create", "secret", "generic", "git", "--from-literal=username="+git.Username, "--from-literal=password="+git.Password)
	s.spec = fmt.Sprintf(`trustedCA: {name: authorities, key: ca.crt}, seedJobs: [{id: jobs, repositoryUrl: %q, repositoryBranch: master,
		targets: jobs.groovy, credentialType: usernamePassword, credentialID: git}],`, git.TLSURL)

	var serving runningSet
	s.step("a slow mirror behind a proxy, with a private authority", func(t *testing.T, s *pluginSite) {
		downloaded := network.slowDown(t, "credentials", slowness)
		s.want(pin)
		first := s.pod()
		select {
		case <-downloaded:
		case <-time.After(slowness + harness.Patience):
			t.Fatal("the download did not end")
		}
		serving = s.ready()
		pod := s.pod()
		if pod.UID != first.UID || pod.Status.ContainerStatuses[0].RestartCount != 0 || network.Requests("/credentials.hpi") != 1 {
			t.Errorf("the first download was interrupted: %+v", pod.Status)
		}
		if got := s.Jenkins("ci").Groovy(`print(new URL('` + network.URL + `/update-center.json').text.take(12))`); got != "updateCenter" {
			t.Errorf("the JVM does not trust the authority: %s", got)
		}
		if got := s.Jenkins("ci").Groovy(`print(java.nio.file.Files.getAttribute(new File('/proc/self').toPath(), 'unix:uid'))`); strings.TrimSpace(got) != "1000" {
			t.Errorf("Jenkins runs as %s", got)
		}
		s.WaitCondition("jenkins/ci", "Seeded", "True")
		s.WaitCondition("jenkins/ci", "Secure", "True")
	})

	s.step("a bad set is refused while Jenkins serves", func(t *testing.T, s *pluginSite) {
		refused := func(wants string, texts ...string) {
			s.want(append(strings.Fields(wants), pin)...)
			s.WaitCondition("jenkins/ci", "Stalled", "True", texts...)
			s.WaitCondition("jenkins/ci", "Available", "True")
		}
		refused("kredentials", "UnknownPlugin", "kredentials", "nearest names are credentials")
		refused("top base:1", "PluginConflict", "top 1 needs middle 1", "middle 1 needs base 2", "pin base:2")
		refused("modern:1", "PluginConflict", "modern 1", "needs Jenkins 9.1")
		s.spec += "validateSecurityWarnings: true,"
		refused("uses-leaky", "SecurityWarning", "uses-leaky 1 needs leaky 1", warning.ID, warning.Link())
		if now := s.running(); now != serving || network.Requests("leaky.hpi") != 0 {
			t.Errorf("Jenkins went from %v to %v, and the affected plugin was downloaded %d times", serving, now, network.Requests("leaky.hpi"))
		}
	})

	// From here on, a fresh walk to the newest releases would break the pin.
	network.Add(updatecenter.Plugin{Name: "credentials", Version: "99999", Needs: []string{casc.Name + ":99999?"}})
	wants := []string{pin, "top:latest", "leaky"}
	s.step("a change restarts the JVM and moves nothing else", func(t *testing.T, s *pluginSite) {
		s.want(wants...)
		now := s.ready()
		added := slices.DeleteFunc(strings.Fields(now.plugins), func(p string) bool { return slices.Contains(strings.Fields(serving.plugins), p) })
		if got := strings.Join(added, " "); got != "base:2 leaky:1 middle:1 top:1" || now.pod != serving.pod || now.jvm == serving.jvm {
			t.Errorf("new releases: %s; before %v; after %v", got, serving, now)
		}
		s.WaitCondition("jenkins/ci", "Secure", "False", "leaky:1", warning.ID)
		serving = now
	})
	network.Add(updatecenter.Plugin{Name: "top", Version: "2"})

	if thorough != "" {
		s.step("a set that does not load gives way to the old one", func(t *testing.T, s *pluginSite) {
			s.want(append(wants, "broken")...)
			s.WaitCondition("jenkins/ci", "Stalled", "True", "PluginFailed", "broken")
			s.WaitCondition("jenkins/ci", "Available", "True")
			if now := s.running(); now.plugins != serving.plugins || now.pod != serving.pod {
				t.Errorf("before %v; after %v", serving, now)
			}
			s.want(wants...)
			serving = s.ready()
		})
		s.step("a new pod ignores newer releases", func(_ *testing.T, s *pluginSite) {
			s.checkNewPodRuns(serving)
			serving = s.running()
		})
	}

	s.step("a new pod needs no update centre", func(t *testing.T, s *pluginSite) {
		network.SetDown(true)
		downloads := network.Requests(".hpi")
		s.checkNewPodRuns(serving)
		if n := network.Requests(".hpi") - downloads; n != 0 {
			t.Errorf("%d downloads were tried", n)
		}
	})
	network.checkNoOtherHost(t)
}

func TestPluginsOfAPrebuiltImage(t *testing.T) {
	s := newPluginSite(t)
	s.network.URL = "https://updates.jenkins.io" // as in the stock image; the proxy refuses and records it
	s.master, s.container = "skipPlugins: true,", "image: "+importPrebuiltImage(t)+","
	s.want()
	if now := s.ready(); !strings.Contains(now.plugins, "workflow-aggregator:") {
		t.Errorf("Jenkins runs %s", now.plugins)
	}
	s.network.checkNoOtherHost(t)
}

// importPrebuiltImage adds the base plugins to the stock image, as `plugins lock --download` does.
func importPrebuiltImage(t *testing.T) string {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	parts, err := images.FindParts()
	check(err)
	centre := updatecenter.Start(t, "")
	check(centre.AddDir(parts.Plugins))
	installer, err := plugins.New(plugins.Options{Getenv: func(name string) string { return centre.Env()[name] }, WAR: parts.WAR, CacheDir: t.TempDir()})
	check(err)
	wants, err := plugins.ParseWants(strings.NewReader("configuration-as-code\ngit\njob-dsl\nkubernetes\nkubernetes-credentials-provider\nworkflow-aggregator"))
	check(err)
	resolution, err := installer.Resolve(t.Context(), plugins.Request{Wants: wants, Latest: true})
	check(err)
	dir := t.TempDir()
	check(errors.Join(installer.Fetch(t.Context(), resolution.Lock), installer.Add(resolution.Lock, dir)))

	var files []image.File
	for _, plugin := range resolution.Lock.Plugins {
		files = append(files, image.File{Path: "/usr/share/jenkins/ref/plugins/" + plugin.Name + ".jpi", From: filepath.Join(dir, plugin.Name+".jpi")})
	}
	layer, err := image.UncompressedLayer(files...)
	check(err)
	stock, _, err := parts.Assemble(t.Context())
	check(err)
	prebuilt, err := image.Build(stock, func(*v1.Config) {}, layer)
	check(err)
	const name = "localhost/jenkins-with-plugins:test"
	check(harness.Cluster(t).Import(t.Context(), map[string]v1.Image{name: prebuilt}))
	return name
}
