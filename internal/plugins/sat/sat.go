// Package sat is the search behind the plugin solver: unit propagation with clause learning.
// Unlike a general SAT library, it leaves each decision to the caller, takes new clauses in
// mid-search, and says which clauses made a problem unsolvable.
package sat

import "slices"

// Literal is a variable or its negation.
type Literal int32

// Not returns the opposite literal.
func (l Literal) Not() Literal { return l ^ 1 }

func (l Literal) variable() int { return int(l >> 1) }

type clause struct {
	literals []Literal
	label    any
	parents  []*clause // what a learnt clause was derived from
}

type assignment struct {
	level  int
	reason *clause // nil for a decision
}

// Solver holds clauses and a partial assignment. The zero value is ready to use.
type Solver struct {
	// Conflicts counts the dead ends met so far.
	Conflicts int

	isTrue      []bool      // by literal
	containing  [][]*clause // by literal
	assignments []assignment
	trail       []Literal
	propagated  int
	levels      []level
	unchecked   []*clause
	refutation  *clause
}

// A level is a decision and all that follows from it.
type level struct {
	start int
	// late clauses arrived at this level and may imply something at an earlier one.
	late []*clause
}

// NewVariable returns the positive literal of a new variable.
func (s *Solver) NewVariable() Literal {
	s.isTrue = append(s.isTrue, false, false)
	s.containing = append(s.containing, nil, nil)
	s.assignments = append(s.assignments, assignment{})
	return Literal(len(s.isTrue) - 2)
}

// True reports whether l is assigned true.
func (s *Solver) True(l Literal) bool { return s.isTrue[l] }

// Open reports whether l is unassigned.
func (s *Solver) Open(l Literal) bool { return !s.isTrue[l] && !s.isTrue[l.Not()] }

// Add requires one of the literals to be true. Core reports a label that is not nil.
func (s *Solver) Add(label any, literals ...Literal) {
	slices.Sort(literals)
	s.add(&clause{literals: slices.Compact(literals), label: label})
}

func (s *Solver) add(c *clause) {
	for _, l := range c.literals {
		s.containing[l] = append(s.containing[l], c)
	}
	s.unchecked = append(s.unchecked, c)
}

// Decide assumes an open literal. Call it only after Settle.
func (s *Solver) Decide(l Literal) {
	s.levels = append(s.levels, level{start: len(s.trail)})
	s.assign(l, nil)
}

// Settle draws all conclusions, undoing the decisions that turn out wrong. It returns false if
// the clauses have no solution.
func (s *Solver) Settle() bool {
	for s.refutation == nil {
		conflict := s.propagate()
		if conflict == nil {
			return true
		}
		s.Conflicts++
		s.learn(conflict)
	}
	return false
}

func (s *Solver) assign(l Literal, reason *clause) {
	s.isTrue[l] = true
	s.assignments[l.variable()] = assignment{len(s.levels), reason}
	s.trail = append(s.trail, l)
}

func (s *Solver) propagate() (conflict *clause) {
	for len(s.unchecked) > 0 {
		c := s.unchecked[0]
		s.unchecked = s.unchecked[1:]
		hasFalse := slices.ContainsFunc(c.literals, func(l Literal) bool { return s.isTrue[l.Not()] })
		if last := len(s.levels) - 1; last >= 0 && (hasFalse || len(c.literals) == 1) {
			s.levels[last].late = append(s.levels[last].late, c)
		}
		if !s.check(c) {
			return c
		}
	}
	for ; s.propagated < len(s.trail); s.propagated++ {
		for _, c := range s.containing[s.trail[s.propagated].Not()] {
			if !s.check(c) {
				return c
			}
		}
	}
	return nil
}

// check assigns a clause's last open literal, and returns false if all are false.
func (s *Solver) check(c *clause) bool {
	open := Literal(-1)
	for _, l := range c.literals {
		switch {
		case s.isTrue[l.Not()]:
		case s.isTrue[l] || open >= 0:
			return true
		default:
			open = l
		}
	}
	if open >= 0 {
		s.assign(open, c)
	}
	return open >= 0
}

// learn resolves a conflict to its first unique implication point, and jumps back to where the
// resulting clause decides something.
func (s *Solver) learn(conflict *clause) {
	top := s.highestLevel(conflict.literals)
	if top == 0 {
		s.refutation = conflict
		return
	}
	learnt := &clause{}
	seen := map[int]bool{}
	atTop := 0
	resolve := func(c *clause) {
		learnt.parents = append(learnt.parents, c)
		for _, l := range c.literals {
			if seen[l.variable()] {
				continue
			}
			seen[l.variable()] = true
			if s.assignments[l.variable()].level == top {
				atTop++
			} else {
				learnt.literals = append(learnt.literals, l)
			}
		}
	}
	resolve(conflict)
	for _, l := range slices.Backward(s.trail) {
		if !seen[l.variable()] {
			continue
		}
		if atTop--; atTop == 0 {
			s.backtrack(s.highestLevel(learnt.literals))
			learnt.literals = append(learnt.literals, l.Not())
			s.add(learnt)
			return
		}
		resolve(s.assignments[l.variable()].reason)
	}
}

func (s *Solver) highestLevel(literals []Literal) int {
	highest := 0
	for _, l := range literals {
		highest = max(highest, s.assignments[l.variable()].level)
	}
	return highest
}

func (s *Solver) backtrack(to int) {
	start := s.levels[to].start
	for _, l := range s.trail[start:] {
		s.isTrue[l] = false
	}
	for _, undone := range s.levels[to:] {
		s.unchecked = append(s.unchecked, undone.late...)
	}
	s.trail, s.propagated, s.levels = s.trail[:start], start, s.levels[:to]
}

// Core returns the labels of the clauses that together have no solution, once Settle has failed.
func (s *Solver) Core() []any {
	// Learnt clauses keep their literals of level 0, so only the last step needs those reasons.
	used := []*clause{s.refutation}
	seen := map[*clause]bool{s.refutation: true}
	use := func(c *clause) {
		if !seen[c] {
			seen[c] = true
			used = append(used, c)
		}
	}
	for i := 0; i < len(used); i++ {
		for _, l := range used[i].literals {
			use(s.assignments[l.variable()].reason)
		}
	}
	var labels []any
	for i := 0; i < len(used); i++ {
		if used[i].label != nil {
			labels = append(labels, used[i].label)
		}
		for _, parent := range used[i].parents {
			use(parent)
		}
	}
	return labels
}
