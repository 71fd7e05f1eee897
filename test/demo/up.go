package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/api/v1alpha2"
	"majordomo/internal/bundle"
	"majordomo/test/images"
	"majordomo/test/jenkinsapi"
	"majordomo/test/machine"
)

const (
	exampleFile = "examples/jenkins/jenkins.yaml"
	exampleName = "example"
	exampleJob  = "hello"
	// stallGrace outlasts a stall that the manager reports before it has seen the whole example.
	stallGrace = 30 * time.Second
	// ownerLabel marks the namespace as the demo's to delete.
	ownerLabel = "jenkins.io/demo"
)

type demo struct {
	target
	api          client.Client
	jenkinsImage string
}

func up(ctx context.Context, kubeContext, registry string) error {
	chosen, err := chooseTarget(ctx, kubeContext)
	if err != nil {
		return err
	}
	if err := errors.Join(chosen.refuseSecondDemo(), chosen.adopt(), os.MkdirAll(statePath(""), 0o700)); err != nil {
		return err
	}
	if err := chosen.start(ctx); err != nil {
		return err
	}
	d := demo{target: chosen, jenkinsImage: images.Jenkins}
	if d.api, err = chosen.connect(); err != nil {
		return err
	}
	if d.Kind == private {
		if d.jenkinsImage, err = supplyJenkins(ctx); err != nil {
			return err
		}
	}
	if err := d.installManager(ctx, registry); err != nil {
		return err
	}
	if err := d.applyExample(ctx); err != nil {
		return err
	}
	jenkins, password, err := d.login(ctx)
	if err != nil {
		return err
	}
	if err := runBuild(ctx, jenkins); err != nil {
		return fmt.Errorf("%w\nLook further with: %s get pods", err, d.kubectlLine())
	}
	if err := d.runMemcached(ctx); err != nil {
		return fmt.Errorf("%w\nLook further with: %s get memcacheds,pods", err, d.kubectlLine())
	}
	d.printSummary(jenkins, password)
	return nil
}

func (t target) connect() (client.Client, error) {
	config, err := t.restConfig()
	if err != nil {
		return nil, err
	}
	config.Timeout = time.Minute
	kinds := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(kinds), v1alpha2.AddToScheme(kinds)); err != nil {
		return nil, err
	}
	return client.New(config, client.Options{Scheme: kinds})
}

func (d demo) installManager(ctx context.Context, registry string) error {
	var nodes corev1.NodeList
	if err := d.api.List(ctx, &nodes, client.Limit(1)); err != nil {
		return fmt.Errorf("reaching %s: %w", d.target, err)
	}
	if len(nodes.Items) == 0 {
		return fmt.Errorf("%s has no nodes", d.target)
	}
	managerImage, err := d.supplyManager(ctx, nodes.Items[0], registry)
	if err != nil {
		return err
	}
	if err := d.claimNamespace(ctx); err != nil {
		return err
	}
	say("Installing the manager into the namespace %s of %s", namespace, d.target)
	// Helm never upgrades CRDs. In another's cluster that is right: they may be another operator's.
	if d.Kind != existing {
		if err := d.kubectl(ctx, "", "apply", "--server-side", "--force-conflicts", "-f", "deploy/crds"); err != nil {
			return err
		}
	}
	return d.helm(ctx, "upgrade", "--install", "majordomo", "deploy/chart", "--wait", fmt.Sprint("--skip-crds=", d.Kind != existing),
		"--set", "jenkins.enabled=false,jenkins.backup.pvc.enabled=false,operator.image="+managerImage)
}

func (d demo) claimNamespace(ctx context.Context) error {
	var found corev1.Namespace
	err := d.api.Get(ctx, client.ObjectKey{Name: namespace}, &found)
	switch {
	case apierrors.IsNotFound(err):
		labels := map[string]string{ownerLabel: "true", "pod-security.kubernetes.io/enforce": "restricted"}
		return errors.Join(d.record(), d.api.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace, Labels: labels}}))
	case err != nil:
		return err
	case found.Labels[ownerLabel] == "":
		return fmt.Errorf("%s has a namespace %s that the demo did not make: delete it, or use another cluster", d.target, namespace)
	default:
		return d.record()
	}
}

func (d demo) applyExample(ctx context.Context) error {
	say("Applying %s", exampleFile)
	example, err := os.ReadFile(machine.Repository(exampleFile))
	if err != nil {
		return err
	}
	if err := d.kubectl(ctx, strings.ReplaceAll(string(example), images.Jenkins, d.jenkinsImage), "apply", "-f", "-"); err != nil {
		return err
	}
	lastUnstalled := time.Now()
	err = follow(ctx, func() ([]string, bool, error) {
		var jenkins v1alpha2.Jenkins
		if err := d.api.Get(ctx, client.ObjectKey{Namespace: namespace, Name: exampleName}, &jenkins); err != nil {
			return []string{err.Error()}, false, nil
		}
		ready := meta.FindStatusCondition(jenkins.Status.Conditions, v1alpha2.ConditionReady)
		if ready == nil || jenkins.Status.ObservedGeneration != jenkins.Generation {
			return nil, false, nil
		}
		if !meta.IsStatusConditionTrue(jenkins.Status.Conditions, v1alpha2.ConditionStalled) {
			lastUnstalled = time.Now()
		} else if time.Since(lastUnstalled) > stallGrace {
			return nil, false, fmt.Errorf("%s: %s", ready.Reason, ready.Message)
		}
		return []string{ready.Reason + ": " + ready.Message}, ready.Status == metav1.ConditionTrue, nil
	})
	if err != nil {
		return fmt.Errorf("%w\nLook further with: %s describe jenkins", err, d.kubectlLine())
	}
	return nil
}

// follow shows each line of progress once, until the work is done.
func follow(ctx context.Context, observe func() (lines []string, done bool, err error)) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for shown, ticks := map[string]bool{}, time.Tick(500*time.Millisecond); ; {
		lines, done, err := observe()
		for _, line := range lines {
			if !shown[line] {
				say("  %s", strings.TrimSpace(line))
			}
			shown[line] = true
		}
		if done || err != nil {
			return err
		}
		select {
		case <-ticks:
		case <-ctx.Done():
			return fmt.Errorf("stopped waiting: %w", ctx.Err())
		}
	}
}

// login tries the password, and returns a client with the API token, which costs Jenkins less.
func (d demo) login(ctx context.Context) (jenkins jenkinsapi.Client, password string, err error) {
	var secret corev1.Secret
	if err := d.api.Get(ctx, client.ObjectKey{Namespace: namespace, Name: bundle.CredentialsName(exampleName)}, &secret); err != nil {
		return jenkins, "", err
	}
	address, err := startForward(jenkinsForward, "127.0.0.1:8080")
	if err != nil {
		return jenkins, "", err
	}
	password = string(secret.Data[bundle.PasswordKey])
	jenkins = jenkinsapi.Client{URL: "http://" + address, User: string(secret.Data[bundle.UserKey]), Secret: password}
	if _, err := jenkins.Get(ctx, "/api/json"); err != nil {
		return jenkins, "", fmt.Errorf("logging in at %s: %w (see also %s)", jenkins.URL, err, forwardLog(jenkinsForward))
	}
	jenkins.Secret = string(secret.Data[bundle.TokenKey])
	return jenkins, password, nil
}

var milestones = regexp.MustCompile(`(?m)^(Started|Created Pod|Running on|Hello|Finished|This is the stand-in).*\n`)

func runBuild(ctx context.Context, jenkins jenkinsapi.Client) error {
	say("Running the Pipeline %q", exampleJob)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	number, err := jenkins.Start(ctx, exampleJob)
	if err != nil {
		return err
	}
	return follow(ctx, func() ([]string, bool, error) {
		console, _ := jenkins.Get(ctx, fmt.Sprintf("%s/%d/consoleText", jenkinsapi.JobPath(exampleJob), number)) // it is asked again
		ended := strings.Contains(console, "\nFinished: ")
		if ended && !strings.Contains(console, "\nFinished: SUCCESS") {
			return nil, true, fmt.Errorf("the build failed:\n%s", console)
		}
		return milestones.FindAllString(console, -1), ended, nil
	})
}

func (t target) kubectlLine() string {
	kubectl, _ := machine.FindTool("kubectl") // it has run by now
	if t.Kind == existing {
		return fmt.Sprintf("%s --context %s -n %s", kubectl, t.Context, namespace)
	}
	return fmt.Sprintf("%s --kubeconfig %s -n %s", kubectl, t.Kubeconfig, namespace)
}

func (d demo) printSummary(jenkins jenkinsapi.Client, password string) {
	headline := "Jenkins is ready."
	if d.jenkinsImage == images.StandIn {
		headline = "THE STAND-IN is ready. It is not Jenkins, and its build ran nothing."
	}
	fmt.Printf(`
%s

  URL       %s/
  User      %s
  Password  %s

  Look      %s get jenkins,pods
  Stop      make demo-down
`, headline, jenkins.URL, jenkins.User, password, d.kubectlLine())
}
