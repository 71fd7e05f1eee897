//go:build linux

package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"strconv"
	"strings"
	"time"

	"majordomo/test/images"
)

const burstSize = 100

type contender struct {
	name string
	// label is a pool's name, or starts a plugin's labels: a plugin may hold back on a label that it has just served.
	label   string
	ours    bool
	gate    *gate
	samples int
	// times holds a series for each figure of a table.
	times map[string][]time.Duration
}

func (c *contender) labelFor(turn string) string {
	if c.ours || c.gate == nil {
		return c.label
	}
	return c.label + "-" + turn
}

const (
	toStart  = "From buildable to the build's start"
	toEnd    = "From buildable to the end of a build of one shell step"
	toCreate = "From buildable to the create call"
	toLast   = "Last call"
)

func compare(ctx context.Context, parts images.Parts, folder string, goals *targets) error {
	t := &trial{stage: &stage{}, ctx: ctx}
	defer t.stop()
	if err := t.start(ctx, parts, folder); err != nil {
		return err
	}
	few := max(*samples/3, 1)

	warm := &contender{name: "Majordomo, warm pod", label: "warm", samples: few}
	theirCold := &contender{name: "Kubernetes plugin, cold pod", label: "plugin-running", samples: few}
	if *starts {
		t.tables(t.timeBuild, []*contender{warm, {name: "Majordomo, cold pod", label: "cold", samples: few}, theirCold}, toStart, toEnd)
		goals.beside("From buildable to the build's start, on a warm agent beside a cold pod", warm.times[toStart], theirCold.times[toStart], 10)
	}

	// From here on no agent starts, so that JVMs do not crowd out what is timed.
	t.awaitWarmAgent()
	pods := &contender{name: "Majordomo, pod", label: "pending", ours: true, gate: t.ourPods, samples: *samples}
	workloads := &contender{name: "Majordomo, workload", label: "west", ours: true, gate: t.ourWorkloads, samples: *samples}
	plugin := &contender{name: "Kubernetes plugin", label: "plugin", gate: t.theirPods, samples: *samples}
	creators := []*contender{pods, workloads, plugin}
	if *cplnPlugin != "" {
		creators = append(creators, &contender{name: "Control Plane plugin", label: "cpln", gate: t.theirWorkloads, samples: few})
	}
	t.tables(t.timeCreate, creators, toCreate)
	goals.beside("From buildable to the call that creates the agent's pod", pods.times[toCreate], plugin.times[toCreate], 10)
	goals.beside("From buildable to the call that creates the agent's workload", workloads.times[toCreate], plugin.times[toCreate], 10)

	fmt.Printf("| A burst of %d, for at most %s | Agents created | First call | Last call |\n|---|---|---|---|\n", burstSize, *burstWindow)
	for _, c := range creators {
		before := t.rounds.count(c.label)
		if created := t.burst(c); c.ours && t.err == nil {
			burst := fmt.Sprintf("A burst of %d builds (%s): ", burstSize, c.name)
			goals.within(burst+"agents too many or too few", "", math.Abs(float64(created-burstSize)), 0)
			goals.within(burst+"rounds of planning", "", float64(t.rounds.count(c.label)-before), 1)
		}
	}
	goals.beside(fmt.Sprintf("From a burst of %d builds to the call that creates the last pod", burstSize), pods.times[toLast], plugin.times[toLast], 2)
	fmt.Println()
	return t.err
}

// tables lets the contenders take turns, so that they meet the same noise. Each one's first build is not counted.
func (t *trial) tables(measure func(c *contender, label string) []time.Duration, contenders []*contender, titles ...string) {
	for sample := 0; sample <= *samples; sample++ {
		for _, c := range contenders {
			if sample > c.samples || t.err != nil {
				continue
			}
			times := measure(c, c.labelFor(strconv.Itoa(sample)))
			log.Println(c.name, times)
			if sample == 0 {
				c.times = map[string][]time.Duration{}
				continue
			}
			for i, d := range times {
				c.times[titles[i]] = append(c.times[titles[i]], d)
			}
		}
	}
	if t.err != nil {
		return
	}
	for _, title := range titles {
		fmt.Printf("| %s | Median | Range | Runs |\n|---|---|---|---|\n", title)
		for _, c := range contenders {
			fmt.Printf("| %s | %s |\n", c.name, spread(c.times[title]))
		}
		fmt.Println()
	}
}

func (t *trial) timeBuild(_ *contender, label string) []time.Duration {
	job := t.newJob(label)
	t.awaitWarmAgent()
	t.enqueue(job)
	var build struct {
		Result, BuiltOn     string
		Timestamp, Duration int64
	}
	t.await("a build on "+label, func() bool {
		return t.jenkins.GetJSON(t.ctx, "/job/"+job+"/1/api/json?tree=result,builtOn,timestamp,duration", &build) == nil && build.Duration > 0
	})
	if t.spent = build.BuiltOn; t.err == nil && build.Result != "SUCCESS" {
		t.err = fmt.Errorf("a build on %s ended as %s", label, build.Result)
	}
	buildable := t.moment("buildable", job)
	return []time.Duration{t.moment("started", job).Sub(buildable), time.UnixMilli(build.Timestamp + build.Duration).Sub(buildable)}
}

func (t *trial) timeCreate(c *contender, label string) []time.Duration {
	job, before := t.newJob(label), len(c.gate.times())
	t.enqueue(job)
	t.await("an agent from "+c.name, func() bool { return len(c.gate.times()) > before })
	buildable := t.moment("buildable", job)
	if t.clear(); t.err != nil {
		return nil
	}
	return []time.Duration{c.gate.times()[before].Sub(buildable)}
}

// burst queues all its builds under one hold of the queue's lock, and returns how many agents they got.
func (t *trial) burst(c *contender) int {
	jobs := make([]string, burstSize)
	for i := range jobs {
		jobs[i] = t.newJob(c.labelFor("burst"))
	}
	before := len(c.gate.times())
	t.pause(2 * time.Second)
	t.ask(`hudson.model.Queue.withLock({ '%s'.split().each { Jenkins.get().getItem(it).scheduleBuild2(0) } } as Runnable)`, strings.Join(jobs, " "))
	deadline := time.Now().Add(*burstWindow)
	t.await("the burst", func() bool { return len(c.gate.times()) >= before+burstSize || time.Now().After(deadline) })
	// Any agent too many would come with the next round. Ours are a second apart, and Jenkins' ten.
	nextRounds := 12 * time.Second
	if c.ours {
		nextRounds = 4 * time.Second
	}
	t.pause(min(time.Until(deadline), nextRounds))
	created, start := c.gate.times()[before:], t.moment("buildable", jobs[0])
	if t.clear(); t.err == nil && len(created) > 0 {
		last := created[len(created)-1].Sub(start)
		c.times[toLast] = []time.Duration{last}
		fmt.Printf("| %s | %d | %s | %s |\n", c.name, len(created), millis(created[0].Sub(start)), millis(last))
	} else if t.err == nil {
		fmt.Printf("| %s | 0 | | |\n", c.name)
	}
	return len(created)
}
