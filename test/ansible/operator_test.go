package ansible

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"majordomo/test/ansible/rig"
	"majordomo/test/machine"
)

const settings = `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {text: "%s"}}`

func TestOperator(t *testing.T) {
	options := rig.Options{Ansible: rig.Need(t, "current"), Project: "testdata/operator", Arguments: []string{"ansible", "--max-workers=2"}}
	operator := startOperator(t, options)
	var group sync.WaitGroup
	for name, test := range map[string]func(space, *rig.Operator){
		"life of a resource": testLife,
		"failure":            testFailure,
		"finalizer":          testFinalizer,
		"owner is kept":      testOwnerIsKept,
		"other namespace":    testOtherNamespace,
		"period":             testPeriod,
		"requeue at once":    testRequeueAtOnce,
		"selector":           testSelectorAndTimeout,
		"out of selector":    testLeavingTheSelector,
		"kubectl":            testKubectl,
	} {
		group.Go(func() { t.Run(name, func(t *testing.T) { test(newSpace(t), operator) }) })
	}
	group.Wait()
	for _, line := range []string{`"msg":"[playbook task start]"`, `"error":"[playbook task failed]"`, "PLAY RECAP", "apply its CRD"} {
		if !strings.Contains(operator.Log(), line) {
			t.Errorf("the log lacks %s", line)
		}
	}
}

func testLife(s space, operator *rig.Operator) {
	s.create("Sample/a", `spec: {oldNames: true, objects: [`+fmt.Sprintf(settings, "{{ 1+1 }}")+`]}`)
	s.succeeds("Sample/a", "")
	kept := func() bool { return field(s.get("ConfigMap/settings"), "data", "text") == "{{ 1+1 }}" }
	if owners := s.get("ConfigMap/settings").GetOwnerReferences(); !kept() || len(owners) != 1 || owners[0].UID != s.get("Sample/a").GetUID() {
		s.Fatalf("made %v", s.get("ConfigMap/settings"))
	}
	s.patch("ConfigMap/settings", `data: {text: edited}`)
	rig.Eventually(s, "an edit to be undone", kept)
	s.remove("ConfigMap/settings")
	rig.Eventually(s, "a deletion to be undone", kept)

	artifacts := filepath.Join(operator.Directory, "runner/test.example.com/v1/Sample", s.name, "a")
	rig.Eventually(s, "two runs' artifacts", func() bool {
		runs, _ := os.ReadDir(filepath.Join(artifacts, "artifacts"))
		latest, _ := os.ReadFile(filepath.Join(artifacts, "artifacts/latest/stdout"))
		return len(runs) == 3 && strings.Contains(string(latest), "PLAY RECAP")
	})
	s.remove("Sample/a")
	rig.Eventually(s, "the resource and its artifacts to go", func() bool {
		_, err := os.Stat(artifacts)
		return os.IsNotExist(err) && s.get("Sample/a") == nil
	})
}

func testFailure(s space, _ *rig.Operator) {
	s.create("Sample/a", `spec: {refuse: "{{ broken"}`)
	s.fails("Sample/a", `task "steps : Refuse": {{ broken`)
	s.patch("Sample/a", `spec: {refuse: null}`)
	s.succeeds("Sample/a", "0")

	s.create("Sample/b", `spec: {ansibleConnection: ssh}`)
	s.fails("Sample/b", "spec.ansibleConnection", "remove the field")
	s.patch("Sample/b", `spec: {ansibleConnection: null}`)
}

func testFinalizer(s space, _ *rig.Operator) {
	s.create("Sample/a", `spec: {hold: true}`)
	s.succeeds("Sample/a", "")
	s.remove("Sample/a")
	s.fails("Sample/a", "not yet")
	s.patch("Sample/a", `spec: {hold: false}`)
	rig.Eventually(s, "the resource to go", func() bool { return s.get("Sample/a") == nil })
	if s.get("ConfigMap/cleaned") == nil {
		s.Error("the finalizer's role did not run")
	}
}

func testOwnerIsKept(s space, _ *rig.Operator) {
	for _, way := range []string{"force", "serverSide"} {
		s := newSpace(s.T)
		s.create("Secret/foreign", "")
		objects := func(text string) string {
			return `objects: [` + fmt.Sprintf(settings, text) + `, {apiVersion: v1, kind: Secret, metadata: {name: foreign, labels: {text: ` + text + `}}}]`
		}
		s.create("Sample/a", `spec: {`+way+`: true, `+objects("one")+`}`)
		s.succeeds("Sample/a", "")
		s.patch("Sample/a", `spec: {`+objects("two")+`}`)
		rig.Eventually(s, "the change", func() bool { return s.get("Secret/foreign").GetLabels()["text"] == "two" })
		if own, foreign := s.get("ConfigMap/settings").GetOwnerReferences(), s.get("Secret/foreign").GetOwnerReferences(); len(own) != 1 || len(foreign) != 0 {
			s.Errorf("%s: the role's object has owners %v, and the other %v", way, own, foreign)
		}
	}
}

func testOtherNamespace(s space, _ *rig.Operator) {
	other := newSpace(s.T)
	s.create("Sample/a", `spec: {objects: [{apiVersion: v1, kind: Service, metadata: {name: far, namespace: `+other.name+`}, spec: {ports: [{port: 80}]}}]}`)
	s.succeeds("Sample/a", "")
	far := other.get("Service/far")
	if got := far.GetAnnotations(); got["operator-sdk/primary-resource"] != s.name+"/a" || got["operator-sdk/primary-resource-type"] != "Sample.test.example.com" || len(far.GetOwnerReferences()) > 0 {
		s.Fatalf("made %v", far)
	}
	other.remove("Service/far")
	rig.Eventually(s, "the Service to come back", func() bool { return other.get("Service/far") != nil })
}

func testPeriod(s space, _ *rig.Operator) {
	s.create("Sample/a", `annotations: {ansible.operator-sdk/reconcile-period: soon}`)
	s.fails("Sample/a", `"soon" is not a duration`)
	s.patch("Sample/a", `metadata: {annotations: {ansible.operator-sdk/reconcile-period: 200ms}}`)
	completion := "0"
	for range 3 {
		completion = s.succeeds("Sample/a", completion)
	}
	s.remove("Sample/a")
}

func testRequeueAtOnce(s space, _ *rig.Operator) {
	s.create("Sample/a", `spec: {again: 0s}`)
	s.succeeds("Sample/a", s.succeeds("Sample/a", "0"))
	s.remove("Sample/a")
}

func testSelectorAndTimeout(s space, _ *rig.Operator) {
	s.create("Chosen/a", `spec: {program: sleep 600}`)
	s.create("Chosen/b", `labels: {chosen: "yes"}`)
	s.succeeds("Chosen/b", "0")
	if status := field(s.get("Chosen/a"), "status"); status != nil {
		s.Fatalf("ran outside the selector: %v", status)
	}
	s.patch("Chosen/a", `metadata: {labels: {chosen: "yes"}}`)
	s.fails("Chosen/a", "ended after 5s", "runTimeout")
	s.remove("Chosen/a")
}

func testLeavingTheSelector(s space, operator *rig.Operator) {
	const finalizer = "test.example.com/cleanup"
	s.create("Chosen/theirs", `labels: {chosen: "no"}`)
	s.patch("Chosen/theirs", `metadata: {finalizers: [`+finalizer+`], annotations: {`+finalizer+`: chosen=no}}`)
	s.remove("Chosen/theirs")
	rig.Eventually(s, "a note on another operator's resource", func() bool { return strings.Contains(operator.Log(), `"lastSelector":"chosen=no"`) })

	s.create("Chosen/ours", `labels: {chosen: "yes"}`)
	s.succeeds("Chosen/ours", "0")
	s.patch("Chosen/ours", `metadata: {labels: {chosen: null}}`)
	rig.Eventually(s, "the operator to drop its artifacts", func() bool {
		_, err := os.Stat(filepath.Join(operator.Directory, "runner/test.example.com/v1/Chosen", s.name, "ours"))
		return os.IsNotExist(err)
	})
	if s.get("ConfigMap/cleaned") != nil {
		s.Fatal("the finalizer's role ran for a resource that is not deleted, or not ours")
	}
	s.remove("Chosen/ours")
	rig.Eventually(s, "the resource to go", func() bool { return s.get("Chosen/ours") == nil })
	if cleaned, theirs := s.get("ConfigMap/cleaned"), s.get("Chosen/theirs"); cleaned == nil || theirs == nil {
		s.Errorf("the finalizer's role made %v; the other operator's resource is %v", cleaned, theirs)
	}
}

// testKubectl also checks that a run's credentials end with it.
func testKubectl(s space, _ *rig.Operator) {
	kubectl, server := machine.Tool(s, "kubectl"), filepath.Join(s.TempDir(), "server")
	s.create("Sample/a", fmt.Sprintf(`spec: {program: "%[1]s -n %[2]s create secret generic made && %[1]s config view --raw -o jsonpath={.clusters[0].cluster.server} >%[3]s"}`, kubectl, s.name, server))
	s.succeeds("Sample/a", "")
	if owners := s.get("Secret/made").GetOwnerReferences(); len(owners) != 1 {
		s.Errorf("owners: %v", owners)
	}
	url, err := os.ReadFile(server)
	s.check(err)
	_, address, _ := strings.Cut(string(url), "@")
	for _, url := range []string{string(url), "http://" + address} {
		response, err := http.Get(url + "/api/v1/secrets")
		s.check(err)
		response.Body.Close()
		if response.StatusCode != http.StatusUnauthorized {
			s.Errorf("%s: %s", url, response.Status)
		}
	}
	s.remove("Sample/a")
}
