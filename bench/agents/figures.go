//go:build linux

package main

import (
	"fmt"
	"slices"
	"time"

	"majordomo/bench/figure"
)

// targets holds back the figures that have one, for a table of their own at the end.
type targets []func()

func (t *targets) within(measure, unit string, ours, limit float64) {
	*t = append(*t, func() { figure.Within(measure, unit, ours, limit) })
}

// beside sets our median against the plugin's best run: it sometimes waits for Jenkins' next round.
func (t *targets) beside(measure string, ours, theirs []time.Duration, timesLess float64) {
	if len(ours) > 0 && len(theirs) > 0 {
		*t = append(*t, func() {
			figure.Beside(measure, "ms", inMillis(figure.Median(ours)), "Kubernetes plugin", inMillis(slices.Min(theirs)), timesLess)
		})
	}
}

func (t *targets) print() {
	fmt.Println(figure.Header)
	for _, report := range *t {
		report()
	}
}

func inMillis(d time.Duration) float64 { return d.Seconds() * 1000 }

// spread gives the median and the range of some times.
func spread(times []time.Duration) string {
	return fmt.Sprintf("%s | %s to %s | %d", millis(figure.Median(times)), millis(slices.Min(times)), millis(slices.Max(times)), len(times))
}

func millis(d time.Duration) string {
	if d < 10*time.Millisecond {
		return fmt.Sprintf("%.1f ms", inMillis(d))
	}
	return fmt.Sprintf("%d ms", d.Milliseconds())
}
