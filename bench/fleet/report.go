//go:build linux

package main

import (
	"fmt"

	"majordomo/bench/figure"
)

const (
	peerName = "Jenkins Operator"
	// noise is how far a figure may pass flat or linear growth.
	noise = 1.1
)

func (p phases) peakMiB() float64 { return float64(max(p.idle.peak, p.restart.peak)) / (1 << 20) }

func reportOurs(ours phases) {
	fleet := fmt.Sprintf("%d resources", *size)
	figure.Within(fleet+", the manager's peak memory", "MiB", ours.peakMiB(), 100)
	figure.Within(fleet+" at idle, API writes", "", ours.idle.writes, 0)
	if *secrets > 0 {
		among := fmt.Sprintf("A manager's restart among %d unrelated Secrets, over one without: ", *secrets)
		figure.Within(among+"peak memory", "×", float64(ours.amongSecrets.peak)/float64(ours.restart.peak), noise)
		figure.Within(among+"CPU", "×", ours.amongSecrets.cpu/ours.restart.cpu, noise)
	}
}

func reportBeside(ours, theirs phases) {
	fleet := fmt.Sprintf("%d resources", *size)
	figure.Beside(fmt.Sprintf("%s, all settled, ours within %dm of CPU", fleet, *millis), "s", ours.settle.seconds, peerName, theirs.settle.seconds, 5)
	atIdle := func(who string, idle usage) {
		figure.Beside(fleet+" at idle, API requests", "/s", ours.idle.requests/ours.idle.seconds, who, idle.requests/idle.seconds, 10)
		figure.Beside(fleet+" at idle, CPU", "m", 1000*ours.idle.cpu/ours.idle.seconds, who, 1000*idle.cpu/idle.seconds, 10)
	}
	atIdle(peerName, theirs.asItIs)
	atIdle(peerName+", its loop mended", theirs.idle)
}

func reportGrowth(usual, large phases) {
	fleet, linear := fmt.Sprintf("%d resources", *larger), noise*float64(*larger)/float64(*size)
	figure.Alone(fleet+", the manager's peak memory", "MiB", large.peakMiB())
	figure.Within(fmt.Sprintf("%s over %d: time to settle", fleet, *size), "×", large.settle.seconds/usual.settle.seconds, linear)
	figure.Within(fmt.Sprintf("%s over %d: peak memory", fleet, *size), "×", large.peakMiB()/usual.peakMiB(), linear)
}
