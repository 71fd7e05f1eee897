// Package version says which release this is.
package version

// Version is set by the linker in release builds.
var Version = "dev"

// Image is the manager's image without its tag, and is set in the same way.
var Image = "localhost/majordomo/manager"
