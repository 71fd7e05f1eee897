// Package machine finds what tests need outside the repository: tools, settings, a real Jenkins and
// outside data. What is absent skips the test, with the way to get it.
package machine

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// Repository returns the absolute path of a file in this repository.
func Repository(elements ...string) string {
	_, thisFile, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(thisFile), "..", "..", filepath.Join(elements...))
}

// Cache returns a path in the folder that holds installed tools and built images.
func Cache(elements ...string) string {
	root := cmp.Or(os.Getenv("MAJORDOMO_CACHE"), userFolder("XDG_CACHE_HOME", ".cache"))
	return filepath.Join(root, filepath.Join(elements...))
}

// userFolder follows the XDG rules on every system, as the Makefile does.
func userFolder(variable, fallback string) string {
	return filepath.Join(cmp.Or(os.Getenv(variable), filepath.Join(os.Getenv("HOME"), fallback)), "majordomo")
}

// FindTool returns the path of a program that `make tools` installed, or else of one on PATH.
func FindTool(name string) (string, error) {
	if path, err := exec.LookPath(Cache("bin", name)); err == nil {
		return path, nil
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("%s is not installed: run `make tools`", name)
	}
	return path, nil
}

// Tool is FindTool for a test, which it skips if the program is absent.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := FindTool(name)
	if err != nil {
		t.Skip(err)
	}
	return path
}

// Shared returns the path of outside test data, kept in a folder "shared" beside the repository.
func Shared(t testing.TB, elements ...string) string {
	t.Helper()
	path := Repository("..", "shared", filepath.Join(elements...))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("outside test data is absent: %v", err)
	}
	return path
}

// Setting returns an environment variable, or else its value in the settings file that the Makefile
// includes, so that plain `go test` finds what `make test` finds.
func Setting(name string) string {
	if value, set := os.LookupEnv(name); set {
		return value
	}
	settings, _ := os.ReadFile(filepath.Join(userFolder("XDG_CONFIG_HOME", ".config"), "test.mk")) // the file is optional
	line := regexp.MustCompile(`(?m)^export +` + regexp.QuoteMeta(name) + ` *\?=(.*)$`).FindSubmatch(settings)
	if line == nil {
		return ""
	}
	return strings.TrimSpace(string(line[1]))
}

// Require returns a Setting, and skips the test if it is empty.
func Require(t testing.TB, name string) string {
	t.Helper()
	value := Setting(name)
	if value == "" {
		t.Skipf("%s is not set: see docs/testing.md", name)
	}
	return value
}

// Java returns the java program of JAVA_HOME, or else the one on PATH.
func Java(t testing.TB) string {
	t.Helper()
	if home := Setting("JAVA_HOME"); home != "" {
		return filepath.Join(home, "bin", "java")
	}
	path, err := exec.LookPath("java")
	if err != nil {
		t.Skip("java is not installed: set JAVA_HOME to Java 21 or later")
	}
	return path
}
