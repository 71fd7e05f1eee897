package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Tree returns a process and its descendants, parents first. It needs Linux.
func Tree(root int) []int {
	children := map[int][]int{}
	paths, _ := filepath.Glob("/proc/[0-9]*")
	for _, path := range paths {
		pid, _ := strconv.Atoi(filepath.Base(path))
		if fields := stat(pid); len(fields) > 1 {
			parent, _ := strconv.Atoi(fields[1])
			children[parent] = append(children[parent], pid)
		}
	}
	tree := []int{root}
	for i := 0; i < len(tree); i++ {
		tree = append(tree, children[tree[i]]...)
	}
	return tree
}

// Alive reports whether a process exists and has not ended.
func Alive(pid int) bool {
	fields := stat(pid)
	return len(fields) > 0 && fields[0] != "Z"
}

// stat returns the fields that follow the process's name.
func stat(pid int) []string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return strings.Fields(string(text[strings.LastIndexByte(string(text), ')')+1:]))
}

// CPU returns the user and system time of processes, with that of the children they have waited for.
func CPU(pids []int) (total time.Duration) {
	const tick = 10 * time.Millisecond
	for _, pid := range pids {
		if fields := stat(pid); len(fields) > 15 {
			for _, field := range fields[11:15] {
				ticks, _ := strconv.Atoi(field)
				total += time.Duration(ticks) * tick
			}
		}
	}
	return total
}

// Memory returns the proportional set size of processes in MiB, which counts a shared page once.
func Memory(pids []int) (total float64) {
	for _, pid := range pids {
		total += mebibytes(pid, "Pss")
	}
	return total
}

// Resident returns the resident set size of a process in MiB.
func Resident(pid int) float64 { return mebibytes(pid, "Rss") }

func mebibytes(pid int, measure string) (size float64) {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
	_, rest, _ := strings.Cut(string(text), "\n"+measure+":")
	_, _ = fmt.Sscan(rest, &size)
	return size / 1024
}
