//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A trial remembers its first error, after which it does nothing.
type trial struct {
	*stage
	ctx  context.Context
	err  error
	jobs int
	// spent is the agent of the last build, which looks idle until it is removed.
	spent string
}

// ask returns the value of a Groovy expression. The console answers 200 even to one that fails.
func (t *trial) ask(format string, args ...any) string {
	if t.err != nil {
		return ""
	}
	output, err := t.jenkins.Script(t.ctx, "def answer = "+fmt.Sprintf(format, args...)+"\nprintln \"answer $answer\"")
	answer, answered := strings.CutPrefix(output, "answer ")
	if t.err = err; err == nil && !answered {
		t.err = errors.New(output)
	}
	return answer
}

func (t *trial) await(what string, holds func() bool) {
	for deadline := time.Now().Add(3 * time.Minute); t.err == nil && !holds(); time.Sleep(100 * time.Millisecond) {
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

// newJob makes a job that waits for nothing but an agent.
func (t *trial) newJob(label string) string {
	t.jobs++
	name := fmt.Sprint("job-", t.jobs)
	if t.err == nil {
		t.err = t.jenkins.CreateFreestyle(t.ctx, name, label, "true")
	}
	return name
}

// enqueue first lets Jenkins finish what came before.
func (t *trial) enqueue(job string) {
	if t.pause(time.Second); t.err == nil {
		t.err = t.jenkins.Enqueue(t.ctx, job)
	}
}

func (t *trial) moment(event, job string) time.Time {
	micros, _ := strconv.ParseInt(t.ask(`hudson.model.queue.QueueListener.all().find { it.class.name == 'Stopwatch' }.times['%s %s']`, event, job), 10, 64)
	if micros == 0 && t.err == nil {
		t.err = fmt.Errorf("%s was never %s", job, event)
	}
	return time.UnixMicro(micros)
}

// awaitWarmAgent also waits until every other agent is gone.
func (t *trial) awaitWarmAgent() {
	t.await("the warm agent", func() bool {
		var nodes struct {
			Computer []struct {
				DisplayName   string
				Offline, Idle bool
			}
		}
		if t.jenkins.GetJSON(t.ctx, "/computer/api/json?tree=computer[displayName,offline,idle]", &nodes) != nil || len(nodes.Computer) != 2 {
			return false
		}
		agent := nodes.Computer[1]
		return strings.HasPrefix(agent.DisplayName, "warm-") && agent.DisplayName != t.spent && agent.Idle && !agent.Offline
	})
}

// clear leaves the next contender an empty queue, and no agent that it could count on.
func (t *trial) clear() {
	t.ask(`[Jenkins.get().queue.clear(), Jenkins.get().nodes.findAll { !it.nodeName.startsWith('warm-') }.each { Jenkins.get().removeNode(it) }].size()`)
}
