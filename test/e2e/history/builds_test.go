package history

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"majordomo/test/harness"
	"majordomo/test/images"
	"majordomo/test/jenkinsapi"
)

const (
	// releaseFile ends a waiting build, in the container where it runs.
	releaseFile = "/tmp/go"
	waitScript  = "echo waiting; until [ -e " + releaseFile + " ]; do sleep 1; done"
)

func standInMaster(settings string) string {
	return "master: {image: " + images.StandIn + ", resources: {requests: {cpu: 10m}}, " + settings + "}"
}

// standIn starts the stand-in beside other tests, and builds its job app once.
func standIn(t *testing.T, settings string) (site, harness.Jenkins) {
	t.Parallel()
	harness.NeedStandIn(t)
	harness.NeedManager(t)
	s := site{harness.New(t), t}
	s.Restrict()
	s.apply(standInMaster(settings))
	jenkins := s.serving("")
	s.check(jenkins.CreatePipeline(t.Context(), "app", `echo "built"`))
	jenkins.Succeed("app")
	return s, jenkins
}

// wantBuilds finds each build of app up to last, and then adds the next.
func (s site) wantBuilds(jenkins harness.Jenkins, last int) {
	s.t.Helper()
	for number := 1; number <= last; number++ {
		jenkins.WaitPath(fmt.Sprintf("/job/app/%d/consoleText", number))
	}
	if number := jenkins.Succeed("app").Number; number != last+1 {
		s.t.Fatalf("the build after %d is %d", last, number)
	}
}

// startFreestyle makes a job whose build waits on the built-in node, and starts it.
func (s site) startFreestyle(jenkins harness.Jenkins, job string) {
	s.t.Helper()
	_, _, err := jenkins.Post(s.t.Context(), "/createItem?name="+job, "application/xml", "<project><assignedNode>built-in</assignedNode><canRoam>false</canRoam>"+
		"<builders><hudson.tasks.Shell><command>"+waitScript+"</command></hudson.tasks.Shell></builders></project>")
	s.check(err)
	ctx, cancel := context.WithTimeout(s.t.Context(), harness.Patience)
	defer cancel()
	_, err = jenkins.Start(ctx, job)
	s.check(err)
}

var runningOn = regexp.MustCompile(`Running on (\S+) in`)

// startOnAgent makes a Pipeline, and returns the pod of its agent once it is in the middle of an sh step.
func (s site) startOnAgent(jenkins harness.Jenkins, job string) (agent string) {
	s.t.Helper()
	s.check(jenkins.CreatePipeline(s.t.Context(), job, "podTemplate { node(POD_LABEL) { sh '"+waitScript+"' } }"))
	jenkins.Groovy("Jenkins.get().getItem('" + job + "').scheduleBuild2(0)")
	s.Eventually("the sh step of "+job, func() error {
		console := jenkins.WaitPath("/job/" + job + "/1/consoleText")
		if !strings.Contains(console, "\nwaiting") {
			return fmt.Errorf("its log is:\n%s", console)
		}
		agent = runningOn.FindStringSubmatch(console)[1]
		return nil
	})
	return agent
}

// wantResumed lets a Pipeline's sh step end, on the agent where it began.
func (s site) wantResumed(jenkins harness.Jenkins, job, agent string) {
	s.t.Helper()
	s.Kubectl("exec", agent, "--", "touch", releaseFile)
	build := s.ended(jenkins, job, 1)
	if build.Result != "SUCCESS" || !strings.Contains(build.Console, "Resuming build") || len(runningOn.FindAllString(build.Console, -1)) != 1 {
		s.t.Fatalf("%s ended as %s:\n%s", job, build.Result, build.Console)
	}
}

func (s site) ended(jenkins harness.Jenkins, job string, number int) jenkinsapi.Build {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), 2*harness.Patience)
	defer cancel()
	build, err := jenkins.Wait(ctx, job, number)
	s.check(err)
	return build
}
