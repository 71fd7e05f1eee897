package instance

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
)

func resourceOf(t *testing.T, spec string) *v1alpha2.Jenkins {
	t.Helper()
	var resource v1alpha2.Jenkins
	if err := yaml.UnmarshalStrict([]byte("metadata: {name: a, namespace: ci}\nspec: "+spec), &resource); err != nil {
		t.Fatal(err)
	}
	return &resource
}

func read(t *testing.T, spec string) *Instance {
	t.Helper()
	resource := resourceOf(t, spec)
	before := resource.DeepCopy()
	in, errs := New(resource, Platform{SupervisorImage: "manager:1"})
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	in.Pod(PodOptions{})
	if diff := cmp.Diff(before, resource); diff != "" {
		t.Fatalf("the resource was changed:\n%s", diff)
	}
	return in
}

func TestOlderShapesMeanTodays(t *testing.T) {
	for older, today := range map[string]string{
		`{master: {image: "j:1", env: [{name: A, value: b}], containers: [{name: side, image: s}]}}`: `{master: {containers: [
			{name: jenkins-master, image: "j:1", env: [{name: A, value: b}]}, {name: side, image: s}]}}`,
		`{master: {image: "j:1", workingDir: /w, containers: [{name: jenkins-master, image: "j:2"}]}}`: `{master: {image: "j:2", workingDir: /w}}`,
		`{master: {masterAnnotations: {a: old, b: c}, annotations: {a: new}}}`:                         `{master: {annotations: {a: new, b: c}}}`,
		`{master: {plugins: {"x:1": ["y:2"], "z:3": ["y:2"]}}}`: `{master: {plugins: [
			{name: x, version: "1"}, {name: "y", version: "2"}, {name: z, version: "3"}]}}`,
		`{backup: {containerName: "", action: {}}, groovyScripts: {secret: {name: ""}}, master: {lifecycle: {},
			command: [bash, -c, "/var/jenkins/scripts/init.sh && /sbin/tini -s -- /usr/local/bin/jenkins.sh"],
			env: [{name: JAVA_OPTS, value: "` + storedJavaOpts + `"}],
			livenessProbe: {httpGet: {path: login, port: http}, initialDelaySeconds: 80}}}`: `{}`,
	} {
		got, want := read(t, older), read(t, today)
		if diff := cmp.Diff(want.Pod(PodOptions{}), got.Pod(PodOptions{})) + cmp.Diff(want.Plugins, got.Plugins); diff != "" {
			t.Errorf("%s:\n%s", older, diff)
		}
	}
}

func TestOnlyThePodsOwnFieldsReplaceIt(t *testing.T) {
	plain := read(t, `{}`).PodHash
	for spec, replaces := range map[string]bool{
		`{master: {labels: {a: b}, annotations: {c: d}, plugins: [{name: x}], latestPlugins: false, disableCSRFProtection: true}}`: false,
		`{service: {port: 80}, configurationAsCode: {secret: {name: s}, configurations: [{name: c}]}, drainTimeout: 1m}`:           false,
		`{history: {encrypt: true, volume: {size: 50Gi}}}`:                                                                         false,
		`{master: {image: "j:2"}}`:                       true,
		`{master: {tolerations: [{operator: Exists}]}}`:  true,
		`{master: {terminationGracePeriodSeconds: 300}}`: true,
		`{master: {persistence: {}}}`:                    true,
		`{history: {s3: {bucket: b}}}`:                   true,
	} {
		if got := read(t, spec).PodHash != plain; got != replaces {
			t.Errorf("%s: replaces the pod = %v", spec, got)
		}
	}
	if other, _ := New(resourceOf(t, `{}`), Platform{SupervisorImage: "manager:2", OpenShift: true}); other.PodHash != plain {
		t.Error("a new manager would replace the pod")
	}
	// Running pods carry this value: a change to it restarts every Jenkins at the next upgrade.
	if plain != "cc0245d90ab2" {
		t.Errorf("the hash of an empty spec is now %s", plain)
	}
}

func TestEveryProblemIsNamedAtOnce(t *testing.T) {
	_, errs := New(resourceOf(t, `
  service: {type: nodeport}
  roles: [{kind: Group, name: x, apiGroup: ""}]
  groovyScripts: {secret: {name: Bad_Name}}
  sshKnownHosts: "git.example.com AAAA"
  backup: {containerName: nobody}
  history: {s3: {bucket: b, endpoint: "s3.example.com"}, restoreFrom: other}
  seedJobs:
  - {id: a/b, repositoryUrl: "git@git.example.com:x", repositoryBranch: main, githubPushTrigger: true}
  master:
    image: "Not An Image"
    env: [{name: JAVA_OPTS, value: -Xmx1g}, {name: COPY_REFERENCE_FILE_LOG, value: x}]
    resources: {requests: {cpu: 2}, limits: {cpu: 1}}
    volumes: [{name: jenkins-home, emptyDir: {}}]
    containers: [{name: side, image: s, volumeMounts: [{name: absent, mountPath: /x}]}]
    basePlugins: [{name: git, version: "1"}]
    plugins: [{name: git, version: "2"}, {name: x, version: 0.20}, {name: "a b", downloadUrl: u}]`), Platform{})
	var fields []string
	for _, err := range errs {
		fields = append(fields, strings.TrimPrefix(err.Field, "spec."))
	}
	want := strings.Fields(`backup.action.exec.command backup.containerName groovyScripts.configurations groovyScripts.secret.name
		history.restoreFrom history.s3.endpoint master.basePlugins master.containers[0].volumeMounts[0].name master.env[0].value
		master.env[1].name master.image master.plugins[0].version master.plugins[1].version master.plugins[2].downloadUrl
		master.plugins[2].name master.resources.requests.cpu master.volumes[0].name restore.containerName roles[0].kind
		seedJobs[0].credentialType seedJobs[0].githubPushTrigger seedJobs[0].id seedJobs[0].targets service.type sshKnownHosts`)
	if diff := cmp.Diff(want, slices.Sorted(slices.Values(fields))); diff != "" {
		t.Error(diff)
	}
}

func TestThePrefixReachesEveryURL(t *testing.T) {
	in := read(t, `{service: {port: 80}, expose: {host: ci.example.com}, seedJobs: [{id: a, repositoryUrl: u, repositoryBranch: b, targets: t}],
		master: {env: [{name: JENKINS_OPTS, value: "--word '--prefix=ci/'"}]}}`)
	b, _ := in.Bundle(nil)
	const inside = "http://jenkins-operator-http-a.ci.svc.cluster.local:80/ci/"
	if b.Base.RootURL != "https://ci.example.com/ci/" || b.Base.ServiceURL != inside ||
		!slices.Contains(in.SeedAgent("").Spec.Template.Spec.Containers[0].Env, corev1.EnvVar{Name: "JENKINS_URL", Value: inside}) {
		t.Errorf("got %+v", b.Base)
	}
}

func TestAFloatingTagKeepsItsDigestUntilARefresh(t *testing.T) {
	good := bundle.Revision{Image: defaultImage, Digest: "sha256:1"}
	if image := read(t, `{}`).Pod(PodOptions{Good: good}).Spec.Containers[0].Image; image != defaultImage+"@sha256:1" {
		t.Errorf("the same tag gives %s", image)
	}
	if image := read(t, `{master: {image: "j:2"}}`).Pod(PodOptions{Good: good}).Spec.Containers[0].Image; image != "j:2" {
		t.Errorf("another tag gives %s", image)
	}
	resource := resourceOf(t, `{}`)
	resource.Annotations = map[string]string{v1alpha2.RefreshAnnotation: "1"}
	in, _ := New(resource, Platform{})
	if container := in.Pod(PodOptions{Good: good}).Spec.Containers[0]; container.Image != defaultImage || container.ImagePullPolicy != corev1.PullAlways {
		t.Errorf("a refresh gives %s, pulled %s", container.Image, container.ImagePullPolicy)
	}
}

func TestFilesGoInListOrderAndThenByKey(t *testing.T) {
	in := read(t, `{configurationAsCode: {unescapeBackslashes: true, configurations: [{name: z}, {name: a}]}, groovyScripts: {configurations: [{name: a}]}}`)
	b, errs := in.Bundle(ConfigMaps{"z": {"2.yaml": `\\d`, "10.yml": "\uFEFFx", "note.txt": ""}, "a": {"1.YAML": "", "s.groovy": `\\d`}})
	want := []bundle.File{
		{ConfigMap: "z", Key: "10.yml", Text: "x"}, {ConfigMap: "z", Key: "2.yaml", Text: `\d`},
		{ConfigMap: "a", Key: "1.YAML"}, {ConfigMap: "a", Key: "s.groovy", Text: `\\d`},
	}
	if diff := cmp.Diff(want, slices.Concat(b.CasC.Files, b.Groovy.Files)); diff != "" || len(errs) > 0 {
		t.Error(diff, errs)
	}
}

func TestSeedFieldsStayText(t *testing.T) {
	in := read(t, `{}`)
	text := rapid.StringMatching(`[a-z<>&"'$\]!\[{} \n\té-]{1,30}`)
	rapid.Check(t, func(t *rapid.T) {
		seed := v1alpha2.SeedJob{Description: text.Draw(t, "description"), RepositoryURL: text.Draw(t, "url"), Targets: text.Draw(t, "targets")}
		rendered, err := in.renderSeed(seed)
		var job struct {
			Description string `xml:"description"`
			URL         string `xml:"scm>userRemoteConfigs>hudson.plugins.git.UserRemoteConfig>url"`
			Targets     string `xml:"builders>javaposse.jobdsl.plugin.ExecuteDslScripts>targets"`
		}
		if _, body, _ := strings.Cut(rendered.XML, "\n"); err != nil || xml.Unmarshal([]byte(body), &job) != nil ||
			job.Description != seed.Description || job.URL != seed.RepositoryURL || job.Targets != seed.Targets {
			t.Fatalf("read back %+v (%v)", job, err)
		}
	})
}

func TestAFileThatIsNotUTF8IsRefusedByName(t *testing.T) {
	in, configMaps := read(t, `{groovyScripts: {configurations: [{name: a}]}}`), ConfigMaps{}
	configMaps.Add("a", &corev1.ConfigMap{
		Data: map[string]string{"1.groovy": "x"}, BinaryData: map[string][]byte{"2.groovy": []byte("// caf\xe9"), "logo.png": {0x89}},
	})
	if _, errs := in.Bundle(configMaps); len(errs) != 1 || !strings.Contains(errs[0].Error(), `configurations[0].name: Invalid value: "a": its key 2.groovy is not UTF-8`) {
		t.Error(errs)
	}
}

func TestAPluginListedTwiceLosesNothing(t *testing.T) {
	in := read(t, `{master: {plugins: [{name: x, version: "1"}, {name: x, version: "1", downloadURL: "https://a.example.com/x.hpi"}, {name: x}]}}`)
	if got := in.Plugins[len(basePlugins):]; !slices.Equal(got, []v1alpha2.Plugin{{Name: "x", Version: "1", DownloadURL: "https://a.example.com/x.hpi"}}) {
		t.Errorf("got %v", got)
	}
}

func TestSettingsThatWouldReplaceThePodForEverOrBeIgnoredAreRefused(t *testing.T) {
	for spec, want := range map[string]string{
		`{master: {annotations: {jenkins.io/pod-hash: copied}}}`: "spec.master.annotations[jenkins.io/pod-hash]",
		`{master: {homeSizeLimit: 10}}`:                          "spec.master.homeSizeLimit",
		`{master: {plugins: [{name: x, downloadURL: "https://a.example.com"}, {name: x, downloadURL: "https://b.example.com"}]}}`: "spec.master.plugins[1].downloadURL",
	} {
		if _, errs := New(resourceOf(t, spec), Platform{}); len(errs) != 1 || errs[0].Field != want {
			t.Errorf("%s: %v", spec, errs)
		}
	}
}

func TestABuildGetsNoSecretOrClaimOfItsController(t *testing.T) {
	got := read(t, `{expose: {host: ci.example.com, tlsSecretName: tls}, groovyScripts: {secret: {name: groovy}, configurations: [{name: c}]},
		backup: {containerName: b, action: {exec: {command: [x]}}}, restore: {containerName: b, action: {exec: {command: [x]}}},
		master: {envFrom: [{secretRef: {name: env}}], containers: [
			{name: b, image: img, volumeMounts: [{name: a, mountPath: /a}]}, {name: c, image: img, volumeMounts: [{name: c, mountPath: /c}]}],
		volumes: [{name: a, persistentVolumeClaim: {claimName: archives}}, {name: c, persistentVolumeClaim: {claimName: cache}}]}}`).Protected()
	if !slices.Equal(got.Secrets, []string{"groovy", "env", "tls"}) || !slices.Equal(got.Claims, []string{"archives"}) {
		t.Errorf("got %+v", got)
	}
}
