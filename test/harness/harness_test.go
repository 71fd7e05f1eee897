package harness_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"majordomo/test/cluster"
	"majordomo/test/harness"
	"majordomo/test/images"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestPodUsesAClaimAndIsReachedByServiceName(t *testing.T) {
	t.Parallel()
	ns := harness.New(t)
	source := ns.Serve(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "from the test") }))
	ns.Apply(fmt.Sprintf(`
{apiVersion: v1, kind: List, items: [
  {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
   spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}},
  {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}},
  {apiVersion: v1, kind: Pod, metadata: {name: web, labels: {app: web}}, spec: {
    volumes: [{name: data, persistentVolumeClaim: {claimName: data}}],
    containers: [{name: web, image: %q, volumeMounts: [{name: data, mountPath: /data}],
      command: [sh, -c, "wget -O /data/index.html %s && httpd -f -h /data"]}]}}]}`, cluster.Busybox, source))
	ns.WaitCondition("pod/web", "Ready", "True")

	ns.Eventually("the page", func() error {
		connection, err := net.DialTimeout("tcp", "web."+ns.Name+":80", time.Second)
		if err != nil {
			return err
		}
		defer connection.Close()
		fmt.Fprint(connection, "GET / HTTP/1.0\r\n\r\n")
		if page, _ := io.ReadAll(connection); !strings.HasSuffix(string(page), "from the test") {
			return fmt.Errorf("it is %q", page)
		}
		return nil
	})
}

// The Kubernetes plugin's client watches this way.
func TestWatchNeedsNoResourceVersion(t *testing.T) {
	t.Parallel()
	ns := harness.New(t)
	if events := ns.Kubectl("get", "--raw", "/api/v1/namespaces/"+ns.Name+"/serviceaccounts?watch=true&allowWatchBookmarks=true&timeoutSeconds=5"); !strings.HasPrefix(events, `{"type":"ADDED"`) {
		t.Errorf("got %s", events)
	}
}

func TestAuditLogHasTheWritesOfServiceAccounts(t *testing.T) {
	t.Parallel()
	ns := harness.New(t)
	start := time.Now()
	token := "--token=" + ns.Kubectl("create", "token", "default")
	server := []string{"--kubeconfig=/dev/null", "--server=https://" + cluster.APIServer, "--insecure-skip-tls-verify", token}
	for _, args := range [][]string{{"get", "configmaps"}, {"create", "configmap", "a"}} {
		if _, err := ns.TryKubectl(append(args, server...)...); err == nil {
			t.Errorf("the default service account may %v", args)
		}
	}
	ns.Eventually("one write in the audit log", func() error {
		if writes := ns.Writes(start); len(writes) != 1 || !strings.HasPrefix(writes[0].String(), "create configmaps") {
			return fmt.Errorf("it has %v", writes)
		}
		return nil
	})
}

func TestAgentImageHasWhatBuildsRun(t *testing.T) {
	t.Parallel()
	harness.NeedJenkins(t)
	ns := harness.New(t)
	git := ns.Git(map[string]string{"file": "cloned"})
	ns.Kubectl("run", "agent", "--image="+images.Agent, "--env=KEY="+git.PrivateKey, "--env=HOSTS="+git.KnownHosts,
		"--env=CA="+git.CA, "--command", "--", "sleep", "infinity")
	ns.WaitCondition("pod/agent", "Ready", "True")
	output := ns.Kubectl("exec", "agent", "--", "sh", "-ec", fmt.Sprintf(`
		umask 077; mkdir .ssh; echo "$KEY" >.ssh/id_ed25519; echo "$HOSTS" >.ssh/known_hosts; echo "$CA" >ca
		git clone -q %s ssh; git -c http.sslCAInfo=ca clone -q %s tls; git -C tls lfs pull origin
		java -jar /usr/share/jenkins/agent.jar -version >/dev/null
		echo $(id -un) $(cat ssh/file) $(cat tls/file)`,
		git.SSHURL, strings.Replace(git.TLSURL, "://", "://"+git.Username+":"+git.Password+"@", 1)))
	if output != "jenkins cloned cloned" {
		t.Errorf("got %q", output)
	}
}
