package jenkins

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/api/v1alpha2"
	"majordomo/internal/instance"
	"majordomo/internal/notify"
)

// notify queues an announcement for each channel. It reads the spec as written, so that an invalid one is told of too.
func (p *pass) notify(a announcement) {
	entries := p.jenkins.Spec.Notifications
	if len(entries) == 0 || p.jenkins.Namespace == p.BarredNamespace { // whose Secrets are the manager's
		return
	}
	event := notify.Event{
		Namespace: p.jenkins.Namespace, Name: p.jenkins.Name, URL: p.status.URL,
		Warning: a.warning, Phase: string(a.stage), Reason: a.reason, Message: a.message,
		Occasion: fmt.Sprint(p.jenkins.UID, p.jenkins.Generation),
	}
	if !a.warning && p.pod != nil {
		event.Occasion += string(p.pod.UID)
	}
	owner := &channelOwner{reconciler: p.reconciler, trustedCA: p.jenkins.Spec.TrustedCA, jenkins: &v1alpha2.Jenkins{
		ObjectMeta: metav1.ObjectMeta{Namespace: p.jenkins.Namespace, Name: p.jenkins.Name, UID: p.jenkins.UID},
	}}
	for i, entry := range entries[:min(len(entries), instance.MaxNotifications)] {
		if len(instance.ValidateNotification(entry, i)) == 0 {
			p.notifier.Send(notify.Channel{Notification: entry, Index: i, Owner: owner}, event)
		}
	}
}

// channelOwner reads past the cache, at each try: a corrected Secret counts at once, and none stays in memory.
type channelOwner struct {
	*reconciler
	jenkins   *v1alpha2.Jenkins
	trustedCA *v1alpha2.ConfigMapKey
}

func (o *channelOwner) Secret(ctx context.Context, name string) (map[string][]byte, error) {
	var secret corev1.Secret
	_, err := find(ctx, o.live, client.ObjectKey{Namespace: o.jenkins.Namespace, Name: name}, &secret)
	return secret.Data, err
}

func (o *channelOwner) TrustedCA(ctx context.Context) (string, error) {
	if o.trustedCA == nil || o.trustedCA.Name == "" {
		return "", nil
	}
	var configMap corev1.ConfigMap
	_, err := find(ctx, o.live, client.ObjectKey{Namespace: o.jenkins.Namespace, Name: o.trustedCA.Name}, &configMap)
	return configMap.Data[o.trustedCA.Key], err
}

func (o *channelOwner) Failed(message string) {
	o.record(o.jenkins, announcement{warning: true, reason: "NotificationFailed", message: message})
}
