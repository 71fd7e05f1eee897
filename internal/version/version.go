// Package version says which release this is.
package version

import "runtime/debug"

// Version is set by the linker in release builds.
var Version = "dev"

// Image is the manager's image without its tag, and is set in the same way.
var Image = "localhost/majordomo/manager"

// Commit names the source that this program was built from.
func Commit() string {
	if info, found := debug.ReadBuildInfo(); found {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return setting.Value
			}
		}
	}
	return "unknown"
}
