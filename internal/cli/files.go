package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"majordomo/internal/cli/command"
	"majordomo/internal/manifest"
)

// addFileFlag adds -f. Callers add the plain arguments to it, so that a shell's -f *.yaml works.
func addFileFlag(cmd *cobra.Command) *[]string {
	paths := cmd.Flags().StringArrayP("filename", "f", nil, "a YAML or JSON `FILE`, a folder of them, or - for standard input")
	_ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json")
	return paths
}

// A source is one part of a file, or the problem that hides the file.
type source struct {
	part    *manifest.Part
	problem *manifest.Problem
	// inFolder passes over YAML that is no Kubernetes object.
	inFolder bool
}

func (s source) size() int64 {
	if s.part == nil {
		return 0
	}
	return int64(s.part.Size())
}

func (s source) documents(yield func(*manifest.Document, *manifest.Problem) bool) {
	if s.problem != nil {
		yield(nil, s.problem)
		return
	}
	for document, problem := range s.part.Documents() {
		if problem == nil && document.APIVersion == "" && document.Kind == "" {
			if s.inFolder {
				continue
			}
			problem = new(document.Problem("", "this is not a Kubernetes object; add apiVersion and kind, spelt just so, or render Helm values with helm template first"))
		}
		if !yield(document, problem) {
			return
		}
	}
}

func sourcesIn(cmd *cobra.Command, paths []string) iter.Seq[source] {
	return func(yield func(source) bool) {
		for _, path := range paths {
			read := readFolder
			if info, err := os.Stat(path); err != nil || !info.IsDir() {
				read = readFile
			}
			if !read(cmd, path, yield) {
				return
			}
		}
	}
}

// readFolder passes over hidden folders.
func readFolder(cmd *cobra.Command, folder string, yield func(source) bool) bool {
	more := true
	root := folder + string(filepath.Separator) // so that the walk follows a link to a folder
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			more = yield(unreadable(path, err))
		case entry.IsDir() && strings.HasPrefix(entry.Name(), ".") && path != root:
			return filepath.SkipDir
		case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			more = readFile(cmd, path, func(found source) bool {
				found.inFolder = true
				return yield(found)
			})
		}
		if !more {
			return filepath.SkipAll
		}
		return nil
	})
	return more
}

func readFile(cmd *cobra.Command, path string, yield func(source) bool) bool {
	file, err := command.Open(cmd, path)
	if err != nil {
		return yield(unreadable(path, err))
	}
	defer func() { _ = file.Close() }()
	if path == "-" {
		path = "<stdin>"
	}
	parts, problem := manifest.Split(path, file)
	if problem != nil {
		return yield(source{problem: problem})
	}
	for part := range parts {
		if !yield(source{part: part}) {
			return false
		}
	}
	return true
}

func unreadable(path string, err error) source {
	return source{problem: &manifest.Problem{File: path, Message: fmt.Sprintf("%v; check the path", cmp.Or(errors.Unwrap(err), err))}}
}
