package reconciler

import (
	"maps"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"majordomo/internal/ansible/worker"
)

const (
	running    = "Running"
	successful = "Successful"
	failure    = "Failure"

	maxMessage = 16 << 10
)

// conditions edits a resource's conditions in place, so other writers' entries and fields stay as they are.
type conditions struct {
	resource *unstructured.Unstructured
	now      time.Time
}

func (c conditions) markRunning() {
	c.set(running, "True", "Running", "Running reconciliation", nil)
	c.lower(successful)
}

func (c conditions) markDone(result worker.Result) {
	if len(result.Failures) == 0 {
		c.set(running, "True", "Successful", "Awaiting next reconciliation", result.Recap)
		c.set(successful, "True", "Successful", "Last reconciliation succeeded", nil)
		c.set(failure, "False", "", "", nil)
		return
	}
	message := strings.Join(result.Failures, "\n")
	if len(message) > maxMessage {
		message = strings.ToValidUTF8(message[:maxMessage], "") + " [cut short; see the run's output]"
	}
	c.lower(running)
	c.set(failure, "True", "Failed", message, result.Recap)
	c.set(successful, "False", "", "", nil)
}

func (c conditions) set(name, status, reason, message string, recap *worker.Recap) {
	condition := c.find(name)
	if condition == nil {
		condition = map[string]any{"type": name}
		whole, _ := c.resource.Object["status"].(map[string]any)
		if whole == nil {
			whole = map[string]any{}
			c.resource.Object["status"] = whole
		}
		whole["conditions"] = append(c.all(), condition)
	}
	c.move(condition, status)
	maps.Copy(condition, map[string]any{"reason": reason, "message": message})
	delete(condition, "ansibleResult")
	if recap != nil {
		condition["ansibleResult"] = map[string]any{
			"ok": int64(recap.OK), "changed": int64(recap.Changed), "skipped": int64(recap.Skipped), "failures": int64(recap.Failures),
			"completion": c.now.UTC().Format("2006-01-02T15:04:05.000000-07:00"),
		}
	}
}

// lower makes a condition false, if it is present.
func (c conditions) lower(name string) {
	if condition := c.find(name); condition != nil {
		c.move(condition, "False")
	}
}

func (c conditions) move(condition map[string]any, status string) {
	if condition["status"] != status {
		condition["status"], condition["lastTransitionTime"] = status, c.now.UTC().Format(time.RFC3339)
	}
}

func (c conditions) all() []any {
	value, _, _ := unstructured.NestedFieldNoCopy(c.resource.Object, "status", "conditions")
	list, _ := value.([]any)
	return list
}

func (c conditions) find(name string) map[string]any {
	for _, item := range c.all() {
		if condition, _ := item.(map[string]any); condition["type"] == name {
			return condition
		}
	}
	return nil
}
