package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"majordomo/internal/cli/command"
	"majordomo/internal/manifest"
)

// fileFlag is -f. Plain arguments count too, so that a shell's -f *.yaml works.
type fileFlag []string

func addFileFlag(cmd *cobra.Command) *fileFlag {
	var paths []string
	cmd.Flags().StringArrayVarP(&paths, "filename", "f", nil, "a YAML or JSON `FILE`, a folder of them, or - for standard input")
	_ = cmd.MarkFlagFilename("filename", "yaml", "yml", "json")
	return (*fileFlag)(&paths)
}

// read calls each for the objects in the files, and returns all problems, file by file.
func (f *fileFlag) read(cmd *cobra.Command, args []string, each func(*manifest.Document) manifest.Problems) (manifest.Problems, error) {
	paths := slices.Concat(*f, args)
	if len(paths) == 0 {
		return nil, command.Usagef("name what to read: -f FILE, -f FOLDER, or -f - for standard input")
	}
	var problems manifest.Problems
	empty := true
	visit := func(document *manifest.Document) manifest.Problems {
		empty = false
		return each(document)
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			problems = append(problems, readFile(cmd, path, true, visit)...)
			continue
		}
		// The separator makes the walk follow a link to a folder.
		err := filepath.WalkDir(path+string(filepath.Separator), func(file string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return err
			case entry.IsDir() && strings.HasPrefix(entry.Name(), ".") && filepath.Clean(file) != filepath.Clean(path):
				return filepath.SkipDir
			case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(file))):
				problems = append(problems, readFile(cmd, file, false, visit)...)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	if empty && len(problems) == 0 { // the command that should have filled a pipe has probably failed
		problems = manifest.Problems{{File: strings.Join(paths, ", "), Message: "there is no Kubernetes object here; check the path, or the command that wrote it"}}
	}
	return problems, cmd.Context().Err()
}

// readFile insists that a file which the user named holds objects; a folder may hold other YAML too.
func readFile(cmd *cobra.Command, path string, named bool, visit func(*manifest.Document) manifest.Problems) manifest.Problems {
	file, err := command.Open(cmd, path)
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return manifest.Problems{{File: path, Message: fmt.Sprintf("%v; check the path", pathError.Err)}}
	}
	defer func() { _ = file.Close() }()
	if path == "-" {
		path = "<stdin>"
	}

	var problems manifest.Problems
	for document, problem := range manifest.Documents(path, file) {
		switch {
		case cmd.Context().Err() != nil:
			return nil
		case problem != nil:
			problems = append(problems, *problem)
		case document.APIVersion != "" || document.Kind != "":
			found := visit(document)
			found.Sort()
			problems = append(problems, found...)
		case named:
			problems = append(problems, document.Problem("", "this is not a Kubernetes object; add apiVersion and kind, spelt just so, or render Helm values with helm template first"))
		}
	}
	return problems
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
