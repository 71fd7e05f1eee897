package agentpool

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"majordomo/api/v1alpha2"
	"majordomo/internal/agents"
	"majordomo/internal/instance"
	"majordomo/internal/podguard"
)

// surroundings is what a pool depends on in its namespace.
type surroundings struct {
	jenkinsURL string
	problem    *agents.Problem
	// protected covers every Jenkins in the namespace, and every pool's API key.
	protected podguard.Protected
}

func (r *reconciler) survey(ctx context.Context, key client.ObjectKey, pools []v1alpha2.AgentPool) (surroundings, error) {
	var list v1alpha2.JenkinsList
	if len(pools) > 0 {
		if err := r.client.List(ctx, &list, client.InNamespace(key.Namespace)); err != nil {
			return surroundings{}, err
		}
	}
	s := surroundings{problem: agents.Problemf(reasonJenkinsNotFound, "there is no Jenkins %s in this namespace; create it, or make a pool for another", key.Name)}
	for i := range list.Items {
		in, _ := instance.New(&list.Items[i], r.Platform)
		protected := in.Protected()
		s.protected.Secrets, s.protected.Claims = append(s.protected.Secrets, protected.Secrets...), append(s.protected.Claims, protected.Claims...)
		if in.Name != key.Name {
			continue
		}
		s.jenkinsURL, s.problem = in.ServiceURL(), nil
		if in.Spec.Suspend {
			s.problem = agents.Problemf(reasonJenkinsSuspended, "Jenkins %s is suspended; clear its spec.suspend", key.Name)
		}
	}
	for i := range pools {
		if workloads := pools[i].Spec.ControlPlane; workloads != nil && workloads.APIKey.SecretKeyRef != nil {
			s.protected.Secrets = append(s.protected.Secrets, workloads.APIKey.SecretKeyRef.Name)
		}
	}
	return s, nil
}
