//go:build linux

package soak

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/test/cluster"
)

const homeVolume = "jenkins-home"

func homeOf(pod string) string {
	return filepath.Join("/var/lib/kubelet/pods", pod, "volumes/kubernetes.io~empty-dir", homeVolume)
}

// keepHomesInMemory gives each pod's home a file system of its own, which can be filled and harm nothing else.
func (s *soak) keepHomesInMemory() {
	server := httptest.NewTLSServer(http.HandlerFunc(moveHomeToMemory))
	s.t.Cleanup(server.Close)
	hook := &registrationv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: s.Name}, Webhooks: []registrationv1.MutatingWebhook{{
		Name: "home.soak.example", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registrationv1.SideEffectClassNone), TimeoutSeconds: new(int32(30)),
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.Name}},
		ClientConfig:      registrationv1.WebhookClientConfig{URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})},
		Rules: []registrationv1.RuleWithOperations{{
			Operations: []registrationv1.OperationType{registrationv1.Create},
			Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
		}},
	}}}
	s.check(s.Client.Create(s.t.Context(), hook))
	s.t.Cleanup(func() { s.check(s.Client.Delete(context.Background(), hook)) })
	s.Eventually("the webhook to be in force", func() error {
		pod := s.pod()
		pod.Spec = corev1.PodSpec{Containers: []corev1.Container{{Name: "a", Image: cluster.Busybox}}, Volumes: []corev1.Volume{{Name: homeVolume}}}
		err := s.Client.Create(s.t.Context(), pod, client.DryRunAll)
		if err == nil && pod.Spec.Volumes[0].EmptyDir.Medium != corev1.StorageMediumMemory {
			return errors.New("a trial pod's home is on the disk")
		}
		return err
	})
}

func moveHomeToMemory(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	var pod corev1.Pod
	if json.NewDecoder(r.Body).Decode(&review) != nil || json.Unmarshal(review.Request.Object.Raw, &pod) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
	if at := slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == homeVolume }); at >= 0 {
		review.Response.PatchType = new(admissionv1.PatchTypeJSONPatch)
		review.Response.Patch = fmt.Appendf(nil, `[{"op": "add", "path": "/spec/volumes/%d/emptyDir/medium", "value": "Memory"}]`, at)
	}
	_ = json.NewEncoder(w).Encode(review) // fails only if the client has gone
}

// fillHome shrinks the home's file system to what it holds, so that writes fail with ENOSPC.
func (n *node) fillHome() (end func(), err error) {
	pod := n.look().pod
	var before unix.Statfs_t
	resize := func(blocks uint64) error {
		return unix.Mount("", homeOf(pod), "", unix.MS_REMOUNT, fmt.Sprint("nr_blocks=", max(blocks, 1))) // 0 would mean no limit
	}
	count := func(change int) {
		n.mutex.Lock()
		defer n.mutex.Unlock()
		n.full[pod] += change
	}
	count(1)
	for range 100 { // It is refused if the home has grown meanwhile.
		if unix.Statfs(homeOf(pod), &before) != nil || before.Type != unix.TMPFS_MAGIC {
			err = errNoTarget
			break
		}
		if err = resize(before.Blocks - before.Bfree); err == nil {
			return func() {
				_ = resize(before.Blocks) // The home may have gone with its pod.
				count(-1)
			}, nil
		}
	}
	count(-1)
	return nil, err
}
