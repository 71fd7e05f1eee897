package reconciler

import (
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"majordomo/internal/ansible/worker"
)

func TestConditionsKeepWhatOthersWrote(t *testing.T) {
	foreign := map[string]any{"type": "Ready", "status": "True", "lastHeartbeatTime": "then"}
	resource := &unstructured.Unstructured{Object: map[string]any{"status": map[string]any{"nodes": "three", "conditions": []any{foreign}}}}
	at := func(second int64) conditions { return conditions{resource, time.Unix(second, 0)} }

	at(1).markRunning()
	at(2).markDone(worker.Result{Recap: &worker.Recap{OK: 2}})
	if got := at(0).find(running); got["reason"] != "Successful" || got["lastTransitionTime"] != "1970-01-01T00:00:01Z" ||
		got["ansibleResult"].(map[string]any)["completion"] != "1970-01-01T00:00:02.000000+00:00" {
		t.Errorf("after success: %v", got)
	}
	at(3).markRunning()
	at(4).markDone(worker.Result{Failures: []string{"first", strings.Repeat("é", maxMessage)}})
	if got := at(0).find(failure); got["status"] != "True" || !strings.HasPrefix(got["message"].(string), "first\né") || len(got["message"].(string)) > maxMessage+100 {
		t.Errorf("after failure: %.200v", got)
	}
	if got := at(0).find(successful); got["status"] != "False" || got["lastTransitionTime"] != "1970-01-01T00:00:03Z" {
		t.Errorf("after failure: %v", got)
	}
	if len(at(0).find("Ready")) != 3 || len(at(0).all()) != 4 || resource.Object["status"].(map[string]any)["nodes"] != "three" {
		t.Errorf("others' status: %v", resource.Object)
	}
}

func TestAnnotationsInBothDialects(t *testing.T) {
	got, err := Settings{Period: time.Hour, Verbosity: 2, Artifacts: 20}.with(map[string]string{
		"ansible.operator-sdk/reconcile-period":                 "5s",
		"ansible.operator-sdk/verbosity":                        "1",
		"ansible.sdk.operatorframework.io/verbosity":            "4",
		"ansible.sdk.operatorframework.io/max-runner-artifacts": "many",
	}, logr.Discard())
	if want := (Settings{Period: 5 * time.Second, Verbosity: 4, Artifacts: 20, PrintTasks: true}); got != want || err != nil {
		t.Errorf("%+v, %v", got, err)
	}
}
