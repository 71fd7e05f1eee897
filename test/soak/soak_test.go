// Package soak builds all the time while faults strike at random, and then checks that nothing was
// lost, leaked or left stuck. `make test` runs it briefly with the stand-in, `make soak` at length.
package soak

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"majordomo/test/harness"
	"majordomo/test/jenkinsapi"
)

var (
	duration = flag.Duration("soak", 40*time.Second, "how long faults strike")
	seed     = flag.Uint64("seed", 1, "chooses the faults")
	useReal  = flag.Bool("real", false, "run a real Jenkins in place of the stand-in")
)

const (
	// safeAfter is how long a finished build may take to reach a store that can be reached.
	safeAfter = 10 * time.Second
	secret    = "soak-secret-value"
	// Each build prints something of its own, which shows if its number is given to another.
	job = "<project><assignedNode>built-in</assignedNode><builders><hudson.tasks.Shell>" +
		"<command>cat /proc/sys/kernel/random/uuid; sleep 1</command></hudson.tasks.Shell></builders></project>"
)

func TestMain(m *testing.M) { harness.Main(m) }

type soak struct {
	*harness.Namespace
	t      *testing.T
	store  *store
	random *rand.Rand
	// pause is the mean time between faults.
	pause time.Duration
	// blind lists the times in which no snapshot could be taken.
	blind [][2]time.Time
	edits int
}

type finished struct {
	jenkinsapi.Build
	seen time.Time
}

func TestSoak(t *testing.T) {
	image, pause := "jenkins/jenkins:lts", 8*time.Second
	if *useReal {
		harness.NeedJenkins(t)
	} else {
		image, pause = harness.NeedStandIn(t), 2*time.Second
	}
	harness.NeedManager(t)
	s := &soak{Namespace: harness.New(t), t: t, random: rand.New(rand.NewPCG(*seed, 0)), pause: pause}
	s.store = serveStore(s)
	s.configure("")
	s.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: values}, stringData: {VALUE: %s, AWS_ACCESS_KEY_ID: soak-access, AWS_SECRET_ACCESS_KEY: %[1]s}}
---
{apiVersion: jenkins.io/v1alpha2, kind: Jenkins, metadata: {name: a}, spec: {
  master: {image: %q, resources: {requests: {cpu: 100m}}}, drainTimeout: 20s,
  configurationAsCode: {configurations: [{name: files}], secret: {name: values}}, groovyScripts: {configurations: [{name: files}]},
  history: {s3: {endpoint: %q, bucket: soak, region: none, secret: {name: values}}}}}`, secret, image, s.store.url))
	s.WaitCondition("jenkins/a", "Ready", "True")
	jenkins := s.Jenkins("a")
	jenkins.WaitPath("/api/json")
	if _, _, err := jenkins.Post(t.Context(), "/createItem?name=job", "application/xml", job); err != nil {
		t.Fatal(err)
	}
	jenkins.Succeed("job")
	time.Sleep(safeAfter) // or the first fault may take the job itself

	ctx, stop := context.WithTimeout(t.Context(), *duration)
	defer stop()
	var builds []finished
	var building sync.WaitGroup
	building.Go(func() { builds = keepBuilding(ctx, jenkins.Client) })
	struck := s.strike(ctx)
	building.Wait()

	// Only the user's own mistakes are put right.
	s.configure("")
	s.patch(`{master: {env: null}}`)
	s.Eventually("the last edit", func() error {
		page, err := jenkins.Get(t.Context(), "/api/json")
		if want := fmt.Sprintf("edit %d.", s.edits); err == nil && !strings.Contains(page, want) {
			return fmt.Errorf("%q is not in force", want)
		}
		return err
	})
	s.WaitCondition("jenkins/a", "Ready", "True")
	s.WaitCondition("jenkins/a", "BackedUp", "True")
	kept, owed := s.checkHistory(jenkins, builds)
	jenkins.Succeed("job")
	s.checkLeaks()
	t.Logf("seed %d, %v, real Jenkins %v: faults %v; %d builds finished, %d had %v of a reachable store, %d are there",
		*seed, *duration, *useReal, struck, len(builds), owed, safeAfter, kept)
}

func keepBuilding(ctx context.Context, jenkins jenkinsapi.Client) (builds []finished) {
	for ctx.Err() == nil {
		attempt, cancel := context.WithTimeout(ctx, 20*time.Second)
		if build, err := jenkins.Run(attempt, "job"); err == nil {
			builds = append(builds, finished{build, time.Now()})
		} else {
			time.Sleep(500 * time.Millisecond)
		}
		cancel()
	}
	return builds
}

func (s *soak) checkHistory(jenkins harness.Jenkins, builds []finished) (kept, owed int) {
	for _, build := range builds {
		console, err := jenkins.Get(s.t.Context(), fmt.Sprintf("/job/job/%d/consoleText", build.Number))
		there := err == nil && strings.HasPrefix(console, build.Console)
		hadTime := !slices.ContainsFunc(s.blind, func(span [2]time.Time) bool {
			return span[0].Before(build.seen.Add(safeAfter)) && span[1].After(build.seen)
		})
		if there {
			kept++
		}
		if hadTime {
			owed++
		}
		if hadTime && !there {
			s.t.Errorf("build %d, which ended by %s, is lost: %v", build.Number, build.seen.Format(time.TimeOnly), err)
		}
	}
	return kept, owed
}

func (s *soak) checkLeaks() {
	s.Eventually("only the pod and one bundle to be left", func() error {
		left := s.Kubectl("get", "pods,configmaps", "--selector=jenkins-cr", "--output=name")
		if len(strings.Fields(left)) != len([]string{"pod", "state", "bundle"}) {
			return fmt.Errorf("there are: %s", left)
		}
		return nil
	})
	shown := s.Kubectl("logs", "jenkins-a") + s.Kubectl("get", "jenkins,pods,events,configmaps", "--output=yaml") +
		s.Kubectl("logs", "--namespace="+harness.ManagerNamespace, "--selector=app.kubernetes.io/name", "--tail=-1")
	if strings.Contains(shown, secret) {
		s.t.Error("the secret is in a log, an event or a status")
	}
}
