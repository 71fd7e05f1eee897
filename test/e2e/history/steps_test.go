// Package history tests that builds outlive pods, resources and faults, with a real Jenkins and a real S3 server.
package history

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"majordomo/api/v1alpha2"
	"majordomo/internal/backup"
	"majordomo/internal/backup/storage"
	"majordomo/internal/cli/backupcmd"
	"majordomo/test/harness"
	"majordomo/test/objectstore"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	name     = "ci"
	resource = "jenkins/" + name
	pod      = "jenkins-" + name
)

// site is one Jenkins resource in a namespace.
type site struct {
	*harness.Namespace
	t *testing.T
}

func (s site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s site) apply(spec string) {
	s.Apply(fmt.Sprintf("{apiVersion: jenkins.io/v1alpha2, kind: Jenkins, metadata: {name: %s}, spec: {%s}}", name, spec))
}

func (s site) patch(spec string) {
	s.Kubectl("patch", resource, "--type=merge", "--patch", "spec: {"+spec+"}")
}

// awaitPod waits for a pod other than the one with the given UID to pass a check.
func (s site) awaitPod(notUID string, check func(*corev1.Pod) bool) {
	s.t.Helper()
	s.Eventually("the pod", func() error {
		var current corev1.Pod
		if err := s.Client.Get(s.t.Context(), s.Key(pod), &current); err != nil {
			return err
		}
		if string(current.UID) == notUID || !check(&current) {
			return fmt.Errorf("pod %s reports %s", current.UID, current.Annotations["jenkins.io/report"])
		}
		return nil
	})
}

func isReady(current *corev1.Pod) bool {
	statuses := current.Status.ContainerStatuses
	return len(statuses) > 0 && statuses[0].Ready
}

// serving waits for a pod other than the one with the given UID to serve the current spec.
func (s site) serving(notUID string) harness.Jenkins {
	s.t.Helper()
	s.awaitPod(notUID, isReady)
	s.WaitCondition(resource, "Ready", "True")
	return s.Jenkins(name)
}

func (s site) podUID() string {
	return s.Kubectl("get", "pod", pod, "--output=jsonpath={.metadata.uid}")
}

func (s site) deleteResource() {
	s.Kubectl("delete", resource)
	s.Eventually("the pod to end", func() error {
		if _, err := s.Get("pod/" + pod); !apierrors.IsNotFound(err) {
			return fmt.Errorf("it is still there: %w", err)
		}
		return nil
	})
}

func (s site) status() v1alpha2.JenkinsStatus {
	var jenkins v1alpha2.Jenkins
	s.check(s.Client.Get(s.t.Context(), s.Key(name), &jenkins))
	return jenkins.Status
}

// backup runs `majordomo backup VERB NAME`, and decodes what it prints.
func (s site) backup(result any, verb string, flags ...string) error {
	var out bytes.Buffer
	cmd := backupcmd.Command()
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	cmd.SetOut(&out)
	cmd.SetArgs(append([]string{verb, name, "--namespace", s.Name, "--kubeconfig", harness.Cluster(s.t).Kubeconfig(), "--output=json"}, flags...))
	if err := cmd.ExecuteContext(s.t.Context()); err != nil {
		return fmt.Errorf("backup %s: %w\n%s", verb, err, &out)
	}
	return json.Unmarshal(out.Bytes(), result)
}

func (s site) wantText(what, got, want string) {
	s.t.Helper()
	if !strings.Contains(got, want) {
		s.t.Fatalf("%s: %q is not in %q", what, want, got)
	}
}

func (s site) awaitStored(store *backup.Store, file string) {
	s.t.Helper()
	home := s.t.TempDir()
	s.Eventually("a snapshot with "+file, func() error {
		if _, err := store.Restore(s.t.Context(), home, backup.RestoreOptions{}); err != nil {
			return err
		}
		_, err := os.Stat(filepath.Join(home, file))
		return err
	})
}

// bucket is a real S3 server behind a proxy that pods reach, and that a test can take down.
type bucket struct {
	backup.S3
	podEndpoint string
	down        atomic.Bool
	refused     atomic.Int64
}

func startBucket(s site) *bucket {
	b := &bucket{S3: objectstore.Start(s.t)}
	server, err := url.Parse(b.Endpoint)
	s.check(err)
	proxy := httputil.NewSingleHostReverseProxy(server)
	b.podEndpoint = s.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if b.down.Load() {
			b.refused.Add(1)
			w.WriteHeader(http.StatusGatewayTimeout)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	return b
}

// grant gives a namespace the bucket's keys, and returns the value of spec.history.s3.
func (b *bucket) grant(s site) string {
	s.Kubectl("create", "secret", "generic", "s3", "--from-literal=AWS_ACCESS_KEY_ID="+b.AccessKeyID, "--from-literal=AWS_SECRET_ACCESS_KEY="+b.SecretAccessKey)
	return fmt.Sprintf("{endpoint: %q, bucket: %s, region: %s, secret: {name: s3}}", b.podEndpoint, b.Bucket, b.Region)
}

// open opens a Jenkins' store from outside its pod.
func (b *bucket) open(s site) *backup.Store {
	place := b.place(s)
	store, err := backup.Open(backup.Options{S3: &place, Owner: place.Prefix, Key: s.Secret("jenkins-operator-keys-"+name, "historyKey")})
	s.check(err)
	return store
}

func (b *bucket) place(s site) backup.S3 {
	place := b.S3
	place.Prefix = s.Name + "/" + name
	return place
}

// truncateNewestArchive damages what the newest snapshot added.
func (b *bucket) truncateNewestArchive(s site) {
	ctx := s.t.Context()
	snapshots, err := b.open(s).List(ctx)
	s.check(err)
	objects, err := b.place(s).Connect()
	s.check(err)
	body, err := objects.Open(ctx, fmt.Sprintf("log/%012d.json", snapshots[0].ID))
	s.check(err)
	defer body.Close()
	var manifest struct {
		Record struct{ Segments []struct{ ID string } }
	}
	s.check(json.NewDecoder(body).Decode(&manifest))
	name := "data/" + manifest.Record.Segments[len(manifest.Record.Segments)-1].ID + ".tar.zst"
	archive, err := objects.Open(ctx, name)
	s.check(err)
	defer archive.Close()
	s.check(storage.Put(ctx, objects, name, io.LimitReader(archive, 20), storage.CreateOptions{}))
}
