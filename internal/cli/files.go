package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"majordomo/internal/cli/command"
	"majordomo/internal/manifest"
)

// addFileFlag adds -f. Callers add the plain arguments to it, so that a shell's -f *.yaml works.
func addFileFlag(cmd *cobra.Command) *[]string {
	paths := cmd.Flags().StringArrayP("filename", "f", nil, "a YAML or JSON `FILE`, a folder of them, or - for standard input")
	_ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json")
	return paths
}

// examine runs work on each object in the files, on every core, and returns the results and the
// problems in the files' order.
func examine[T any](cmd *cobra.Command, paths []string, work func(*manifest.Document) (T, manifest.Problems)) ([]T, manifest.Problems, error) {
	if len(paths) == 0 {
		return nil, nil, command.Usagef("name what to read: -f FILE, -f FOLDER, or -f - for standard input")
	}
	defer debug.SetGCPercent(debug.SetGCPercent(300)) // nearly all that parsing allocates is garbage at once

	type finding struct {
		results  []T
		problems manifest.Problems
	}
	var findings []*finding
	var workers errgroup.Group
	workers.SetLimit(4 * runtime.GOMAXPROCS(0))
	for document, problem := range documentsIn(cmd, paths) {
		if cmd.Context().Err() != nil {
			break
		}
		f := &finding{}
		findings = append(findings, f)
		if problem != nil {
			f.problems = manifest.Problems{*problem}
			continue
		}
		workers.Go(func() error {
			result, problems := work(document)
			problems.Sort()
			*f = finding{[]T{result}, problems}
			return nil
		})
	}
	_ = workers.Wait()

	if len(findings) == 0 { // the command that should have filled a pipe has probably failed
		return nil, manifest.Problems{{File: strings.Join(paths, ", "), Message: "there is no Kubernetes object here; check the path, or the command that wrote it"}}, cmd.Context().Err()
	}
	var all finding
	for _, f := range findings {
		all.results, all.problems = append(all.results, f.results...), append(all.problems, f.problems...)
	}
	return all.results, all.problems, cmd.Context().Err()
}

type yielder = func(*manifest.Document, *manifest.Problem) bool

func documentsIn(cmd *cobra.Command, paths []string) iter.Seq2[*manifest.Document, *manifest.Problem] {
	return func(yield yielder) {
		for _, path := range paths {
			read := readFolder
			if info, err := os.Stat(path); err != nil || !info.IsDir() {
				read = readNamedFile
			}
			if !read(cmd, path, yield) {
				return
			}
		}
	}
}

// readFolder passes over YAML that is no Kubernetes object, and over hidden folders.
func readFolder(cmd *cobra.Command, folder string, yield yielder) bool {
	more := true
	root := folder + string(filepath.Separator) // so that the walk follows a link to a folder
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			more = yield(nil, unreadable(path, err))
		case entry.IsDir() && strings.HasPrefix(entry.Name(), ".") && path != root:
			return filepath.SkipDir
		case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))):
			more = readFile(cmd, path, func(document *manifest.Document, problem *manifest.Problem) bool {
				return problem == nil && !isObject(document) || yield(document, problem)
			})
		}
		if !more {
			return filepath.SkipAll
		}
		return nil
	})
	return more
}

func readNamedFile(cmd *cobra.Command, path string, yield yielder) bool {
	return readFile(cmd, path, func(document *manifest.Document, problem *manifest.Problem) bool {
		if problem == nil && !isObject(document) {
			problem = new(document.Problem("", "this is not a Kubernetes object; add apiVersion and kind, spelt just so, or render Helm values with helm template first"))
		}
		return yield(document, problem)
	})
}

func isObject(document *manifest.Document) bool {
	return document.APIVersion != "" || document.Kind != ""
}

func readFile(cmd *cobra.Command, path string, yield yielder) bool {
	file, err := command.Open(cmd, path)
	if err != nil {
		return yield(nil, unreadable(path, err))
	}
	defer func() { _ = file.Close() }()
	if path == "-" {
		path = "<stdin>"
	}
	for document, problem := range manifest.Documents(path, file) {
		if !yield(document, problem) {
			return false
		}
	}
	return true
}

func unreadable(path string, err error) *manifest.Problem {
	return &manifest.Problem{File: path, Message: fmt.Sprintf("%v; check the path", cmp.Or(errors.Unwrap(err), err))}
}

// refuse prints the problems that stop a command whose standard output is for other things.
func refuse(cmd *cobra.Command, problems manifest.Problems) error {
	if len(problems) > 0 {
		cmd.PrintErrln(problems.Error())
	}
	if problems.Err() != nil {
		return command.ErrFinding
	}
	return nil
}
