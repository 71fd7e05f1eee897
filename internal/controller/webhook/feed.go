package webhook

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"majordomo/internal/plugins"
)

const (
	refreshInterval = 12 * time.Minute
	retryInterval   = 30 * time.Second
	// firstLoadPatience stays well inside the API server's 30 seconds.
	firstLoadPatience = 15 * time.Second
)

// A feed keeps the update centre's security warnings fresh, and the last good ones in an outage.
type feed struct {
	load   func(context.Context) (*plugins.Advisories, error)
	tried  chan struct{} // closed after the first load, good or not
	latest atomic.Pointer[plugins.Advisories]
}

func newFeed(load func(context.Context) (*plugins.Advisories, error)) *feed {
	return &feed{load: load, tried: make(chan struct{})}
}

func (*feed) NeedLeaderElection() bool { return false }

func (f *feed) Start(ctx context.Context) error {
	markTried := sync.OnceFunc(func() { close(f.tried) })
	for {
		pause := refreshInterval
		if advisories, err := f.load(ctx); err == nil {
			f.latest.Store(advisories)
		} else if ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Cannot load security warnings")
			pause = retryInterval
		}
		markTried()
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
	}
}

// get returns nil if no warnings could be loaded so far.
func (f *feed) get(ctx context.Context) *plugins.Advisories {
	select {
	case <-f.tried:
	case <-ctx.Done():
	case <-time.After(firstLoadPatience):
	}
	return f.latest.Load()
}
