package plugins

import (
	"context"
	"errors"
	"fmt"
	"slices"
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
	return c.audit(lock, ignored)
}

// Review resolves a request and returns its findings, each with the first fixed release. If the
// request has no solution, it returns those of the wanted plugins alone, beside the refusal.
func (in *Installer) Review(ctx context.Context, request Request) ([]Finding, error) {
	r, err := in.newResolver(request)
	if err != nil {
		return nil, err
	}
	defer r.close()
	lock, unsolved, err := r.survey(ctx)
	if err != nil {
		return nil, err
	}
	findings, err := r.catalog.review(ctx, lock, request.IgnoredWarnings)
	if err == nil && unsolved != nil {
		err = fmt.Errorf("only the listed plugins were audited, not their dependencies: %w", unsolved)
	}
	return findings, err
}

// ReviewLock is Review for exactly the core and the releases of a lock, wherever it was made.
func (in *Installer) ReviewLock(ctx context.Context, lock *Lock, ignored []string) ([]Finding, error) {
	c, err := in.openCatalog(ctx, in.endpoints.tier)
	if err != nil {
		return nil, err
	}
	defer c.close()
	return c.review(ctx, lock, ignored)
}

// review audits, and reads the index of releases if a plugin's first fix must be found.
func (c *catalog) review(ctx context.Context, lock *Lock, ignored []string) ([]Finding, error) {
	findings, err := c.audit(lock, ignored)
	if !slices.ContainsFunc(findings, func(f Finding) bool { return f.Name != CoreName }) {
		return findings, err
	}
	if err := c.loadHistory(ctx); err != nil {
		return nil, err
	}
	return c.audit(lock, ignored)
}

// survey resolves for a report, which is needed most when the request has no solution. The lock
// then has each want at its pin or its listed release, and no checksums.
func (r *resolver) survey(ctx context.Context) (lock *Lock, unsolved, err error) {
	if err := r.openCatalog(ctx); err != nil {
		return nil, nil, err
	}
	r.request.Recheck = false
	lock, unsolved = r.resolve(ctx)
	if reason, _ := Refusal(unsolved); reason != Conflict && reason != UnknownPlugin && reason != SecurityWarning {
		return lock, nil, unsolved
	}
	lock = &Lock{Core: r.lock.Core}
	for _, want := range r.lock.Wants {
		offer, err := r.catalog.offer(want.Name)
		switch {
		case err != nil:
			return nil, nil, err
		case want.Pinned():
			lock.Plugins = append(lock.Plugins, Locked{Name: want.Name, Version: want.Version})
		case offer != nil:
			lock.Plugins = append(lock.Plugins, Locked{Name: want.Name, Version: offer.Version})
		}
	}
	return lock, unsolved, nil
}

func (c *catalog) audit(lock *Lock, ignored []string) ([]Finding, error) {
	findings := c.advisories.Check(CoreName, lock.Core, ignored)
	for i, finding := range findings {
		fixedIn := c.advisories.firstFixed(finding, nextCore(finding.LastAffected))
		findings[i].FixedIn, findings[i].FirstFix = fixedIn, fixedIn != ""
	}
	for _, plugin := range lock.Plugins {
		found := c.advisories.Check(plugin.Name, plugin.Version, ignored)
		if len(found) == 0 {
			continue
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
			finding.FirstFix = finding.FixedIn != "" && c.history != nil
			findings = append(findings, finding)
		}
	}
	return findings, nil
}
