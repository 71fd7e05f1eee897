package updatecenter

import (
	"errors"
	"os"
	"path/filepath"
)

// WriteDir writes the update centre for a core into a folder that any file server can serve,
// with its signing root as root.pem. The root is the one of UseAuthority, if that was called.
func (c *Center) WriteDir(dir, core string) error {
	write := func(name string, content []byte) error {
		path := filepath.Join(dir, name)
		return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644))
	}
	err := errors.Join(write("root.pem", RootPEM()),
		write("update-center.json", c.Metadata("update-center.json", core)),
		write("plugin-versions.json", c.Metadata("plugin-versions.json", "")))
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, versions := range c.releases {
		for version, e := range versions {
			content := e.content
			if e.file != "" && err == nil {
				content, err = os.ReadFile(e.file)
			}
			err = errors.Join(err, write(filepath.Join("download", "plugins", name, version, name+".hpi"), content))
		}
	}
	return err
}
