//go:build linux

package soak

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
)

const (
	localJob                  = "local"
	reusedPool, singleUsePool = "reused", "single-use"
)

// Each build prints a mark of its own, which shows if its number is given to another.
const (
	freestyle = `<project><assignedNode>%s</assignedNode><builders><hudson.tasks.Shell>
<command>echo mark=$(cat /proc/sys/kernel/random/uuid); sleep %v</command></hudson.tasks.Shell></builders></project>`
	pipeline = `<flow-definition><properties><org.jenkinsci.plugins.workflow.job.properties.DisableConcurrentBuildsJobProperty/></properties>
<definition class="org.jenkinsci.plugins.workflow.cps.CpsFlowDefinition"><sandbox>true</sandbox>
<script>echo "mark=${currentBuild.startTimeInMillis}"; node('%s') { sh 'sleep 15' }</script></definition></flow-definition>`
)

type job struct {
	name, config string
	every        time.Duration
}

// jobs puts the local job last: Jenkins takes its own node offline while the disk is full, and looks
// again when an agent connects.
func jobs() []job {
	if !*useReal {
		return []job{{localJob, fmt.Sprintf(freestyle, "built-in", 0.3), 300 * time.Millisecond}}
	}
	return []job{
		{"pipeline", fmt.Sprintf(pipeline, singleUsePool), 40 * time.Second},
		{"remote", fmt.Sprintf(freestyle, reusedPool, 6), 8 * time.Second},
		{localJob, fmt.Sprintf(freestyle, "built-in", 2), 2 * time.Second},
	}
}

// pools is empty with the stand-in, which connects no agents.
func pools() []string {
	if !*useReal {
		return nil
	}
	return []string{singleUsePool, reusedPool}
}

// load knows when Jenkins has answered those who keep it busy.
type load struct {
	sync.Mutex
	answered time.Time
	longest  time.Duration
}

func (l *load) noteAnswer() {
	l.Lock()
	defer l.Unlock()
	if !l.answered.IsZero() {
		l.longest = max(l.longest, time.Since(l.answered))
	}
	l.answered = time.Now()
}

func (l *load) longestSilence() time.Duration {
	l.Lock()
	defer l.Unlock()
	return l.longest
}

func (l *load) answeredSince(since time.Time) bool {
	l.Lock()
	defer l.Unlock()
	return l.answered.After(since)
}

// impatient does not wait for a Service, so that an outage is seen to end.
var impatient = &http.Transport{DialContext: (&net.Dialer{Timeout: time.Second}).DialContext, DisableKeepAlives: true}

func (s *soak) ask(path string) (string, error) {
	ctx, cancel := context.WithTimeout(s.t.Context(), 30*time.Second)
	defer cancel()
	jenkins := s.jenkins.Client
	jenkins.Transport = impatient
	page, err := jenkins.Get(ctx, path)
	if err == nil {
		s.load.noteAnswer()
	}
	return page, err
}

// keepBuilding only asks for builds. What becomes of them is read from the home.
func (s *soak) keepBuilding(ctx context.Context, of job) {
	for pause := time.Duration(0); sleep(ctx, pause); {
		pause = min(of.every, 2*time.Second)
		if page, err := s.ask("/job/" + of.name + "/api/json?tree=inQueue"); err == nil && strings.Contains(page, `"inQueue":false`) {
			if _, _, err := s.jenkins.PostForm(ctx, "/job/"+of.name+"/build?delay=0sec", nil); err == nil {
				pause = of.every
			}
		}
	}
}

func (s *soak) awaitIdle(of job) {
	s.Eventually("the builds of "+of.name+" to end", func() error {
		page, err := s.ask("/job/" + of.name + "/api/json?tree=inQueue,builds[number,building]")
		if at := max(strings.Index(page, `"inQueue":true`), strings.Index(page, `"building":true`)); at >= 0 {
			return fmt.Errorf("Jenkins says %.40s", page[at:])
		}
		return err
	})
}

// awaitSuccess tries again, since the last fault may yet cause a restart.
func (s *soak) awaitSuccess(of job) {
	limit := 10 * time.Second
	if *useReal {
		limit = 5 * time.Minute
	}
	s.Eventually("a build of "+of.name+" to succeed", func() error {
		ctx, cancel := context.WithTimeout(s.t.Context(), limit)
		defer cancel()
		build, err := s.jenkins.Run(ctx, of.name)
		if err == nil && build.Result != "SUCCESS" {
			return fmt.Errorf("#%d ended as %s:\n%s", build.Number, build.Result, build.Console)
		}
		return err
	})
}
