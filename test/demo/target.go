package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"majordomo/test/cluster"
)

type targetKind string

const (
	private  targetKind = "a private cluster"
	inKind   targetKind = "a kind cluster"
	existing targetKind = "an existing cluster"
)

// target is the cluster that the demo runs in. It is recorded, so that `make demo-down` finds it.
type target struct {
	Kind targetKind
	// Kubeconfig is a value for KUBECONFIG. Only an existing cluster's is the user's own.
	Kubeconfig string
	Context    string
}

func (t target) String() string {
	if t.Kind == existing {
		return "the context " + t.Context
	}
	return string(t.Kind)
}

func chooseTarget(ctx context.Context, kubeContext string) (target, error) {
	if kubeContext != "" {
		return existingTarget(kubeContext)
	}
	lack := cluster.Check(ctx)
	if lack == nil {
		return target{Kind: private, Kubeconfig: statePath("kubeconfig"), Context: "local"}, nil
	}
	if run(ctx, "", "docker", "info") == nil {
		say("Using kind, since %v", lack)
		return target{Kind: inKind, Kubeconfig: statePath("kubeconfig"), Context: "kind-" + namespace}, nil
	}
	return target{}, fmt.Errorf("there is no cluster to run in: %w, and kind needs a running Docker engine.\n"+
		"Provide either, or use a cluster that you have: make demo CONTEXT=name", lack)
}

func existingTarget(kubeContext string) (target, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	config, err := rules.Load()
	if err != nil {
		return target{}, err
	}
	if config.Contexts[kubeContext] == nil {
		return target{}, fmt.Errorf("your kubeconfig has no context %q; its contexts are %q", kubeContext, slices.Sorted(maps.Keys(config.Contexts)))
	}
	files := strings.Join(rules.GetLoadingPrecedence(), string(os.PathListSeparator))
	return target{Kind: existing, Kubeconfig: files, Context: kubeContext}, nil
}

func recordedTarget() (recorded target, found bool, err error) {
	text, err := os.ReadFile(statePath("target.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return recorded, false, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &recorded)
	}
	return recorded, true, err
}

func (t target) refuseSecondDemo() error {
	recorded, found, err := recordedTarget()
	if err == nil && found && recorded != t {
		return fmt.Errorf("a demo is already in %s: run `make demo-down` first", recorded)
	}
	return err
}

// record is called before the first step that leaves something to remove.
func (t target) record() error {
	text, err := json.Marshal(t)
	return errors.Join(err, os.WriteFile(statePath("target.json"), text, 0o600))
}

// adopt points this process, and the programs that it runs, at the target's kubeconfig.
func (t target) adopt() error { return os.Setenv(clientcmd.RecommendedConfigPathEnvVar, t.Kubeconfig) }

func (t target) restConfig() (*rest.Config, error) {
	overrides := &clientcmd.ConfigOverrides{CurrentContext: t.Context}
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), overrides).ClientConfig()
}

func (t target) kubectl(ctx context.Context, input string, args ...string) error {
	return run(ctx, input, "kubectl", append([]string{"--context", t.Context, "--namespace", namespace}, args...)...)
}

func (t target) helm(ctx context.Context, args ...string) error {
	return run(ctx, "", "helm", append([]string{"--kube-context", t.Context, "--namespace", namespace}, args...)...)
}
