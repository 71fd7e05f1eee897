package notify

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/util/cache"
)

const (
	maxQueuedEach = 32
	maxQueued     = 10_000
	// quietTime is how long an event must stay away to be news again.
	quietTime = 30 * time.Minute
	// triesPerSecond, with the timeout, bounds the open connections without letting dead endpoints take them all.
	triesPerSecond = 50
	maxRetryAfter  = 5 * time.Minute
	stopGrace      = 3 * time.Second
)

// Dispatcher delivers in the background. Each channel has its own queue, so one that is dead holds up no other.
type Dispatcher struct {
	timeout time.Duration
	// pauses lie between the tries.
	pauses []time.Duration
	// implicitTLSPort is where mail servers speak TLS from the first byte.
	implicitTLSPort int

	ctx     context.Context
	abandon context.CancelFunc
	limiter *rate.Limiter
	recent  *cache.LRUExpireCache
	results *prometheus.CounterVec

	mutex sync.Mutex
	// queues holds a queue while its goroutine runs. The first item is the one being delivered.
	queues map[queueKey][]delivery
	queued int
}

type queueKey struct {
	namespace, name string
	index           int
}

type delivery struct {
	channel Channel
	notice  notice
	// identity is the same for a repeat.
	identity string
}

// NewDispatcher returns a Dispatcher that counts its results in the registry.
func NewDispatcher(registry prometheus.Registerer) *Dispatcher {
	d := &Dispatcher{
		timeout:         10 * time.Second,
		pauses:          []time.Duration{2 * time.Second, 10 * time.Second, time.Minute, 3 * time.Minute},
		implicitTLSPort: 465,
		limiter:         rate.NewLimiter(triesPerSecond, triesPerSecond),
		recent:          cache.NewLRUExpireCache(2 * maxQueued),
		queues:          map[queueKey][]delivery{},
		results: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "majordomo_notifications_total", Help: "Notifications by channel and result: sent, failed or dropped.",
		}, []string{"channel", "result"}),
	}
	d.ctx, d.abandon = context.WithCancel(context.Background())
	if twice, ok := errors.AsType[prometheus.AlreadyRegisteredError](registry.Register(d.results)); ok {
		d.results, _ = twice.ExistingCollector.(*prometheus.CounterVec)
	}
	// A counter that begins at 1 shows no increase.
	for _, kind := range []string{"slack", "teams", "mailgun", "smtp", "webhook"} {
		for _, result := range []string{"sent", "failed", "dropped"} {
			d.results.WithLabelValues(kind, result)
		}
	}
	return d
}

// Start waits for the context to end, and then gives what is queued a moment to leave.
func (d *Dispatcher) Start(ctx context.Context) error {
	<-ctx.Done()
	for end := time.Now().Add(stopGrace); d.pending() > 0 && time.Now().Before(end); {
		time.Sleep(20 * time.Millisecond)
	}
	d.abandon()
	return nil
}

func (d *Dispatcher) pending() int {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.queued
}

// Send queues an event, unless it is below the channel's level or a repeat. It never waits.
func (d *Dispatcher) Send(channel Channel, event Event) {
	if !event.Warning && strings.EqualFold(channel.Level, "warning") {
		return
	}
	key := queueKey{event.Namespace, event.Name, channel.Index}
	next := delivery{channel: channel, notice: newNotice(event, channel.Verbose)}
	next.identity = digest(key, next.notice.Event)
	_, repeat := d.recent.Get(next.identity)
	if d.recent.Add(next.identity, nil, quietTime); repeat {
		return
	}
	if !d.enqueue(key, next) {
		d.lose(next, "dropped")
		d.complain(next, "too many notifications wait, so new ones are dropped: see whether the endpoint is slow")
	}
}

func (d *Dispatcher) enqueue(key queueKey, next delivery) bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	waiting := len(d.queues[key])
	// An empty queue always takes one, so that others' dead endpoints cannot shut a channel out.
	if waiting >= maxQueuedEach || (waiting > 0 && d.queued >= maxQueued) {
		return false
	}
	d.queues[key], d.queued = append(d.queues[key], next), d.queued+1
	if waiting == 0 {
		go func() {
			for more := true; more; next, more = d.advance(key) {
				d.deliver(next)
			}
		}()
	}
	return true
}

func (d *Dispatcher) advance(key queueKey) (next delivery, more bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.queues[key], d.queued = d.queues[key][1:], d.queued-1
	if len(d.queues[key]) == 0 {
		delete(d.queues, key)
		return delivery{}, false
	}
	return d.queues[key][0], true
}

func (d *Dispatcher) deliver(item delivery) {
	kind, send := item.channel.kind()
	for try := 0; d.limiter.Wait(d.ctx) == nil; try++ {
		ctx, cancel := context.WithTimeout(d.ctx, d.timeout)
		err := send(ctx, &attempt{Dispatcher: d, delivery: item})
		cancel()
		if err == nil {
			d.results.WithLabelValues(kind, "sent").Inc()
			return
		}
		failure := explain(err)
		switch {
		case d.ctx.Err() != nil:
			return
		case failure.final || try == len(d.pauses):
			d.lose(item, "failed")
			d.complain(item, "a notification was not delivered: "+failure.text)
			return
		case try > 0: // one failure is not worth an event
			d.complain(item, "delivery fails, and is tried again: "+failure.text)
		}
		select {
		case <-time.After(max(d.pauses[try], min(failure.retryAfter, maxRetryAfter))):
		case <-d.ctx.Done():
		}
	}
}

// lose counts a notification that nobody got, which is therefore no repeat when it comes again.
func (d *Dispatcher) lose(item delivery, result string) {
	kind, _ := item.channel.kind()
	d.results.WithLabelValues(kind, result).Inc()
	d.recent.Remove(item.identity)
}

func (d *Dispatcher) complain(item delivery, text string) {
	text = fmt.Sprintf("%s: %s", item.channel, text)
	identity := digest(item.notice.Namespace, "/", item.notice.Name, "/", text)
	if _, repeat := d.recent.Get(identity); !repeat {
		d.recent.Add(identity, nil, quietTime)
		item.channel.Owner.Failed(text)
	}
}
