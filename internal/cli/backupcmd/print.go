package backupcmd

import (
	"fmt"
	"io"
	"sync"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"majordomo/internal/backup"
	"majordomo/internal/backup/control"
)

const maxListed = 10

func size(bytes int64) string { return humanize.Bytes(uint64(bytes)) }

func contents(files, bytes int64) string {
	if files == 1 {
		return "1 file, " + size(bytes)
	}
	return humanize.Comma(files) + " files, " + size(bytes)
}

func printCreated(out io.Writer, result backup.SnapshotResult) {
	snapshot := result.Snapshot
	if result.Unchanged {
		fmt.Fprintf(out, "Nothing has changed since snapshot %d (%s).\n", snapshot.ID, contents(snapshot.Files, snapshot.Bytes))
	} else {
		fmt.Fprintf(out, "Took snapshot %d (%s). The store grew by %s.\n", snapshot.ID, contents(snapshot.Files, snapshot.Bytes), size(result.StoredBytes))
	}
	printList(out, "The snapshot is partial. These could not be read, and keep their previous versions:", result.Unreadable)
	printList(out, "These jobs have left the home, but never had a config.xml, so the snapshot keeps them:", result.MissingJobs)
	if result.KeysSkipped {
		fmt.Fprintln(out, "Jenkins' key files were left out, since they are only stored encrypted. Pass --key-file to keep them.")
	}
}

func printRestored(out io.Writer, result backup.RestoreResult) {
	printList(out, "Passed over as damaged:", result.Damage)
	source := result.Archive
	if result.Snapshot != nil {
		source = fmt.Sprintf("snapshot %d of %s", result.Snapshot.ID, result.Snapshot.Time.Format(time.RFC3339))
	}
	fmt.Fprintf(out, "Restored %s (%s).\n", source, contents(result.Files, result.Bytes))
	printList(out, "These are newer in the home, and were kept. Pass --overwrite to replace them:", result.KeptNewer)
	if result.KeysSkipped {
		fmt.Fprintln(out, "Jenkins' key files were not restored: they need the key that the snapshot was taken with. Running Pipelines will not resume.")
	}
}

func printVerified(out io.Writer, result backup.VerifyResult) {
	damaged := result.Damaged()
	for _, snapshot := range damaged {
		fmt.Fprintf(out, "Snapshot %d: %s\n", snapshot.ID, snapshot.Damage)
	}
	fmt.Fprintf(out, "Read %s. Sound snapshots: %d of %d.\n", size(result.StoredBytes), len(result.Snapshots)-len(damaged), len(result.Snapshots))
	if result.Sealed > 0 {
		fmt.Fprintf(out, "Without their key, %d of %d segments were checked only as stored, not file by file.\n", result.Sealed, result.Segments)
	}
}

func printSnapshots(out io.Writer, snapshots []backup.Snapshot) {
	if len(snapshots) == 0 {
		fmt.Fprintln(out, "The store holds no snapshot.")
		return
	}
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "ID\tTIME\tFILES\tSIZE\tSTATE")
	for _, s := range snapshots {
		state := "complete"
		if s.Unreadable > 0 {
			state = "partial"
		}
		if s.Encrypted {
			state += ", encrypted"
		}
		if s.Damage != "" {
			fmt.Fprintf(table, "%d\t-\t-\t-\tdamaged\n", s.ID)
		} else {
			fmt.Fprintf(table, "%d\t%s\t%d\t%s\t%s\n", s.ID, s.Time.Format(time.RFC3339), s.Files, size(s.Bytes), state)
		}
	}
}

func printList(out io.Writer, heading string, items []string) {
	if len(items) > 0 {
		fmt.Fprintln(out, heading)
	}
	for _, item := range items[:min(len(items), maxListed)] {
		fmt.Fprintln(out, " ", item)
	}
	if len(items) > maxListed {
		fmt.Fprintf(out, "  and %d more (-o json lists all)\n", len(items)-maxListed)
	}
}

// showProgress keeps one line of a terminal up to date, until stop erases it.
func showProgress(terminal io.Writer, history control.History) (stop func()) {
	const eraseLine = "\r\x1b[K"
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for ticks := time.Tick(250 * time.Millisecond); ; {
			select {
			case <-done:
				fmt.Fprint(terminal, eraseLine)
				return
			case <-ticks:
				fmt.Fprint(terminal, eraseLine, describeProgress(history.Progress()))
			}
		}
	})
	return func() {
		close(done)
		running.Wait()
	}
}

func describeProgress(progress backup.Progress) string {
	switch {
	case progress.Waiting != "":
		return "Waiting for " + progress.Waiting
	case progress.TotalBytes > 0:
		return fmt.Sprintf("%s of %s (%d%%)", contents(progress.Files, progress.Bytes), size(progress.TotalBytes), 100*progress.Bytes/progress.TotalBytes)
	}
	return contents(progress.Files, progress.Bytes)
}
