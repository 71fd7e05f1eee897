package plugins

import (
	"bytes"
	"context"
	"crypto"
	_ "crypto/sha1" // only for JENKINS_UC_HASH_FUNCTION=SHA1.
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Fetch makes every release of the lock available to Install, checked against its checksum.
// It takes each from the image, CacheDir, Blobs or the update centre, in that order.
func (in *Installer) Fetch(ctx context.Context, lock *Lock) error {
	image, err := in.image()
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDownloads)
	var done atomic.Int64
	for _, plugin := range lock.Plugins {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			if image.holding(plugin) == "" {
				if err := in.fetchOne(ctx, plugin, lock.want(plugin.Name)); err != nil {
					return err
				}
				in.share(ctx, plugin)
			}
			if in.options.Progress != nil {
				in.options.Progress(int(done.Add(1)), len(lock.Plugins))
			}
			return nil
		})
	}
	return group.Wait()
}

func (in *Installer) fetchOne(ctx context.Context, plugin Locked, want Want) error {
	if in.fetchLocally(ctx, plugin) {
		return nil
	}
	own, err := in.endpoints.own(want)
	if err != nil {
		return err
	}
	locations := []string{own}
	if own == "" {
		locations = in.endpoints.archive(plugin.Name, plugin.Version, plugin.listedURL)
	}
	if len(locations) == 0 {
		locations = []string{officialCentre + "/download/plugins/" + archivePath(plugin.Name, plugin.Version)}
	}
	_, err = in.download(ctx, plugin.Name, locations, func(location, _, checksum string) error {
		if checksum != plugin.SHA256 {
			return refuse(BadChecksum, "%s has the SHA-256 %s, but %s must have %s: the file is damaged or was replaced; repair the mirror",
				location, checksum, plugin, plugin.SHA256)
		}
		return nil
	})
	return err
}

// fetchLocally reports whether the release is in the cache, after looking everywhere but the update centre.
func (in *Installer) fetchLocally(ctx context.Context, plugin Locked) bool {
	if in.cache.has(plugin.SHA256) {
		return true
	}
	if plugin.From == FromWAR && in.war.bundles(plugin.Name) {
		if release, err := in.war.extract(plugin.Name, in.cache); err == nil && release.checksum == plugin.SHA256 {
			return true
		}
	}
	if in.options.Blobs == nil {
		return false
	}
	blob, err := in.options.Blobs.Get(ctx, plugin.SHA256)
	if err == nil {
		defer blob.Close()
		_, err = in.cache.add(blob, func(_, checksum string) error {
			if checksum != plugin.SHA256 {
				return errors.New("its checksum is wrong")
			}
			return nil
		})
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		in.notify("cannot use the stored copy of %s: %v", plugin, err)
	}
	in.shared.Store(plugin.SHA256, err == nil)
	return err == nil
}

// share copies a cached release to Blobs, unless it is there.
func (in *Installer) share(ctx context.Context, plugin Locked) {
	if in.options.Blobs == nil || plugin.From == FromWAR {
		return
	}
	held, known := in.shared.Load(plugin.SHA256)
	if !known {
		blob, err := in.options.Blobs.Get(ctx, plugin.SHA256)
		held = err == nil && blob.Close() == nil
	}
	var err error
	if held != true {
		if err = in.put(ctx, plugin.SHA256); err != nil {
			in.notify("cannot store a copy of %s, so a new pod will download it again: %v", plugin, err)
		}
	}
	in.shared.Store(plugin.SHA256, err == nil)
}

func (in *Installer) put(ctx context.Context, checksum string) error {
	file, err := os.Open(in.cache.path(checksum))
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return in.options.Blobs.Put(ctx, checksum, file, info.Size())
}

// download caches the named plugin from the first location that has it, if check, when given, agrees.
func (in *Installer) download(ctx context.Context, name string, locations []string, check func(location, path, checksum string) error) (*Release, error) {
	var release *Release
	err := in.client.readFirst(ctx, locations, func(location string, content io.Reader, size int64) error {
		if size > maxArchiveBytes {
			return tooLarge("the archive", maxArchiveBytes)
		}
		_, err := in.cache.add(content, func(path, checksum string) (err error) {
			if check != nil {
				err = check(redact(location), path, checksum)
			}
			if err == nil {
				release, err = describe(path, checksum, name, redact(location))
			}
			return err
		})
		return err
	})
	if errors.Is(err, errTooLarge) {
		return nil, refuse(BadArchive, "plugin %s: %v", name, err)
	}
	if err != nil && !isRefusal(err) {
		return nil, fmt.Errorf("download plugin %s: %w", name, err)
	}
	return release, err
}

// ensureChecksum downloads a release that is listed without a SHA-256, checking it by the hash that is listed.
func (in *Installer) ensureChecksum(ctx context.Context, release *Release) error {
	if release.checksum != "" {
		return nil
	}
	function, listed := crypto.SHA512, release.SHA512
	if listed == "" && strings.EqualFold(strings.ReplaceAll(in.options.Getenv("JENKINS_UC_HASH_FUNCTION"), "-", ""), "SHA1") {
		function, listed = crypto.SHA1, release.SHA1
	}
	if listed == "" {
		return refuse(BadChecksum, "the update centre lists no SHA-256 for %s %s: set JENKINS_UC_HASH_FUNCTION=SHA1 if it lists that, or give the plugin a download URL",
			release.Name, release.Version)
	}
	_, err := in.download(ctx, release.Name, in.endpoints.archive(release.Name, release.Version, release.URL), func(location, path, checksum string) error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		digest := function.New()
		if _, err := io.Copy(digest, file); err != nil {
			return err
		}
		if !bytes.Equal(digest.Sum(nil), decodeBinary(listed)) {
			return refuse(BadChecksum, "%s does not have the %s that the update centre lists: repair the mirror", location, function)
		}
		release.checksum = checksum
		return nil
	})
	return err
}
