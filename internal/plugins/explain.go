package plugins

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// unsolvable holds the roots, edges and cycles that prove a problem to have no solution.
type unsolvable struct {
	problem problem
	roots   []*node
	edges   map[*node][]*edge // from the newest release first
	cycles  []cycle
}

func (*unsolvable) Error() string { return "no set of plugins fits" }

func newUnsolvable(s *search) *unsolvable {
	u := &unsolvable{problem: *s.problem, edges: map[*node][]*edge{}}
	for _, label := range s.logic.Core() {
		switch label := label.(type) {
		case *node:
			u.roots = append(u.roots, label)
		case *edge:
			u.edges[label.from.node] = append(u.edges[label.from.node], label)
		case cycle:
			u.cycles = append(u.cycles, label)
		}
	}
	slices.SortFunc(u.roots, func(a, b *node) int { return strings.Compare(a.name, b.name) })
	for _, edges := range u.edges {
		slices.SortStableFunc(edges, func(a, b *edge) int { return b.from.index - a.from.index })
	}
	return u
}

// deadEnd reports whether none of a plugin's options from first on can be installed at all.
func deadEnd(n *node, first int) bool {
	return !slices.ContainsFunc(n.options[first:], func(o *option) bool { return !o.barred })
}

// shortestChain searches the proof, breadth first, for a way from a root to an edge that ends it.
func (u *unsolvable) shortestChain(follow, ends func(*edge) bool) []*edge {
	parents := map[*edge]*edge{}
	var queue []*edge
	extend := func(parent *edge, n *node, first int) {
		for _, e := range u.edges[n] {
			if _, seen := parents[e]; !seen && e.from.index >= first && follow(e) {
				parents[e] = parent
				queue = append(queue, e)
			}
		}
	}
	for _, root := range u.roots {
		extend(nil, root, 0)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		e := queue[0]
		if !ends(e) {
			extend(e, e.target, e.first)
			continue
		}
		var chain []*edge
		for ; e != nil; e = parents[e] {
			chain = append(chain, e)
		}
		slices.Reverse(chain)
		return chain
	}
	return nil
}

// explain turns the proof into a refusal: the chain that fails, and a change that ends the conflict.
func (u *unsolvable) explain(ctx context.Context) *RefusedError {
	lines, end := u.story()
	lines = append(lines, end.cause)
	fix := end.fix
	if pins := u.workingPins(ctx, end.node); pins != "" {
		fix = strings.TrimSuffix("pin "+pins+", or "+fix, ", or ")
	}
	return &RefusedError{end.reason, fmt.Sprintf("no set of plugins fits Jenkins %s:\n  %s\nTo fix it, %s.",
		u.problem.core, strings.Join(lines, "\n  "), cmp.Or(fix, "remove one of these plugins or its pin"))}
}

// An ending is the fact at which a chain stops.
type ending struct {
	node       *node
	reason     Reason
	cause, fix string
}

func (u *unsolvable) story() ([]string, ending) {
	for _, root := range u.roots {
		if deadEnd(root, 0) {
			return nil, u.ending(root, 0)
		}
	}
	chain := u.shortestChain(func(*edge) bool { return true }, func(e *edge) bool { return deadEnd(e.target, e.first) })
	if chain == nil {
		return nil, u.cycleEnding()
	}
	var lines []string
	for _, e := range chain {
		lines = append(lines, e.describe())
		if e.Optional && !e.target.root {
			for _, needs := range u.shortestChain(func(x *edge) bool { return !x.Optional }, func(x *edge) bool { return x.target == e.target }) {
				lines = append(lines, needs.describe())
			}
		}
	}
	last := chain[len(chain)-1]
	return lines, u.ending(last.target, last.first)
}

func (e *edge) describe() string {
	text := fmt.Sprintf("%s needs %s %s or newer", e.from.describe(), e.Name, e.Version)
	if e.Optional {
		text += ", if that is installed"
	}
	if !slices.Contains(e.from.release.Dependencies, e.Dependency) {
		text += " (implied: it was part of Jenkins " + e.from.release.RequiredCore + ")"
	}
	return text
}

func (o *option) describe() string {
	text := o.node.name + " " + o.version
	switch {
	case o.node.pin != "":
		return text + " (pinned)"
	case len(o.node.options) > 1:
		return text + " (no other release fits either)"
	}
	return text
}

func (u *unsolvable) ending(n *node, first int) ending {
	switch {
	case first == len(n.options) && u.problem.imageOnly:
		return ending{n, Conflict, "the image has no such release of " + n.name, "add it to the image, or unset skipPlugins"}
	case len(n.options) == 0:
		return ending{n, UnknownPlugin, n.name + " is not in the update centre", "list " + n.name + " with a download URL"}
	case first == len(n.options) && n.pin != "":
		return ending{n, Conflict, n.name + " is pinned to " + n.pin, "remove the pin of " + n.name}
	case first == len(n.options):
		return ending{n, Conflict, fmt.Sprintf("the newest known release of %s is %s", n.name, n.options[first-1].version), ""}
	}
	// The newest release that the core can run is the nearest miss; failing that, the oldest of all.
	for _, o := range slices.Backward(n.options[first:]) {
		if u.problem.needsNewerCore(o.release) {
			continue
		}
		var ids, details []string
		for _, finding := range u.problem.warnings(n.name, o.version) {
			ids = append(ids, finding.ID)
			details = append(details, fmt.Sprintf("%s (%s, %s)", finding.ID, finding.Message, finding.URL))
		}
		return ending{n, SecurityWarning, o.describe() + " has the security warning " + strings.Join(details, " and "),
			"accept the risk by listing " + strings.Join(ids, " and ") + " among the ignored warnings"}
	}
	o := n.options[first]
	return ending{n, Conflict, fmt.Sprintf("%s needs Jenkins %s or newer", o.describe(), o.release.RequiredCore),
		"use Jenkins " + o.release.RequiredCore + " or newer"}
}

func (u *unsolvable) cycleEnding() ending {
	if len(u.cycles) == 0 {
		return ending{reason: Conflict, cause: "the plugins' minimum versions contradict each other"}
	}
	ring := slices.MinFunc(u.cycles, func(a, b cycle) int { return len(a) - len(b) })
	var names []string
	for _, o := range slices.Concat(ring, ring[:1]) {
		names = append(names, o.node.name+" "+o.version)
	}
	return ending{ring[0].node, Conflict, "Jenkins loads no plugin of the dependency cycle " + strings.Join(names, " -> "), ""}
}

// workingPins finds the nearest pins with which the request has a solution, by solving it.
// It tries each pin of the proof alone, then all. If other conflicts remain, it settles for this one.
func (u *unsolvable) workingPins(ctx context.Context, culprit *node) string {
	var pinned []*node
	var involved []Want
	for _, n := range slices.Concat([]*node{culprit}, u.roots) {
		if n != nil && n.root && !slices.Contains(involved, Want{Name: n.name, Version: n.pin}) {
			involved = append(involved, Want{Name: n.name, Version: n.pin})
			if n.pin != "" {
				pinned = append(pinned, n)
			}
		}
	}
	attempts := slices.Collect(slices.Chunk(pinned, 1))
	if len(pinned) > 1 {
		attempts = append(attempts, pinned)
	}
	for _, roots := range [][]Want{u.problem.roots, involved} {
		for _, loosened := range attempts {
			if pins := u.repin(ctx, roots, loosened); pins != "" {
				return pins
			}
		}
	}
	return ""
}

func (u *unsolvable) repin(ctx context.Context, roots []Want, loosened []*node) string {
	p := u.problem
	p.roots, p.near, p.keep = nil, map[string]Version{}, maps.Clone(p.keep)
	for _, n := range loosened {
		p.roots = append(p.roots, Want{Name: n.name})
		p.near[n.name] = ParseVersion(n.pin)
		delete(p.keep, n.name)
	}
	for _, root := range roots {
		if _, loose := p.near[root.Name]; !loose {
			p.roots = append(p.roots, root)
		}
	}
	set, err := solve(ctx, p)
	if err != nil {
		return ""
	}
	var pins []string
	for _, n := range loosened {
		if version := set[n.name].Version; version != n.pin {
			pins = append(pins, n.name+":"+version)
		}
	}
	return strings.Join(pins, " and ")
}
