//go:build linux

package soak

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

type tally struct {
	struck, missed, results map[string]int
	starts, ends            account
	losses                  []string
	recovery, outage        time.Duration
	logs                    int
}

type account struct{ all, owed, owedKept, kept int }

func (a *account) note(owed, kept bool) {
	a.all++
	if owed {
		a.owed++
	}
	if kept {
		a.kept++
	}
	if owed && kept {
		a.owedKept++
	}
}

func (a account) String() string {
	return fmt.Sprintf("%d\t%d\t%d\t%d", a.all, a.owed, a.owedKept, a.kept)
}

func (t *tally) noteFault(name string, struck bool) {
	if struck {
		t.struck[name]++
	} else {
		t.missed[name]++
	}
}

func (t *tally) noteResult(job, result string) { t.results[job+" "+result]++ }

// report also runs after a check has ended the test.
func (s *soak) report() {
	s.checkSecrets()
	verdict, subject, count := "passed", "the stand-in, not Jenkins", s.tally
	if s.t.Failed() {
		verdict = "FAILED"
		s.keepRemains()
	}
	if *useReal {
		subject = "a real Jenkins"
	}
	var text bytes.Buffer
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "Seed %d, %v of faults, %s: %s\n\nFault\tStruck\tFound no target\n", *seed, *duration, subject, verdict)
	for _, f := range faults {
		if count.struck[f.name]+count.missed[f.name] > 0 {
			fmt.Fprintf(table, "%s\t%d\t%d\n", f.name, count.struck[f.name], count.missed[f.name])
		}
	}
	fmt.Fprintf(table, "\nBuilds\tAll\tOwed\tOwed and kept\tKept\nstarted (the number)\t%v\nfinished (result and log)\t%v\n\n", count.starts, count.ends)
	for _, result := range slices.Sorted(maps.Keys(count.results)) {
		fmt.Fprintf(table, "%s\t%d\n", result, count.results[result])
	}
	fmt.Fprintf(table, "\nLongest outage\t%v\nReady after the last fault\t%v\nSearched for secrets\t%d containers' logs, %d notifications, all events and statuses\n",
		count.outage.Round(time.Second), count.recovery.Round(time.Second), count.logs, s.servers.notifications.Load())
	if len(count.losses) > 0 {
		fmt.Fprintf(table, "\nNot kept:\n%s\n", strings.Join(count.losses, "\n"))
	}
	s.check(table.Flush())
	s.t.Logf("\n%s", &text)
	s.evidence.add("report.txt", &text)
}

// keepRemains saves what ends with the cluster: its own logs, the jobs in the home, and the snapshots.
func (s *soak) keepRemains() {
	for _, name := range []string{"kubelet.log", "kube-apiserver.log", "containerd.log"} {
		if log, err := os.Open(filepath.Join("/var/log", name)); err == nil {
			s.evidence.add(name, log)
			log.Close()
		}
	}
	if err := os.CopyFS(filepath.Join(s.evidence.folder, "jobs"), os.DirFS(filepath.Join(homeOf(s.node.look().pod), "jobs"))); err != nil {
		s.t.Log("keeping the jobs:", err)
	}
	for _, name := range s.storedObjects() {
		if object, err := s.servers.objects.GetObject(bucket, name, nil); err == nil && !strings.Contains(name, "/blobs/") {
			path := filepath.Join("store", strings.TrimPrefix(name, s.Name+"/a/"))
			s.check(os.MkdirAll(filepath.Join(s.evidence.folder, filepath.Dir(path)), 0o700))
			s.evidence.add(path, object.Contents)
		}
	}
}
