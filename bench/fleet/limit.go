//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

// limitCPU holds a process to thousandths of a core, as a container's limit does. Call lift once it has ended.
func limitCPU(pid, millis int) (lift func(), err error) {
	root, file := "/sys/fs/cgroup/cpu", "cpu.cfs_quota_us"
	if _, err := os.Stat("/sys/fs/cgroup/cgroup.controllers"); err == nil {
		root, file = "/sys/fs/cgroup", "cpu.max"
	}
	group := filepath.Join(root, fmt.Sprint("majordomo-fleet-", pid))
	write := func(name string, value int) error {
		return os.WriteFile(filepath.Join(group, name), []byte(strconv.Itoa(value)), 0o600)
	}
	const period = 100_000 // microseconds, the kernel's default
	return func() { _ = os.Remove(group) }, errors.Join(os.Mkdir(group, 0o755), write(file, millis*period/1000), write("cgroup.procs", pid))
}
