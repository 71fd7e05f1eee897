package controlplane

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"majordomo/api/v1alpha2"
	"majordomo/internal/agents"
)

const (
	// OwnerTag holds the ID of the pool that an object belongs to. Nothing else shows ownership.
	OwnerTag = "majordomo/pool-id"
	poolTag  = "majordomo/pool"

	containerName = "inbound-agent"
	// The stock image's user can write to a volume only through this group.
	agentGroup = 1000
)

// object is what all kinds have in common. Answers are decoded only as far as they are used.
type object struct {
	Kind        string         `json:"kind"`
	Name        string         `json:"name"`
	Description string         `json:"description,omitempty"`
	Tags        map[string]any `json:"tags,omitempty"`
}

type fields = map[string]any

type specified struct {
	object
	Spec fields `json:"spec"`
}

type secret struct {
	object
	Type string `json:"type"`
	Data fields `json:"data"`
}

type query struct {
	Kind string `json:"kind"`
	Spec struct {
		Match string `json:"match"`
		Terms []term `json:"terms"`
	} `json:"spec"`
}

type term struct {
	Op    string `json:"op"`
	Tag   string `json:"tag,omitempty"`
	Rel   string `json:"rel,omitempty"`
	Value string `json:"value"`
}

type policy struct {
	object
	TargetKind  string    `json:"targetKind"`
	TargetQuery *query    `json:"targetQuery"`
	Bindings    []binding `json:"bindings"`
}

type binding struct {
	Permissions    []string `json:"permissions"`
	PrincipalLinks []string `json:"principalLinks"`
}

func (b *Backend) owned(kind, name string) object {
	return object{
		Kind: kind, Name: name, Description: "For Jenkins agents of the pool " + agents.NamePrefix(b.PoolName),
		Tags: map[string]any{OwnerTag: b.PoolID, poolTag: agents.NamePrefix(b.PoolName)},
	}
}

func (b *Backend) owns(o object) bool { return o.Tags[OwnerTag] == b.PoolID }

func (b *Backend) ours(kind string, more ...term) *query {
	q := &query{Kind: kind}
	q.Spec.Match, q.Spec.Terms = "all", append([]term{{Op: "=", Tag: OwnerTag, Value: b.PoolID}}, more...)
	return q
}

func (b *Backend) byReference() bool { return b.Spec.AgentSecret != v1alpha2.AgentSecretInline }

// sharedName names the pool's policy, and its identity unless the user gave one.
func (b *Backend) sharedName() string {
	return agents.NamePrefix(b.PoolName) + "-" + agents.Digest(b.PoolID)
}

func (b *Backend) identityLink() string {
	if b.Spec.Identity == "" && !b.byReference() {
		return ""
	}
	return b.gvc("identity", cmp.Or(b.Spec.Identity, b.sharedName()))
}

// policy selects by tag, so that it covers the secrets of agents yet to come.
func (b *Backend) policy() policy {
	return policy{
		object: b.owned("policy", b.sharedName()), TargetKind: "secret", TargetQuery: b.ours("secret"),
		Bindings: []binding{{Permissions: []string{"reveal"}, PrincipalLinks: []string{b.identityLink()}}},
	}
}

func (b *Backend) secret(name, value string) secret {
	return secret{object: b.owned("secret", name), Type: "opaque", Data: fields{"payload": value, "encoding": "plain"}}
}

func (b *Backend) workload(name, agentSecret string) specified {
	spec := fields{
		"type":           "standard",
		"containers":     []fields{b.container(name, agentSecret)},
		"defaultOptions": options(b.Spec.Location != ""),
		"firewallConfig": fields{"external": fields{"outboundAllowCIDR": []string{"0.0.0.0/0"}}},
		// Stopping sleeps for half of this; the default is 90.
		"rolloutOptions": fields{"terminationGracePeriodSeconds": 10},
	}
	if b.Spec.Location != "" {
		local := options(false)
		local["location"] = b.org("location", b.Spec.Location)
		spec["localOptions"] = []fields{local}
	}
	if link := b.identityLink(); link != "" {
		spec["identityLink"] = link
	}
	if b.Spec.VolumeSet != nil {
		spec["securityOptions"] = fields{"filesystemGroupId": agentGroup}
	}
	workload := specified{object: b.owned("workload", name), Spec: spec}
	for key, value := range b.Spec.Tags {
		if _, taken := workload.Tags[key]; !taken {
			workload.Tags[key] = value
		}
	}
	return workload
}

// options asks for exactly one replica of a fixed size, which is not the service's default.
func options(suspend bool) fields {
	return fields{"autoscaling": fields{"metric": "disabled", "minScale": 1, "maxScale": 1}, "capacityAI": false, "suspend": suspend}
}

func (b *Backend) container(name, agentSecret string) fields {
	values := agents.Environment(b.Spec.JenkinsURL)
	maps.Copy(values, b.Spec.Env)
	values["JENKINS_AGENT_NAME"], values["JENKINS_SECRET"] = name, agentSecret
	if b.byReference() {
		values["JENKINS_SECRET"] = "cpln://secret/" + name + ".payload"
	}
	var env []fields
	for _, variable := range slices.Sorted(maps.Keys(values)) {
		env = append(env, fields{"name": variable, "value": values[variable]})
	}
	millicores, mebibytes := agents.WorkloadSize(b.Spec)
	container := fields{
		"name": containerName, "image": cmp.Or(b.Spec.Image, b.Image, agents.DefaultImage), "inheritEnv": false, "env": env,
		"cpu": fmt.Sprintf("%dm", millicores), "memory": fmt.Sprintf("%dMi", mebibytes),
	}
	if mount := b.Spec.VolumeSet; mount != nil {
		container["volumes"] = []fields{{"uri": "cpln://volumeset/" + mount.Name, "path": mount.Path}}
	}
	return container
}
