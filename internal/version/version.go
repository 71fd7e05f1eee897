// Package version says which release this is.
package version

// Version is set by the linker in release builds.
var Version = "dev"
