//go:build linux

package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"majordomo/bench/figure"
)

func printRow(cells ...string) { fmt.Println("|", strings.Join(cells, " | "), "|") }

func (f field) printFigures() {
	row := func(title string, cell func(*contestant) string) {
		cells := []string{title}
		for _, c := range f.lineUp(0) {
			cells = append(cells, cell(c))
		}
		printRow(cells...)
	}
	row("", func(c *contestant) string { return c.name })
	row("---", func(*contestant) string { return "---" })
	row("First backup, wall / CPU s", func(c *contestant) string { return times(c.first) })
	row(fmt.Sprintf("After %d new builds, wall / CPU s", buildsPerBackup), func(c *contestant) string { return times(c.later) })
	row("Restore, wall / CPU s", func(c *contestant) string { return times(c.restores) })
	row(fmt.Sprintf("MB after 1 / %d backups", *backups), func(c *contestant) string { return fmt.Sprintf("%d / %d", c.firstBytes/1e6, c.allBytes/1e6) })
	row("Peak MiB, backup / restore", func(c *contestant) string {
		if len(c.restores) == 0 {
			return fmt.Sprintf("%.0f / -", peak(c.first, c.later))
		}
		return fmt.Sprintf("%.0f / %.0f", peak(c.first, c.later), peak(c.restores))
	})
}

func (f field) printTargets() {
	fmt.Println(figure.Header)
	size := ", " + humanize.Comma(int64(*files)) + " files"
	if *scale != 1 {
		size += fmt.Sprintf(" of %g kB", 10**scale)
	}
	ours := f.commandLine
	if up := f.upstream; up != nil {
		const peer = "Jenkins Operator"
		figure.Beside("First backup"+size, "s", median(ours.first).Wall, peer, median(up.first).Wall, 1)
		figure.Beside("CPU of a later backup from the command line"+size, "s", median(ours.later).CPU, peer, median(up.later).CPU, 10)
		figure.Beside("CPU of a later backup by the supervisor's writer"+size, "s", median(f.supervisor.later).CPU, peer, median(up.later).CPU, 50)
		if *backups == 10 {
			figure.Beside("Space of ten backups"+size, "MB", float64(ours.allBytes)/1e6, peer, float64(up.allBytes)/1e6, 9)
		}
		if *restores > 0 {
			figure.Beside("Restore"+size, "s", median(ours.restores).Wall, peer, median(up.restores).Wall, 1.5)
		}
	}
	if f.restic != nil && *restores > 0 {
		figure.Beside("Restore"+size, "s", median(ours.restores).Wall, "restic", median(f.restic.restores).Wall, 3)
	}
	used := peak(ours.first, ours.later, ours.restores, f.supervisor.first, f.supervisor.later)
	figure.Within("Peak memory of backup and restore"+size, "MiB", used, 64*max(1, float64(*files)/100_000))
}

// median takes that of the wall times and that of the CPU times, each by itself.
func median(costs []cost) cost {
	var wall, cpu []float64
	for _, c := range costs {
		wall, cpu = append(wall, c.Wall), append(cpu, c.CPU)
	}
	middle := func(all []float64) float64 {
		slices.Sort(all)
		return (all[(len(all)-1)/2] + all[len(all)/2]) / 2
	}
	return cost{Wall: middle(wall), CPU: middle(cpu)}
}

func times(costs []cost) string {
	if len(costs) == 0 {
		return "-"
	}
	return fmt.Sprintf("%.3g / %.3g", median(costs).Wall, median(costs).CPU)
}

func peak(runs ...[]cost) (mib float64) {
	for _, c := range slices.Concat(runs...) {
		mib = max(mib, c.MiB)
	}
	return mib
}
