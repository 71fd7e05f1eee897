package cpln

import (
	"context"
	"encoding/json"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"
)

// UnpullableImage is an image that no location can pull.
const UnpullableImage = "registry.invalid/agent:1"

const restartDelay = 2 * time.Second

// A Container is one replica of a workload, with its secrets resolved.
type Container struct {
	Workload, Location string
	Env                map[string]string
}

// An Exit is how a container ended.
type Exit struct {
	Code   int
	Reason string
}

// A Runner runs a container until it exits or ctx ends.
type Runner func(ctx context.Context, container Container) Exit

type replica struct {
	location, message string
	started           bool
	restarts          int
	restartedAt       time.Time
	exit              Exit
	// end stops the present run with this exit.
	end func(Exit)
}

// Kill ends a workload's containers, as for lack of memory. They are started again.
func (s *Server) Kill(workload string, exit Exit) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if o := s.find(workload); o != nil {
		for _, r := range o.replicas {
			r.end(exit)
		}
	}
}

func (s *Server) deploy(o *object) {
	o.spec = decode[struct{ Spec workloadSpec }](o.encoded).Spec
	if o.spec.Containers[0].Image == UnpullableImage {
		o.fields["status"] = fields{"resolvedImages": fields{"errorMessages": []string{"manifest unknown"}}}
		o.encode()
		return
	}
	gvc := decode[struct {
		Spec struct {
			StaticPlacement struct{ LocationLinks []string }
		}
	}](s.find(path.Dir(path.Dir(o.address))).encoded)
	var ctx context.Context
	ctx, o.stop = context.WithCancel(s.ctx)
	for _, link := range gvc.Spec.StaticPlacement.LocationLinks {
		effective := o.spec.DefaultOptions
		if i := slices.IndexFunc(o.spec.LocalOptions, func(local options) bool { return local.Location == link }); i >= 0 {
			effective = o.spec.LocalOptions[i]
		}
		r := &replica{location: path.Base(link), end: func(Exit) {}}
		o.replicas = append(o.replicas, r)
		if effective.Suspend {
			r.message = "suspended"
		} else {
			s.replicas.Go(func() { s.keepRunning(ctx, o, r) })
		}
	}
}

func (s *Server) keepRunning(ctx context.Context, o *object, r *replica) {
	for ctx.Err() == nil {
		s.runOnce(ctx, o, r)
		select {
		case <-ctx.Done():
		case <-time.After(restartDelay):
		}
	}
}

func (s *Server) runOnce(ctx context.Context, o *object, r *replica) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var forced *Exit
	s.mu.Lock()
	env, obstacle := s.environment(o)
	r.message, r.started = obstacle, r.started || obstacle == ""
	r.end = func(exit Exit) { forced = &exit; cancel() }
	s.mu.Unlock()
	if obstacle != "" {
		return
	}
	var exit Exit
	if s.Run != nil && slices.Contains(o.spec.FirewallConfig.External.OutboundAllowCIDR, "0.0.0.0/0") {
		exit = s.Run(ctx, Container{Workload: o.address, Location: r.location, Env: env})
	} else {
		<-ctx.Done()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if forced != nil {
		exit = *forced
	}
	if !o.deleted {
		r.restarts, r.restartedAt, r.exit = r.restarts+1, time.Now(), exit
	}
}

// environment resolves references to secrets, which takes an identity and a policy that lets it reveal them.
func (s *Server) environment(o *object) (env map[string]string, obstacle string) {
	env = map[string]string{}
	org := strings.Join(strings.Split(o.address, "/")[:3], "/")
	for _, variable := range o.spec.Containers[0].Env {
		env[variable.Name] = variable.Value
		if reference, ok := strings.CutPrefix(variable.Value, "cpln://secret/"); ok {
			secret := s.find(org + "/secret/" + strings.TrimSuffix(reference, ".payload"))
			if secret == nil || s.find(o.spec.IdentityLink) == nil || !s.mayReveal(org, o.spec.IdentityLink, secret) {
				return nil, "the deployment is paused: its identity cannot reveal " + variable.Value
			}
			env[variable.Name] = decode[struct{ Data struct{ Payload string } }](secret.encoded).Data.Payload
		}
	}
	return env, ""
}

func (s *Server) mayReveal(org, identity string, secret *object) bool {
	for _, o := range s.objects[org+"/policy"] {
		policy := decode[struct {
			TargetKind  string
			TargetLinks []string
			TargetQuery *query
			Bindings    []struct{ Permissions, PrincipalLinks []string }
		}](o.encoded)
		covers := slices.Contains(policy.TargetLinks, secret.address) || policy.TargetQuery != nil && policy.TargetQuery.matches(secret)
		for _, binding := range policy.Bindings {
			if policy.TargetKind == "secret" && covers && slices.Contains(binding.Permissions, "reveal") && slices.Contains(binding.PrincipalLinks, identity) {
				return true
			}
		}
	}
	return false
}

func (s *Server) deployments(o *object) answer {
	items := []fields{}
	for _, r := range o.replicas {
		status := fields{"ready": r.started, "message": r.message, "internal": fields{"x": 1}}
		if r.started {
			container := fields{"ready": true}
			if r.restarts > 0 {
				container["restarts"] = fields{"count": r.restarts, "exitCode": r.exit.Code, "reason": r.exit.Reason, "lastRestartTime": r.restartedAt.UTC().Format(time.RFC3339)}
			}
			status["versions"] = []fields{{"ready": true, "containers": fields{o.spec.Containers[0].Name: container}}}
		}
		if r.started || r.message != "" {
			items = append(items, fields{"kind": "deployment", "name": r.location, "status": status})
		}
	}
	body, _ := json.Marshal(fields{"kind": "list", "itemKind": "deployment", "items": items, "links": []fields{}})
	return answer{http.StatusOK, body}
}
