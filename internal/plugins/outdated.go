package plugins

import (
	"context"
	"slices"
)

// Upgrade is a plugin that has a newer release, or is deprecated.
type Upgrade struct {
	Name    string `json:"name"`
	Current string `json:"current"`
	// Fits is the release that the plugin would get with all pins lifted, or "" if nothing would need it.
	Fits string `json:"fits"`
	// Newest is the release that the update centre lists.
	Newest string `json:"newest"`
	// NeedsCore is set if Newest needs a newer Jenkins.
	NeedsCore string `json:"needsCore,omitempty"`
	// BreaksSettings is set if the release in Fits may not read what the current one saved.
	BreaksSettings bool `json:"breaksSettings,omitempty"`
	Deprecated     bool `json:"deprecated,omitempty"`
}

// Outdated compares what a request gives with what it would give with no pins and no lock.
func (in *Installer) Outdated(ctx context.Context, request Request) ([]Upgrade, error) {
	now, err := in.newResolver(request)
	if err != nil {
		return nil, err
	}
	defer now.close()
	current, unsolved, err := now.survey(ctx)
	if err != nil {
		return nil, err
	}
	if unsolved != nil {
		in.notify("only the listed plugins are compared, not their dependencies: %v", unsolved)
	}

	lifted := Request{Latest: true, Wants: slices.Clone(now.lock.Wants)}
	for i, want := range lifted.Wants {
		if !want.outside() {
			lifted.Wants[i].Version = ""
		}
	}
	then, err := in.newResolver(lifted)
	if err != nil {
		return nil, err
	}
	then.catalog, then.lock.Core = now.catalog, now.lock.Core
	best, err := then.resolve(ctx)
	if reason, _ := Refusal(err); reason == Conflict {
		in.notify("%v", err)
	} else if err != nil {
		return nil, err
	}
	return now.catalog.upgrades(current, best)
}

func (c *catalog) upgrades(current, best *Lock) ([]Upgrade, error) {
	deprecations, err := c.deprecations()
	if err != nil {
		return nil, err
	}
	var upgrades []Upgrade
	for _, plugin := range current.Plugins {
		fits, _ := best.Plugin(plugin.Name)
		upgrade := Upgrade{Name: plugin.Name, Current: plugin.Version, Fits: fits.Version}
		_, upgrade.Deprecated = deprecations[plugin.Name]
		version := ParseVersion(plugin.Version)
		newest, err := c.offer(plugin.Name)
		if err != nil {
			return nil, err
		}
		if newest != nil {
			upgrade.Newest = newest.Version
			upgrade.Deprecated = upgrade.Deprecated || slices.Contains(newest.Labels, "deprecated")
			if ParseVersion(current.Core).olderThan(ParseVersion(newest.RequiredCore)) {
				upgrade.NeedsCore = newest.RequiredCore
			}
			since := ParseVersion(newest.CompatibleSince)
			upgrade.BreaksSettings = version.olderThan(since) && !ParseVersion(fits.Version).olderThan(since)
		}
		if upgrade.Deprecated || version.olderThan(ParseVersion(upgrade.Fits)) || version.olderThan(ParseVersion(upgrade.Newest)) {
			upgrades = append(upgrades, upgrade)
		}
	}
	return upgrades, nil
}
