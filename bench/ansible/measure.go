package main

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"path/filepath"
	"time"

	"majordomo/bench/figure"
	"majordomo/test/ansible/rig"
)

const warmUpRuns = 3

// steady times reconciles that change nothing, one after another.
func (b *bench) steady(ctx context.Context, w workload, upstream bool) ([]float64, error) {
	t, err := b.startTrial(ctx, w, upstream)
	if err != nil {
		return nil, err
	}
	defer t.stop()
	count := *runs
	if !upstream {
		count *= 5
	}
	if err := t.create(ctx, "steady", 1, true); err != nil {
		return nil, err
	}
	if err := t.await(ctx, warmUpRuns, false); err != nil {
		return nil, err
	}
	start, cpu := time.Now(), t.cpu()
	err = t.await(ctx, count, false)
	each := func(total time.Duration) float64 { return total.Seconds() * 1000 / float64(count) }
	return []float64{each(t.cpu() - cpu), each(time.Since(start))}, err
}

// converge times the way from creating many resources to the success of the last.
func (b *bench) converge(ctx context.Context, w workload, upstream bool) ([]float64, error) {
	t, err := b.startTrial(ctx, w, upstream)
	if err != nil {
		return nil, err
	}
	defer t.stop()
	if err := t.create(ctx, "first", 1, false); err != nil {
		return nil, err
	}
	if err := t.await(ctx, 1, true); err != nil {
		return nil, err
	}
	done, peak := make(chan struct{}), make(chan float64)
	go func() {
		for highest := 0.0; ; {
			select {
			case <-done:
				peak <- highest
				return
			case <-time.After(100 * time.Millisecond):
				highest = max(highest, rig.Memory(rig.Tree(t.PID())))
			}
		}
	}()
	start, cpu := time.Now(), t.cpu()
	if err = t.create(ctx, "new", *resources, false); err == nil {
		err = t.await(ctx, *resources, true)
	}
	close(done)
	return []float64{time.Since(start).Seconds(), (t.cpu() - cpu).Seconds(), <-peak}, err
}

// soak follows the two lasting processes, and all the files, through many reconciles of ten resources.
// Their artifacts reach the cap after 200.
func (b *bench) soak(ctx context.Context, w workload) error {
	t, err := b.startTrial(ctx, w, false)
	if err != nil {
		return err
	}
	defer t.stop()
	if err := t.create(ctx, "soak", 10, true); err != nil {
		return err
	}
	const steps = 5
	var first, last []float64
	for step := 1; step <= steps; step++ {
		if err := t.await(ctx, *soakRuns/steps, false); err != nil {
			return err
		}
		if last = t.footprint(); step == 1 {
			first = last
		}
		log.Printf("%d reconciles: operator %.1f MiB, worker %.1f MiB, %.0f files, %.0f KiB", step**soakRuns/steps, last[0], last[1], last[2], last[3])
	}
	for i, what := range []string{"operator's memory", "worker's memory", "files", "bytes on disk"} {
		figure.Within(fmt.Sprintf("Ansible, %s after %d reconciles over that after %d", what, *soakRuns, *soakRuns/steps), "×", last[i]/first[i], flatTarget)
	}
	return nil
}

func (t *trial) footprint() []float64 {
	var files, size float64
	_ = filepath.WalkDir(t.Directory, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != filepath.Join(t.Directory, "log") { // the log is the container's output
			if info, err := entry.Info(); err == nil {
				files, size = files+1, size+float64(info.Size())
			}
		}
		return nil
	})
	tree := rig.Tree(t.PID())
	return []float64{rig.Resident(tree[0]), rig.Resident(tree[1]), files, size / 1024}
}
