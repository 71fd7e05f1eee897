//go:build linux

package soak

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
	"majordomo/test/harness"
)

// journal has the faults, processes, builds and the Ready condition, in the order of their times.
const journal = "journal.log"

// evidence is a folder with all that was logged, shown or sent. It is searched for secrets, and explains a failure.
type evidence struct {
	t                 *testing.T
	folder, namespace string
	// secrets maps each value to its name.
	secrets sync.Map
}

func newEvidence(s *soak) *evidence {
	folder, err := os.MkdirTemp("", fmt.Sprintf("majordomo-soak-seed%d-", *seed))
	s.check(err)
	s.t.Log("the logs are in", folder)
	e := &evidence{t: s.t, folder: folder, namespace: s.Name}
	e.secrets.Store(secretPrefix, "a secret of the user's")
	s.t.Cleanup(func() {
		if !s.t.Failed() && !*useReal {
			s.check(os.RemoveAll(folder))
		}
	})
	return e
}

func (e *evidence) note(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	e.t.Log(time.Now().UTC().Format(time.TimeOnly), text)
	e.write(journal, text)
}

func (e *evidence) write(name, line string) {
	e.add(name, strings.NewReader(time.Now().UTC().Format("15:04:05.000 ")+strings.TrimSpace(line)+"\n"))
}

func (e *evidence) add(name string, content io.Reader) {
	file, err := os.OpenFile(filepath.Join(e.folder, name), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err == nil {
		defer file.Close()
		_, err = io.Copy(file, content)
	}
	if err != nil {
		e.t.Error(err)
	}
}

// followLogs copies each container's log. It holds the files open, since they go with their pods.
func (e *evidence) followLogs(ctx context.Context) {
	copies := map[*os.File]string{}
	// An open file keeps its inode, which tells a rotated log from its successor.
	followed := map[uint64]bool{}
	for more := true; more; {
		more = sleep(ctx, 250*time.Millisecond)
		for _, namespace := range []string{e.namespace, harness.ManagerNamespace} {
			paths, _ := filepath.Glob("/var/log/pods/" + namespace + "_*/*/*.log") // fails only for a bad pattern
			for _, path := range paths {
				var stat syscall.Stat_t
				if syscall.Stat(path, &stat) != nil || followed[stat.Ino] {
					continue
				}
				if file, err := os.Open(path); err == nil {
					defer file.Close()
					_, name, _ := strings.Cut(strings.ReplaceAll(path, "/", "_"), "_"+namespace+"_")
					copies[file], followed[stat.Ino] = "pod_"+time.Now().UTC().Format("150405_")+name, true
				}
			}
		}
		for file, name := range copies {
			if news, _ := io.ReadAll(file); len(news) > 0 {
				e.add(name, strings.NewReader(string(news)))
			}
		}
	}
}

var watchedKinds = []schema.GroupVersionKind{
	v1alpha2.GroupVersion.WithKind("Jenkins"), v1alpha2.GroupVersion.WithKind("AgentPool"),
	{Version: "v1", Kind: "Pod"}, {Version: "v1", Kind: "Event"}, {Version: "v1", Kind: "ConfigMap"}, {Version: "v1", Kind: "Secret"},
}

// followObjects keeps every version of the namespace's objects of a kind.
func (s *soak) followObjects(ctx context.Context, kind schema.GroupVersionKind) {
	watcher, err := client.NewWithWatch(s.Config, client.Options{Scheme: s.Client.Scheme(), Mapper: s.Client.RESTMapper()})
	if err != nil {
		s.t.Error(err)
		return
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind)
	var ready string
	for more := true; more; more = sleep(ctx, time.Second) {
		changes, err := watcher.Watch(ctx, list, client.InNamespace(s.Name))
		if err != nil {
			continue
		}
		for change := range changes.ResultChan() {
			object, isObject := change.Object.(*unstructured.Unstructured)
			if !isObject {
				continue
			}
			if kind.Kind == "Secret" {
				s.evidence.noteSecret(object)
				continue
			}
			object.SetManagedFields(nil)
			text, _ := object.MarshalJSON() // It came as JSON.
			s.evidence.write(kind.Kind+".log", fmt.Sprintf("%s %s", change.Type, text))
			if now := readiness(object); now != "" && now != ready {
				ready = now
				s.evidence.write(journal, now)
			}
		}
	}
}

func readiness(object *unstructured.Unstructured) string {
	var jenkins v1alpha2.Jenkins
	if object.GetKind() != "Jenkins" || object.GetName() != "a" || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &jenkins) != nil {
		return ""
	}
	if ready := meta.FindStatusCondition(jenkins.Status.Conditions, "Ready"); ready != nil {
		return fmt.Sprintf("Ready=%s %s: %s", ready.Status, ready.Reason, ready.Message)
	}
	return ""
}

func (e *evidence) noteSecret(object *unstructured.Unstructured) {
	var secret corev1.Secret
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &secret); err != nil {
		e.t.Error(err)
	}
	for key, value := range secret.Data {
		if len(value) > 0 && !slices.Contains([]string{bundle.UserKey, bundle.TokenTimeKey, "AWS_ACCESS_KEY_ID"}, key) {
			e.secrets.Store(strings.TrimSpace(string(value)), key+" of the Secret "+secret.Name)
		}
	}
}
