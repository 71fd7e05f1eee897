package ansible

import (
	"crypto/tls"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"majordomo/test/ansible/rig"
)

// freePort picks from below the range that the kernel hands out, where nothing takes it meanwhile.
func freePort(t *testing.T) (port int) {
	rig.Eventually(t, "a free port", func() bool {
		port = 20_000 + rand.IntN(10_000)
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		return err == nil && listener.Close() == nil
	})
	return port
}

// scrape returns the code 0 while nothing listens.
func scrape(url, token string) (code int, page string) {
	selfSigned := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}}
	request, _ := http.NewRequest(http.MethodGet, url, nil)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := selfSigned.Do(request)
	if err != nil {
		return 0, ""
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

// TestSuccessor starts a second replica, which must wait for the Lease and then watch what the first one made.
func TestSuccessor(t *testing.T) {
	s := newSpace(t)
	options := rig.Options{
		Ansible: rig.Need(t, "current"), Project: "testdata/operator", Env: []string{"WATCH_NAMESPACE=absent, " + s.name, "OPERATOR_NAME=lock"},
		Arguments: []string{"--enable-leader-election", "--leader-election-namespace=" + s.name},
	}
	first := startOperator(t, options)
	s.create("Sample/a", `spec: {objects: [`+fmt.Sprintf(settings, "kept")+`]}`)
	s.succeeds("Sample/a", "")

	address := fmt.Sprint("127.0.0.1:", freePort(t))
	options.Arguments = append(options.Arguments, "--metrics-addr="+address, "--metrics-secure", "--metrics-require-rbac")
	second := startOperator(t, options)
	rig.Eventually(t, "the second to ask for the Lease", func() bool { return strings.Contains(second.Log(), "acquire leader lease") })
	if strings.Contains(second.Log(), "PLAY RECAP") {
		t.Error("both replicas worked")
	}
	stale := filepath.Join(second.Directory, "runner/test.example.com/v1/Sample", s.name, "deleted-meanwhile")
	s.check(os.MkdirAll(filepath.Join(stale, "artifacts"), 0o700))
	first.Stop()
	rig.Eventually(t, "the second to run and tidy up", func() bool {
		_, err := os.Stat(stale)
		return os.IsNotExist(err) && strings.Contains(second.Log(), "PLAY RECAP")
	})
	s.remove("ConfigMap/settings")
	rig.Eventually(t, "a deletion to be undone", func() bool { return s.get("ConfigMap/settings") != nil })
	checkMetrics(s, address)
}

func checkMetrics(s space, address string) {
	account, token := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "scraper", Namespace: s.name}}, &authenticationv1.TokenRequest{}
	s.check(s.client.Create(s.Context(), account))
	s.check(s.client.SubResource("token").Create(s.Context(), account, token))
	url := "https://" + address + "/metrics"
	rig.Eventually(s, "the metrics to be served", func() bool { code, _ := scrape(url, ""); return code != 0 })
	for token, want := range map[string]int{"wrong": http.StatusUnauthorized, token.Status.Token: http.StatusForbidden} {
		if code, _ := scrape(url, token); code != want {
			s.Errorf("got %d, want %d", code, want)
		}
	}
	s.check(s.client.Create(s.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: s.name},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "system:monitoring"},
		Subjects:   []rbacv1.Subject{{Kind: "ServiceAccount", Name: account.Name, Namespace: s.name}},
	}))
	var page string
	rig.Eventually(s, "access", func() (allowed bool) {
		code, text := scrape(url, token.Status.Token)
		page = text
		return code == http.StatusOK
	})
	for _, line := range []string{
		`ansible_operator_build_info{commit=`,
		`ansible_operator_reconcile_result{GVK="test.example.com/v1, Kind=Sample",result="succeeded"}`,
		`ansible_operator_reconciles_bucket{GVK="test.example.com/v1, Kind=Sample",le="0.005"} 0`,
		`controller_runtime_reconcile_total{controller="sample-v1-controller"`,
	} {
		if !strings.Contains(page, line) {
			s.Errorf("the metrics lack %s", line)
		}
	}
}

// TestChangesGoFirst starts on many resources with room for one run, and adds one more.
func TestChangesGoFirst(t *testing.T) {
	s := newSpace(t)
	gate := filepath.Join(t.TempDir(), "open")
	address := fmt.Sprint("127.0.0.1:", freePort(t))
	const waiting = 6
	for i := range waiting {
		s.create(fmt.Sprint("Sample/old-", i), `spec: {program: "until [ -e `+gate+` ]; do sleep 0.05; done"}`)
	}
	operator := startOperator(t, rig.Options{
		Ansible: rig.Need(t, "current"), Project: "testdata/operator", Env: []string{"WATCH_NAMESPACE=" + s.name},
		Arguments: []string{"--max-concurrent-reconciles=2", "--max-concurrent-runs=1", "--metrics-bind-address=" + address},
	})
	rig.Eventually(t, "a run to block", func() bool { return strings.Contains(operator.Log(), "Run a program") })
	s.create("Sample/new", "")
	rig.Eventually(t, "the new resource to be queued", func() bool {
		_, page := scrape("http://"+address+"/metrics", "")
		return strings.Contains(page, `workqueue_depth{controller="sample-v1-controller",name="sample-v1-controller",priority="0"} 1`)
	})
	s.check(os.WriteFile(gate, nil, 0o600))
	turn, later := s.succeeds("Sample/new", ""), 0
	for i := range waiting {
		if s.succeeds(fmt.Sprint("Sample/old-", i), "") > turn {
			later++
		}
	}
	if later < waiting-2 { // two had left the queue
		t.Errorf("the new resource went before only %d of %d", later, waiting)
	}
}
