package plugins

import (
	"context"
	"maps"
	"slices"

	"majordomo/internal/plugins/sat"
)

// Real requests meet a few hundred dead ends at most.
const maxConflicts = 100_000

// A node is a plugin in the search.
type node struct {
	name    string
	root    bool
	pin     string
	options []*option // oldest first
	ranked  []*option // best first, filled on first use
	kept    *option
}

// An option is a candidate in the search. Its constraints are added when it is first tried.
type option struct {
	candidate
	node    *node
	index   int
	atLeast sat.Literal // the plugin is installed, at this release or a newer one
	// The rest is set once the option is tried.
	chosen  sat.Literal
	release *Release
	edges   []*edge
	barred  bool // it needs a newer core, or has a refused warning
}

// An edge is one dependency of one option. The target's options from first on satisfy it.
type edge struct {
	Dependency
	from   *option
	target *node
	first  int
}

// A cycle is a ring of options that depend on each other. Jenkins loads none of them.
type cycle []*option

type search struct {
	*problem
	logic  sat.Solver
	nodes  map[string]*node
	queue  []*node // in breadth-first order, which is also the order of precedence
	pinned map[string]Want
}

// solve returns the best set that loads, or an *unsolvable. Earlier plugins get their preferred
// release first: the roots that may move, then all that should stay, then the rest by distance.
func solve(ctx context.Context, p problem) (map[string]*Release, error) {
	if !p.latest {
		near, err := p.highestMinimums()
		if err != nil {
			return nil, err
		}
		maps.Copy(near, p.near)
		p.near = near
	}
	s := &search{problem: &p, nodes: map[string]*node{}, pinned: map[string]Want{}}
	if err := s.start(); err != nil {
		return nil, err
	}
	for s.logic.Settle() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if s.logic.Conflicts > maxConflicts {
			return nil, refuse(Conflict, "no set of plugins was found in %d tries: pin the plugins that matter most", maxConflicts)
		}
		acted, err := s.step()
		if err != nil {
			return nil, err
		}
		if acted {
			continue
		}
		set, ring := s.collect()
		if ring == nil {
			return set, nil
		}
		var literals []sat.Literal
		for _, o := range ring {
			literals = append(literals, o.chosen.Not())
		}
		s.logic.Add(ring, literals...)
	}
	return nil, newUnsolvable(s)
}

func (s *search) start() error {
	for _, root := range s.roots {
		s.pinned[root.Name] = root
	}
	for _, root := range s.roots {
		n, err := s.node(root.Name)
		if err != nil {
			return err
		}
		s.logic.Add(n, n.atLeast(0)...)
	}
	for _, name := range slices.Sorted(maps.Keys(s.keep)) {
		if _, err := s.node(name); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) node(name string) (*node, error) {
	if n, ok := s.nodes[name]; ok {
		return n, nil
	}
	root, isRoot := s.pinned[name]
	candidates, err := s.allowed(name, root.Version)
	if err != nil {
		return nil, err
	}
	n := &node{name: name, root: isRoot, pin: root.Version}
	for i, c := range candidates {
		n.options = append(n.options, &option{candidate: c, node: n, index: i, atLeast: s.logic.NewVariable()})
		if c.version == s.keep[name] {
			n.kept = n.options[i]
		}
		if i > 0 {
			s.logic.Add(nil, n.options[i].atLeast.Not(), n.options[i-1].atLeast)
		}
	}
	s.nodes[name] = n
	s.queue = append(s.queue, n)
	return n, nil
}

// atLeast returns the literal for "option i or a newer one", or none if there is no such option.
func (n *node) atLeast(i int) []sat.Literal {
	if i >= len(n.options) {
		return nil
	}
	return []sat.Literal{n.options[i].atLeast}
}

// step makes the next move, and returns false if every installed plugin has its release.
func (s *search) step() (bool, error) {
	for _, n := range s.queue[:len(s.roots)] {
		if n.kept == nil || n.pin != "" {
			if acted, err := s.choose(n); acted {
				return true, err
			}
		}
	}
	for _, n := range s.queue {
		if n.kept != nil && n.kept.index+1 < len(n.options) {
			if moved := n.options[n.kept.index+1].atLeast; s.logic.Open(moved) {
				s.logic.Decide(moved.Not())
				return true, nil
			}
		}
	}
	for _, n := range s.queue {
		if acted, err := s.choose(n); acted {
			return true, err
		}
	}
	return false, nil
}

func (s *search) choose(n *node) (bool, error) {
	best := s.best(n)
	switch {
	case best == nil:
		return false, nil
	case best.release == nil:
		return true, s.constrain(best)
	case s.logic.Open(best.chosen):
		s.logic.Decide(best.chosen)
		return true, nil
	}
	return false, nil
}

// best returns the best option that is not ruled out, or nil if nothing needs the plugin.
func (s *search) best(n *node) *option {
	if len(n.options) == 0 || !s.logic.True(n.options[0].atLeast) {
		return nil
	}
	if n.ranked == nil {
		candidates := make([]candidate, len(n.options))
		for i, o := range n.options {
			candidates[i] = o.candidate
		}
		for _, i := range s.rank(n.name, candidates) {
			n.ranked = append(n.ranked, n.options[i])
		}
	}
	return n.ranked[slices.IndexFunc(n.ranked, s.possible)]
}

func (s *search) possible(o *option) bool {
	if o.release != nil {
		return !s.logic.True(o.chosen.Not())
	}
	return !s.logic.True(o.atLeast.Not()) && !slices.ContainsFunc(o.node.atLeast(o.index+1), s.logic.True)
}

func (s *search) constrain(o *option) (err error) {
	if o.release, err = o.load(); err != nil {
		return err
	}
	o.chosen = s.logic.NewVariable()
	s.logic.Add(nil, o.chosen.Not(), o.atLeast)
	s.logic.Add(nil, append(o.node.atLeast(o.index+1), o.atLeast.Not(), o.chosen)...)
	for _, newer := range o.node.atLeast(o.index + 1) {
		s.logic.Add(nil, o.chosen.Not(), newer.Not())
	}
	if s.needsNewerCore(o.release) || s.refuseAffected && len(s.warnings(o.node.name, o.version)) > 0 {
		o.barred = true
		s.logic.Add(nil, o.chosen.Not())
		return nil
	}
	for _, dependency := range s.dependencies(o.release) {
		target, err := s.node(dependency.Name)
		if err != nil {
			return err
		}
		if dependency.Optional && len(target.options) == 0 {
			continue
		}
		e := &edge{dependency, o, target, len(target.options)}
		for minimum := ParseVersion(dependency.Version); e.first > 0 && !ParseVersion(target.options[e.first-1].version).olderThan(minimum); {
			e.first--
		}
		o.edges = append(o.edges, e)
		literals := append(target.atLeast(e.first), o.chosen.Not())
		if dependency.Optional {
			literals = append(literals, target.options[0].atLeast.Not())
		}
		s.logic.Add(e, literals...)
	}
	return nil
}

// collect returns the chosen releases, or a cycle among them.
func (s *search) collect() (map[string]*Release, cycle) {
	set := map[string]*Release{}
	var path cycle
	var visit func(*node) cycle
	visit = func(n *node) cycle {
		o := s.best(n)
		if o == nil || set[n.name] != nil {
			return nil
		}
		if i := slices.Index(path, o); i >= 0 {
			return path[i:]
		}
		path = append(path, o)
		for _, e := range o.edges {
			if ring := visit(e.target); ring != nil {
				return ring
			}
		}
		path = path[:len(path)-1]
		set[n.name] = o.release
		return nil
	}
	for _, n := range s.queue[:len(s.roots)] {
		if ring := visit(n); ring != nil {
			return nil, ring
		}
	}
	return set, nil
}
