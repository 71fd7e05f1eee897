package plugins

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// Request is a set of plugins to resolve.
type Request struct {
	Wants []Want
	// Latest gives each dependency its newest release that fits. Otherwise it gets the oldest.
	Latest bool
	// Previous is the lock to stay close to. Leave it nil to refresh.
	Previous *Lock
	// Recheck puts Previous through RefuseAffected even if it answers the request. Set it for a lock
	// that was made elsewhere and has not been installed yet.
	Recheck bool
	// Skip takes the image's plugins as they are, and only checks that the wanted ones are among them.
	Skip bool
	// RefuseAffected rules out each release with a security warning that is not in IgnoredWarnings.
	RefuseAffected  bool
	IgnoredWarnings []string
}

// Resolution is the answer to a Request.
type Resolution struct {
	Lock *Lock
	// Audited is false if the update centre was not asked. Findings is then empty: call Audit.
	Audited  bool
	Findings []Finding
}

// Resolve chooses a release of each wanted plugin and of all that they need. It uses no network if
// the previous lock, the cache and the image hold the answer.
func (in *Installer) Resolve(ctx context.Context, request Request) (Resolution, error) {
	r, err := in.newResolver(request)
	if err != nil {
		return Resolution{}, err
	}
	defer r.close()
	lock, err := r.resolve(ctx)
	if err != nil {
		return Resolution{}, err
	}
	if r.catalog == nil {
		return Resolution{Lock: lock}, nil
	}
	findings, err := r.catalog.audit(lock, request.IgnoredWarnings)
	return Resolution{lock, true, findings}, err
}

// A resolver serves one request, reading no more of the update centre than it must.
type resolver struct {
	*Installer
	request Request
	lock    *Lock // the question at first, then also the answer
	image   imagePlugins
	catalog *catalog
	// own holds the plugins that come from an address of their own, and cached the previous lock's.
	own, cached map[string]*Release
	bundled     map[string]*Release
}

func (in *Installer) newResolver(request Request) (*resolver, error) {
	wants, err := normalize(request.Wants)
	if err != nil {
		return nil, err
	}
	image, err := in.image()
	if err != nil {
		return nil, err
	}
	lock := &Lock{Core: in.core, Wants: wants, Latest: request.Latest, Skip: request.Skip, RefuseAffected: request.RefuseAffected, Image: image.digest()}
	if request.RefuseAffected {
		lock.IgnoredWarnings = slices.Compact(slices.Sorted(strings.FieldsSeq(strings.Join(request.IgnoredWarnings, " "))))
	}
	if lock.Core == "" && request.Previous != nil {
		lock.Core = request.Previous.Core
	}
	return &resolver{
		Installer: in, request: request, lock: lock, image: image,
		own: map[string]*Release{}, cached: map[string]*Release{}, bundled: map[string]*Release{},
	}, nil
}

func (r *resolver) close() { r.catalog.close() }

func (r *resolver) openCatalog(ctx context.Context) (err error) {
	if r.catalog != nil {
		return nil
	}
	if r.catalog, err = r.Installer.openCatalog(ctx, r.endpoints.tier); err != nil || r.lock.Core != "" {
		return err
	}
	if r.lock.Core = r.catalog.core; !corePattern.MatchString(r.lock.Core) {
		return refuse(InvalidRequest, "%s names no Jenkins version: state one", r.catalog.tier.name)
	}
	r.notify("no Jenkins version is stated, so the update centre's is assumed: %s", r.lock.Core)
	return nil
}

func (r *resolver) resolve(ctx context.Context) (*Lock, error) {
	previous, recheck := r.request.Previous, r.request.Recheck && r.request.RefuseAffected
	if previous != nil && !recheck && previous.question() == r.lock.question() {
		return previous, nil
	}
	if r.request.RefuseAffected || r.lock.Core == "" {
		if err := r.openCatalog(ctx); err != nil {
			return nil, err
		}
	}
	set, err := r.search(ctx)
	if proof, ok := errors.AsType[*unsolvable](err); ok {
		refusal := proof.explain(ctx)
		if !r.request.Skip && r.catalog.history == nil {
			refusal.Message += "\nOnly the newest releases were known: name a " + historyFile + " in JENKINS_PLUGIN_INFO (--plugin-versions) to try older ones."
		}
		return nil, refusal
	}
	if err != nil {
		return nil, err
	}
	return r.record(ctx, set)
}

func (r *resolver) record(ctx context.Context, set map[string]*Release) (*Lock, error) {
	previous := r.request.Previous
	for _, release := range set {
		if err := r.ensureChecksum(ctx, release); err != nil {
			return nil, err
		}
		locked, _ := previous.Plugin(release.Name)
		listed := locked.From == "" && release.from == "" && !previous.want(release.Name).outside() && !r.lock.want(release.Name).outside()
		if listed && locked.Version == release.Version && locked.SHA256 != release.checksum {
			return nil, refuse(BadChecksum, "%s is locked with the SHA-256 %s, but the update centre now lists %s: if that is right, refresh the lock",
				locked, locked.SHA256, release.checksum)
		}
		r.lock.Plugins = append(r.lock.Plugins, Locked{release.Name, release.Version, release.checksum, release.from, release.URL})
	}
	slices.SortFunc(r.lock.Plugins, func(a, b Locked) int { return strings.Compare(a.Name, b.Name) })
	return r.lock, nil
}
