//go:build linux

package soak

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// ledger is the record of all builds. It is read from the homes, so it also has the builds whose
// start or end no client lived to see.
type ledger struct {
	sync.Mutex
	timeline timeline
	builds   []*build
	// holders has the latest build of each number.
	holders map[buildID]*build
	endings []*ending
}

type buildID struct {
	job    string
	number int
}

func (id buildID) String() string { return fmt.Sprintf("%s #%d", id.job, id.number) }

type build struct {
	buildID
	mark    string
	started time.Time
	// absent is set once a restored home has lacked the build, and replaced once another has its number.
	absent, replaced bool
	// ending is the latest. A Pipeline that is restored from before its end ends again.
	ending *ending
	// settledIn is the pod in whose home there is nothing more to learn of it.
	settledIn string
}

type ending struct {
	*build
	// mark is empty if the build was restored from before it printed one, and did not resume.
	mark, result string
	at           time.Time
	// recorded is set once Jenkins has written the result to build.xml.
	recorded bool
}

func newLedger() *ledger { return &ledger{holders: map[buildID]*build{}} }

func (s *soak) observe(ctx context.Context) {
	for sleep(ctx, 200*time.Millisecond) {
		s.record()
	}
}

func (s *soak) record() {
	l := s.ledger
	l.Lock()
	defer l.Unlock()
	now := moment{sighting: s.node.look(), at: time.Now(), storeFails: s.servers.storeDown.Load()+s.servers.storeFull.Load() > 0}
	if last := len(l.timeline) - 1; last < 0 || l.timeline[last].sighting != now.sighting {
		s.evidence.write(journal, fmt.Sprintf("processes: %+v", now.sighting))
	}
	l.timeline = append(l.timeline, now)
	// Without a JVM, the home may be half restored or half removed.
	if now.jvm != 0 {
		for _, job := range jobs() {
			s.readBuilds(now.pod, job.name)
		}
	}
}

func (s *soak) readBuilds(pod, job string) {
	l, folder := s.ledger, filepath.Join(homeOf(pod), "jobs", job, "builds")
	entries, err := os.ReadDir(folder)
	if err != nil {
		return
	}
	present := map[buildID]bool{}
	for _, entry := range entries {
		if number, err := strconv.Atoi(entry.Name()); err == nil {
			id := buildID{job, number}
			present[id] = true
			if known := l.holders[id]; known == nil || known.absent || known.settledIn != pod {
				s.readBuild(id, pod, filepath.Join(folder, entry.Name()))
			}
		}
	}
	for id, known := range l.holders {
		if id.job == job && !present[id] && !known.absent {
			known.absent = true
			s.evidence.write(journal, fmt.Sprintf("%v is not in the home", id))
		}
	}
}

var (
	markLine   = regexp.MustCompile(`mark=([0-9a-f-]+)\r?\n`)
	resultLine = regexp.MustCompile(`Finished: ([A-Z_]+)\r?\n$`)
)

func captured(pattern *regexp.Regexp, text []byte) string {
	if match := pattern.FindSubmatch(text); match != nil {
		return string(match[1])
	}
	return ""
}

func (s *soak) readBuild(id buildID, pod, folder string) {
	l := s.ledger
	log, _ := os.ReadFile(filepath.Join(folder, "log")) // A build that has just begun has none.
	mark, result, known := captured(markLine, log), captured(resultLine, log), l.holders[id]
	if known == nil || known.absent || mark != "" && known.mark != "" && mark != known.mark {
		if known != nil {
			known.replaced = true
		}
		known = &build{buildID: id, started: time.Now()}
		l.builds, l.holders[id] = append(l.builds, known), known
		s.evidence.write(journal, fmt.Sprintf("%v started", id))
	}
	if mark != "" {
		known.mark = mark
	}
	info, err := os.Stat(filepath.Join(folder, "log"))
	if result == "" || err != nil {
		return
	}
	if known.ending == nil || known.ending.result != result || info.ModTime().After(known.ending.at) {
		known.ending = &ending{build: known, mark: mark, result: result, at: info.ModTime()}
		l.endings = append(l.endings, known.ending)
		s.evidence.write(journal, fmt.Sprintf("%v ended as %s", id, result))
	}
	record, _ := os.ReadFile(filepath.Join(folder, "build.xml")) // It comes after the log's last line.
	if text := string(record); strings.Contains(text, "<result>"+result) && !strings.Contains(text, "<completed>false") {
		known.ending.recorded, known.settledIn = true, pod
	}
}
