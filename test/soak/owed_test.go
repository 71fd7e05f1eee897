//go:build linux

package soak

import (
	"slices"
	"testing"
	"time"
)

const (
	// safeAfter is how much of a reachable store makes a build safe.
	safeAfter = 10 * time.Second
	// lastTry is how long a store must have been back for a pod's last snapshot to be expected there.
	lastTry = 3 * time.Second
)

type moment struct {
	sighting
	at         time.Time
	storeFails bool
}

func (m moment) supervised() bool { return m.supervisor != 0 && !m.killed }

type timeline []moment

// excuse says why the start or end of a build need not be kept, or is empty if it is owed. The time of
// a reachable store adds up over outages and restarts of the supervisor, for as long as the pod lasts.
func (t timeline) excuse(event time.Time, recorded bool) string {
	next, _ := slices.BinarySearchFunc(t, event, func(m moment, at time.Time) int { return m.at.Compare(at) })
	first := t[max(next-1, 0)]
	var reachable time.Duration
	for i := max(next, 1); i < len(t) && reachable < safeAfter; i++ {
		switch now := t[i]; {
		case !recorded && now.jvm != first.jvm:
			return "the JVM ended before it could write the build's record"
		case now.pod != first.pod && t[:i].endedBadly():
			return "the pod was lost first"
		case now.pod != first.pod:
			return ""
		case now.supervised() && !now.storeFails && (recorded || !now.diskFull):
			reachable += min(now.at.Sub(t[i-1].at), now.at.Sub(event))
		}
	}
	return ""
}

// endedBadly reports whether a fault stood in the way of the last pod's last snapshot: its supervisor
// was killed and had not got as far as a JVM again, or outlived the JVM and waited for the store in vain.
func (t timeline) endedBadly() bool {
	var end time.Time
	var outage, hadJVM, recovered bool
	for _, m := range slices.Backward(t) {
		if end.IsZero() && m.supervised() {
			end = m.at
		}
		if m.pod != t[len(t)-1].pod || !end.IsZero() && end.Sub(m.at) > safeAfter {
			break
		}
		if m.killed && !recovered {
			return true
		}
		recovered = recovered || m.jvm != 0
		if !end.IsZero() && end.Sub(m.at) < lastTry {
			outage, hadJVM = outage || m.storeFails, hadJVM || m.jvm != 0
		}
	}
	return outage && !hadJVM
}

// Each letter is a second, and the build ends in the first.
func TestWhatIsOwed(t *testing.T) {
	up := sighting{pod: "first", supervisor: 1, jvm: 2}
	moments := map[rune]moment{
		'.': {sighting: up},
		'c': {sighting: up, storeFails: true},
		'f': {sighting: sighting{pod: "first", supervisor: 1, jvm: 2, diskFull: true}},
		'j': {sighting: sighting{pod: "first", supervisor: 1, jvm: 3}},
		'k': {sighting: sighting{pod: "first", killed: true}},
		'w': {sighting: sighting{pod: "first", supervisor: 1}, storeFails: true},
		'x': {sighting: sighting{pod: "first"}},
		'N': {sighting: sighting{pod: "next", supervisor: 4}},
	}
	for _, c := range []struct {
		name, seconds  string
		recorded, owed bool
	}{
		{"the node is lost at once", "..kkN", true, false},
		{"the node is lost later", "...........kkN", true, true},
		{"the pod ends in good order", "..xxN", true, true},
		{"the pod ends in an outage", "..ccwwwwwwwwwwwwxN", true, false},
		{"the supervisor does not wait for the store", "..ccwxN", true, true},
		{"the pod ends after an outage", "..cc....xN", true, true},
		{"an outage passes", ".cccccccccccccc..", true, true},
		{"the time adds up", "......cccc.....kN", true, true},
		{"the supervisor returns to its home", ".kkkkkkkkkkkkjj", true, true},
		{"the supervisor returns, and ends in good order", ".kkjjxN", true, true},
		{"the pod goes before the supervisor returns", ".kkkkkkkkkkkkN", true, false},
		{"a full disk does not stop snapshots", "fffffffffffkN", true, true},
		{"the JVM ends on a full disk", "fffffffffffffj", false, false},
		{"the disk has room again", "fff..........j", false, true},
	} {
		var line timeline
		for i, letter := range c.seconds {
			line = append(line, moments[letter])
			line[i].at = time.Unix(int64(i), 0)
		}
		if excuse := line.excuse(time.Unix(0, 0), c.recorded); (excuse == "") != c.owed {
			t.Errorf("%s: the excuse is %q", c.name, excuse)
		}
	}
}
