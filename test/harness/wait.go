package harness

import (
	"context"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Patience is the deadline of every wait. It is long for busy machines; a developer may shorten it.
var Patience = 5 * time.Minute

// Eventually waits until check returns nil, and otherwise fails with check's last error.
// It asks often at first, so that the wait also measures a quick change.
func (n *Namespace) Eventually(what string, check func() error) {
	n.t.Helper()
	for start := time.Now(); ; {
		err := check()
		if err == nil {
			return
		}
		waited := time.Since(start)
		if waited > Patience {
			n.t.Fatalf("waited %s for %s: %v", Patience, what, err)
		}
		time.Sleep(min(20*time.Millisecond+waited/20, 250*time.Millisecond))
	}
}

// Get returns an object, named as kubectl names it: pod/a, jenkins/example.
func (n *Namespace) Get(object string) (*unstructured.Unstructured, error) {
	resource, name, _ := strings.Cut(object, "/")
	kind, err := n.Client.RESTMapper().KindFor(schema.ParseGroupResource(resource).WithVersion(""))
	if err != nil {
		return nil, err
	}
	found := &unstructured.Unstructured{}
	found.SetGroupVersionKind(kind)
	return found, n.Client.Get(n.t.Context(), n.Key(name), found)
}

// WaitCondition waits until an object, such as jenkins/example, has a condition of its current generation
// with this status, and with each of the texts in its reason or message.
func (n *Namespace) WaitCondition(object, conditionType string, status metav1.ConditionStatus, texts ...string) metav1.Condition {
	n.t.Helper()
	var found metav1.Condition
	n.Eventually(fmt.Sprintf("%s to have %s=%s %q", object, conditionType, status, texts), func() (err error) {
		if found, err = n.condition(object, conditionType); err != nil {
			return err
		}
		matches := found.Status == status
		for _, text := range texts {
			matches = matches && strings.Contains(found.Reason+" "+found.Message, text)
		}
		if !matches {
			return fmt.Errorf("it is %s: %s: %s", found.Status, found.Reason, found.Message)
		}
		return nil
	})
	return found
}

func (n *Namespace) condition(object, conditionType string) (metav1.Condition, error) {
	current, err := n.Get(object)
	if err != nil {
		return metav1.Condition{}, err
	}
	var content struct {
		Status struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(current.Object, &content); err != nil {
		return metav1.Condition{}, err
	}
	for _, condition := range content.Status.Conditions {
		if condition.Type != conditionType {
			continue
		}
		if condition.ObservedGeneration != 0 && condition.ObservedGeneration != current.GetGeneration() {
			return condition, fmt.Errorf("it describes generation %d, not %d", condition.ObservedGeneration, current.GetGeneration())
		}
		return condition, nil
	}
	return metav1.Condition{}, fmt.Errorf("it is absent from %v", content.Status.Conditions)
}

// diagnose reports what a person would look at first. What cannot be read, such as a kind
// that is not installed, is left out.
func diagnose(namespace string) string {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	var report strings.Builder
	show := func(namespace string, args ...string) {
		if output, _ := kubectl(ctx, "", append([]string{"--namespace", namespace}, args...)...); output != "" {
			fmt.Fprintf(&report, "\n=== %s in %s\n%s\n", strings.Join(args[:min(2, len(args))], " "), namespace, output)
		}
	}
	const conditions = `jsonpath={range .items[*]}{.kind}/{.metadata.name}{"\n"}` +
		`{range .status.conditions[*]}  {.type}={.status} {.reason}: {.message}{"\n"}{end}{end}`
	show(namespace, "get", "jenkins", "-o", conditions)
	show(namespace, "get", "agentpools", "-o", conditions)
	show(namespace, "get", "pods,persistentvolumeclaims", "-o", "wide")
	show(namespace, "events")
	for _, owner := range []string{namespace, ManagerNamespace} {
		pods, _ := kubectl(ctx, "", "--namespace", owner, "get", "pods", "-o", "name")
		for pod := range strings.FieldsSeq(pods) {
			show(owner, "logs", pod, "--all-containers", "--ignore-errors", "--tail=80")
		}
		if namespace == ManagerNamespace {
			break
		}
	}
	return report.String()
}
