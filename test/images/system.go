package images

import (
	"context"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"majordomo/internal/image"
)

// systemPrograms are what the launchers, the git plugin and simple builds run. Busybox supplies the
// rest of a usual system.
var systemPrograms = strings.Fields(`bash busybox git git-lfs ssh ssh-keygen tini
	cat cp date dirname env find grep head ls mkdir mv nohup realpath rm sed sleep sort touch tr xargs`)

var gitHelpers = []string{"git-remote-http", "git-sh-i18n", "git-sh-setup", "git-submodule"}

const lfsFilter = `[filter "lfs"]
	clean = git-lfs clean -- %f
	smudge = git-lfs smudge -- %f
	process = git-lfs filter-process
`

// systemFiles is a small Linux system made of this machine's programs, with the Java of javaHome.
func systemFiles(ctx context.Context, javaHome string) ([]image.File, error) {
	files := []image.File{
		{Path: "/tmp", Mode: 0o1777},
		{Path: "/usr/bin"}, {Path: "/usr/lib"},
		{Path: "/bin", Link: "usr/bin"}, {Path: "/lib", Link: "usr/lib"},
		{Path: "/lib64", Link: "usr/lib"}, {Path: "/usr/lib64", Link: "lib"},
		{Path: "/etc/ssl/certs/ca-certificates.crt", Content: image.PublicRoots()},
		{Path: "/usr/bin/sh", Link: "bash"},
	}
	for _, name := range systemPrograms {
		path, err := exec.LookPath(name)
		if err != nil {
			return nil, fmt.Errorf("the Jenkins image needs this machine's %s: run `make tools`", name)
		}
		files = append(files, image.File{Path: "/usr/bin/" + name, From: path})
	}
	git, err := gitFiles(ctx)
	if err != nil {
		return nil, err
	}
	java, err := javaFiles(javaHome)
	if err != nil {
		return nil, err
	}
	applets, err := busyboxApplets(ctx, slices.Concat(systemPrograms, []string{"sh"}))
	if err != nil {
		return nil, err
	}
	files = slices.Concat(files, git, java, applets)
	return append(files, sharedLibraries(ctx, files)...), nil
}

func busyboxApplets(ctx context.Context, except []string) ([]image.File, error) {
	names, err := exec.CommandContext(ctx, "busybox", "--list").Output()
	if err != nil {
		return nil, fmt.Errorf("listing busybox's programs: %w", err)
	}
	var links []image.File
	for name := range strings.FieldsSeq(string(names)) {
		if name != "busybox" && !slices.Contains(except, name) {
			links = append(links, image.File{Path: "/usr/bin/" + name, Link: "busybox"})
		}
	}
	return links, nil
}

func gitFiles(ctx context.Context) ([]image.File, error) {
	output, err := exec.CommandContext(ctx, "git", "--exec-path").Output()
	if err != nil {
		return nil, fmt.Errorf("finding git's helpers: %w", err)
	}
	folder := strings.TrimSpace(string(output))
	files := []image.File{
		{Path: "/usr/share/git-core/templates"},
		{Path: "/etc/gitconfig", Content: []byte(lfsFilter)},
		{Path: filepath.Join(folder, "git-remote-https"), Link: "git-remote-http"},
	}
	for _, name := range gitHelpers {
		files = append(files, image.File{Path: filepath.Join(folder, name), From: filepath.Join(folder, name)})
	}
	return files, nil
}

// javaFiles leaves out sources and modules for linking, a third of a JDK.
func javaFiles(home string) ([]image.File, error) {
	java, err := filepath.EvalSymlinks(filepath.Join(home, "bin", "java"))
	if err != nil {
		return nil, fmt.Errorf("JAVA_HOME must name Java 21 or later: %w", err)
	}
	home = filepath.Dir(filepath.Dir(java))
	var files []image.File
	for _, pattern := range []string{"release", "conf", "bin/*", "lib/*"} {
		paths, _ := filepath.Glob(filepath.Join(home, pattern)) // fails only for a bad pattern
		for _, path := range paths {
			if name := filepath.Base(path); name != "src.zip" && name != "ct.sym" {
				files = append(files, image.File{Path: imageJavaHome + strings.TrimPrefix(path, home), From: path})
			}
		}
	}
	// Jenkins does not start without a font configuration, but needs no fonts.
	return append(files, image.File{Path: imageJavaHome + "/lib/fontconfig.properties", Content: []byte("version=1\nsequence.allfonts=default\n")}), nil
}

var loadedLibrary = regexp.MustCompile(`(?m)(/\S+) \(0x`)

// sharedLibraries puts what the files load in /usr/lib, which every glibc searches. Of two libraries
// with one name, the first wins: the system's, over a copy that came with Java.
func sharedLibraries(ctx context.Context, files []image.File) []image.File {
	var programs []string
	packed := map[string]bool{"libjvm.so": true}
	for _, file := range files {
		if file.From != "" {
			packed[filepath.Base(file.From)] = true
			programs = append(programs, file.From)
		}
		if filepath.Base(file.From) == "server" {
			programs = append(programs, filepath.Join(file.From, "libjvm.so"))
		}
	}
	listing, _ := exec.CommandContext(ctx, "ldd", programs...).Output() // fails for each file that is no dynamic program
	libraries := map[string]string{}
	for _, match := range loadedLibrary.FindAllStringSubmatch(string(listing), -1) {
		if name := filepath.Base(match[1]); !packed[name] {
			packed[name], libraries[name] = true, match[1]
		}
	}
	var found []image.File
	for _, name := range slices.Sorted(maps.Keys(libraries)) {
		found = append(found, image.File{Path: "/usr/lib/" + name, From: libraries[name]})
	}
	return found
}
