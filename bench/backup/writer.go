//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"majordomo/internal/backup"
	"majordomo/internal/backup/storekey"
)

// supervised keeps a writer open and tells it which builds ended, as a supervisor does. The writer
// has a process of its own, since Linux counts a parent's memory in the peak of each child.
func supervised(home string) tool {
	var child *exec.Cmd
	var hints io.WriteCloser
	var costs *json.Decoder
	start := func(store string) (err error) {
		if child != nil {
			if err := errors.Join(hints.Close(), child.Wait()); err != nil {
				return err
			}
		}
		child = exec.Command("/proc/self/exe", "-as-writer", home, store)
		child.Stderr = os.Stderr
		if hints, err = child.StdinPipe(); err != nil {
			return err
		}
		output, err := child.StdoutPipe()
		if costs = json.NewDecoder(output); err != nil {
			return err
		}
		return child.Start()
	}
	return tool{name: "Supervisor's writer", backup: func(store string, number int, changed []string) (took cost, err error) {
		if number == 1 {
			if err := start(store); err != nil {
				return took, err
			}
		}
		syscall.Sync()
		if err := json.NewEncoder(hints).Encode(changed); err != nil {
			return took, err
		}
		err = costs.Decode(&took)
		return took, err
	}}
}

// serveAsWriter takes a snapshot for each hint on standard input, and prints its cost.
func serveAsWriter(home, dir string) error {
	key, err := storekey.Generate()
	if err != nil {
		return err
	}
	store, err := backup.Open(backup.Options{Dir: dir, Key: key})
	if err != nil {
		return err
	}
	writer, err := store.Claim(context.Background(), "benchmark")
	if err != nil {
		return err
	}
	// All since the last answer counts, so that no garbage is collected for free in between.
	var before, after syscall.Rusage
	for hints := json.NewDecoder(os.Stdin); hints.More(); before = after {
		var changed []string
		if err := hints.Decode(&changed); err != nil {
			return err
		}
		start := time.Now()
		if _, err := writer.Snapshot(context.Background(), home, changed); err != nil {
			return fmt.Errorf("the supervisor's writer: %w", err)
		}
		wall := time.Since(start).Seconds()
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &after)
		if err := json.NewEncoder(os.Stdout).Encode(cost{wall, cpuOf(&after) - cpuOf(&before), float64(after.Maxrss) / 1024}); err != nil {
			return err
		}
	}
	return nil
}
