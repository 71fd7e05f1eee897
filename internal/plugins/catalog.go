package plugins

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"
)

const (
	maxTierBytes    = 32 << 20
	maxHistoryBytes = 512 << 20
	staleAfter      = 30 * 24 * time.Hour
)

// A catalog is what one operation has read of the update centre.
type catalog struct {
	in *Installer
	// tier is update-center.json: the warnings, and one release of each plugin.
	tier       *document
	advisories *Advisories
	core       string
	offered    map[string]*Release
	// history is plugin-versions.json: every release. It is large, and read only if the tier does not suffice.
	history      *document
	historyTried bool
	historyFile  *os.File
}

func (in *Installer) openCatalog(ctx context.Context, location string) (*catalog, error) {
	tier, err := in.readDocument(ctx, []string{forCore(location, in.core)}, maxTierBytes, func(size int64) (spool, error) {
		store := &memorySpool{}
		store.Grow(int(max(size, 4<<20)))
		return store, nil
	})
	if err != nil {
		return nil, err
	}
	// The index of releases has the same signer, and would pass for a tier with no warnings.
	if tier.members["warnings"] == (span{}) && tier.members["core"] == (span{}) {
		return nil, fmt.Errorf("%s lists neither warnings nor a core, so it is no %s: correct JENKINS_UC, or repair the mirror", tier.name, tierFile)
	}
	var warnings []*warning
	var generated string
	var core Release
	err = errors.Join(tier.decode(tier.members["warnings"], &warnings), tier.decode(tier.members["core"], &core),
		tier.decode(tier.members["generationTimestamp"], &generated))
	if err != nil {
		return nil, err
	}
	// A signature does not prove that the file is recent.
	if made, err := time.Parse(time.RFC3339, generated); err == nil && in.options.Now().Sub(made) > staleAfter {
		in.notify("%s is %.0f days old, so it lacks later releases and security warnings", tier.name, in.options.Now().Sub(made).Hours()/24)
	}
	return &catalog{in: in, tier: tier, advisories: newAdvisories(warnings), core: core.Version, offered: map[string]*Release{}}, nil
}

func (in *Installer) readDocument(ctx context.Context, locations []string, limit int64, newSpool func(size int64) (spool, error)) (*document, error) {
	var doc *document
	err := in.client.readFirst(ctx, locations, func(location string, content io.Reader, size int64) error {
		if size > limit {
			return tooLarge("the file", limit)
		}
		store, err := newSpool(size)
		if err == nil {
			doc, err = scanDocument(redact(location), content, store, limit)
		}
		return err
	})
	if err != nil || in.roots == nil {
		return doc, err
	}
	if err := doc.verify(in.roots, in.options.Now()); err != nil {
		return nil, refuse(BadSignature, "the signature of %s is refused: %v. Use unchanged, current metadata with JENKINS_UC_DOWNLOAD, "+
			"name the signer's root in %s (--root-ca), or set %s=true (--skip-signature)", doc.name, err, RootCAVariable, SkipSignatureVariable)
	}
	return doc, nil
}

// loadHistory leaves history nil if a mirror publishes none. The official host always does.
func (c *catalog) loadHistory(ctx context.Context) (err error) {
	if c.historyTried {
		return nil
	}
	c.historyTried = true
	c.history, err = c.in.readDocument(ctx, c.in.endpoints.history, maxHistoryBytes, func(int64) (store spool, err error) {
		c.close()
		c.historyFile, err = createPartial(c.in.cache.dir)
		return c.historyFile, err
	})
	missing := errors.Is(err, fs.ErrNotExist) || errors.Is(err, statusError(http.StatusForbidden))
	if missing && !sameHost(c.in.endpoints.tier, officialCentre) && c.in.options.Getenv("JENKINS_PLUGIN_INFO") == "" {
		return nil
	}
	return err
}

func (c *catalog) close() {
	if c != nil && c.historyFile != nil {
		discard(c.historyFile)
	}
}

// offer returns the release that the tier lists, or nil.
func (c *catalog) offer(name string) (*Release, error) {
	release, known := c.offered[name]
	if at, listed := c.tier.plugins[name]; !known && listed && namePattern.MatchString(name) {
		var err error
		if release, err = decodeRelease(c.tier, at, name); err != nil || !versionPattern.MatchString(release.Version) {
			return nil, err
		}
		c.offered[name] = release
	}
	return release, nil
}

type deprecation struct {
	URL string `json:"url"`
}

func (c *catalog) deprecations() (map[string]deprecation, error) {
	var deprecations map[string]deprecation
	err := c.tier.decode(c.tier.members["deprecations"], &deprecations)
	return deprecations, err
}

func decodeRelease(doc *document, at span, name string) (*Release, error) {
	release := &Release{}
	if err := doc.decode(at, release); err != nil {
		return nil, fmt.Errorf("plugin %s: %w", name, err)
	}
	release.Name = name
	if checksum := hex.EncodeToString(decodeBinary(release.SHA256)); checksumPattern.MatchString(checksum) {
		release.checksum = checksum
	}
	return release, nil
}

// candidates returns all known releases of a plugin. Those given in local take the place of listed
// ones of the same version.
func (c *catalog) candidates(name string, local ...*Release) ([]candidate, error) {
	offer, err := c.offer(name)
	if err != nil {
		return nil, err
	}
	var past []candidate
	if c.history != nil && namePattern.MatchString(name) {
		versions, err := c.history.children(c.history.plugins[name])
		if err != nil {
			return nil, err
		}
		for version, at := range versions {
			past = append(past, candidate{version, func() (*Release, error) {
				release, err := decodeRelease(c.history, at, name)
				if err == nil {
					release.Version = version
				}
				return release, err
			}})
		}
	}
	return candidatesOf(append(slices.Clip(local), offer), past...), nil
}

// candidatesOf returns the releases that are not nil and the others, oldest first. Of one version, the first counts.
func candidatesOf(releases []*Release, others ...candidate) []candidate {
	var all []candidate
	parsed := map[string]Version{}
	add := func(c candidate) {
		if _, seen := parsed[c.version]; !seen && versionPattern.MatchString(c.version) {
			parsed[c.version] = ParseVersion(c.version)
			all = append(all, c)
		}
	}
	for _, release := range releases {
		if release != nil {
			add(candidate{release.Version, func() (*Release, error) { return release, nil }})
		}
	}
	for _, other := range others {
		add(other)
	}
	// Jenkins' order has ties and, for odd versions, circles; a fixed start keeps the result fixed.
	slices.SortFunc(all, func(a, b candidate) int { return strings.Compare(a.version, b.version) })
	slices.SortStableFunc(all, func(a, b candidate) int { return parsed[a.version].Compare(parsed[b.version]) })
	return all
}
