package jenkins

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
	"majordomo/internal/instance"
)

// emptyCluster holds nothing and takes every write. It serves tests of one decision; test/e2e has the real thing.
type emptyCluster struct{ client.Client }

func (emptyCluster) Get(_ context.Context, key client.ObjectKey, _ client.Object, _ ...client.GetOption) error {
	return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
}
func (emptyCluster) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }
func (emptyCluster) Create(context.Context, client.Object, ...client.CreateOption) error { return nil }
func (emptyCluster) Delete(context.Context, client.Object, ...client.DeleteOption) error { return nil }
func (emptyCluster) Patch(context.Context, client.Object, client.Patch, ...client.PatchOption) error {
	return nil
}

// oneConfigMap keeps the last ConfigMap that was created.
type oneConfigMap struct {
	emptyCluster
	kept *corev1.ConfigMap
}

func (c *oneConfigMap) Create(_ context.Context, object client.Object, _ ...client.CreateOption) error {
	c.kept = object.(*corev1.ConfigMap)
	return nil
}

func (c *oneConfigMap) Get(ctx context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	if c.kept == nil || c.kept.Name != key.Name {
		return c.emptyCluster.Get(ctx, key, object)
	}
	c.kept.DeepCopyInto(object.(*corev1.ConfigMap))
	return nil
}

// servingPass has a pod that serves the revision "good", and wants the spec.
func servingPass(t *testing.T, spec string) *pass {
	t.Helper()
	p := &pass{
		reconciler: &reconciler{client: emptyCluster{}, live: emptyCluster{}, events: &events.FakeRecorder{}},
		jenkins:    &v1alpha2.Jenkins{}, status: &v1alpha2.JenkinsStatus{}, ledger: &ledger{},
		report: bundle.Report{Phase: bundle.Serving, Revision: "good"},
		pod: podFrom(t, `{metadata: {uid: pod, annotations: {jenkins.io/pod-hash: old}},
			status: {conditions: [{type: Ready, status: "True"}], containerStatuses: [{name: jenkins-master, state: {running: {}}}]}}`),
	}
	if err := yaml.UnmarshalStrict([]byte("{metadata: {name: a}, spec: "+spec+"}"), p.jenkins); err != nil {
		t.Fatal(err)
	}
	in, errs := instance.New(p.jenkins, instance.Platform{})
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	p.in, p.state = in, bundle.State{Good: bundle.Revision{ID: "good", PodHash: "old"}, Wanted: bundle.Revision{ID: "wanted", PodHash: in.PodHash}}
	p.describePod()
	return p
}

func reasonOf(err error) string {
	if problem, explained := errors.AsType[*bundle.Problem](err); explained {
		return problem.Reason
	} else if err != nil {
		return err.Error()
	}
	return ""
}

func TestAPodGoesOnlyOnceItsHistoryIsSafe(t *testing.T) {
	const sidecar = `master: {containers: [{name: jenkins-master}, {name: b, image: img}]},
		backup: {containerName: b, action: {exec: {command: [x]}}}, restore: {containerName: b, action: {exec: {command: [x]}}}`
	ordered := func(p *pass) { p.state.Stop, p.state.StopTime = "pod", time.Now().Add(-time.Hour) }
	down := func(p *pass) { p.pod.Status.ContainerStatuses = nil }
	stopped := func(p *pass) { p.report.Phase = bundle.Stopped }
	for name, test := range map[string]struct {
		spec    string
		change  func(*pass)
		deleted bool
		reason  string
	}{
		"just told to stop":            {change: func(*pass) {}},
		"stopped":                      {change: stopped, deleted: true},
		"deaf to its order":            {change: ordered, deleted: true},
		"a slow last snapshot":         {change: func(p *pass) { ordered(p); p.report.Phase = bundle.Draining }},
		"serving, with a broken store": {change: func(p *pass) { ordered(p); p.report.Problem = waiting(bundle.HistoryUnsafe, "full") }},
		"down, with all saved":         {change: down, deleted: true},
		"down, a snapshot failed":      {change: func(p *pass) { down(p); p.report.History.Reason = bundle.SnapshotFailed }, reason: bundle.HistoryUnsafe},
		"down, the last one owed":      {change: func(p *pass) { down(p); ordered(p) }, reason: bundle.HistoryUnsafe},
		"no store, and a bucket next": {
			spec: "history: {s3: {bucket: b}}", reason: bundle.HistoryUnsafe,
			change: func(p *pass) { stopped(p); p.pod.Annotations[instance.NoStoreAnnotation] = "true" },
		},
		"only a sidecar next":      {spec: sidecar, change: stopped, reason: bundle.HistoryUnsafe},
		"a sidecar beside a store": {spec: sidecar + ", history: {}", change: stopped, deleted: true},
	} {
		p := servingPass(t, "{"+test.spec+"}")
		test.change(p)
		if reason := reasonOf(p.retirePod(t.Context(), "a test")); (p.pod == nil) != test.deleted || reason != test.reason {
			t.Errorf("%s: deleted = %v, with %q", name, p.pod == nil, reason)
		}
	}
}

func TestARollbackCarriesHistoryFromAPodThatWasNeverReady(t *testing.T) {
	p := servingPass(t, `{}`)
	good := p.in
	p.state.Good.HistoryClaim, p.state.Wanted.HistoryClaim = good.HistoryClaim().Name, "moved"
	p.pod.Annotations[instance.PodHashAnnotation], p.report.Revision = p.state.Wanted.PodHash, ""
	if p.markServed(); good.FormerHistoryClaim(p.state) != "" {
		t.Error("a pod in which Jenkins never served has no history")
	}
	p.report.Revision = "wanted"
	if p.markServed(); good.FormerHistoryClaim(p.state) != "moved" {
		t.Error("the builds of the pod that failed are left behind")
	}
	p.pod.Annotations[instance.PodHashAnnotation], p.report.Revision = "old", "good"
	if p.markServed(); good.FormerHistoryClaim(p.state) != "" {
		t.Error("the history would be carried back a second time")
	}
}

// Storing a spec drops its empty maps and lists, which Helm values are full of.
func TestARollbackMakesThePodThatWasGood(t *testing.T) {
	for _, spec := range []string{`{master: {containers: [{name: jenkins-master, resources: {limits: {}}}]}}`, `{master: {env: [], containers: [{name: b, image: img}]}}`} {
		p, cluster := servingPass(t, spec), &oneConfigMap{}
		p.client, p.live, p.bundle = cluster, cluster, &bundle.Bundle{}
		if err := p.storeBundle(t.Context(), p.state.Wanted.ID); err != nil {
			t.Fatal(err)
		}
		want := p.in.Pod(instance.PodOptions{})
		p.in = nil
		stored, err := p.instanceOf(t.Context(), p.state.Wanted)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, stored.Pod(instance.PodOptions{}), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s:\n%s", spec, diff)
		}
	}
}

func TestARevisionOverTheLimitsIsNotShownAsInForce(t *testing.T) {
	for name, test := range map[string]struct {
		spec, text int
		message    string
	}{
		"just below":   {spec: 1<<20 - 10_000},
		"a large spec": {spec: 3 << 20, message: "limit of 1 MiB"},
		"large files":  {text: bundle.MaxSize, message: "limit of 16 MiB"},
	} {
		p := servingPass(t, `{}`)
		p.state.Wanted, p.jenkins.Spec.SSHKnownHosts = p.state.Good, strings.Repeat("#", test.spec)
		p.bundle = &bundle.Bundle{Groovy: bundle.Files{Files: []bundle.File{{Text: strings.Repeat("x", test.text)}}}}
		err := p.recordRevisions(t.Context())
		if p.describeConfiguration(); len(p.status.AppliedGroovyScripts) > 0 {
			t.Errorf("%s: the new file is listed as applied", name)
		}
		if refused := test.message != ""; refused != (p.state.Wanted.ID == "good") || refused && (reasonOf(err) != tooLarge || !strings.Contains(err.Error(), test.message)) {
			t.Errorf("%s: wants %s, with %v", name, p.state.Wanted.ID, err)
		}
	}
}

func TestTheCacheKeepsBinaryDataOnlyOfUsersFiles(t *testing.T) {
	for revision, kept := range map[string]int{"": 1, "abc": 0} {
		configMap := &corev1.ConfigMap{BinaryData: map[string][]byte{"a.yaml": {0xff}}}
		configMap.Labels = map[string]string{revisionLabel: revision}
		if _, err := Slim(configMap); err != nil || len(configMap.BinaryData) != kept {
			t.Errorf("revision %q: %v, %v", revision, configMap.BinaryData, err)
		}
	}
}
