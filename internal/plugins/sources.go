package plugins

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
)

// stage states the request over the releases within reach.
func (r *resolver) stage(within reach) stage {
	s := stage{reach: within, pins: map[string]string{}, problem: problem{
		core:           ParseVersion(r.lock.Core),
		roots:          r.roots(),
		keep:           r.keep(),
		latest:         r.request.Latest,
		refuseAffected: r.request.RefuseAffected,
		imageOnly:      r.request.Skip,
		bundled:        r.war.bundles,
		listed: func(name string) string {
			if within == onDisk || r.catalog.offered[name] == nil {
				return ""
			}
			return r.catalog.offered[name].Version
		},
		warnings: func(name, version string) []Finding {
			if r.catalog == nil {
				return nil
			}
			return Unexcepted(r.catalog.advisories.Check(name, version, r.request.IgnoredWarnings))
		},
	}}
	for _, root := range s.roots {
		s.pins[root.Name] = root.Version
	}
	known := map[string][]candidate{}
	s.candidates = func(name string) (candidates []candidate, err error) {
		if candidates = known[name]; candidates == nil {
			candidates, err = r.candidates(s, name)
			known[name] = candidates
		}
		return candidates, err
	}
	return s
}

func (r *resolver) candidates(s stage, name string) ([]candidate, error) {
	releases, err := r.local(name)
	if err != nil || s.reach == onDisk {
		return candidatesOf(releases), err
	}
	offer, err := r.catalog.offer(name)
	if err != nil {
		return nil, err
	}
	current := candidatesOf(append(releases, offer))
	if s.reach == offered || s.reach == pastIfInDoubt && indexOfVersion(current, s.evident(name)) >= 0 {
		return current, nil
	}
	return r.catalog.candidates(name, releases...)
}

// roots are the wanted plugins, and those of the image, which copies them into the home in any case.
func (r *resolver) roots() []Want {
	pins := map[string]string{}
	for name, plugin := range r.image {
		pins[name] = ""
		if plugin.forced {
			pins[name] = plugin.Version
		}
	}
	for _, want := range r.lock.Wants {
		switch own := r.own[want.Name]; {
		case r.request.Skip || r.image[want.Name].forced:
		case own != nil:
			pins[want.Name] = own.Version
		default:
			pins[want.Name] = want.Version
		}
	}
	var roots []Want
	for _, name := range slices.Sorted(maps.Keys(pins)) {
		roots = append(roots, Want{Name: name, Version: pins[name]})
	}
	return roots
}

// keep returns the releases to stay with: the previous lock's, and the image's unless they are older.
func (r *resolver) keep() map[string]string {
	keep := map[string]string{}
	if previous := r.request.Previous; previous != nil && !r.request.Skip {
		for _, plugin := range previous.Plugins {
			before, now := previous.want(plugin.Name), r.lock.want(plugin.Name)
			unpinned := now == Want{Name: plugin.Name} && (before.Version != "" || before.URL != "")
			newPolicy := previous.Latest != r.request.Latest && now.Name == ""
			if !unpinned && !newPolicy && plugin.From != FromImage && (before == now || !before.outside()) {
				keep[plugin.Name] = plugin.Version
			}
		}
	}
	for name, plugin := range r.image {
		if kept, ok := keep[name]; !ok || ParseVersion(kept).olderThan(ParseVersion(plugin.Version)) {
			keep[name] = plugin.Version
		}
	}
	return keep
}

// local returns the releases of a plugin that are on disk, the first of a version counting. Some are nil.
func (r *resolver) local(name string) ([]*Release, error) {
	if r.war.bundles(name) && r.bundled[name] == nil {
		release, err := r.war.extract(name, r.cache)
		if err != nil {
			return nil, err
		}
		r.bundled[name] = release
	}
	if plugin := r.image[name]; plugin.forced {
		return []*Release{plugin.Release}, nil
	}
	return []*Release{r.own[name], r.image[name].Release, r.cached[name], r.bundled[name]}, nil
}

// readPrevious describes the locked releases from their cached archives. They then stay available
// offline, and after the update centre has withdrawn them.
func (r *resolver) readPrevious(ctx context.Context) {
	previous := r.request.Previous
	if previous == nil {
		return
	}
	for _, plugin := range previous.Plugins {
		before := previous.want(plugin.Name)
		if before.outside() && before != r.lock.want(plugin.Name) || plugin.From != "" || !r.fetchLocally(ctx, plugin) {
			continue
		}
		if release, err := describe(r.cache.path(plugin.SHA256), plugin.SHA256, plugin.Name, ""); err == nil {
			release.Version, release.URL = plugin.Version, plugin.listedURL
			r.cached[plugin.Name] = release
		}
	}
}

// readOwn gets the plugins that have a URL, or are experimental or incremental builds.
func (r *resolver) readOwn(ctx context.Context) (err error) {
	for _, want := range r.lock.Wants {
		if plugin := r.image[want.Name]; plugin.forced && (want.outside() || want.Pinned() && want.Version != plugin.Version) {
			return refuse(Conflict, "the image forces %s %s through %s: remove that file, or the pin", want.Name, plugin.Version, plugin.path)
		}
		if want.outside() {
			if r.own[want.Name], err = r.readOutside(ctx, want); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *resolver) readOutside(ctx context.Context, want Want) (*Release, error) {
	if locked, ok := r.request.Previous.Plugin(want.Name); ok && r.request.Previous.want(want.Name) == want {
		if err := r.fetchOne(ctx, locked, want); err != nil {
			return nil, err
		}
		release, err := describe(r.cache.path(locked.SHA256), locked.SHA256, want.Name, locked.String())
		if err == nil {
			release.URL = locked.listedURL
		}
		return release, err
	}
	location, err := r.endpoints.own(want)
	if err != nil {
		return nil, err
	}
	if location == "" {
		return r.readExperimental(ctx, want.Name)
	}
	release, err := r.download(ctx, want.Name, []string{location}, nil)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, refuse(UnknownPlugin, "plugin %s: %v: correct its URL", want.Name, err)
	}
	if err == nil && want.Pinned() && release.Version != want.Version {
		r.notify("%s holds %s %s, though %s is listed; the archive's version counts", redact(location), want.Name, release.Version, want.Version)
	}
	return release, err
}

func (r *resolver) readExperimental(ctx context.Context, name string) (*Release, error) {
	listing, err := r.Installer.openCatalog(ctx, r.endpoints.experimental)
	if err != nil {
		return nil, err
	}
	release, err := listing.offer(name)
	if err == nil && release == nil {
		err = refuse(UnknownPlugin, "%s lists no experimental release of %s", listing.tier.name, name)
	}
	return release, err
}
