package agents

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "3000", "rapid.nofailfile": "true"} {
		_ = flag.Set(name, value)
	}
	m.Run()
}

func drawObservation(t *rapid.T) Observation {
	seen := Observation{State: &State{Ready: true, ReadyFor: Millis(time.Hour.Milliseconds())}, Contact: time.Hour}
	for i := range rapid.IntRange(1, 4).Draw(t, "pools") {
		pool := &Pool{
			ID: fmt.Sprint(i), Executors: rapid.IntRange(0, 3).Draw(t, "executors"), Max: rapid.IntRange(1, 8).Draw(t, "max"),
			IdleTimeout: time.Minute, ConnectTimeout: time.Hour,
		}
		pool.Warm = rapid.IntRange(0, pool.Max).Draw(t, "warm")
		observed := PoolObservation{Pool: pool}
		if rapid.IntRange(0, 4).Draw(t, "reachable") > 0 {
			observed.Workloads = map[string]Workload{}
		}
		seen.Pools = append(seen.Pools, observed)
		for n := range rapid.IntRange(0, 6).Draw(t, "nodes") {
			node := Node{Name: fmt.Sprint(i, "-", n), Pool: pool.ID, Executors: max(pool.Executors, 1), Idle: true}
			if node.Online = rapid.Bool().Draw(t, "online"); node.Online {
				node.FirstConnectedAt, node.Busy = 1, rapid.IntRange(0, node.Executors).Draw(t, "busy")
				node.Idle, node.IdleFor = node.Busy == 0, Millis(rapid.IntRange(0, 120_000).Draw(t, "idleFor"))
			}
			seen.State.Nodes = append(seen.State.Nodes, node)
		}
	}
	for label := range rapid.IntRange(0, 4).Draw(t, "labels") {
		pools := rapid.SliceOfDistinct(rapid.IntRange(0, len(seen.Pools)-1), rapid.ID).Draw(t, "matches")
		seen.State.Matches = append(seen.State.Matches, slices.Sorted(slices.Values(pools)))
		seen.State.Queue = append(seen.State.Queue, slices.Repeat([]int{label}, rapid.IntRange(1, 8).Draw(t, "items"))...)
	}
	seen.State.Queue = rapid.Permutation(seen.State.Queue).Draw(t, "order")
	return seen
}

func TestPlanKeepsItsPromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seen := drawObservation(t)
		nodes, existing := map[string]Node{}, map[string]int{}
		for _, node := range seen.State.Nodes {
			nodes[node.Name] = node
			existing[node.Pool]++
		}
		unserved := len(seen.State.Queue)
		for i, decision := range Plan(seen) {
			pool := seen.Pools[i].Pool
			unserved -= decision.Queued
			if decision.Create > max(pool.Max-existing[pool.ID], 0) || decision.Create > 0 && pool.Executors == 0 {
				t.Fatalf("pool %d grows by %d, past its limit", i, decision.Create)
			}
			if needed := decision.Queued + pool.Warm*pool.Executors; decision.Create > 0 && (decision.Create-1)*pool.Executors >= needed {
				t.Fatalf("pool %d creates %d agents for %d executors", i, decision.Create, needed)
			}
			for _, action := range decision.Actions {
				if action.Verb == Kill || action.Verb == Retire && (!nodes[action.Node].Idle || seen.Pools[i].Workloads == nil) {
					t.Fatalf("%+v is unsafe", action)
				}
			}
		}
		for _, label := range seen.State.Queue {
			if len(seen.State.Matches[label]) == 0 {
				unserved--
			}
		}
		if unserved != 0 {
			t.Fatalf("%d builds are counted in no pool, or in two", unserved)
		}
	})
}

func TestSecondRoundCreatesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seen := drawObservation(t)
		// At a cap, new agents can free an old one for a build that had none, which is more demand.
		for _, pool := range seen.Pools {
			pool.Pool.Max = 1000
		}
		for i, decision := range Plan(seen) {
			seen.Pools[i].Launching = decision.Create
		}
		for i, decision := range Plan(seen) {
			if decision.Create > 0 {
				t.Fatalf("pool %d creates %d more for the same queue", i, decision.Create)
			}
		}
	})
}
