//go:build linux

package soak

import (
	"context"
	"iter"
	"math/rand/v2"
	"regexp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"majordomo/api/v1alpha2"
)

type step struct {
	fault
	// length is how long the fault lasts, and rest is the calm after it.
	length, rest time.Duration
	// A hasty step is followed by the next before it has ended or Jenkins has recovered.
	hasty bool
}

// plan depends on the seed alone; a slower machine gets less far in it. Each round has every fault once.
func plan(seed uint64, from []fault, pace time.Duration) iter.Seq[step] {
	return func(yield func(step) bool) {
		random := rand.New(rand.NewPCG(seed, 0))
		upTo := func(limit time.Duration) time.Duration { return time.Duration(random.Int64N(int64(limit))) }
		for len(from) > 0 {
			for _, i := range random.Perm(len(from)) {
				if !yield(step{from[i], pace/2 + upTo(3*pace), pace/2 + upTo(2*pace), random.IntN(3) == 0}) {
					return
				}
			}
		}
	}
}

func (s *soak) strike(ctx context.Context) {
	wanted, err := regexp.Compile(*only)
	s.check(err)
	chosen := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool {
		return f.traits&long != 0 && !*useReal || !wanted.MatchString(f.name)
	})
	pace := 250 * time.Millisecond
	if *useReal {
		pace = 10 * time.Second
	}
	// lasting holds the ends of the faults that are in force, the latest last.
	var lasting []func()
	endAll := func() {
		for _, end := range slices.Backward(lasting) {
			end()
		}
		lasting = nil
	}
	defer endAll()
	for next := range plan(*seed, chosen, pace) {
		if ctx.Err() != nil {
			return
		}
		if end := s.begin(next.fault); end != nil {
			lasting = append(lasting, end)
			if next.traits&mistake != 0 && !next.hasty && len(lasting) == 1 {
				await(ctx, 18*pace, s.stalled)
			}
			sleep(ctx, next.length)
		} else if next.hasty || len(lasting) > 0 {
			sleep(ctx, next.length/2)
		}
		if next.hasty && next.traits&exclusive == 0 {
			continue
		}
		endAll()
		sleep(ctx, pace/2) // for Jenkins to go down, if it will
		ended := time.Now()
		await(ctx, 5*time.Minute, func() bool { return s.load.answeredSince(ended) })
		sleep(ctx, next.rest)
	}
}

func (s *soak) begin(f fault) (end func()) {
	s.evidence.note("FAULT: %s", f.name)
	undo, err := f.strike(s)
	s.tally.noteFault(f.name, err == nil)
	if err != nil {
		s.evidence.note("missed: %s: %v", f.name, err)
	}
	if err != nil || undo == nil {
		return nil
	}
	return func() {
		undo()
		s.evidence.note("over: %s", f.name)
	}
}

func (s *soak) stalled() bool {
	var jenkins v1alpha2.Jenkins
	return s.Client.Get(s.t.Context(), s.Key("a"), &jenkins) == nil && meta.IsStatusConditionTrue(jenkins.Status.Conditions, "Stalled")
}

// await gives up in silence: the checks at the end are the judge.
func await(ctx context.Context, limit time.Duration, done func() bool) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for !done() {
		if !sleep(ctx, 250*time.Millisecond) {
			return
		}
	}
}
