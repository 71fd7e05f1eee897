//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"majordomo/test/images"
	"majordomo/test/localjenkins"
)

const burstSize = 100

type contender struct {
	name string
	// label may hold %d, for the number of the sample: the plugins hold back while an agent of the same label starts.
	label, burstLabel string
	gate              *gate
	samples           int
	times             []time.Duration
}

// A trial remembers its first error, after which it does nothing.
type trial struct {
	*stage
	ctx  context.Context
	err  error
	jobs int
}

func compare(ctx context.Context, parts images.Parts, folder string) error {
	t := &trial{stage: &stage{}, ctx: ctx}
	defer t.stop()
	if err := t.start(ctx, parts, folder); err != nil {
		return err
	}
	few := max(*samples/3, 1)

	if *starts {
		t.table("From buildable to the build's start", t.timeStart, []*contender{
			{name: "Majordomo, warm pod", label: "warm", samples: few + 1},
			{name: "Majordomo, cold pod", label: "cold", samples: few},
			{name: "Kubernetes plugin, cold pod", label: "plugin-running", samples: few},
		})
	}
	// From here on no agent starts, so that JVMs do not crowd out what is timed.
	creators := []*contender{
		{name: "Majordomo, pod", label: "pending", burstLabel: "pending", gate: t.ourPods, samples: *samples},
		{name: "Majordomo, workload", label: "west", burstLabel: "west", gate: t.ourWorkloads, samples: *samples},
		{name: "Kubernetes plugin", label: "plugin-%d", burstLabel: "plugin-burst", gate: t.theirPods, samples: *samples},
	}
	if *cplnPlugin != "" {
		creators = append(creators, &contender{name: "Control Plane plugin", label: "cpln-%d", burstLabel: "cpln-burst", gate: t.theirWorkloads, samples: few})
	}
	t.awaitWarmAgent()
	t.table("From buildable to the create call", t.timeCreate, creators)
	fmt.Printf("| A burst of %d | Agents created | First call | Last call |\n|---|---|---|---|\n", burstSize)
	for _, c := range creators {
		t.burst(c)
	}
	return t.err
}

// table lets the contenders take turns, so that they meet the same noise. Each one's first build is not counted.
func (t *trial) table(title string, measure func(c *contender, label string) time.Duration, contenders []*contender) {
	for sample := 0; sample <= *samples; sample++ {
		for _, c := range contenders {
			if sample <= c.samples {
				c.times = append(c.times, measure(c, strings.Replace(c.label, "%d", strconv.Itoa(sample), 1)))
			}
		}
	}
	if t.err != nil {
		return
	}
	fmt.Printf("| %s | Median | Range | Runs |\n|---|---|---|---|\n", title)
	for _, c := range contenders {
		fmt.Printf("| %s | %s |\n", c.name, spread(c.times[1:]))
	}
	fmt.Println()
}

func (t *trial) groovy(format string, args ...any) (output string) {
	if t.err == nil {
		output, t.err = t.jenkins.Script(t.ctx, fmt.Sprintf(format, args...))
	}
	return output
}

func (t *trial) await(what string, limit time.Duration, holds func() bool) {
	for deadline := time.Now().Add(limit); t.err == nil && !holds(); time.Sleep(200 * time.Millisecond) {
		if t.err = t.ctx.Err(); time.Now().After(deadline) {
			t.err = errors.New("gave up waiting for " + what)
		}
	}
}

func (t *trial) pause(d time.Duration) {
	if t.err == nil {
		time.Sleep(d)
	}
}

func (t *trial) get(path string) string {
	body, _ := t.jenkins.Get(t.ctx, path)
	return body
}

// newJobs makes jobs that wait for nothing but an agent, and returns their names.
func (t *trial) newJobs(label string, count int) (names []string) {
	for range count {
		t.jobs++
		names = append(names, fmt.Sprint("job-", t.jobs))
		if t.err == nil {
			t.err = localjenkins.CreateFreestyle(t.ctx, t.jenkins.Client, names[len(names)-1], label, "true")
		}
	}
	return names
}

func (t *trial) enqueue(job string) {
	if t.err == nil {
		_, _, t.err = t.jenkins.PostForm(t.ctx, "/job/"+job+"/build?delay=0sec", nil)
	}
}

func (t *trial) moment(event, job string) time.Time {
	at, _ := strconv.ParseInt(t.groovy(`println hudson.model.queue.QueueListener.all().find { it.class.name == 'Stopwatch' }.times['%s %s']`, event, job), 10, 64)
	return time.UnixMilli(at)
}

// awaitWarmAgent also waits until every other agent is gone.
func (t *trial) awaitWarmAgent() {
	t.await("the warm agent", 5*time.Minute, func() bool {
		computers := t.get("/computer/api/json?tree=computer[displayName,offline,idle]")
		return strings.Count(computers, `"displayName"`) == 2 && strings.Count(computers, `"idle":true,"offline":false`) == 2
	})
	t.pause(2 * time.Second)
}

func (t *trial) timeStart(_ *contender, label string) time.Duration {
	job := t.newJobs(label, 1)[0]
	t.awaitWarmAgent()
	t.enqueue(job)
	t.await("a build on "+label, 5*time.Minute, func() bool { return strings.Contains(t.get("/job/"+job+"/1/api/json?tree=result"), "SUCCESS") })
	return t.moment("started", job).Sub(t.moment("buildable", job))
}

func (t *trial) timeCreate(c *contender, label string) time.Duration {
	job, before := t.newJobs(label, 1)[0], len(c.gate.times())
	t.pause(1500 * time.Millisecond)
	t.enqueue(job)
	t.await("an agent from "+c.name, 5*time.Minute, func() bool { return len(c.gate.times()) > before })
	// A plugin would try again for this item later, in another's turn.
	if label != c.label {
		t.groovy(`Jenkins.get().queue.cancel(Jenkins.get().getItem('%s'))`, job)
	}
	if t.err != nil {
		return 0
	}
	return c.gate.times()[before].Sub(t.moment("buildable", job))
}

func (t *trial) burst(c *contender) {
	jobs, before := t.newJobs(c.burstLabel, burstSize), len(c.gate.times())
	t.groovy(`hudson.model.Queue.withLock({ '%s'.split().each { Jenkins.get().getItem(it).scheduleBuild2(0) } } as Runnable)`, strings.Join(jobs, " "))
	deadline := time.Now().Add(*burstWindow)
	t.await("the burst", 2**burstWindow, func() bool { return len(c.gate.times()) >= before+burstSize || time.Now().After(deadline) })
	// Any agent too many would come with one of the next rounds.
	t.pause(min(time.Until(deadline), 15*time.Second))
	if created, start := c.gate.times()[before:], t.moment("buildable", jobs[0]); t.err == nil && len(created) > 0 {
		fmt.Printf("| %s | %d | %s | %s |\n", c.name, len(created), millis(created[0].Sub(start)), millis(created[len(created)-1].Sub(start)))
	} else if t.err == nil {
		fmt.Printf("| %s | 0 | | |\n", c.name)
	}
}
