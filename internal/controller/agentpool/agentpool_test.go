package agentpool

import (
	"context"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/yaml"

	"majordomo/api/v1alpha2"
	"majordomo/internal/agents/kubernetes"
	"majordomo/internal/instance"
	"majordomo/test/controlplane"
	"majordomo/test/cpln"
)

// cluster has a real API server and this reconciler alone, so no Jenkins ever gets a pod.
type cluster struct {
	*testing.T
	client.Client
	namespace string
}

func startCluster(t *testing.T) client.Client {
	ctrl.SetLogger(logr.Discard())
	config, scheme := controlplane.Start(t).Config, runtime.NewScheme()
	c := cluster{T: t}
	c.must(clientscheme.AddToScheme(scheme))
	c.must(v1alpha2.AddToScheme(scheme))
	manager, err := ctrl.NewManager(config, ctrl.Options{Scheme: scheme, Metrics: metricsserver.Options{BindAddress: "0"}})
	c.must(err)
	c.must(Setup(manager, Options{Platform: instance.Platform{AgentNamespaces: []string{"default:builds"}}, BarredNamespace: "manager"}))
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- manager.Start(ctx) }()
	t.Cleanup(func() { stop(); c.must(<-stopped) })
	direct, err := client.New(config, client.Options{Scheme: scheme})
	c.must(err)
	return direct
}

func (c cluster) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c cluster) apply(text string) error {
	object := &unstructured.Unstructured{}
	c.must(yaml.Unmarshal([]byte(text), object))
	if object.GetNamespace() == "" {
		object.SetNamespace(c.namespace)
	}
	return c.Apply(c.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("test"))
}

func (c cluster) applyPool(name, spec string) error {
	return c.apply(fmt.Sprintf("{apiVersion: jenkins.io/v1alpha2, kind: AgentPool, metadata: {name: %s}, spec: {%s}}", name, spec))
}

func (c cluster) pool(name string) (*v1alpha2.AgentPool, error) {
	pool := &v1alpha2.AgentPool{}
	return pool, c.Get(c.Context(), types.NamespacedName{Namespace: c.namespace, Name: name}, pool)
}

func (c cluster) eventually(check func() error) {
	c.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if err := check(); err == nil {
			return
		} else if time.Now().After(deadline) {
			c.Fatal(err)
		}
	}
}

func (c cluster) awaitReason(name, reason, text string) {
	c.Helper()
	c.eventually(func() error {
		pool, _ := c.pool(name)
		ready := meta.FindStatusCondition(pool.Status.Conditions, v1alpha2.AgentPoolReady)
		if ready == nil || ready.Reason != reason || !strings.Contains(ready.Message, text) || ready.ObservedGeneration != pool.Generation {
			return fmt.Errorf("Ready is %+v, want %s with %q", ready, reason, text)
		}
		return nil
	})
}

func (c cluster) awaitGone(object client.Object) {
	c.Helper()
	c.eventually(func() error {
		if err := c.Get(c.Context(), client.ObjectKeyFromObject(object), object); !apierrors.IsNotFound(err) {
			return fmt.Errorf("%+v is still there: %w", object, err)
		}
		return nil
	})
}

func (c cluster) deletePool(name string) {
	c.Helper()
	pool, err := c.pool(name)
	c.must(err)
	c.must(c.Delete(c.Context(), pool))
	c.awaitGone(pool)
}

func TestReconciler(t *testing.T) {
	service := cpln.New(cpln.Options{})
	server := httptest.NewServer(service)
	t.Cleanup(server.Close)
	t.Setenv("CPLN_ENDPOINT", server.URL)
	direct := startCluster(t)
	c := cluster{t, direct, "default"}
	c.must(c.apply(`{apiVersion: v1, kind: Namespace, metadata: {name: builds}}`))
	c.must(c.apply(`{apiVersion: jenkins.io/v1alpha2, kind: Jenkins, metadata: {name: ci}, spec: {configurationAsCode: {secret: {name: casc}}}}`))
	for name, test := range map[string]func(cluster){
		"the API server refuses":  apiServerRefuses,
		"pods stay in bounds":     podsStayInBounds,
		"a key is followed":       func(c cluster) { keyIsFollowed(c, service) },
		"the manager's namespace": managersNamespaceIsBarred,
		"an unusable pool":        unusablePoolSaysWhyAndCanGo,
		"a deleted Jenkins":       agentsOfADeletedJenkinsGo,
	} {
		t.Run(name, func(t *testing.T) { test(cluster{t, direct, "default"}) })
	}
}

const workloads = "controlPlane: {org: acme, gvc: west, jenkinsURL: 'https://ci.example.org', apiKey: {secretKeyRef: {name: cpln, key: key}}}"

func apiServerRefuses(c cluster) {
	c.must(c.applyPool("fixed", "jenkins: {name: none}, pod: {}"))
	for spec, want := range map[string]string{
		"jenkins: {name: none}":                                    "exactly one of pod and controlPlane",
		"jenkins: {name: none}, " + workloads:                      "the back end cannot change",
		"jenkins: {name: other}, pod: {}":                          "cannot move to another Jenkins",
		"jenkins: {name: none}, pod: {namespace: builds}":          "namespace cannot change",
		"jenkins: {name: none, url: 'http://ci.invalid'}, pod: {}": "set only name",
		"jenkins: {name: none}, pod: {}, idleTimeout: 3 minutes":   "idleTimeout",
	} {
		if err := c.applyPool("fixed", spec); err == nil || !strings.Contains(err.Error(), want) {
			c.Errorf("%s gave %v", spec, err)
		}
	}
	// One that cannot be decoded would stop the manager's cache for every namespace.
	for _, quantity := range []string{"1e1.5", "1e-999999999", "1" + strings.Repeat("0", 1000)} {
		err := c.applyPool("odd", "jenkins: {name: ci}, "+strings.Replace(workloads, "org:", "cpu: '"+quantity+"', org:", 1))
		if err == nil || !strings.Contains(err.Error(), "spec.controlPlane.cpu") {
			c.Fatalf("the quantity %.20s gave %v", quantity, err)
		}
	}
	err := c.apply(`{apiVersion: jenkins.io/v1alpha2, kind: Jenkins, metadata: {name: odd}, spec: {master: {containers: [{name: a, livenessProbe: {tcpSocket: {port: 99999999999}}}]}}}`)
	if err == nil || !strings.Contains(err.Error(), "tcpSocket.port") {
		c.Fatalf("a port past 32 bits gave %v", err)
	}
	err = c.applyPool("file", "jenkins: {name: ci}, "+strings.Replace(workloads, "secretKeyRef: {name: cpln, key: key}", "file: /key", 1))
	if err == nil || !strings.Contains(err.Error(), "set only secretKeyRef") {
		c.Errorf("a key from the manager's own files gave %v", err)
	}
}

func podsStayInBounds(c cluster) {
	for name, want := range map[string][3]string{
		"elsewhere": {"namespace: kube-system", reasonNamespaceNotAllowed, "add default:kube-system to"},
		"consented": {"namespace: builds", "JenkinsUnreachable", "its pod is not ready"},
		"prying":    {"template: {spec: {volumes: [{name: v, secret: {secretName: casc}}]}}", "InvalidSpec", "Secret casc"},
		"refused":   {"template: {spec: {containers: [{name: Not_A_Name}]}}", "Refused", "correct spec.pod"},
	} {
		c.must(c.applyPool(name, "jenkins: {name: ci}, pod: {"+want[0]+"}"))
		c.awaitReason(name, want[1], want[2])
		c.deletePool(name)
	}
}

func managersNamespaceIsBarred(c cluster) {
	c.namespace = "manager"
	c.must(c.apply(`{apiVersion: v1, kind: Namespace, metadata: {name: manager}}`))
	c.must(c.apply(`{apiVersion: v1, kind: Secret, metadata: {name: cpln}, stringData: {key: private}}`))
	c.must(c.apply(`{apiVersion: jenkins.io/v1alpha2, kind: Jenkins, metadata: {name: ci}, spec: {}}`))
	for _, backend := range []string{"pod: {}", workloads} {
		c.must(c.applyPool("near", "jenkins: {name: ci}, "+backend))
		c.awaitReason("near", reasonNamespaceNotAllowed, "--allow-own-namespace")
		c.deletePool("near")
	}
	var secret corev1.Secret
	if c.must(c.Get(c.Context(), client.ObjectKey{Namespace: c.namespace, Name: "cpln"}, &secret)); len(secret.Labels) > 0 {
		c.Errorf("the Secret was taken for a key: %v", secret.Labels)
	}
}

func unusablePoolSaysWhyAndCanGo(c cluster) {
	c.must(c.apply(`{apiVersion: v1, kind: Secret, metadata: {name: unusable}, stringData: {key: mistyped}}`))
	for field, backend := range map[string]string{
		"secretKeyRef.name": strings.Replace(workloads, "name: cpln", "name: builds/cpln", 1),
		"controlPlane.org":  strings.NewReplacer("name: cpln", "name: unusable", "acme", "Not_A_Name").Replace(workloads),
	} {
		c.must(c.applyPool("unusable", "jenkins: {name: ci}, "+backend))
		c.awaitReason("unusable", "InvalidSpec", field)
		c.deletePool("unusable")
	}
}

func keyIsFollowed(c cluster, service *cpln.Server) {
	secret := func(key string) {
		c.must(c.apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: cpln}, stringData: {key: "%s\n"}}`, key)))
	}
	c.must(c.applyPool("west", "jenkins: {name: ci}, "+workloads))
	c.awaitReason("west", reasonKeyMissing, "there is no Secret cpln")
	secret("mistyped")
	c.awaitReason("west", "BadKey", "refused the API key")
	secret(cpln.AdminKey)
	c.eventually(func() error {
		if len(service.Names(cpln.OrgPath+"/policy")) == 0 {
			return fmt.Errorf("the new key has made no policy")
		}
		return nil
	})

	// A namespace that is deleted loses its Secrets first.
	doomed := &corev1.Secret{}
	doomed.Namespace, doomed.Name = "default", "cpln"
	c.must(c.Delete(c.Context(), doomed))
	c.deletePool("west")
	if left := service.Names(cpln.OrgPath + "/policy"); len(left) > 0 {
		c.Errorf("the policies %s are left", left)
	}
}

func agentsOfADeletedJenkinsGo(c cluster) {
	c.must(c.apply(`{apiVersion: jenkins.io/v1alpha2, kind: Jenkins, metadata: {name: brief}}`))
	c.must(c.applyPool("brief", "jenkins: {name: brief}, pod: {}"))
	// Until the manager has seen the Jenkins, it would take the pod below for a left-over.
	c.awaitReason("brief", "JenkinsUnreachable", "no agent is added or removed")
	pool, err := c.pool("brief")
	c.must(err)
	pods := map[string]*corev1.Pod{idPrefix + string(pool.UID): {}, "another": {}}
	for owner, pod := range pods {
		pod.Namespace, pod.Name, pod.Labels = "default", "brief-"+owner, map[string]string{kubernetes.OwnerLabel: owner}
		pod.Spec.Containers = []corev1.Container{{Name: "agent", Image: "agent"}}
		c.must(c.Create(c.Context(), pod))
	}
	ours, foreign := pods[idPrefix+string(pool.UID)], pods["another"]
	c.must(c.applyPool("brief", "jenkins: {name: brief}, pod: {}, max: 3"))
	c.awaitReason("brief", "JenkinsUnreachable", "no agent is added or removed")
	c.must(c.Get(c.Context(), client.ObjectKeyFromObject(ours), ours))

	jenkins := &v1alpha2.Jenkins{}
	jenkins.Namespace, jenkins.Name = "default", "brief"
	c.must(c.Delete(c.Context(), jenkins))
	c.awaitReason("brief", reasonJenkinsNotFound, "create it")
	c.awaitGone(ours)
	c.must(c.Get(c.Context(), client.ObjectKeyFromObject(foreign), foreign))
}
