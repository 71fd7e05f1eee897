package supervisor

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"

	"majordomo/internal/bundle"
)

func TestTheGuardOfBuildPods(t *testing.T) {
	const keys, usesKey = `{"items": [{"metadata": {"name": "pool-key"}}]}`, `{"spec": {"volumes": [{"secret": {"secretName": "pool-key"}}]}}`
	padded := func(size int) string { return `{"kind": "` + strings.Repeat("x", size-len(`{"kind": ""}`)) + `"}` }
	for name, test := range map[string]struct {
		pod, secrets string
		allowed      bool
		status       int
		answer       string
	}{
		"a pool's key":             {usesKey, keys, false, http.StatusForbidden, "Secret pool-key"},
		"the API is down":          {usesKey, "", false, http.StatusServiceUnavailable, "could not be checked"},
		"allowed, the API is down": {usesKey, "", true, http.StatusOK, `"runAsUser":1000`},
		"at the limit":             {padded(maxPodSize), "", false, http.StatusOK, `"runAsUser":1000`},
		"far over it":              {padded(8 * maxPodSize), "", false, http.StatusRequestEntityTooLarge, "limit of 4 MiB"},
	} {
		api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if test.secrets == "" {
				w.WriteHeader(http.StatusInternalServerError)
			}
			_, _ = io.WriteString(w, test.secrets)
		}))
		t.Cleanup(api.Close)
		client, err := rest.RESTClientFor(&rest.Config{Host: api.URL, ContentConfig: rest.ContentConfig{
			GroupVersion: &corev1.SchemeGroupVersion, NegotiatedSerializer: serializer.NewCodecFactory(runtime.NewScheme()).WithoutConversion(),
		}})
		if err != nil {
			t.Fatal(err)
		}
		s, answer := &supervisor{env: environment{namespace: "ci"}, cluster: &cluster{client: client}}, httptest.NewRecorder()
		s.buildPods.Store(&bundle.BuildPods{AllowControllerAccess: test.allowed})
		s.guardBuildPod(answer, httptest.NewRequest(http.MethodPost, guardPath, strings.NewReader(test.pod)))
		if answer.Code != test.status || !strings.Contains(answer.Body.String(), test.answer) {
			t.Errorf("%s: %d %.200s", name, answer.Code, answer.Body)
		}
	}
}
