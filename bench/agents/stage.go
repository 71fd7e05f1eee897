//go:build linux

package main

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"majordomo/internal/agents"
	"majordomo/test/cluster"
	"majordomo/test/cpln"
	"majordomo/test/images"
	"majordomo/test/localjenkins"
)

//go:embed clouds.groovy
var clouds string

// A gate stands before a back end, and notes when each request to create an agent arrives.
type gate struct {
	url     string
	mu      sync.Mutex
	created []time.Time
}

func newGate(backend http.Handler) *gate {
	g := &gate{}
	g.url = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		creates := strings.HasSuffix(r.URL.Path, "/pods") || strings.HasSuffix(r.URL.Path, "/workload")
		if r.Method == http.MethodPost && creates && !r.URL.Query().Has("dryRun") {
			g.mu.Lock()
			g.created = append(g.created, time.Now())
			g.mu.Unlock()
		}
		backend.ServeHTTP(w, r)
	})).URL
	return g
}

func (g *gate) times() []time.Time {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.created)
}

// rounds reads the provisioner's log. It counts each pool's decisions to grow, and passes warnings on.
type rounds struct {
	mu     sync.Mutex
	byPool map[string]int
}

func (r *rounds) follow(output io.Reader) {
	for lines := bufio.NewScanner(output); lines.Scan(); {
		var entry struct{ Level, Msg, Pool string }
		if json.Unmarshal(lines.Bytes(), &entry) != nil || entry.Level != "INFO" {
			log.Println(lines.Text())
		} else if entry.Msg == "starting agents" {
			r.mu.Lock()
			r.byPool[entry.Pool]++
			r.mu.Unlock()
		}
	}
}

func (r *rounds) count(pool string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byPool[pool]
}

type stage struct {
	rounds                                           rounds
	jenkins                                          *localjenkins.Jenkins
	provisioner                                      *exec.Cmd
	ourPods, theirPods, ourWorkloads, theirWorkloads *gate
}

func apiServerProxy() (http.Handler, error) {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return nil, err
	}
	config.NextProtos = []string{"http/1.1"} // the plugin watches by WebSocket
	target, _ := url.Parse(config.Host)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog, proxy.FlushInterval = log.New(io.Discard, "", 0), -1
	proxy.Transport, err = rest.TransportFor(config)
	return proxy, err
}

func (s *stage) start(ctx context.Context, parts images.Parts, folder string) error {
	api, err := apiServerProxy()
	if err != nil {
		return err
	}
	s.ourPods, s.theirPods = newGate(api), newGate(api)
	s.ourWorkloads, s.theirWorkloads = newGate(cpln.New(cpln.Options{PageSize: 100})), newGate(cpln.New(cpln.Options{PageSize: 100}))
	if s.jenkins, err = localjenkins.New(parts, filepath.Join(folder, "home"), "kubernetes"); err != nil {
		return err
	}
	forPods, err := net.Listen("tcp", cluster.NodeIP+":0")
	if err != nil {
		return err
	}
	go cluster.Forward(forPods, func() (net.Conn, error) { return net.Dial("tcp", strings.TrimPrefix(s.jenkins.URL, "http://")) }) //nolint:errcheck // it ends with the process
	agentURL := "http://" + forPods.Addr().String() + "/"

	// Otherwise Jenkins asks no cloud for an agent in its first 100 seconds.
	s.jenkins.JavaOptions = []string{"-Dhudson.slaves.NodeProvisioner.initialDelay=0"}
	s.jenkins.Env = []string{
		"PLUGIN_API=" + s.theirPods.url, "AGENT_URL=" + agentURL, "AGENT_IMAGE=" + agents.DefaultImage,
		"CPLN_ENDPOINT=" + s.theirWorkloads.url, "CPLN_KEY=" + cpln.PluginKey, "PLUGIN_LABELS=" + labels("plugin"),
	}
	if *cplnPlugin != "" {
		s.jenkins.Env = append(s.jenkins.Env, "CPLN_LABELS="+labels("cpln"))
		err = os.Symlink(*cplnPlugin, filepath.Join(s.jenkins.Home, "plugins", "cpln.jpi"))
	}
	if err := errors.Join(err, s.jenkins.Start(ctx)); err != nil {
		return err
	}
	if output, err := s.jenkins.Script(ctx, clouds+"\nnull"); err != nil || output != "" {
		return fmt.Errorf("setting up the clouds: %s: %w", output, err)
	}
	return s.provision(ctx, agentURL)
}

// labels has one for a plugin's burst, and one for each of its samples.
func labels(prefix string) string {
	list := prefix + "-burst"
	for i := range *samples + 1 {
		list += fmt.Sprintf(" %s-%d", prefix, i)
	}
	return list
}

func (s *stage) provision(ctx context.Context, agentURL string) error {
	pods := fmt.Sprintf("pod: {namespace: default, jenkinsURL: %q, template: {spec: {nodeSelector: {%%s}}}}", agentURL)
	var pools strings.Builder
	for name, spec := range map[string]string{
		"cold":    fmt.Sprintf(pods, ""),
		"warm":    fmt.Sprintf(pods, "") + ", warm: 1",
		"pending": fmt.Sprintf(pods, `"no": where`),
		"west":    fmt.Sprintf("controlPlane: {org: acme, gvc: west, apiKey: {env: CPLN_KEY}, jenkinsURL: %q}", agentURL),
	} {
		fmt.Fprintf(&pools, `---
{apiVersion: jenkins.io/v1alpha2, kind: AgentPool, metadata: {name: %s}, spec: {labels: [%[1]s], max: 500, %s,
 jenkins: {url: %q, user: admin, token: {env: JENKINS_TOKEN}}}}
`, name, spec, s.jenkins.URL)
	}
	kubeconfig := filepath.Join(s.jenkins.Home, "kubeconfig")
	err := os.WriteFile(kubeconfig, fmt.Appendf(nil, `{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}`, s.ourPods.url), 0o600)
	s.provisioner = exec.CommandContext(ctx, *majordomo, "agents", "run", "-f", "-", "-o", "json", "--kubeconfig", kubeconfig)
	output, input := io.Pipe()
	s.rounds.byPool = map[string]int{}
	go s.rounds.follow(output)
	s.provisioner.Stdin, s.provisioner.Stderr = strings.NewReader(pools.String()), input
	s.provisioner.Env = []string{"CPLN_ENDPOINT=" + s.ourWorkloads.url, "CPLN_KEY=" + cpln.AdminKey, "JENKINS_TOKEN=" + s.jenkins.Secret}
	return errors.Join(err, s.provisioner.Start())
}

func (s *stage) stop() {
	if s.provisioner != nil && s.provisioner.Process != nil {
		_ = s.provisioner.Process.Signal(os.Interrupt)
		_ = s.provisioner.Wait()
		state := s.provisioner.ProcessState
		fmt.Printf("majordomo used %s of CPU in all.\n\n", millis(state.UserTime()+state.SystemTime()))
	}
	if s.jenkins != nil {
		s.jenkins.Stop()
	}
}
