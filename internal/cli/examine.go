package cli

import (
	"context"
	"fmt"
	"iter"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/spf13/cobra"
	"golang.org/x/sync/semaphore"

	"majordomo/internal/cli/command"
	"majordomo/internal/manifest"
)

// maxProblems keeps a file of nothing but mistakes from filling the memory with their messages.
const maxProblems = 50_000

// An examiner makes a result of one object. It is called from several goroutines.
type examiner[T any] func(*manifest.Document) (T, manifest.Problems)

// A finding is what an examiner made of some objects, in their order.
type finding[T any] struct {
	results  []T
	problems manifest.Problems
}

// examine runs work on each object in the files.
func examine[T any](cmd *cobra.Command, paths []string, work examiner[T]) ([]T, manifest.Problems, error) {
	return work.onFiles(cmd, paths, sourcesIn(cmd, paths))
}

// onFiles is examine for a caller that has read the paths itself.
func (work examiner[T]) onFiles(cmd *cobra.Command, paths []string, sources iter.Seq[source]) ([]T, manifest.Problems, error) {
	if len(paths) == 0 {
		return nil, nil, command.Usagef("name what to read: -f FILE, -f FOLDER, or -f - for standard input")
	}
	all := work.onAll(cmd.Context(), sources)
	if len(all.results)+len(all.problems) == 0 { // the command that should have filled a pipe has probably failed
		all.problems = manifest.Problems{{File: strings.Join(paths, ", "), Message: "there is no Kubernetes object here; check the path, or the command that wrote it"}}
	}
	return all.results, all.problems, cmd.Context().Err()
}

// onAll parses and examines on every core.
func (work examiner[T]) onAll(ctx context.Context, sources iter.Seq[source]) (all finding[T]) {
	defer debug.SetGCPercent(debug.SetGCPercent(300)) // nearly all that parsing allocates is garbage at once
	var findings []*finding[T]
	var problems atomic.Int64
	var workers sync.WaitGroup
	jobs := make(chan func(), 256)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for job := range jobs {
				job()
			}
		})
	}
	// A parsed text is many times as large, so large ones take turns.
	inHand := semaphore.NewWeighted(manifest.MaxDocumentSize)
	for next := range sources {
		weight := min(next.size(), manifest.MaxDocumentSize)
		if inHand.Acquire(ctx, weight) != nil || problems.Load() > maxProblems {
			break
		}
		found := new(finding[T])
		findings = append(findings, found)
		jobs <- func() {
			defer inHand.Release(weight)
			if problems.Load() <= maxProblems {
				*found = work.on(next)
				problems.Add(int64(len(found.problems)))
			}
		}
	}
	close(jobs)
	workers.Wait()

	for _, found := range findings {
		all.results, all.problems = append(all.results, found.results...), append(all.problems, found.problems...)
	}
	if len(all.problems) > maxProblems {
		all.problems = append(all.problems[:maxProblems], manifest.Problem{
			File: all.problems[maxProblems].File, Message: fmt.Sprintf("checking stopped after %d problems; fix those first", maxProblems),
		})
	}
	return all
}

func (work examiner[T]) on(from source) (found finding[T]) {
	for document, problem := range from.documents {
		if problem != nil {
			found.problems = append(found.problems, *problem)
		} else {
			result, problems := work(document)
			problems.Sort()
			found.results, found.problems = append(found.results, result), append(found.problems, problems...)
		}
		if len(found.problems) > maxProblems {
			break
		}
	}
	return found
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
