//go:build linux

package main

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"majordomo/bench/figure"
	"majordomo/internal/agents"
)

func timePlanner(goals *targets) {
	fmt.Print("| Planning | Median | Range | Runs |\n|---|---|---|---|\n")
	for _, size := range []struct{ items, pools, labels int }{{100, 10, 10}, {10_000, 100, 100}, {10_000, 100, 10_000}, {100_000, 100, 1000}} {
		seen := observation(size.items, size.pools, size.labels)
		times := make([]time.Duration, 21)
		for i := range times {
			start := time.Now()
			agents.Plan(seen)
			times[i] = time.Since(start)
		}
		fmt.Printf("| %d items with %d labels, %d pools, %d agents | %s |\n", size.items, size.labels, size.pools, len(seen.State.Nodes), spread(times))
		if size.items == 10_000 && size.labels == size.items {
			goals.within("Planning agents for 10,000 queued builds over 100 pools", "ms", inMillis(figure.Median(times)), 50)
		}
	}
	fmt.Println()
}

// observation has 50 agents in each pool, half of them starting, and five pools for each label.
func observation(items, pools, labels int) agents.Observation {
	seen := agents.Observation{State: &agents.State{Ready: true}}
	for p := range pools {
		pool := &agents.Pool{ID: strconv.Itoa(p), Executors: 1, Warm: 2, Max: 120, ConnectTimeout: time.Hour}
		seen.Pools = append(seen.Pools, agents.PoolObservation{Pool: pool, Workloads: map[string]agents.Workload{}})
		for n := range 50 {
			node := agents.Node{Name: fmt.Sprint(p, "-", n), Pool: pool.ID, Executors: 1, Idle: true}
			if n%2 == 0 {
				node.FirstConnectedAt, node.Online, node.Busy, node.Idle = 1, true, 1, false
			}
			seen.State.Nodes = append(seen.State.Nodes, node)
		}
	}
	for label := range labels {
		var matches []int
		for i := range 5 {
			matches = append(matches, (label+i*7)%pools)
		}
		slices.Sort(matches)
		seen.State.Matches = append(seen.State.Matches, matches)
	}
	for item := range items {
		seen.State.Queue = append(seen.State.Queue, item%labels)
	}
	return seen
}
