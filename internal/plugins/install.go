package plugins

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Besides archives, these are the marks that Jenkins and the image's script leave. One that stays
// would disable a plugin, or let the script replace a locked release with the image's.
var pluginFile = regexp.MustCompile(`^(.+)\.(?:[hj]pi(?:\.(?:disabled|pinned|version_from_image|tmp))?|bak)$`)

// Install makes dir, a home's plugins folder, hold exactly the lock's plugins. Call Fetch first.
// Unchanged plugins and their unpacked folders are not touched. Jenkins must not be running.
func (in *Installer) Install(lock *Lock, dir string) error {
	if err := in.Add(lock, dir); err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); isLeftover(lock, path, entry.IsDir()) {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}

func isLeftover(lock *Lock, path string, isDir bool) bool {
	name := filepath.Base(path)
	if _, wanted := lock.Plugin(name); isDir && !wanted && isUnpacked(path) {
		return true
	}
	if match := pluginFile.FindStringSubmatch(name); match != nil {
		_, wanted := lock.Plugin(match[1])
		return !wanted || name != match[1]+".jpi"
	}
	return strings.HasPrefix(name, partialPrefix)
}

func isUnpacked(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "META-INF", "MANIFEST.MF"))
	return err == nil
}

// Add puts the lock's plugins into dir as NAME.jpi, and removes no others. Call Fetch first.
func (in *Installer) Add(lock *Lock, dir string) error {
	if err := os.MkdirAll(dir, 0o775); err != nil {
		return err
	}
	return in.place(lock, func(plugin Locked) string { return filepath.Join(dir, plugin.Name+".jpi") })
}

// place puts each plugin at its target, having first made sure that all are at hand.
func (in *Installer) place(lock *Lock, target func(Locked) string) error {
	image, err := in.image()
	if err != nil {
		return err
	}
	for _, plugin := range lock.Plugins {
		if image.holding(plugin) == "" && !in.cache.has(plugin.SHA256) {
			return fmt.Errorf("install %s: it is not in the cache", plugin)
		}
	}
	var group errgroup.Group
	group.SetLimit(4)
	for _, plugin := range lock.Plugins {
		group.Go(func() error {
			if err := in.placeOne(plugin, image.holding(plugin), target(plugin)); err != nil {
				return fmt.Errorf("install %s: %w", plugin, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (in *Installer) placeOne(plugin Locked, source, target string) error {
	if checksum, err := in.cache.sum(target); err == nil && checksum == plugin.SHA256 {
		return nil
	}
	// Jenkins unpacks again only if the archive's time differs, which two downloads need not.
	if unpacked := strings.TrimSuffix(target, ".jpi"); isUnpacked(unpacked) {
		if err := os.RemoveAll(unpacked); err != nil {
			return err
		}
	}
	// The image's files are copied, never linked: its script may write to the target.
	if source == "" {
		source = in.cache.path(plugin.SHA256)
		if os.MkdirAll(filepath.Dir(target), 0o775) == nil && os.Link(source, target) == nil {
			return nil
		}
	}
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	return writeFile(target, file)
}

// writeFile replaces a file in one step.
func writeFile(path string, content io.Reader) error {
	file, err := createPartial(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer discard(file)
	_, err = io.Copy(file, content)
	if err = errors.Join(err, file.Chmod(0o644), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// Missing returns the part of a lock that dir does not hold yet, to Fetch and Add.
func (in *Installer) Missing(lock *Lock, dir string) *Lock {
	missing := *lock
	missing.Plugins = slices.DeleteFunc(slices.Clone(lock.Plugins), func(plugin Locked) bool {
		checksum, _ := in.cache.sum(filepath.Join(dir, plugin.Name+".jpi"))
		return checksum == plugin.SHA256
	})
	return &missing
}

// Save writes the lock's text form to a file, in one step.
func (l *Lock) Save(path string) error { return writeFile(path, strings.NewReader(l.String())) }
