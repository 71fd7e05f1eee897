package agents_test

import (
	"context"
	"log/slog"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"sigs.k8s.io/yaml"

	"majordomo/api/v1alpha2"
	"majordomo/internal/agents"
	"majordomo/internal/agents/controlplane"
	"majordomo/test/cpln"
)

const (
	workloads = cpln.GVCPath + "/workload"
	secrets   = cpln.OrgPath + "/secret"
	startTime = 8 * time.Second
)

// A world runs the real provisioner and Control Plane back end, against fakeJenkins and the
// stand-in, on a virtual clock.
type world struct {
	*testing.T
	jenkins *fakeJenkins
	service *cpln.Server
	key     string

	mu sync.Mutex
	// These replace the ordinary start of an agent, and the ordinary fate of a call.
	starting func(ctx context.Context) *cpln.Exit
	calling  func(ctx context.Context, verb string, effect func()) error
	statuses map[string]agents.Status

	provisioner *agents.Provisioner
	crash       func()
	specs       []string
}

func inWorld(t *testing.T, test func(w *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &world{T: t, jenkins: newFakeJenkins(), key: cpln.AdminKey, statuses: map[string]agents.Status{}, crash: func() {}}
		w.jenkins.call = w.call
		w.service = cpln.New(cpln.Options{Run: w.runAgent})
		defer w.service.Close()
		defer func() { w.crash() }()
		test(w)
	})
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func (w *world) set(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

func (w *world) call(ctx context.Context, verb string, effect func()) error {
	w.mu.Lock()
	calling := w.calling
	w.mu.Unlock()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if calling != nil {
		return calling(ctx, verb, effect)
	}
	effect()
	return nil
}

func (w *world) RoundTrip(request *http.Request) (response *http.Response, err error) {
	err = w.call(request.Context(), request.Method+" "+request.URL.Path, func() {
		response, _ = w.service.RoundTrip(request.WithContext(context.Background())) //nolint:bodyclose // it is in memory
	})
	if err != nil {
		return nil, err
	}
	return response, nil
}

// around runs hook in place of each call whose verb, or method and path, contains text.
func (w *world) around(text string, hook func(effect func()) error) {
	w.set(func() {
		w.calling = func(_ context.Context, verb string, effect func()) error {
			if hook != nil && strings.Contains(verb, text) {
				return hook(effect)
			}
			effect()
			return nil
		}
	})
}

func (w *world) runAgent(ctx context.Context, container cpln.Container) cpln.Exit {
	w.mu.Lock()
	starting := w.starting
	w.mu.Unlock()
	if starting == nil {
		sleep(ctx, startTime)
	} else if exit := starting(ctx); exit != nil {
		return *exit
	}
	name, p := container.Env["JENKINS_AGENT_NAME"], &process{}
	defer w.jenkins.exited(name, p)
	for ctx.Err() == nil {
		w.jenkins.connect(name, container.Env["JENKINS_SECRET"], p)
		sleep(ctx, 4*time.Second)
	}
	return cpln.Exit{}
}

// pool reads "NAME: fields of the spec". A ~ starts further fields of controlPlane, and a leading - drains it.
func (w *world) pool(text string) agents.Pool {
	name, fields, _ := strings.Cut(text, ": ")
	name, draining := strings.CutPrefix(name, "-")
	fields, backend, _ := strings.Cut(fields, "~")
	resource := &v1alpha2.AgentPool{}
	resource.Name = name
	spec := "{controlPlane: {org: acme, gvc: west, jenkinsURL: 'https://ci.example.org/', " + backend + "}, " + fields + "}"
	if err := yaml.UnmarshalStrict([]byte(spec), &resource.Spec); err != nil {
		w.Fatal(err)
	}
	pool, client := agents.NewPool("id-"+name, resource), controlplane.NewClient("https://stand-in.invalid", w.key)
	client.Transport = w
	pool.Draining, pool.Backend = draining, &controlplane.Backend{Client: client, PoolID: pool.ID, PoolName: name, Spec: resource.Spec.ControlPlane}
	return pool
}

func (w *world) setPools(specs ...string) {
	w.specs = specs
	var pools []agents.Pool
	for _, spec := range specs {
		pools = append(pools, w.pool(spec))
	}
	w.provisioner.SetPools(pools)
}

// provision starts a provisioner, in place of the present one, which gets no chance to tidy up.
func (w *world) provision(specs ...string) {
	w.crash()
	w.provisioner = agents.NewProvisioner(agents.Options{
		Jenkins: w.jenkins, Log: slog.New(slog.DiscardHandler), OwnsPrefix: "id-",
		Report: func(pool *agents.Pool, status agents.Status) { w.set(func() { w.statuses[pool.Name] = status }) },
	})
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	provisioner := w.provisioner
	running.Go(func() { provisioner.Run(ctx) })
	w.crash = func() { cancel(); running.Wait() }
	w.setPools(specs...)
}

func (w *world) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) status(pool string) (status agents.Status) {
	w.set(func() { status = w.statuses[pool] })
	return status
}

func (w *world) nodes() []string {
	w.jenkins.Lock()
	defer w.jenkins.Unlock()
	return slices.Sorted(maps.Keys(w.jenkins.nodes))
}

// running queues a build, and returns once it runs on a new agent.
func (w *world) running(label string, length time.Duration) *build {
	w.Helper()
	b := w.jenkins.enqueue(label, length)
	w.pass(startTime + 2*time.Second)
	if b.node == nil {
		w.Fatalf("the build has not started: %+v", w.statuses)
	}
	return b
}

func (w *world) workload(b *build) string { return path.Join(workloads, b.node.Name) }

func (w *world) wantResult(b *build, result string) {
	w.Helper()
	if b.result != result {
		w.Errorf("the build's result is %q, want %q", b.result, result)
	}
}

// wantAgents counts nodes, workloads and secrets.
func (w *world) wantAgents(count int) {
	w.Helper()
	nodes := w.nodes()
	if len(nodes) != count || !slices.Equal(nodes, w.service.Names(workloads)) || !slices.Equal(nodes, w.service.Names(secrets)) {
		w.Errorf("want %d agents; nodes %s, workloads %s, secrets %s", count, nodes, w.service.Names(workloads), w.service.Names(secrets))
	}
}

func (w *world) wantCreated(count int) {
	w.Helper()
	if len(w.jenkins.history) != count {
		w.Errorf("%d agents were created, want %d", len(w.jenkins.history), count)
	}
}

func (w *world) wantProblem(pool, reason, text string) {
	w.Helper()
	if problem := w.status(pool).Problem; problem == nil || problem.Reason != reason || !strings.Contains(problem.Message, text) {
		w.Errorf("the pool's problem is %#v, want %s with %q", problem, reason, text)
	}
}
