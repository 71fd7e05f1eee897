package agents

import "time"

const (
	longestBackoff = time.Minute
	// A failure that nothing has retried for this long says nothing about the present.
	failureMemory = 10 * time.Minute
)

// backoff spaces out the attempts at one thing that keeps failing.
type backoff struct {
	problem  *Problem
	failures int
	retryAt  time.Time
}

// failed counts the failures of one burst as one.
func (b *backoff) failed(problem *Problem) {
	b.problem = problem
	if now := time.Now(); !b.waiting(now) {
		b.failures++
		b.retryAt = now.Add(min(time.Second<<min(b.failures, 6), longestBackoff))
	}
}

// succeeded still lets the present wait run out: others of the same burst may have failed.
func (b *backoff) succeeded() {
	b.failures = 0
	if !b.waiting(time.Now()) {
		b.problem = nil
	}
}

func (b *backoff) waiting(now time.Time) bool { return now.Before(b.retryAt) }

func (b *backoff) forgetIfOld(now time.Time) {
	if !b.waiting(now) && (b.failures == 0 || now.Sub(b.retryAt) > failureMemory) {
		*b = backoff{}
	}
}
