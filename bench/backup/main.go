//go:build linux

// Command backup times the snapshot store beside the Jenkins Operator's scripts and restic, on a
// synthetic home, and prints a Markdown table.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"majordomo/test/upstreambackup"
)

const buildsPerBackup = 20

var (
	majordomo = flag.String("majordomo", "majordomo", "the majordomo program")
	scripts   = flag.String("upstream", "", "the backup/pvc/bin folder of the Jenkins Operator")
	resticAt  = flag.String("restic", "", "the restic program")
	files     = flag.Int("files", 100_000, "files in the home")
	scale     = flag.Float64("scale", 1, "size of the files, relative to 10 kB on average")
	runs      = flag.Int("runs", 3, "runs of the first backup and of the restore")
	backups   = flag.Int("backups", 10, "backups in each store, the first included")
	parent    = flag.String("dir", "", "where to work (default: the temporary folder)")
)

// contestant is a tool and its figures.
type contestant struct {
	tool
	store                  string
	first, later, restores []cost
	firstBytes, allBytes   int64
}

func main() {
	flag.Parse()
	work, err := os.MkdirTemp(*parent, "bench-backup")
	if err != nil {
		log.Fatal(err)
	}
	err = run(work)
	if os.RemoveAll(work); err != nil {
		log.Fatal(err)
	}
}

func run(work string) error {
	h, err := newHome(filepath.Join(work, "home"), *files, *scale)
	if err != nil {
		return err
	}
	count, bytes, err := sizeOf(h.dir)
	if err != nil {
		return err
	}
	tools := []tool{commandLine(*majordomo, h.dir)}
	if *scripts != "" {
		copied, err := upstreambackup.Copy(*scripts, work)
		if err != nil {
			return err
		}
		tools = append(tools, upstream(copied, h.dir))
	}
	if *resticAt != "" {
		tools = append(tools, restic(*resticAt, h.dir))
	}
	var field []*contestant
	for i, t := range append(tools, supervised(h.dir)) {
		field = append(field, &contestant{tool: t, store: filepath.Join(work, fmt.Sprint("store-", i))})
	}
	// Linux counts a parent's memory in its child's peak, so the writer in this process goes last.
	for _, group := range [][]*contestant{field[:len(tools)], field[len(tools):]} {
		if err := race(h, group, work); err != nil {
			return err
		}
	}
	fmt.Printf("%d files, %d MB.\n\n", count, bytes/1e6)
	printTable(field)
	return nil
}

// race lets the contestants take turns at each step, so that a busy spell slows them alike.
func race(h *home, field []*contestant, work string) error {
	for range *runs {
		for _, c := range field {
			if err := c.firstBackup(); err != nil {
				return err
			}
		}
	}
	for number := 2; number <= *backups; number++ {
		changed, err := h.addBuilds(buildsPerBackup)
		if err != nil {
			return err
		}
		for _, c := range field {
			if err := c.laterBackup(number, changed); err != nil {
				return err
			}
		}
	}
	for run := range *runs {
		for _, c := range field {
			if err := c.timeRestore(h, work, run == 0); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *contestant) firstBackup() error {
	if err := os.RemoveAll(c.store); err != nil {
		return err
	}
	if err := os.Mkdir(c.store, 0o755); err != nil {
		return err
	}
	took, err := c.backup(c.store, 1, nil)
	if c.first = append(c.first, took); err == nil {
		_, c.firstBytes, err = sizeOf(c.store)
	}
	return err
}

func (c *contestant) laterBackup(number int, changed []string) error {
	took, err := c.backup(c.store, number, changed)
	if c.later = append(c.later, took); err == nil {
		_, c.allBytes, err = sizeOf(c.store)
	}
	return err
}

// timeRestore leaves its copy in place: ext4 is slow to reuse inodes that were just freed.
func (c *contestant) timeRestore(h *home, work string, compare bool) error {
	if c.restore == nil {
		return nil
	}
	to, err := os.MkdirTemp(work, "restored")
	if err != nil {
		return err
	}
	took, err := c.restore(c.store, *backups, to)
	if c.restores = append(c.restores, took); err != nil || !compare {
		return err
	}
	// Upstream leaves out each job's config.xml.
	if output, err := exec.Command("diff", "-rq", "--exclude=config.xml", h.dir+"/jobs", to+"/jobs").CombinedOutput(); err != nil {
		return fmt.Errorf("%s restored another tree: %.500s", c.name, output)
	}
	return nil
}

func printTable(field []*contestant) {
	row := func(title string, cell func(*contestant) string) {
		cells := []string{title}
		for _, c := range field {
			cells = append(cells, cell(c))
		}
		fmt.Println("|", strings.Join(cells, " | "), "|")
	}
	row("", func(c *contestant) string { return c.name })
	row("---", func(*contestant) string { return "---" })
	row("First backup, wall / CPU s", func(c *contestant) string { return times(c.first) })
	row(fmt.Sprintf("After %d new builds, wall / CPU s", buildsPerBackup), func(c *contestant) string { return times(c.later) })
	row("Restore, wall / CPU s", func(c *contestant) string { return times(c.restores) })
	row(fmt.Sprintf("MB after 1 / %d backups", *backups), func(c *contestant) string { return fmt.Sprintf("%d / %d", c.firstBytes/1e6, c.allBytes/1e6) })
	row("Peak MiB, backup / restore", func(c *contestant) string { return peak(slices.Concat(c.first, c.later)) + " / " + peak(c.restores) })
}

func figures(costs []cost, of func(cost) float64) (sorted []float64) {
	for _, c := range costs {
		sorted = append(sorted, of(c))
	}
	slices.Sort(sorted)
	return sorted
}

// times gives medians.
func times(costs []cost) string {
	if len(costs) == 0 {
		return "-"
	}
	wall, cpu := figures(costs, func(c cost) float64 { return c.wall }), figures(costs, func(c cost) float64 { return c.cpu })
	return fmt.Sprintf("%.3g / %.3g", wall[len(wall)/2], cpu[len(cpu)/2])
}

func peak(costs []cost) string {
	if len(costs) == 0 {
		return "-"
	}
	return fmt.Sprintf("%.0f", slices.Max(figures(costs, func(c cost) float64 { return c.memoryMiB })))
}
