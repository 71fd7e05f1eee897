package supervisor

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"majordomo/internal/bundle"
)

// cluster is the supervisor's only channel to the outside: it watches the state and the Secrets.
type cluster struct {
	client     *rest.RESTClient
	env        environment
	background context.Context
	// stateChanged has room for one signal.
	stateChanged chan struct{}

	mutex    sync.Mutex
	state    bundle.State
	endEpoch context.CancelFunc

	// Only the main loop uses these.
	bundles map[string]*bundle.Bundle
	secrets map[string]*watch
}

type watch struct {
	store  cache.Store
	synced func() bool
	stop   context.CancelFunc
}

func connect(ctx context.Context, env environment) (*cluster, error) {
	config, err := rest.InClusterConfig()
	if err != nil {
		return nil, err
	}
	// A client for the core group alone keeps this program small.
	scheme := runtime.NewScheme()
	if err := corev1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config.APIPath, config.GroupVersion = "/api", &corev1.SchemeGroupVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.UserAgent, config.QPS = "majordomo-supervisor", -1
	config.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil } //nolint:nilnil // the user's proxy is for plugins
	client, err := rest.RESTClientFor(config)
	if err != nil {
		return nil, err
	}
	c := &cluster{
		client: client, env: env, background: ctx, stateChanged: make(chan struct{}, 1), endEpoch: func() {},
		bundles: map[string]*bundle.Bundle{}, secrets: map[string]*watch{},
	}
	c.watch("configmaps", bundle.StateName(env.name), &corev1.ConfigMap{}, c.onState)
	return c, nil
}

// watch follows one object. The handler gets nil when it is deleted.
func (c *cluster) watch(resource, name string, kind runtime.Object, handle func(object any, initial bool)) *watch {
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(c.client, resource, c.env.namespace, fields.OneTermEqualSelector("metadata.name", name)),
		ObjectType:    kind,
		Handler: cache.ResourceEventHandlerDetailedFuncs{
			AddFunc:    handle,
			UpdateFunc: func(_, object any) { handle(object, false) },
			DeleteFunc: func(any) { handle(nil, false) },
		},
	})
	ctx, stop := context.WithCancel(c.background)
	go informer.RunWithContext(ctx)
	return &watch{store: store, synced: informer.HasSynced, stop: stop}
}

func (c *cluster) onState(object any, _ bool) {
	configMap, present := object.(*corev1.ConfigMap)
	if !present {
		return // Jenkins runs on as it is
	}
	state, err := bundle.ParseState(configMap.Data)
	if err != nil {
		slog.Error("ignoring the state", "error", err)
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if old := c.state; old.Wanted.ID != state.Wanted.ID || old.Stop != state.Stop || old.Restored != state.Restored ||
		(old.Failed != nil && state.Failed == nil) {
		c.endEpoch()
	}
	c.state = state
	signalOnce(c.stateChanged)
}

// intent returns the state, and an epoch that ends when there is something new to do.
func (c *cluster) intent(ctx context.Context) (bundle.State, context.Context) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.endEpoch()
	ctx, c.endEpoch = context.WithCancel(ctx)
	return c.state, ctx
}

func (c *cluster) latest() bundle.State {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.state
}

// bundle reads a revision's bundle, which never changes, and forgets those that the state no longer names.
func (c *cluster) bundle(ctx context.Context, revision string) (*bundle.Bundle, error) {
	if c.bundles[revision] == nil {
		var configMap corev1.ConfigMap
		name := bundle.Name(c.env.name, revision)
		if err := c.client.Get().Namespace(c.env.namespace).Resource("configmaps").Name(name).Do(ctx).Into(&configMap); err != nil {
			return nil, fmt.Errorf("reading ConfigMap %s: %w", name, err)
		}
		decoded, err := bundle.Decode(configMap.BinaryData[bundle.BundleKey])
		if err != nil {
			return nil, err
		}
		c.bundles[revision] = decoded
	}
	state, needed := c.latest(), []string{}
	for id, kept := range c.bundles {
		if id != revision && id != state.Wanted.ID && id != state.Good.ID {
			delete(c.bundles, id)
			continue
		}
		needed = append(needed, kept.Secrets(c.env.name)...)
	}
	c.watchSecrets(needed)
	return c.bundles[revision], nil
}

func (c *cluster) watchSecrets(names []string) {
	for name, watch := range c.secrets {
		if !slices.Contains(names, name) {
			watch.stop()
			delete(c.secrets, name)
		}
	}
	for _, name := range names {
		if c.secrets[name] == nil {
			c.secrets[name] = c.watch("secrets", name, &corev1.Secret{}, func(_ any, initial bool) {
				c.mutex.Lock()
				defer c.mutex.Unlock()
				if !initial {
					c.endEpoch()
				}
			})
		}
	}
}

// secret returns a Secret that a bundle names, or nil if there is none.
func (c *cluster) secret(ctx context.Context, name string) (*corev1.Secret, error) {
	watch := c.secrets[name]
	for !watch.synced() {
		if err := sleep(ctx, 5*time.Millisecond); err != nil {
			return nil, err
		}
	}
	object, _, err := watch.store.GetByKey(c.env.namespace + "/" + name)
	secret, _ := object.(*corev1.Secret)
	return secret, err
}

// annotate sets an annotation on this pod, and never on a successor of the same name.
func (c *cluster) annotate(ctx context.Context, key, value string) error {
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"uid": c.env.podUID, "annotations": map[string]string{key: value}}})
	if err != nil {
		return err
	}
	return c.client.Patch(types.MergePatchType).Namespace(c.env.namespace).Resource("pods").Name(bundle.PodName(c.env.name)).
		Body(patch).Timeout(10 * time.Second).Do(ctx).Error()
}

// signalOnce fills a channel that has room for one signal.
func signalOnce(channel chan struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}
