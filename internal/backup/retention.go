package backup

import (
	"math/bits"
	"slices"
	"time"
)

const (
	// keptClaims is how many pods back a returning one is still recognised.
	keptClaims = 20
	// segmentsPerTier small segments of like size are merged into one of the next tier.
	segmentsPerTier = 8
	// segmentsPerPass bounds one compaction, in full segments' worth of data.
	segmentsPerPass = 4
)

// Retention says which snapshots to keep. The newest, and the newest complete one, always stay.
type Retention struct {
	// Last keeps that many of the newest. Hourly and Daily keep the newest of each of that many
	// hours and days (UTC) that have any.
	Last, Hourly, Daily int
	// Keep protects snapshots by their IDs.
	Keep []int64
}

// DefaultRetention stands in for a Retention whose three counts are all zero.
func DefaultRetention() Retention { return Retention{Last: 10, Hourly: 24, Daily: 7} }

// expired returns the records to delete. The sound snapshots alone count towards what is kept.
func (r Retention) expired(records log, sound func(*record) bool) (expired log) {
	if r.Last <= 0 && r.Hourly <= 0 && r.Daily <= 0 {
		keep := r.Keep
		r = DefaultRetention()
		r.Keep = keep
	}
	last, claims, completeKept := max(r.Last, 1), keptClaims, false
	hours, days := periods{length: time.Hour, left: r.Hourly}, periods{length: 24 * time.Hour, left: r.Daily}
	for _, c := range records {
		keep := slices.Contains(r.Keep, c.ID)
		switch {
		case c.Kind == kindClaim:
			keep = claims > 0
			claims--
		case !sound(c):
			keep = keep || last > 0 // Until enough sound ones follow it, it may be worth a salvage.
		default:
			hourly, daily := hours.take(c.Time), days.take(c.Time)
			keep = keep || last > 0 || hourly || daily || (!completeKept && c.Unreadable == 0)
			last, completeKept = last-1, completeKept || c.Unreadable == 0
		}
		if !keep {
			expired = append(expired, c)
		}
	}
	return expired
}

// periods picks the first time that it meets in each period.
type periods struct {
	length  time.Duration
	left    int
	current time.Time
}

func (p *periods) take(t time.Time) bool {
	start := t.Truncate(p.length)
	if p.left <= 0 || start.Equal(p.current) {
		return false
	}
	p.left, p.current = p.left-1, start
	return true
}

// retireWasteful marks the segments that are over a quarter dead, and the small ones of any size
// tier that has filled up. It returns their number.
func (c *catalog) retireWasteful(sizes sizes) (count int) {
	tiers := map[int][]*heldSegment{}
	for _, held := range c.segments {
		held.retiring = held.deadWeight >= sizes.reclaim && held.deadWeight*4 > held.weight
		if live := held.weight - held.deadWeight; live < sizes.segment/4 {
			tier := bits.Len64(uint64(live>>16)) / 3 // Each tier is eight times the last, from 256 KiB.
			tiers[tier] = append(tiers[tier], held)
		}
	}
	for _, tier := range tiers {
		for _, held := range tier {
			held.retiring = held.retiring || len(tier) >= segmentsPerTier
		}
	}
	// Builds' snapshots wait meanwhile, so the rest is left for the next time.
	budget := segmentsPerPass * sizes.segment
	for _, held := range slices.Backward(c.segments) {
		if held.retiring = held.retiring && budget > 0; held.retiring {
			count, budget = count+1, budget-(held.weight-held.deadWeight)
		}
	}
	return count
}
