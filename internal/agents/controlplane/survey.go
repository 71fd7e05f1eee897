package controlplane

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"majordomo/internal/agents"
)

type listedWorkload struct {
	object
	Status struct {
		ResolvedImages struct{ ErrorMessages []string }
	}
}

// deployment is a workload in one location. The workload's own status says nothing of its health.
type deployment struct {
	Name   string
	Status struct {
		Message  string
		Versions []struct {
			Message    string
			Containers map[string]containerStatus
		}
	}
}

type containerStatus struct {
	Message  string
	Restarts struct {
		Count, ExitCode         float64
		Reason, LastRestartTime string
	}
}

// Agents that start are inspected every few seconds, which needs no new listing each time.
const listingLife = 5 * time.Second

type listing struct {
	at time.Time
	// imageFaults has an entry, mostly empty, for each agent of which anything exists.
	imageFaults map[string]string
}

// Survey implements agents.Backend.
func (b *Backend) Survey(ctx context.Context, inspect []string) (map[string]agents.Workload, error) {
	listed := b.listing.Load()
	inspected := make([]agents.Workload, len(inspect))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	if listed == nil || len(inspect) == 0 || time.Since(listed.at) > listingLife {
		group.Go(func() (err error) {
			listed, err = b.list(ctx)
			b.listing.Store(listed)
			return err
		})
	}
	for i, name := range inspect {
		group.Go(func() (err error) {
			inspected[i], err = b.inspect(ctx, name)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, explain(err)
	}
	found := make(map[string]agents.Workload, len(listed.imageFaults))
	for name := range listed.imageFaults {
		found[name] = agents.Workload{}
	}
	for i, name := range inspect {
		found[name] = inspected[i]
		if fault := listed.imageFaults[name]; fault != "" && inspected[i].Health == agents.Alive {
			found[name] = agents.Workload{Health: agents.Unstartable, Message: "its image cannot be pulled: " + fault + "; check controlPlane.image and the GVC's pull secrets"}
		}
	}
	return found, nil
}

func (b *Backend) list(ctx context.Context) (*listing, error) {
	workloads, err := list[listedWorkload](ctx, b.Client, b.org("workload"), b.ours("workload", term{Op: "=", Rel: "gvc", Value: b.Spec.GVC}))
	if err != nil {
		return nil, err
	}
	secrets, err := list[listedWorkload](ctx, b.Client, b.org("secret"), b.ours("secret"))
	if b.unlessInlineOnly(err) != nil {
		return nil, err
	}
	listed := &listing{at: time.Now(), imageFaults: map[string]string{}}
	for _, item := range append(secrets, workloads...) {
		if b.owns(item.object) {
			listed.imageFaults[item.Name] = strings.Join(item.Status.ResolvedImages.ErrorMessages, "; ")
		}
	}
	return listed, nil
}

func (b *Backend) inspect(ctx context.Context, name string) (agents.Workload, error) {
	path := b.gvc("workload", name)
	deployments, err := list[deployment](ctx, b.Client, path+"/deployment", nil)
	if err != nil && !hasStatus(err, http.StatusNotFound) {
		return agents.Workload{}, err
	}
	if len(deployments) == 0 {
		exists, err := b.Client.find(ctx, path, nil)
		if !exists {
			return agents.Workload{Health: agents.Absent}, err
		}
	}
	workload := agents.Workload{Health: agents.Alive}
	for _, deployment := range deployments {
		for _, version := range deployment.Status.Versions {
			container := version.Containers[containerName]
			if container.Restarts.Count > 0 {
				return restarted(container), nil
			}
			workload.Message = cmp.Or(workload.Message, container.Message, version.Message)
		}
		if b.Spec.Location == "" || deployment.Name == b.Spec.Location {
			workload.Message = cmp.Or(workload.Message, deployment.Status.Message)
		}
	}
	return workload, nil
}

// restarted is the service's only sign of death: it starts every container again that exits.
func restarted(container containerStatus) agents.Workload {
	restarts := container.Restarts
	workload := agents.Workload{
		Health:  agents.Dead,
		Message: fmt.Sprintf("its container ended with status %.0f (%s)", restarts.ExitCode, cmp.Or(restarts.Reason, "Error")),
	}
	if restarts.Reason == "OOMKilled" {
		workload.Message += "; raise controlPlane.memory"
	}
	if at, err := time.Parse(time.RFC3339, restarts.LastRestartTime); err == nil {
		// The time may have been cut to whole seconds.
		workload.RestartedAt = at.Add(time.Second).UnixMilli()
	}
	return workload
}
