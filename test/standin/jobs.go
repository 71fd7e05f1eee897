package main

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const success, failure = "SUCCESS", "FAILURE"

// A job is kept where Jenkins keeps it: jobs/NAME/{config.xml,nextBuildNumber,builds/N/{build.xml,log}}.
type job struct {
	XMLName  xml.Name
	Node     string   `xml:"assignedNode"`
	Commands []string `xml:"builders>hudson.tasks.Shell>command"`

	name   string
	next   int
	builds map[int]*build
}

// A build has no Number while it is queued.
type build struct {
	Number   int    `json:"number" xml:"-"`
	Result   string `json:"result" xml:"result"`
	Building bool   `json:"building" xml:"-"`

	job   *job
	abort context.CancelFunc
}

func (b *build) folder() string {
	return filepath.Join(b.job.folder(), "builds", strconv.Itoa(b.Number))
}

func (o *job) folder() string { return filepath.Join("jobs", o.name) }
func (o *job) last() *build   { return o.builds[o.next-1] }

// isPipeline tells a job that needs no executor to start.
func (o *job) isPipeline() bool { return o.XMLName.Local == "flow-definition" }

// Jenkins writes XML 1.1, which encoding/xml refuses to read.
var xmlDeclaration = regexp.MustCompile(`<\?xml.*?\?>`)

func (j *jenkins) loadJobs() error {
	configs, _ := filepath.Glob(filepath.Join(j.home, "jobs", "*", "config.xml")) // fails only for a bad pattern
	for _, config := range configs {
		if err := j.loadJob(filepath.Base(filepath.Dir(config))); err != nil {
			return err
		}
	}
	return nil
}

func (j *jenkins) loadJob(name string) error {
	loaded := j.jobs[name]
	if loaded == nil {
		loaded = &job{name: name, builds: map[int]*build{}}
		next, _ := strconv.Atoi(strings.TrimSpace(j.read(loaded.folder(), "nextBuildNumber")))
		loaded.next = max(next, 1)
		for number := 1; number < loaded.next; number++ {
			past := &build{Number: number, job: loaded}
			if xml.Unmarshal([]byte(j.read(past.folder(), "build.xml")), past) == nil {
				loaded.builds[number] = past
			}
		}
	}
	loaded.Node, loaded.Commands = "", nil
	if err := xml.Unmarshal([]byte(xmlDeclaration.ReplaceAllString(j.read(loaded.folder(), "config.xml"), "")), loaded); err != nil {
		return fmt.Errorf("job %s: %w", name, err)
	}
	j.jobs[name] = loaded
	return nil
}

func (j *jenkins) saveJob(name, config string) error {
	folder := filepath.Join("jobs", name)
	defer j.note(folder)
	return errors.Join(j.write(folder, "config.xml", config), j.loadJob(name))
}

func (j *jenkins) deleteJob(name string) error {
	folder := j.jobs[name].folder()
	delete(j.jobs, name)
	defer j.note(folder)
	return os.RemoveAll(filepath.Join(j.home, folder))
}

// enqueue returns the queue item's id. Items stay listed, as a build, after they have left.
func (j *jenkins) enqueue(wanted *job) int {
	j.queue = append(j.queue, &build{job: wanted})
	j.startBuilds()
	return len(j.queue)
}

func (j *jenkins) isQueued(name string) bool {
	return slices.ContainsFunc(j.queue, func(b *build) bool { return b.Number == 0 && b.job == j.jobs[name] })
}

func (j *jenkins) running() []*build {
	return slices.DeleteFunc(slices.Clone(j.queue), func(b *build) bool { return !b.Building })
}

// startBuilds leaves in the queue what does not name the built-in node, since no agent ever connects.
func (j *jenkins) startBuilds() {
	for _, waiting := range j.queue {
		placed := waiting.job.isPipeline() || waiting.job.Node == "built-in" && len(j.running()) < j.executors
		if j.open && !j.quiet && placed && waiting.Number == 0 && j.jobs[waiting.job.name] == waiting.job {
			j.start(waiting)
		}
	}
}

func (j *jenkins) start(b *build) {
	b.Number, b.Building = b.job.next, true
	b.job.builds[b.Number] = b
	b.job.next++
	logIfFailed(j.writeNextNumber(b.job))
	logIfFailed(j.write(b.folder(), "log", notice+" It runs only the shell steps of freestyle jobs.\n"))
	j.note(b.folder())

	var ctx context.Context
	ctx, b.abort = context.WithCancel(context.Background())
	steps := exec.CommandContext(ctx, "sh", "-ec", strings.Join(b.job.Commands, "\n"))
	go func() {
		output, err := steps.CombinedOutput()
		j.Lock()
		defer j.Unlock()
		j.finish(b, string(output), err)
		j.startBuilds()
	}()
}

func (j *jenkins) finish(b *build, output string, err error) {
	b.abort()
	b.Building, b.Result = false, success
	if err != nil {
		b.Result = failure
	}
	logIfFailed(j.write(b.folder(), "log", j.console(b)+output+"Finished: "+b.Result+"\n"))
	j.record(b)
}

// record tries again on a full disk, as the bridge makes Jenkins do.
func (j *jenkins) record(b *build) {
	err := errors.Join(j.writeNextNumber(b.job), j.write(b.folder(), "build.xml", "<build><result>"+b.Result+"</result></build>\n"))
	if logIfFailed(err); errors.Is(err, syscall.ENOSPC) {
		time.AfterFunc(time.Second, func() {
			j.Lock()
			defer j.Unlock()
			j.record(b)
		})
	}
	j.note(b.folder())
}

// writeNextNumber leaves no empty file for a kill or a snapshot to find.
func (j *jenkins) writeNextNumber(of *job) error {
	if err := j.write(".", "nextBuildNumber.tmp", fmt.Sprintln(of.next)); err != nil {
		return err
	}
	return os.Rename(filepath.Join(j.home, "nextBuildNumber.tmp"), filepath.Join(j.home, of.folder(), "nextBuildNumber"))
}

func (j *jenkins) abortBuilds() {
	for _, running := range j.running() {
		j.finish(running, "", context.Canceled)
	}
}

func (j *jenkins) console(b *build) string { return j.read(b.folder(), "log") }

// read returns nothing for a file that is absent.
func (j *jenkins) read(folder, name string) string {
	text, _ := os.ReadFile(filepath.Join(j.home, folder, name))
	return string(text)
}

func (j *jenkins) write(folder, name, text string) error {
	folder = filepath.Join(j.home, folder)
	return errors.Join(os.MkdirAll(folder, 0o755), os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644))
}

func logIfFailed(err error) {
	if err != nil {
		log.Print(err)
	}
}
