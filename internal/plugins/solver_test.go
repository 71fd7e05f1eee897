package plugins

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A graph is a small world in which versions are whole numbers, so that it can be searched in full.
type graph struct {
	names    []string
	releases map[string][]*Release
	roots    []Want
	affected map[string]bool
	gated    bool
}

const graphCore = "2.500"

func randomGraph(random *rand.Rand) graph {
	g := graph{names: strings.Fields("a b c d e f"), releases: map[string][]*Release{}, affected: map[string]bool{}, gated: random.IntN(2) == 0}
	for i, name := range g.names {
		for version := range random.IntN(12)/4 + min(1, random.IntN(15)) {
			release := &Release{Name: name, Version: strconv.Itoa(version + 1), RequiredCore: "2.400"}
			if random.IntN(12) == 0 {
				release.RequiredCore = "2.600"
			}
			for j, other := range g.names {
				if j > i && random.IntN(3) == 0 || j < i && random.IntN(25) == 0 {
					release.Dependencies = append(release.Dependencies, Dependency{other, random.IntN(2) == 0, strconv.Itoa(1 + random.IntN(5)/3 + random.IntN(9)/8)})
				}
			}
			g.affected[name+":"+release.Version] = random.IntN(10) == 0
			g.releases[name] = append(g.releases[name], release)
		}
		if count := len(g.releases[name]); count > 0 && random.IntN(5) < 2 {
			root := Want{Name: name}
			if random.IntN(3) == 0 {
				root.Version = strconv.Itoa(1 + random.IntN(count))
			}
			g.roots = append(g.roots, root)
		}
	}
	return g
}

func (g graph) problem() problem {
	return problem{
		core: ParseVersion(graphCore), roots: g.roots, latest: true, refuseAffected: g.gated,
		listed:  func(string) string { return "" },
		bundled: func(string) bool { return false },
		candidates: func(name string) (all []candidate, _ error) {
			for _, release := range g.releases[name] {
				all = append(all, candidate{release.Version, func() (*Release, error) { return release, nil }})
			}
			return all, nil
		},
		warnings: func(name, version string) []Finding {
			if g.affected[name+":"+version] {
				return []Finding{{ID: "W"}}
			}
			return nil
		},
	}
}

func (g graph) loads(set map[string]*Release) bool {
	for _, root := range g.roots {
		if set[root.Name] == nil || root.Version != "" && set[root.Name].Version != root.Version {
			return false
		}
	}
	for _, release := range set {
		if release.RequiredCore > graphCore || g.gated && g.affected[release.Name+":"+release.Version] {
			return false
		}
		for _, d := range release.Dependencies {
			if got := set[d.Name]; got == nil && !d.Optional || got != nil && got.Version < d.Version {
				return false
			}
		}
	}
	return acyclic(set, func(release *Release) []Dependency { return release.Dependencies })
}

// acyclic loads, again and again, the plugins that wait for nothing.
func acyclic(set map[string]*Release, dependencies func(*Release) []Dependency) bool {
	waiting := maps.Clone(set)
	for before := -1; before != len(waiting); {
		before = len(waiting)
		maps.DeleteFunc(waiting, func(_ string, release *Release) bool {
			return !slices.ContainsFunc(dependencies(release), func(d Dependency) bool { return waiting[d.Name] != nil })
		})
	}
	return len(waiting) == 0
}

func (g graph) exists(names []string, set map[string]*Release, accept func(map[string]*Release) bool) bool {
	if len(names) == 0 {
		return g.loads(set) && accept(set)
	}
	defer delete(set, names[0])
	return g.exists(names[1:], set, accept) || slices.ContainsFunc(g.releases[names[0]], func(release *Release) bool {
		set[names[0]] = release
		return g.exists(names[1:], set, accept)
	})
}

func TestSolverAgreesWithExhaustiveSearch(t *testing.T) {
	solved, refused := 0, 0
	for seed := range uint64(4000) {
		random := rand.New(rand.NewPCG(seed, 1))
		g := randomGraph(random)
		p := g.problem()
		plain := random.IntN(2) == 0
		if !plain {
			p.latest, p.keep = random.IntN(2) == 0, map[string]string{"b": "1", "d": "2", "e": "1"}
		}
		set, err := solve(t.Context(), p)
		solvable := g.exists(g.names, map[string]*Release{}, func(map[string]*Release) bool { return true })
		if proof, ok := errors.AsType[*unsolvable](err); ok && !solvable {
			refused++
			if message := proof.explain(t.Context()).Message; strings.Contains(message, "contradict") {
				t.Fatalf("seed %d: no chain was found: %s", seed, message)
			}
			continue
		}
		if err != nil || !g.loads(set) {
			t.Fatalf("seed %d: got %v and error %v; a solution exists: %v", seed, set, err, solvable)
		}
		solved++
		if problem := g.improvable(set, plain); problem != "" {
			t.Fatalf("seed %d: %s", seed, problem)
		}
	}
	if solved < 1000 || refused < 1000 {
		t.Errorf("%d solved and %d refused: the graphs are lopsided", solved, refused)
	}
}

// improvable looks for a plugin that nothing needs, and for a better release of one with all else the same.
func (g graph) improvable(set map[string]*Release, newestWanted bool) string {
	for name, chosen := range set {
		other := maps.Clone(set)
		if delete(other, name); g.loads(other) {
			return name + " is not needed"
		}
		for _, release := range g.releases[name] {
			was, is := g.affected[name+":"+chosen.Version], g.affected[name+":"+release.Version]
			better := was && !is || was == is && release.Version > chosen.Version
			if other[name] = release; newestWanted && better && g.loads(other) {
				return fmt.Sprintf("%s %s was chosen over %s", name, chosen.Version, release.Version)
			}
		}
	}
	return ""
}

// A search that undoes only its last choice would try 2^40 sets here.
func TestSolverJumpsOverUnrelatedChoices(t *testing.T) {
	g := graph{releases: map[string][]*Release{}}
	add := func(name, version string, dependencies ...Dependency) {
		g.releases[name] = append(g.releases[name], &Release{Name: name, Version: version, RequiredCore: "2.400", Dependencies: dependencies})
	}
	add("first", "1")
	add("first", "2", Dependency{"shared", true, "2"})
	g.roots = []Want{{Name: "first"}}
	for i := range 40 {
		name := fmt.Sprint("other", i)
		add(name, "1")
		add(name, "2")
		g.roots = append(g.roots, Want{Name: name})
	}
	add("last", "1", Dependency{"shared", false, "1"})
	add("shared", "1")
	g.roots = append(g.roots, Want{Name: "last"})
	if set, err := solve(t.Context(), g.problem()); err != nil || set["first"].Version != "1" || set["other0"].Version != "2" {
		t.Errorf("got %v, error %v", set, err)
	}
}
