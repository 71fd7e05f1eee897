// Package runlog keeps and prints what runs have to say.
package runlog

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// MaxOutput is how much of one run's output is kept.
const MaxOutput = 16 << 20

// Artifacts are the kept outputs of one kind's runs, in NAMESPACE/NAME/artifacts/JOB/stdout.
type Artifacts struct{ directory string }

// NewArtifacts returns the store of a kind under root.
func NewArtifacts(root string, kind schema.GroupVersionKind) Artifacts {
	return Artifacts{filepath.Join(root, kind.Group, kind.Version, kind.Kind)}
}

func (a Artifacts) of(resource types.NamespacedName) string {
	return filepath.Join(a.directory, resource.Namespace, resource.Name)
}

// Resources lists those that have artifacts.
func (a Artifacts) Resources(namespaced bool) (resources []types.NamespacedName) {
	pattern := "*/artifacts"
	if namespaced {
		pattern = "*/" + pattern
	}
	paths, _ := fs.Glob(os.DirFS(a.directory), pattern)
	for _, path := range paths {
		namespace, name := filepath.Split(filepath.Dir(path))
		resources = append(resources, types.NamespacedName{Namespace: namespace[:max(len(namespace)-1, 0)], Name: name})
	}
	return resources
}

// Remove deletes all that is kept for a resource.
func (a Artifacts) Remove(resource types.NamespacedName) error {
	err := os.RemoveAll(a.of(resource))
	if resource.Namespace != "" {
		_ = os.Remove(filepath.Dir(a.of(resource))) // if it was the namespace's last
	}
	return err
}

// An Output is the file of one run. A full disk costs the output, never the run: Close reports it.
type Output struct {
	directory string
	file      *os.File
	room      int
	err       error
}

// Create starts the output of a job, whose name is a number that grows with each run.
func (a Artifacts) Create(resource types.NamespacedName, job string) *Output {
	o := &Output{directory: filepath.Join(a.of(resource), "artifacts", job), room: MaxOutput}
	if o.err = os.MkdirAll(o.directory, 0o700); o.err == nil {
		o.file, o.err = os.OpenFile(filepath.Join(o.directory, "stdout"), os.O_CREATE|os.O_RDWR, 0o600)
	}
	return o
}

func (o *Output) Write(text []byte) (int, error) {
	if o.err == nil && o.room > 0 && len(text) > 0 {
		_, o.err = o.file.Write(text[:min(len(text), o.room)])
		if o.room -= len(text); o.room <= 0 && o.err == nil {
			_, o.err = o.file.WriteString("\n[The rest of this run's output was not kept.]\n")
		}
	}
	return len(text), nil
}

// Text reads what has been written.
func (o *Output) Text() io.Reader { return io.NewSectionReader(o.file, 0, 2*MaxOutput) }

// Close makes this run the latest, and keeps that many runs; 0 keeps all.
func (o *Output) Close(exitCode, keep int) error {
	if o.file == nil {
		return o.err
	}
	parent, job := filepath.Split(o.directory)
	latest := filepath.Join(parent, "latest")
	_ = os.Remove(latest)
	errs := []error{
		o.err, o.file.Close(), os.Symlink(job, latest),
		os.WriteFile(filepath.Join(o.directory, "rc"), []byte(strconv.Itoa(exitCode)), 0o600),
	}
	runs, _ := os.ReadDir(parent)
	runs = slices.DeleteFunc(runs, func(run fs.DirEntry) bool { return !run.IsDir() || run.Name() == job })
	for _, run := range runs[:max(len(runs)+1-cmp.Or(keep, len(runs)+1), 0)] {
		errs = append(errs, os.RemoveAll(filepath.Join(parent, run.Name())))
	}
	return errors.Join(errs...)
}
