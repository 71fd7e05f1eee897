package jenkins

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func annotate(pod *corev1.Pod, key string, value any) {
	encoded, _ := json.Marshal(value) //nolint:errchkjson // plain data
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, string(encoded))
}

// annotation is nil if there is no pod, or it has no such annotation.
func annotation[T any](pod *corev1.Pod, key string) *T {
	var value *T
	if pod == nil || json.Unmarshal([]byte(pod.Annotations[key]), &value) != nil {
		return nil
	}
	return value
}

func (p *pass) annotatePod(ctx context.Context, next *corev1.Pod) error {
	if maps.Equal(next.Annotations, p.pod.Annotations) {
		return nil
	}
	if err := p.client.Patch(ctx, next, client.MergeFromWithOptions(p.pod, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("pod %s: %w", next.Name, err)
	}
	p.pod = next
	return nil
}
