package supervisor

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// A change can fail through no fault of its own. This file keeps that from barring its revision for good.

// minFreeBytes is the room below which a home counts as full.
const minFreeBytes = 1 << 20

const homeFullText = "the home is full: delete builds or workspaces, or enlarge its volume"

var (
	errHomeFull = outage("HomeFull", homeFullText)
	// errKilled marks a start that SIGKILL ended.
	errKilled = errors.New("the JVM was killed")
)

func (s *supervisor) homeIsFull() bool {
	var usage unix.Statfs_t
	return unix.Statfs(s.env.home, &usage) == nil && usage.Blocks > 0 && usage.Bavail*uint64(usage.Bsize) < minFreeBytes
}

// blameFullHome makes work's failure one that may pass, if the home was full at any time. Jenkins
// tells of a plugin that it could not unpack only much later.
func blameFullHome(isFull func() bool, work func() error) error {
	var wasFull atomic.Bool
	working, done := context.WithCancel(context.Background())
	defer done()
	go func() {
		for !wasFull.Load() && sleep(working, time.Second) == nil {
			wasFull.Store(isFull())
		}
	}()
	err := work()
	if problem := asProblem(err); problem != nil && !problem.Passing && (wasFull.Load() || isFull()) {
		return outage("HomeFull", "%s: %s", homeFullText, problem.Message)
	}
	return err
}

// againIfKilled gives a start one more try. A lack of memory will end that too.
func againIfKilled(ctx context.Context, boot func() error) error {
	err := boot()
	if errors.Is(err, errKilled) && ctx.Err() == nil {
		slog.Warn("the JVM was killed while starting; trying once more")
		return boot()
	}
	return err
}
