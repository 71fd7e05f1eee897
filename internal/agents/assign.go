package agents

import "slices"

// assign gives each queued build to one pool: first to executors that exist or are on their way,
// then, oldest first, to the first matching pool with room.
func assign(state *State, ledgers []ledger) {
	covered := cover(state, ledgers)
	// A pool that is full stays full, so each label's search goes on where it stopped.
	next := make([]int, len(state.Matches))
	for _, label := range state.Queue {
		pools := state.Matches[label]
		if covered[label] > 0 || len(pools) == 0 {
			covered[label]--
			continue
		}
		for next[label] < len(pools) && (state.QuietingDown || !ledgers[pools[next[label]]].take()) {
			next[label]++
		}
		if next[label] == len(pools) {
			ledgers[pools[0]].Queued++
		}
	}
}

// cover matches as many builds as possible to spare executors, and counts them by label. Nothing
// records which build an agent was started for, so a lesser matching would start one again.
func cover(state *State, ledgers []ledger) []int {
	covered := make([]int, len(state.Matches))
	m := matching{matches: state.Matches, ledgers: ledgers, claims: make([][]int, len(ledgers)), seen: make([]int, len(ledgers))}
	// A warm agent that is claimed must be replaced, so those come last.
	for _, m.sparingWarm = range []bool{true, false} {
		m.search++
		rank := make([]int, len(covered))
		for _, label := range state.Queue {
			if rank[label]++; rank[label] == covered[label]+1 && m.place(label) {
				covered[label]++
				m.search++
			}
		}
	}
	return covered
}

type matching struct {
	matches [][]int
	ledgers []ledger
	// claims holds, for each pool, the label of each build that has claimed an executor there.
	claims      [][]int
	sparingWarm bool
	// seen marks the pools that this search has tried. A failed search changes nothing, so its marks stay good.
	seen   []int
	search int
}

// place finds an executor for one build, if need be by moving another build to another of its pools.
func (m *matching) place(label int) bool {
	for _, pool := range m.matches[label] {
		if l := &m.ledgers[pool]; l.spare > 0 && (!m.sparingWarm || l.spare > l.warm()) {
			l.spare--
			l.Queued++
			m.claims[pool] = append(m.claims[pool], label)
			return true
		}
	}
	for _, pool := range m.matches[label] {
		if m.seen[pool] == m.search {
			continue
		}
		m.seen[pool] = m.search
		tried := label
		moved := slices.IndexFunc(m.claims[pool], func(other int) bool {
			repeated := other == tried
			tried = other
			return !repeated && m.place(other)
		})
		if moved >= 0 {
			m.claims[pool][moved] = label
			return true
		}
	}
	return false
}
