package plugins

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

const (
	maxSuggestions = 3
	maxComplaints  = 20
)

func (r *resolver) checkImageHasWants() error {
	var missing []string
	for _, want := range r.lock.Wants {
		if _, ok := r.image[want.Name]; !ok {
			missing = append(missing, want.Name)
		}
	}
	if len(missing) > 0 {
		return refuse(UnknownPlugin, "skipPlugins is set, and the image lacks %s in %s: add them to the image, or unset skipPlugins",
			strings.Join(missing, ", "), r.options.ImageDir)
	}
	return nil
}

// findUnlisted refuses the wanted names and versions that nothing lists, all at once. Where the
// update centre has no index of older releases, a pin's own archive describes it.
func (r *resolver) findUnlisted(ctx context.Context) error {
	p := r.stage(pastIfInDoubt)
	var complaints []string
	var unindexed []Want
	for _, root := range p.roots {
		candidates, err := p.candidates(root.Name)
		switch {
		case err != nil:
			return err
		case len(complaints) == maxComplaints:
		case len(candidates) == 0:
			complaints = append(complaints, r.unknownName(root.Name))
		case root.Version == "" || indexOfVersion(candidates, root.Version) >= 0:
		case r.catalog.history == nil:
			unindexed = append(unindexed, root)
		default:
			complaints = append(complaints, unknownVersion(root, candidates))
		}
	}
	if len(complaints) > 0 {
		return refuse(UnknownPlugin, "%s", strings.Join(complaints, "\n"))
	}
	return r.readUnindexed(ctx, unindexed)
}

func (r *resolver) readUnindexed(ctx context.Context, pins []Want) error {
	for _, pin := range pins {
		release, err := r.download(ctx, pin.Name, r.endpoints.archive(pin.Name, pin.Version, ""), nil)
		if errors.Is(err, fs.ErrNotExist) {
			return r.refuseUnindexed(ctx, pin, pins)
		}
		if err != nil {
			return err
		}
		if release.Version != pin.Version {
			return refuse(BadArchive, "the mirror's archive of %s holds version %s: repair the mirror, or correct the pin", pin, release.Version)
		}
		r.notify("no index lists %s, so the checksum of its first download is locked", pin)
		r.own[pin.Name] = release
	}
	return nil
}

// refuseUnindexed prefers a conflict that the pins cause whatever they depend on, since that says more.
func (r *resolver) refuseUnindexed(ctx context.Context, missing Want, pins []Want) error {
	candidates, err := r.catalog.candidates(missing.Name)
	if err != nil {
		return err
	}
	for _, pin := range pins {
		if r.own[pin.Name] == nil {
			r.own[pin.Name] = &Release{Name: pin.Name, Version: pin.Version, RequiredCore: r.lock.Core}
		}
	}
	if _, err := solve(ctx, r.stage(allPast).problem); err != nil {
		return err
	}
	return refuse(UnknownPlugin, "%s. Older releases are listed in %s: name one in JENKINS_PLUGIN_INFO (--plugin-versions)",
		unknownVersion(missing, candidates), historyFile)
}

func (r *resolver) unknownName(name string) string {
	if deprecations, err := r.catalog.deprecations(); err == nil && deprecations[name].URL != "" {
		return "plugin " + name + " was withdrawn from the update centre (" + deprecations[name].URL + "): remove it, or give it a download URL"
	}
	text := "plugin " + name + " is not in the update centre"
	if nearest := nearestNames(name, slices.Collect(maps.Keys(r.catalog.tier.plugins))); len(nearest) > 0 {
		return text + "; the nearest names are " + strings.Join(nearest, ", ")
	}
	return text + ": check its name, or give it a download URL"
}

func nearestNames(name string, names []string) []string {
	name = strings.TrimSuffix(strings.ToLower(name), "-plugin")
	distances := map[string]int{}
	for _, other := range names {
		lower := strings.TrimSuffix(strings.ToLower(other), "-plugin")
		distance := levenshtein.ComputeDistance(name, lower)
		if distance <= max(2, len(name)/3) || len(name) > 3 && strings.Contains(lower, name) {
			distances[other] = distance
		}
	}
	// Of names equally far, one with the same letters is the likelier slip.
	letters := func(s string) []byte { return slices.Sorted(slices.Values([]byte(s))) }
	for other := range distances {
		if slices.Equal(letters(name), letters(other)) {
			distances[other] = min(distances[other], 1)*2 - 1
		} else {
			distances[other] *= 2
		}
	}
	nearest := slices.SortedFunc(maps.Keys(distances), func(a, b string) int {
		return cmp.Or(distances[a]-distances[b], strings.Compare(a, b))
	})
	return nearest[:min(len(nearest), maxSuggestions)]
}

func unknownVersion(pin Want, candidates []candidate) string {
	wanted := ParseVersion(pin.Version)
	next, _ := slices.BinarySearchFunc(candidates, wanted, func(c candidate, v Version) int { return ParseVersion(c.version).Compare(v) })
	var nearest []string
	for _, c := range candidates[max(0, next-2):min(len(candidates), next+2)] {
		nearest = append(nearest, c.version)
	}
	text := "plugin " + pin.Name + " has no known release " + pin.Version + "; the nearest are " + strings.Join(nearest, ", ")
	if indexOfVersion(candidates, pin.Version+"0") >= 0 {
		text += `; if you meant ` + pin.Version + `0, put it in quotes`
	}
	return text
}
