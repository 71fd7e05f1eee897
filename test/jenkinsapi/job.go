package jenkinsapi

import (
	"context"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"strings"
)

// JobPath turns a job's full name, such as team/deploy, into its path.
func JobPath(job string) string {
	var jobPath strings.Builder
	for name := range strings.SplitSeq(job, "/") {
		jobPath.WriteString("/job/" + url.PathEscape(name))
	}
	return jobPath.String()
}

// CreatePipeline makes a top-level Pipeline job from a sandboxed script.
func (c Client) CreatePipeline(ctx context.Context, name, script string) error {
	return c.createJob(ctx, name, `<flow-definition><definition class="org.jenkinsci.plugins.workflow.cps.CpsFlowDefinition"><script>`+
		html.EscapeString(script)+`</script><sandbox>true</sandbox></definition></flow-definition>`)
}

// CreateFreestyle makes a top-level job of one shell step. An empty label lets it run anywhere.
func (c Client) CreateFreestyle(ctx context.Context, name, label, shell string) error {
	return c.createJob(ctx, name, fmt.Sprintf(`<project><assignedNode>%s</assignedNode><canRoam>%t</canRoam><quietPeriod>0</quietPeriod><concurrentBuild>true</concurrentBuild>
<builders><hudson.tasks.Shell><command>%s</command></hudson.tasks.Shell></builders></project>`, html.EscapeString(label), label == "", html.EscapeString(shell)))
}

func (c Client) createJob(ctx context.Context, name, config string) error {
	_, _, err := c.Post(ctx, "/createItem?name="+url.QueryEscape(name), "application/xml; charset=utf-8", config)
	return err
}

// Enqueue queues a build, and does not wait for it to start.
func (c Client) Enqueue(ctx context.Context, job string) error {
	_, _, err := c.PostForm(ctx, JobPath(job)+"/build?delay=0sec", nil)
	return err
}

// Announce is the shell command by which a build tells AwaitAgents where it runs.
const Announce = `echo agent=$NODE_NAME.`

var announced = regexp.MustCompile(`(?m)^agent=(\S+)\.`)

// AwaitAgents waits until a job's first build has announced count agents, and returns their names.
func (c Client) AwaitAgents(ctx context.Context, job string, count int) ([]string, error) {
	var console string
	var names []string
	err := poll(ctx, func() (bool, error) {
		text, err := c.Get(ctx, JobPath(job)+"/1/consoleText")
		if err != nil {
			return false, err
		}
		console, names = text, nil
		for _, match := range announced.FindAllStringSubmatch(console, count) {
			names = append(names, match[1])
		}
		return len(names) == count || strings.Contains(console, "Finished:"), nil
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("waiting for %d agents of %s: %w\n%s", count, job, err, console)
	case len(names) < count:
		return nil, fmt.Errorf("%s ended after %d of %d agents:\n%s", job, len(names), count, console)
	}
	return names, nil
}
