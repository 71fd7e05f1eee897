package backupcmd

import (
	"context"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"majordomo/internal/backup/control"
	"majordomo/internal/bundle"
	"majordomo/internal/cli/cluster"
	"majordomo/internal/podaccess"
)

// connect reaches the supervisor of the named Jenkins by port-forward.
func connect(ctx context.Context, connection *cluster.Flags, name string) (control.History, error) {
	target, err := connection.Connect()
	if err != nil {
		return nil, err
	}
	core, err := corev1.NewForConfig(target.Config)
	if err != nil {
		return nil, err
	}
	pod, err := core.Pods(target.Namespace).Get(ctx, bundle.PodName(name), metav1.GetOptions{})
	if apierrors.IsNotFound(err) || (err == nil && pod.Status.Phase != "Running") {
		return nil, fmt.Errorf("no Jenkins %q is running in namespace %s; see `majordomo status`, or use --store", name, target.Namespace)
	}
	if err != nil {
		return nil, target.Explain(err)
	}
	keys, err := core.Secrets(target.Namespace).Get(ctx, bundle.KeysName(name), metav1.GetOptions{})
	if err != nil {
		return nil, target.Explain(err)
	}
	return &control.Client{
		HTTP:   podaccess.Pod{Config: target.Config, Namespace: pod.Namespace, Name: pod.Name}.HTTPClient(),
		URL:    fmt.Sprint("http://127.0.0.1:", bundle.ControlPort),
		Header: http.Header{"X-Majordomo-Token": {string(keys.Data[bundle.BridgeTokenKey])}},
	}, nil
}
