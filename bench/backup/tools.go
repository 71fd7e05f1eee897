//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"majordomo/test/upstreambackup"
)

// cost is what one run took.
type cost struct{ Wall, CPU, MiB float64 }

// tool backs up one home to a store of its own.
type tool struct {
	name string
	// backup gets the backup's number, from 1, and the directories of the new builds.
	backup  func(store string, number int, changed []string) (cost, error)
	restore func(store string, number int, to string) (cost, error)
	// wholeCopies says that each backup is a file that needs no other.
	wholeCopies bool
}

func cpuOf(usage *syscall.Rusage) float64 {
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

// measure first flushes the file system, so that no tool pays for the writes of the one before.
func measure(cmd *exec.Cmd) (cost, error) {
	syscall.Sync()
	start := time.Now()
	if output, err := cmd.CombinedOutput(); err != nil {
		return cost{}, fmt.Errorf("%s: %w: %s", cmd, err, output)
	}
	usage := cmd.ProcessState.SysUsage().(*syscall.Rusage)
	return cost{time.Since(start).Seconds(), cpuOf(usage), float64(usage.Maxrss) / 1024}, nil
}

func commandLine(program, home string) tool {
	return tool{
		name: "majordomo backup",
		backup: func(store string, _ int, _ []string) (cost, error) {
			return measure(exec.Command(program, "backup", "create", "--home", home, "--store", store))
		},
		restore: func(store string, _ int, to string) (cost, error) {
			return measure(exec.Command(program, "backup", "restore", "--home", to, "--store", store))
		},
	}
}

func upstream(scripts upstreambackup.Scripts, home string) tool {
	return tool{
		name: "Upstream's scripts", wholeCopies: true,
		backup: func(store string, number int, _ []string) (cost, error) {
			return measure(scripts.Command(context.Background(), "backup.sh", home, store, number))
		},
		restore: func(store string, number int, to string) (cost, error) {
			return measure(scripts.Command(context.Background(), "restore.sh", to, store, number))
		},
	}
}

func restic(program, home string) tool {
	command := func(store string, args ...string) *exec.Cmd {
		cmd := exec.Command(program, append(args, "--quiet", "--repo", store, "--cache-dir", store+"-cache")...)
		cmd.Dir, cmd.Env = home, append(os.Environ(), "RESTIC_PASSWORD=benchmark")
		return cmd
	}
	return tool{
		name: "restic",
		backup: func(store string, number int, _ []string) (cost, error) {
			if number == 1 {
				if output, err := command(store, "init").CombinedOutput(); err != nil {
					return cost{}, fmt.Errorf("restic init: %w: %s", err, output)
				}
			}
			return measure(command(store, "backup", "--no-scan", "jobs"))
		},
		restore: func(store string, _ int, to string) (cost, error) {
			return measure(command(store, "restore", "latest", "--target", to))
		},
	}
}
