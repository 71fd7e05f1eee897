package supervisor

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"majordomo/internal/bundle"
)

// A change can fail through no fault of its own. This file keeps that from barring its revision for good.

const (
	// minFreeBytes is the room below which a home counts as full.
	minFreeBytes = 1 << 20
	// moreRoomBytes is more than the ebb and flow of a home.
	moreRoomBytes = 64 << 20

	reasonHomeFull = "HomeFull"
	homeFullText   = "the home is full: delete builds or workspaces, or enlarge its volume"
)

var (
	errHomeFull = outage(reasonHomeFull, homeFullText)
	// errKilled marks a start that SIGKILL ended.
	errKilled = errors.New("the JVM was killed")
)

// room is the home's free bytes, or plenty if its filesystem does not say.
func (s *supervisor) room() uint64 {
	var usage unix.Statfs_t
	if unix.Statfs(s.env.home, &usage) != nil || usage.Blocks == 0 {
		return math.MaxInt64
	}
	return usage.Bavail * uint64(usage.Bsize)
}

func (s *supervisor) homeIsFull() bool { return s.room() < minFreeBytes }

// A squeeze counts the tries of one revision that began with room and ran out of it. Each costs a
// restart, and the fallback frees what the try took, so the second must be the last until there is more.
type squeeze struct {
	tries int
	room  uint64
}

func (q squeeze) allowsTry(room uint64) bool { return q.tries < 2 || room >= q.room+moreRoomBytes }

func (q squeeze) after(room uint64, problem *bundle.Problem) squeeze {
	if problem.Reason != reasonHomeFull || room < minFreeBytes {
		return q
	}
	return squeeze{q.tries + 1, room}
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
		return outage(reasonHomeFull, "%s: %s", homeFullText, problem.Message)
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
