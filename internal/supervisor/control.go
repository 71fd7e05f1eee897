package supervisor

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"majordomo/internal/bridge"
	"majordomo/internal/bundle"
	"majordomo/internal/podguard"
)

const (
	guardPath = "/build-pod"
	// maxPodSize is above what the API server accepts.
	maxPodSize = 4 << 20
)

// serveControl answers the bridge and, through a port-forward, the CLI.
func (s *supervisor) serveControl() error {
	control := http.NewServeMux()
	control.HandleFunc("POST "+guardPath, s.guardBuildPod)
	s.history.register(control)
	return serve(fmt.Sprintf("127.0.0.1:%d", bundle.ControlPort), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if token := s.token.Load(); token == nil || subtle.ConstantTimeCompare([]byte(r.Header.Get(bridge.TokenHeader)), []byte(*token)) != 1 {
			http.Error(w, "wrong token, or Jenkins has not started yet", http.StatusForbidden)
			return
		}
		control.ServeHTTP(w, r)
	}))
}

// guardBuildPod judges a pod that the Kubernetes plugin is about to create.
func (s *supervisor) guardBuildPod(w http.ResponseWriter, r *http.Request) {
	var pod corev1.Pod
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxPodSize)).Decode(&pod); errors.As(err, new(*http.MaxBytesError)) {
		http.Error(w, fmt.Sprintf("this pod is over the limit of %d MiB: make its template smaller", maxPodSize>>20), http.StatusRequestEntityTooLarge)
		return
	} else if err != nil {
		http.Error(w, "this pod is not valid: "+err.Error(), http.StatusBadRequest)
		return
	}
	rules := s.buildPods.Load()
	if !rules.AllowControllerAccess {
		keys, err := s.poolKeys(r.Context(), &pod)
		if err != nil {
			http.Error(w, "the pod's Secrets could not be checked: "+err.Error(), http.StatusServiceUnavailable)
			return
		}
		if gained := podguard.Check(&pod, podguard.Protected{Secrets: append(keys, rules.Secrets...), Claims: rules.Claims}); len(gained) > 0 {
			http.Error(w, fmt.Sprintf("a build pod may not use the controller's %s. Give the build its own, or set spec.buildPods.allowControllerAccess in the Jenkins resource.",
				strings.Join(gained, ", ")), http.StatusForbidden)
			return
		}
	}
	if !rules.KeepSecurityContext {
		podguard.Restrict(&pod.Spec, rules.AssignedUser)
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(&pod) //nolint:errchkjson // a broken answer fails the launch
}

// poolKeys names the Secrets with agent pools' API keys, if the pod uses any Secret. No bundle lists them.
func (s *supervisor) poolKeys(ctx context.Context, pod *corev1.Pod) (names []string, err error) {
	if len(podguard.Secrets(&pod.Spec)) == 0 {
		return nil, nil
	}
	// Only their metadata, so that no key enters this container.
	answer, err := s.cluster.client.Get().Namespace(s.env.namespace).Resource("secrets").Param("labelSelector", podguard.KeyLabel).
		SetHeader("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1").DoRaw(ctx)
	var keys metav1.PartialObjectMetadataList
	if err == nil {
		err = json.Unmarshal(answer, &keys)
	}
	for i := range keys.Items {
		names = append(names, keys.Items[i].Name)
	}
	return names, err
}
