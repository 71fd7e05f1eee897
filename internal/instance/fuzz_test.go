package instance

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"

	"majordomo/api/v1alpha2"
)

func FuzzAPluginListMeansTheSameOnceWrittenOut(f *testing.F) {
	f.Add(`[{"name": "git", "version": "latest"}, {"name": "x", "version": "1"}, {"name": "x", "downloadURL": "https://a.example.com"}]`)
	f.Add(`{"x:1": ["y:2"], "z:latest": ["y:2", "z:3"]}`)
	f.Fuzz(func(t *testing.T, raw string) {
		read := func(list v1alpha2.PluginList) ([]v1alpha2.Plugin, bool) {
			in := &Instance{Spec: v1alpha2.JenkinsSpec{Master: v1alpha2.Master{Plugins: list}}}
			valid := len(in.readPlugins()) == 0
			return in.Plugins, valid
		}
		plugins, valid := read(v1alpha2.PluginList{Raw: []byte(raw)})
		if again, _ := read(v1alpha2.NewPluginList(plugins...)); valid && !slices.Equal(plugins, again) {
			t.Fatalf("%v became %v", plugins, again)
		}
	})
}

func FuzzAPrefixIsOnePathThatReadsBack(f *testing.F) {
	f.Add(`--word '--prefix=ci/' --prefix="//a/b"`)
	f.Fuzz(func(t *testing.T, options string) {
		prefix := pathPrefix(options)
		if prefix != "" && prefix[0] != '/' || strings.HasSuffix(prefix, "/") || pathPrefix("--prefix="+prefix) != prefix {
			t.Fatalf("%q gives %q", options, prefix)
		}
	})
}

// vastQuantity takes hours to decode, so the CRD refuses it.
var vastQuantity = regexp.MustCompile(`[eE][+-]?[0-9]{3}`)

// The manager indexes invalid resources too, and makes a rolled-back pod from a stored spec.
func FuzzAValidSpecRendersTheSamePodOnceStored(f *testing.F) {
	f.Add(`{"master": {"image": "img:1", "env": [{"name": "JENKINS_OPTS", "value": "--prefix=ci"}], "containers": [{"name": "b", "image": "img"}], "persistence": {}}}`)
	f.Add(`{"master": {"env": [], "containers": [{"name": "b", "image": "img", "resources": {"limits": {}}}]}}`)
	f.Add(`{"expose": {"host": "a.example.com:8", "gateway": {"name": "g"}}, "history": {"s3": {"bucket": "b"}}, "networkPolicy": {"from": [{"podSelector": {}}]}}`)
	f.Add(`{"seedJobs": [{"id": "a", "repositoryUrl": "u", "repositoryBranch": "b", "targets": "t"}], "sshKnownHosts": "# a", "trustedCA": {"name": "a", "key": "k"}}`)
	f.Fuzz(func(t *testing.T, spec string) {
		resource := &v1alpha2.Jenkins{}
		resource.Name = "a"
		if vastQuantity.MatchString(spec) || json.Unmarshal([]byte(spec), &resource.Spec) != nil {
			return
		}
		in, errs := New(resource, Platform{})
		if in.References(); len(errs) > 0 {
			return
		}
		in.Objects()
		in.SeedAgent("")
		in.Bundle(nil)
		var stored v1alpha2.Jenkins
		convert(resource, &stored)
		again, _ := New(&stored, Platform{})
		again.PodHash = in.PodHash // the revision keeps it
		if before, after := in.Pod(PodOptions{}), again.Pod(PodOptions{}); !equality.Semantic.DeepEqual(before, after) {
			t.Fatalf("%v became %v", before, after)
		}
	})
}
