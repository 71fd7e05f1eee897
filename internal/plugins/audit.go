package plugins

import (
	"context"
	"errors"
)

// Advisories reads the update centre's security warnings, and keeps nothing else.
func (in *Installer) Advisories(ctx context.Context) (*Advisories, error) {
	c, err := in.openCatalog(ctx, in.endpoints.tier)
	if err != nil {
		return nil, err
	}
	return c.advisories, nil
}

// ErrNotAudited is returned by Audit where asking would contact a host that the user did not name.
var ErrNotAudited = errors.New("security warnings are not checked, since plugins come from the image alone: set JENKINS_UC to a mirror to check them")

// Audit returns the current security warnings for a lock's core and plugins.
func (in *Installer) Audit(ctx context.Context, lock *Lock, ignored []string) ([]Finding, error) {
	if lock.Skip && !lock.RefuseAffected && !in.endpoints.mirrored {
		return nil, ErrNotAudited
	}
	c, err := in.openCatalog(ctx, in.endpoints.tier)
	if err != nil {
		return nil, err
	}
	defer c.close()
	return c.audit(ctx, lock, ignored)
}

func (c *catalog) audit(ctx context.Context, lock *Lock, ignored []string) ([]Finding, error) {
	var findings []Finding
	if lock.Core != "" {
		findings = c.advisories.Check(CoreName, lock.Core, ignored)
	}
	for i, finding := range findings {
		findings[i].FixedIn = c.advisories.firstFixed(finding, nextCore(finding.LastAffected))
	}
	for _, plugin := range lock.Plugins {
		found := c.advisories.Check(plugin.Name, plugin.Version, ignored)
		if len(found) == 0 {
			continue
		}
		if c.in.options.FirstFixes {
			if err := c.loadHistory(ctx); err != nil {
				return nil, err
			}
		}
		candidates, err := c.candidates(plugin.Name)
		if err != nil {
			return nil, err
		}
		versions := make([]string, len(candidates))
		for i, candidate := range candidates {
			versions[i] = candidate.version
		}
		for _, finding := range found {
			finding.FixedIn = c.advisories.firstFixed(finding, versions)
			findings = append(findings, finding)
		}
	}
	return findings, nil
}
