//go:build linux

// Command backup times the snapshot store beside the Jenkins Operator's scripts and restic, on a
// synthetic home. It logs each run as it ends, and then prints Markdown tables.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"majordomo/test/upstreambackup"
)

const buildsPerBackup = 20

var (
	majordomo  = flag.String("majordomo", "majordomo", "the majordomo program")
	scripts    = flag.String("upstream", "", "the backup/pvc/bin folder of the Jenkins Operator")
	resticAt   = flag.String("restic", "", "the restic program")
	resticEnds = flag.Bool("restic-ends", false, "restic takes only the first and the last backup")
	files      = flag.Int("files", 100_000, "files in the home")
	scale      = flag.Float64("scale", 1, "size of the files, relative to 10 kB on average")
	oneCopy    = flag.Bool("one-copy", false, "delete each restored copy before the next is made, to save disk")
	runs       = flag.Int("runs", 3, "runs of the first backup")
	restores   = flag.Int("restores", 3, "runs of the restore")
	backups    = flag.Int("backups", 10, "backups in each store, the first included")
	parent     = flag.String("dir", "", "where to work (default: the temporary folder)")
	homes      = flag.String("homes", "", "a folder that keeps the generated home for later runs")
	asWriter   = flag.Bool("as-writer", false, "for the benchmark's own child process")
)

// contestant is a tool and its figures.
type contestant struct {
	tool
	store                  string
	first, later, restores []cost
	// removedBytes is the size of the whole copies that were counted and then deleted.
	firstBytes, allBytes, removedBytes int64
}

// field holds the contestants. A peer that was not given is nil.
type field struct{ commandLine, supervisor, upstream, restic *contestant }

// lineUp starts with another contestant in each round.
func (f field) lineUp(round int) []*contestant {
	all := slices.DeleteFunc([]*contestant{f.commandLine, f.upstream, f.supervisor, f.restic}, func(c *contestant) bool { return c == nil })
	return slices.Concat(all[round%len(all):], all[:round%len(all)])
}

func main() {
	flag.Parse()
	log.SetFlags(log.Ltime)
	if *asWriter {
		if err := serveAsWriter(flag.Arg(0), flag.Arg(1)); err != nil {
			log.Fatal(err)
		}
		return
	}
	if *runs < 1 || *backups < 2 {
		log.Fatal("-runs must be at least 1, and -backups at least 2")
	}
	work, err := os.MkdirTemp(*parent, "bench-backup")
	if err != nil {
		log.Fatal(err)
	}
	err = run(work)
	log.Print("deleting ", work)
	if err := cmp.Or(err, removeWork(work)); err != nil {
		log.Fatal(err)
	}
}

func run(work string) error {
	log.Print("preparing the home")
	h, err := openHome(cmp.Or(*homes, work), *files, *scale)
	if err != nil {
		return err
	}
	enter := func(t tool) *contestant { return &contestant{tool: t} }
	f := field{commandLine: enter(commandLine(*majordomo, h.dir)), supervisor: enter(supervised(h.dir))}
	if *scripts != "" {
		copied, err := upstreambackup.Copy(*scripts, work)
		if err != nil {
			return err
		}
		f.upstream = enter(upstream(copied, h.dir))
	}
	if *resticAt != "" {
		f.restic = enter(restic(*resticAt, h.dir))
	}
	if err := f.backUp(h, work); err != nil {
		return err
	}
	if err := f.restore(h, work); err != nil {
		return err
	}
	f.printFigures()
	fmt.Println()
	f.printTargets()
	return nil
}

// backUp lets the contestants take turns at each step, so that a busy spell slows them alike.
func (f field) backUp(h *home, work string) error {
	for round := range *runs {
		for _, c := range f.lineUp(round) {
			if err := c.firstBackup(h, work); err != nil {
				return err
			}
		}
	}
	for number := 2; number <= *backups; number++ {
		changed, err := h.addBuilds(buildsPerBackup)
		if err != nil {
			return err
		}
		for _, c := range f.lineUp(number) {
			if c == f.restic && *resticEnds && number < *backups {
				continue
			}
			if err := c.laterBackup(number, changed); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f field) restore(h *home, work string) error {
	source, err := readTree(h.dir, true)
	if err != nil {
		return err
	}
	for round := range *restores {
		for _, c := range f.lineUp(round) {
			if err := c.timeRestore(source, work); err != nil {
				return err
			}
		}
	}
	fmt.Printf("%d files and %d MB at the last backup.\n\n", source.files.Load(), source.bytes.Load()/1e6)
	return nil
}

func (c *contestant) record(costs *[]cost, step string, took cost) {
	*costs = append(*costs, took)
	log.Printf("%-12s %-20s %7.3f s wall %7.3f s CPU %4.0f MiB", step, c.name, took.Wall, took.CPU, took.MiB)
}

func (c *contestant) firstBackup(h *home, work string) (err error) {
	if err := os.RemoveAll(c.store); err != nil {
		return err
	}
	// A machine may drop what has not been read for a while, so each tool's input is read just before.
	if _, err := readTree(h.dir, false); err != nil {
		return err
	}
	if c.store, err = os.MkdirTemp(work, "store"); err != nil {
		return err
	}
	took, err := c.backup(c.store, 1, nil)
	if err != nil {
		return err
	}
	c.record(&c.first, "backup 1", took)
	c.firstBytes, err = bytesIn(c.store)
	c.allBytes = c.firstBytes
	return err
}

func (c *contestant) laterBackup(number int, changed []string) error {
	if c.wholeCopies {
		c.removedBytes = c.allBytes
		if err := cmp.Or(os.RemoveAll(c.store), os.Mkdir(c.store, 0o755)); err != nil {
			return err
		}
	}
	took, err := c.backup(c.store, number, changed)
	if err != nil {
		return err
	}
	c.record(&c.later, fmt.Sprint("backup ", number), took)
	bytes, err := bytesIn(c.store)
	c.allBytes = c.removedBytes + bytes
	return err
}

// inodeRest is how long ext4 without a journal is slow to reuse an inode that was freed.
const inodeRest = 61 * time.Second

func discardCopies(work string) error {
	copies, _ := filepath.Glob(filepath.Join(work, "restored*"))
	for _, restored := range copies {
		if err := removeHome(restored); err != nil {
			return err
		}
		syscall.Sync()
		time.Sleep(inodeRest)
	}
	return nil
}

func (c *contestant) timeRestore(source *tree, work string) error {
	if c.restore == nil {
		return nil
	}
	if *oneCopy {
		if err := discardCopies(work); err != nil {
			return err
		}
	}
	to, err := os.MkdirTemp(work, "restored")
	if err != nil {
		return err
	}
	if err := warm(c.store); err != nil {
		return err
	}
	took, err := c.restore(c.store, *backups, to)
	if err != nil {
		return err
	}
	c.record(&c.restores, "restore", took)
	restored, err := readTree(to, true)
	if err == nil && restored.digest.Load() != source.digest.Load() {
		return fmt.Errorf("%s restored another tree than it backed up", c.name)
	}
	return err
}
