package plugins

import "context"

// search solves the request over ever more releases, and stops as soon as more cannot improve the set.
func (r *resolver) search(ctx context.Context) (map[string]*Release, error) {
	if r.request.Skip {
		if err := r.checkImageHasWants(); err != nil {
			return nil, err
		}
		return solve(ctx, r.stage(onDisk).problem)
	}
	r.readPrevious(ctx)
	if err := r.readOwn(ctx); err != nil {
		return nil, err
	}
	if set := r.try(ctx, r.stage(onDisk)); set != nil {
		return set, nil
	}

	if err := r.openCatalog(ctx); err != nil {
		return nil, err
	}
	if set := r.try(ctx, r.stage(offered)); set != nil {
		return set, nil
	}

	if err := r.catalog.loadHistory(ctx); err != nil {
		return nil, err
	}
	if err := r.findUnlisted(ctx); err != nil {
		return nil, err
	}
	if set := r.try(ctx, r.stage(pastIfInDoubt)); set != nil {
		return set, nil
	}
	return solve(ctx, r.stage(allPast).problem)
}

// A reach is how much is known of each plugin's releases. Each includes those before it.
type reach int

const (
	onDisk        reach = iota // the image, the cache and plugins with their own address
	offered                    // the update centre's current release
	pastIfInDoubt              // the full index, for the plugins that have no evident first choice
	allPast
)

// A stage is a problem at some reach.
type stage struct {
	problem
	reach reach
	pins  map[string]string // of every root
}

// try returns the stage's solution if every plugin got its first choice, and otherwise nil.
// Errors come again in the last stage.
func (r *resolver) try(ctx context.Context, s stage) map[string]*Release {
	set, err := solve(ctx, s.problem)
	if err != nil {
		return nil
	}
	for name, release := range set {
		// Jenkins would install this copy itself, so a complete image needs no update centre.
		if _, isRoot := s.pins[name]; release.from == FromWAR && !isRoot && r.catalog == nil {
			continue
		}
		if release.Version == s.evident(name) {
			continue
		}
		if s.reach < pastIfInDoubt || !s.latest {
			return nil
		}
		if first, err := s.firstChoice(name, ""); err != nil || first.Version != release.Version || s.evident(name) != "" {
			return nil
		}
	}
	return set
}

// evident returns a plugin's first choice, if no list of older releases can change that, or "".
func (s stage) evident(name string) string {
	pin, isRoot := s.pins[name]
	switch listed := s.listed(name); {
	case pin != "":
		return pin
	case s.keep[name] != "":
		return s.keep[name]
	case (s.latest || isRoot) && len(s.warnings(name, listed)) == 0:
		return listed
	}
	return ""
}
