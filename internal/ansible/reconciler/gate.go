package reconciler

import (
	"context"
	"slices"
	"sync"
)

// A Gate limits the runs of all kinds together. Changes pass before routine runs, and each in order of arrival.
type Gate struct {
	mutex            sync.Mutex
	free             int
	changes, routine []chan struct{}
}

// NewGate returns a gate that lets limit runs in at once.
func NewGate(limit int) *Gate { return &Gate{free: limit} }

// enter waits for a place, which the caller gives back with leave.
func (g *Gate) enter(ctx context.Context, change bool) error {
	g.mutex.Lock()
	if g.free > 0 {
		g.free--
		g.mutex.Unlock()
		return nil
	}
	line, turn := &g.routine, make(chan struct{})
	if change {
		line = &g.changes
	}
	*line = append(*line, turn)
	g.mutex.Unlock()

	select {
	case <-turn:
		return nil
	case <-ctx.Done():
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if i := slices.Index(*line, turn); i >= 0 {
		*line = slices.Delete(*line, i, i+1)
		return ctx.Err()
	}
	return nil // its turn came just then
}

func (g *Gate) leave() {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for _, line := range []*[]chan struct{}{&g.changes, &g.routine} {
		if len(*line) > 0 {
			close((*line)[0])
			*line = (*line)[1:]
			return
		}
	}
	g.free++
}
