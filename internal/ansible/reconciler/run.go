package reconciler

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/internal/ansible/dependents"
	"majordomo/internal/ansible/variables"
	"majordomo/internal/ansible/worker"
)

// run runs Ansible once for a resource. It returns the result, and the resource's period.
func (r *reconciler) run(ctx context.Context, object *unstructured.Unstructured, finalizing bool) (worker.Result, time.Duration) {
	start := time.Now()
	id := strconv.FormatInt(start.UnixNano(), 10)
	log := r.log.WithValues("job", id, "name", object.GetName(), "namespace", object.GetNamespace())

	var result worker.Result
	var job worker.Job
	settings, err := r.settings.with(object.GetAnnotations(), log)
	if err == nil {
		job, err = r.job(object, finalizing, log)
	}
	if err == nil {
		job.Verbosity = settings.Verbosity
		result = r.play(ctx, job, id, object, settings, log)
	} else {
		result.Failures = []string{err.Error()}
	}

	for i, message := range result.Failures {
		if r.watch.MarkUnsafe && strings.Contains(message, "marked as unsafe") {
			result.Failures[i] += " The spec's text is never evaluated: write the condition without {{ }}, or set markUnsafe: false in watches.yaml."
		}
		log.Error(errFailed, result.Failures[i])
	}
	r.Metrics.observe(r.kind.GVK, time.Since(start), len(result.Failures) > 0)
	return result, settings.Period
}

func (r *reconciler) job(object *unstructured.Unstructured, finalizing bool, log logr.Logger) (worker.Job, error) {
	given, err := variables.Build(r.watch, object, finalizing)
	if err != nil {
		return worker.Job{}, err
	}
	for _, warning := range given.Warnings {
		log.Info(warning)
	}
	job := worker.Job{Playbook: r.watch.Playbook, Role: r.watch.Role, Variables: given.Values}
	if finalizer := r.watch.Finalizer; finalizing && finalizer.Playbook+finalizer.Role != "" {
		job.Playbook, job.Role = finalizer.Playbook, finalizer.Role
	}
	return job, nil
}

func (r *reconciler) play(ctx context.Context, job worker.Job, id string, object *unstructured.Unstructured, settings Settings, log logr.Logger) worker.Result {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if settings.Timeout > 0 {
		ctx, cancel = context.WithTimeoutCause(ctx, settings.Timeout,
			fmt.Errorf("the run was ended after %v; if it needs longer, raise runTimeout in watches.yaml or --run-timeout", settings.Timeout))
		defer cancel()
	}
	name := client.ObjectKeyFromObject(object)
	job.Server, job.Token = r.Proxy.Admit(ctx, dependents.Owner{GVK: r.kind.GVK, NamespacedName: name, UID: object.GetUID()})

	title := fmt.Sprintf("%s, %s/%s", r.kind.GVK, name.Name, name.Namespace)
	output := r.artifacts.Create(name, id)
	result := r.Worker.Run(ctx, job, output, func(event worker.Event) { r.Printer.Event(log, title, settings.PrintTasks, event) })
	if settings.PrintWhole {
		r.Printer.Whole(title, output.Text())
	}
	if err := output.Close(result.ExitCode, settings.Artifacts); err != nil {
		log.Error(err, "The run's output was not kept; give --artifacts-dir a writable volume with room")
	}
	return result
}
