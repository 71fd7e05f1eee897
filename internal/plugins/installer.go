// Package plugins resolves, locks, caches and installs Jenkins plugins, and checks them for
// security warnings. It knows nothing of Kubernetes.
package plugins

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The variables of our own. The others are those of jenkins-plugin-cli.
const (
	// RootCAVariable holds further signing roots, as PEM or as the path of a PEM file.
	RootCAVariable = "JENKINS_UC_ROOT_CA"
	// SkipSignatureVariable, if true, accepts metadata without checking its signature.
	SkipSignatureVariable = "JENKINS_UC_SKIP_SIGNATURE"
)

var corePattern = regexp.MustCompile(`^\d+(\.\d+)+(-[\w.-]+)?$`)

// Options says where an Installer finds things.
type Options struct {
	// Getenv supplies the mirror, proxy and signature variables. Nil means none is set.
	Getenv func(string) string
	// MetadataOnly says that JENKINS_UC is a saved file and no mirror. Unless download/plugins lies
	// beside it, archives then come from the addresses that it lists, or from the official host.
	MetadataOnly bool
	// CABundle is PEM, trusted for TLS beside the system's authorities.
	CABundle []byte
	// WAR is the path of jenkins.war, which tells the core version and bundles detached plugins.
	WAR string
	// Core overrides the WAR's version. JENKINS_VERSION comes next, and last the update centre's core.
	Core string
	// ImageDir holds the plugins of the image, $REF/plugins. It need not exist.
	ImageDir string
	// CacheDir holds downloads. All but Advisories and Audit need it.
	CacheDir string
	// Blobs, if set, is a second cache behind CacheDir.
	Blobs Blobs
	// Notify, if set, receives remarks that are no errors.
	Notify func(message string)
	// Progress, if set, is called as Fetch gets each plugin, from several goroutines.
	Progress func(done, total int)
	// Now is the clock for certificates. Nil means time.Now.
	Now func() time.Time
}

// Blobs stores archives by their SHA-256, in hex. Its failures never fail an installation.
type Blobs interface {
	// Get returns an error that wraps fs.ErrNotExist for a blob that it lacks.
	Get(ctx context.Context, sha256 string) (io.ReadCloser, error)
	Put(ctx context.Context, sha256 string, content io.Reader, size int64) error
}

// Installer takes plugins from a request to a folder. It is safe for concurrent use, except that
// Prune must be given every lock that is in use.
type Installer struct {
	options   Options
	endpoints endpoints
	client    *client
	cache     *cache
	war       war
	core      string
	roots     *x509.CertPool // nil if signatures are not checked
	image     func() (imagePlugins, error)
	shared    sync.Map // checksums that Blobs is known to hold
}

// New checks the options and reads the WAR. It uses no network.
func New(options Options) (*Installer, error) {
	if options.Getenv == nil {
		options.Getenv = func(string) string { return "" }
	}
	if options.Now == nil {
		options.Now = time.Now
	}
	if err := checkLocations(options.Getenv); err != nil {
		return nil, err
	}
	in := &Installer{options: options, endpoints: newEndpoints(options.Getenv, options.MetadataOnly), cache: &cache{dir: options.CacheDir}}
	in.image = sync.OnceValues(func() (imagePlugins, error) { return readImagePlugins(options.ImageDir, in.cache) })
	var err error
	if in.client, err = newClient(options.Getenv, options.CABundle); err != nil {
		return nil, err
	}
	if err := in.findCore(); err != nil {
		return nil, err
	}
	if err := in.loadRoots(); err != nil {
		return nil, err
	}
	return in, nil
}

func (in *Installer) findCore() (err error) {
	stated := cmp.Or(in.options.Core, in.options.Getenv("JENKINS_VERSION"))
	if in.options.WAR != "" {
		in.war, err = readWAR(in.options.WAR)
		if err == nil && in.war.core == "" {
			err = errors.New("its manifest has no Jenkins-Version")
		}
		if err != nil && (stated == "" || !errors.Is(err, fs.ErrNotExist)) {
			return refuse(InvalidRequest, "cannot read the Jenkins version from %s: %v", in.options.WAR, err)
		}
	}
	in.core = cmp.Or(in.options.Core, in.war.core, stated)
	if in.core != "" && !corePattern.MatchString(in.core) {
		return refuse(InvalidRequest, "%.40q is not a Jenkins version, such as 2.541.1", in.core)
	}
	if in.war.core == "" {
		in.core, _, _ = strings.Cut(in.core, "-") // an image's tag, such as 2.541.1-lts-jdk21
	}
	return nil
}

func (in *Installer) loadRoots() error {
	skip, err := strconv.ParseBool(cmp.Or(in.options.Getenv(SkipSignatureVariable), "false"))
	if err != nil {
		return refuse(InvalidRequest, "%s must be true or false", SkipSignatureVariable)
	}
	if skip {
		return nil
	}
	in.roots = x509.NewCertPool()
	in.roots.AppendCertsFromPEM(slices.Concat(jenkinsRoot, []byte("\n"), in.war.signingRoots))
	setting := in.options.Getenv(RootCAVariable)
	if setting == "" {
		return nil
	}
	extra := []byte(setting)
	if !strings.Contains(setting, "-----BEGIN") {
		if extra, err = os.ReadFile(setting); err != nil {
			return refuse(InvalidRequest, "read the signing root (%s): %v", RootCAVariable, err)
		}
	}
	if !in.roots.AppendCertsFromPEM(extra) {
		return refuse(InvalidRequest, "the signing root (%s) holds no PEM certificate", RootCAVariable)
	}
	return nil
}

// Core returns the Jenkins version that plugins are resolved for, or "" if the update centre decides.
func (in *Installer) Core() string { return in.core }

// Mirrored reports whether JENKINS_UC names another update centre than the official one, which the stock image names.
func (in *Installer) Mirrored() bool { return in.endpoints.mirrored }

// Site returns the folder of the update centre, as a URL with no login in it.
func (in *Installer) Site() string {
	if folder := beside(in.endpoints.tier, "."); isRemote(folder) {
		return redact(folder)
	}
	return (&url.URL{Scheme: "file", Path: filepath.ToSlash(filepath.Dir(in.endpoints.tier)) + "/"}).String()
}

// Prune removes from CacheDir every archive that none of the locks names. Nil locks are allowed.
func (in *Installer) Prune(keep ...*Lock) error {
	checksums := map[string]bool{}
	for _, lock := range keep {
		if lock != nil {
			for _, plugin := range lock.Plugins {
				checksums[plugin.SHA256] = true
			}
		}
	}
	return in.cache.prune(checksums)
}

func (in *Installer) notify(format string, args ...any) {
	if in.options.Notify != nil {
		in.options.Notify(fmt.Sprintf(format, args...))
	}
}
