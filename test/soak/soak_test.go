//go:build linux

// Package soak builds all the time while faults strike at random, and then checks that nothing was
// lost, leaked or left stuck. `make test` runs it briefly with the stand-in, `make soak` at length.
package soak

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"majordomo/test/harness"
)

var (
	duration = flag.Duration("soak", 15*time.Second, "how long faults strike")
	seed     = flag.Uint64("seed", 1, "chooses the faults")
	useReal  = flag.Bool("real", false, "run a real Jenkins in place of the stand-in")
	only     = flag.String("faults", "", "a regular expression for the names of the faults to choose from")
)

func TestMain(m *testing.M) { harness.Main(m) }

type soak struct {
	*harness.Namespace
	t        *testing.T
	evidence *evidence
	servers  *servers
	node     *node
	ledger   *ledger
	load     load
	jenkins  harness.Jenkins
	wishes   wishes
	tally    tally
}

func TestSoak(t *testing.T) {
	s := newSoak(t)
	s.install()

	faults, stop := context.WithTimeout(t.Context(), *duration)
	defer stop()
	for _, job := range jobs() {
		s.background(faults, func(ctx context.Context) { s.keepBuilding(ctx, job) })
	}
	s.strike(faults)

	s.evidence.note("the faults are over")
	s.checkRecovery()
	s.checkObjects()
	s.checkHome()

	s.evidence.note("a last pod, which has only what is in the store")
	s.replacePod()
	s.checkHistory()
	s.checkStore()
}

// newSoak starts all that watches. Cleanups run last to first, so the report sees the whole record.
func newSoak(t *testing.T) *soak {
	s := &soak{t: t, ledger: newLedger(), wishes: wishes{image: "jenkins/jenkins:lts"}}
	s.tally = tally{struck: map[string]int{}, missed: map[string]int{}, results: map[string]int{}}
	if *useReal {
		// Kubernetes' back-off and Jenkins' wait for a lost agent take five minutes each.
		harness.Patience = 15 * time.Minute
		harness.JavaOptions = ""
		harness.NeedJenkins(t)
	} else {
		s.wishes.image = harness.NeedStandIn(t)
	}
	harness.NeedManager(t)
	s.Namespace = harness.New(t)
	s.evidence = newEvidence(s)
	s.node = newNode(s)
	s.servers = startServers(s)
	t.Cleanup(s.report)
	s.background(t.Context(), s.evidence.followLogs)
	s.background(t.Context(), s.observe)
	for _, kind := range watchedKinds {
		s.background(t.Context(), func(ctx context.Context) { s.followObjects(ctx, kind) })
	}
	return s
}

func (s *soak) background(ctx context.Context, work func(context.Context)) {
	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	s.t.Cleanup(running.Wait)
}

func (s *soak) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// sleep reports whether ctx still lasts.
func sleep(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	return ctx.Err() == nil
}

func (s *soak) install() {
	s.keepHomesInMemory()
	s.applyFixed()
	s.change(func(*wishes) {})
	s.WaitCondition("jenkins/a", "Ready", "True")
	s.jenkins = s.Jenkins("a")
	s.jenkins.WaitPath("/api/json")
	for _, job := range jobs() {
		_, _, err := s.jenkins.Post(s.t.Context(), "/createItem?name="+job.name, "application/xml", job.config)
		s.check(err)
	}
	s.jenkins.Succeed(localJob)
	s.awaitStored("jobs/" + localJob + "/builds/1/build.xml") // or the first fault may take the jobs themselves
}

// checkRecovery gives no help: the bad changes have been taken back, and that is all.
func (s *soak) checkRecovery() {
	began := time.Now()
	s.awaitWishes()
	s.tally.recovery, s.tally.outage = time.Since(began), s.load.longestSilence()
	s.WaitCondition("jenkins/invalid", "Ready", "False", "InvalidSpec", "JAVA_OPTS")
	s.WaitCondition("agentpools.jenkins.io/invalid", "Ready", "False", "JenkinsNotFound", "absent")
	for _, job := range jobs() {
		s.awaitIdle(job)
		s.awaitSuccess(job)
	}
	s.awaitWishes() // again, since the status may not have shown the last fault yet
	for _, pool := range pools() {
		s.WaitCondition("agentpools.jenkins.io/"+pool, "Ready", "True")
	}
}

func (s *soak) awaitWishes() {
	s.Eventually("the last changes to be in force", func() error {
		if pod, err := s.Get("pod/jenkins-a"); err != nil || pod.GetDeletionTimestamp() != nil {
			return errors.Join(errors.New("the pod is missing or ending"), err)
		}
		page, err := s.ask("/api/json?tree=description")
		if want := s.wishes.message(s.wishes.secretValue()); err == nil && !strings.Contains(page, want) {
			return fmt.Errorf("%q is not in %s", want, page)
		}
		return err
	})
	s.WaitCondition("jenkins/a", "Ready", "True")
	s.WaitCondition("jenkins/a", "BackedUp", "True")
}

// replacePod also changes the plugins, which is when those in the store are pruned.
func (s *soak) replacePod() {
	before := s.node.look().pod
	s.change(func(w *wishes) { w.plugin++; w.pod++; w.edit++ })
	s.Eventually("another pod", func() error {
		if s.node.look().pod == before {
			return fmt.Errorf("%s is still there", before)
		}
		return nil
	})
	s.awaitWishes()
}
