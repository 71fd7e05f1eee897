package plugins

import (
	"cmp"
	"slices"
)

// A candidate is a release that the solver may choose. There are tens of thousands, so one is
// small, and its details are read only if it is tried.
type candidate struct {
	version string
	load    func() (*Release, error)
}

// A problem is all that the solver knows: what must hold, and what is preferred.
type problem struct {
	core Version
	// roots must be installed. A Version here is a pin.
	roots []Want
	// candidates lists a plugin's releases, oldest first.
	candidates func(name string) ([]candidate, error)
	// listed is the release that the update centre offers for this core, or "".
	listed  func(name string) string
	bundled func(name string) bool
	// warnings returns those that affect a release and are not excepted.
	warnings       func(name, version string) []Finding
	refuseAffected bool
	latest         bool
	imageOnly      bool
	// keep holds the versions that should not move.
	keep map[string]string
	// near makes a plugin prefer the releases from this version upward, over the newest.
	near map[string]Version
}

// rank returns the indexes of a plugin's candidates, best first.
func (p *problem) rank(name string, candidates []candidate) []int {
	listed := indexOfVersion(candidates, p.listed(name))
	near, hasNear := p.near[name]
	type score struct{ moved, affected, aside, distance int }
	scores := make([]score, len(candidates))
	order := make([]int, len(candidates))
	for i, c := range candidates {
		s := score{moved: 1, distance: -i}
		if c.version == p.keep[name] {
			s.moved = 0
		}
		if len(candidates) > 1 && len(p.warnings(name, c.version)) > 0 {
			s.affected = 1
		}
		switch {
		case hasNear && ParseVersion(c.version).olderThan(near):
			s.aside = 1
		case hasNear:
			s.distance = i
		case listed >= 0 && i > listed:
			s.aside, s.distance = 1, i // not offered to this core, or not yet stable
		}
		scores[i], order[i] = s, i
	}
	slices.SortFunc(order, func(i, j int) int {
		a, b := scores[i], scores[j]
		return cmp.Or(a.moved-b.moved, a.affected-b.affected, a.aside-b.aside, a.distance-b.distance)
	})
	return order
}

func (p *problem) needsNewerCore(release *Release) bool {
	return release.RequiredCore != "null" && p.core.olderThan(ParseVersion(release.RequiredCore))
}

func (p *problem) dependencies(release *Release) []Dependency {
	return slices.Concat(release.Dependencies, impliedDependencies(release, p.core, p.bundled))
}

// highestMinimums walks from the roots and returns, for each other plugin, the highest version
// that is asked of it. That is where a dependency starts when the newest is not wanted.
func (p problem) highestMinimums() (map[string]Version, error) {
	p.near = map[string]Version{}
	pins, installed := map[string]string{}, map[string]bool{}
	var queue []string
	for _, root := range p.roots {
		pins[root.Name], installed[root.Name] = root.Version, true
		queue = append(queue, root.Name)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		release, err := p.firstChoice(queue[0], pins[queue[0]])
		if err != nil {
			return nil, err
		}
		if release == nil {
			continue
		}
		for _, dependency := range p.dependencies(release) {
			if _, isRoot := pins[dependency.Name]; isRoot {
				continue
			}
			minimum := ParseVersion(dependency.Version)
			current, known := p.near[dependency.Name]
			raised := !known || current.olderThan(minimum)
			if raised {
				p.near[dependency.Name] = minimum
			}
			if installed[dependency.Name] && raised || !installed[dependency.Name] && !dependency.Optional {
				installed[dependency.Name] = true
				queue = append(queue, dependency.Name)
			}
		}
	}
	return p.near, nil
}

func (p *problem) firstChoice(name, pin string) (*Release, error) {
	candidates, err := p.allowed(name, pin)
	if err != nil {
		return nil, err
	}
	for _, i := range p.rank(name, candidates) {
		if release, err := candidates[i].load(); err != nil || !p.needsNewerCore(release) {
			return release, err
		}
	}
	return nil, nil
}

func (p *problem) allowed(name, pin string) ([]candidate, error) {
	candidates, err := p.candidates(name)
	if pin == "" || err != nil {
		return candidates, err
	}
	if i := indexOfVersion(candidates, pin); i >= 0 {
		return candidates[i : i+1], nil
	}
	return nil, nil
}

func indexOfVersion(candidates []candidate, version string) int {
	return slices.IndexFunc(candidates, func(c candidate) bool { return c.version == version })
}
