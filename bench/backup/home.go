//go:build linux

package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	buildsPerJob  = 25
	filesPerBuild = 20
)

// home is a synthetic Jenkins home. A build has a log, an artifact of random bytes, and small XML.
type home struct {
	dir          string
	jobs, builds int
	// scale multiplies the sizes of the builds' files.
	scale float64
}

// openHome generates the home, unless an earlier run has left it in parent.
func openHome(parent string, files int, scale float64) (*home, error) {
	builds := max(1, files/filesPerBuild)
	h := &home{dir: filepath.Join(parent, fmt.Sprintf("home-%d-%g", files, scale)), jobs: max(1, builds/buildsPerJob), scale: scale}
	done := filepath.Join(h.dir, "generated")
	if _, err := os.Stat(done); err == nil {
		h.builds = builds
		return h, h.removeLaterBuilds()
	}
	if _, err := h.addBuilds(builds); err != nil {
		return nil, err
	}
	return h, os.WriteFile(done, nil, 0o644)
}

func (h *home) place(build int) (job, dir string, number int) {
	job, number = fmt.Sprintf("jobs/job-%d", build%h.jobs), build/h.jobs+1
	return job, fmt.Sprintf("%s/builds/%d", job, number), number
}

func (h *home) removeLaterBuilds() error {
	for build := h.builds; ; build++ {
		_, dir, _ := h.place(build)
		if _, err := os.Stat(filepath.Join(h.dir, dir)); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err := os.RemoveAll(filepath.Join(h.dir, dir)); err != nil {
			return err
		}
	}
}

// addBuilds returns the new builds' directories.
func (h *home) addBuilds(count int) (dirs []string, err error) {
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), h.jobs))
	for range count {
		build := h.builds
		_, dir, _ := h.place(build)
		h.builds, dirs = h.builds+1, append(dirs, dir)
		group.Go(func() error { return h.writeBuild(build) })
	}
	return dirs, group.Wait()
}

func (h *home) writeBuild(build int) error {
	job, dir, number := h.place(build)
	if err := os.MkdirAll(filepath.Join(h.dir, dir, "workflow"), 0o755); err != nil {
		return err
	}
	noise := rand.NewChaCha8(sha256.Sum256([]byte(dir)))
	c := content{rand.New(noise)}
	artifact := make([]byte, c.size(57_000*h.scale))
	_, _ = noise.Read(artifact)
	files := map[string][]byte{
		job + "/nextBuildNumber": fmt.Appendln(nil, number+1),
		dir + "/log":             c.log(c.size(100_000 * h.scale)),
		dir + "/artifact.jar":    artifact,
		dir + "/build.xml":       c.xml(c.size(6000 * h.scale)),
	}
	for node := range filesPerBuild - 3 {
		files[fmt.Sprintf("%s/workflow/%d.xml", dir, node+2)] = c.xml(c.size(1900 * h.scale))
	}
	if number == 1 {
		files[job+"/config.xml"] = c.xml(2000)
	}
	for name, content := range files {
		if err := h.write(name, content); err != nil {
			return err
		}
	}
	return nil
}

// write dates files a minute back, as those of a finished build are by the next backup.
func (h *home) write(name string, content []byte) error {
	path := filepath.Join(h.dir, name)
	if err := os.WriteFile(path, content, 0o644); err != nil {
		return err
	}
	return os.Chtimes(path, time.Time{}, time.Now().Add(-time.Minute))
}

// content makes up the files of one build.
type content struct{ random *rand.Rand }

func (c content) size(mean float64) int { return int(mean * (0.2 + 0.8*c.random.ExpFloat64())) }

func (c content) word() string {
	words := [...]string{"core", "api", "client", "server", "model", "parser", "cache", "auth", "queue", "report", "billing", "search", "index", "storage", "metrics", "config"}
	return words[c.random.IntN(len(words))]
}

func (c content) log(size int) (text []byte) {
	for at := time.Unix(1_700_000_000+c.random.Int64N(1e7), 0).UTC(); len(text) < size; at = at.Add(time.Duration(c.random.IntN(300)) * time.Millisecond) {
		text = at.AppendFormat(text, "[2006-01-02T15:04:05.000Z] ")
		switch c.random.IntN(4) {
		case 0:
			text = fmt.Appendf(text, "[INFO] Compiling %d source files to /home/jenkins/agent/workspace/%s/%s/target/classes\n", c.random.IntN(400), c.word(), c.word())
		case 1:
			text = fmt.Appendf(text, "[INFO] Tests run: %d, Failures: 0, Errors: 0, Time elapsed: %.3f s - in org.example.%s.%sTest\n", c.random.IntN(60), c.random.Float64(), c.word(), c.word())
		case 2:
			text = fmt.Appendf(text, "Downloaded from central: org/example/%s/%s/1.%d/%[2]s-1.%[3]d.jar (%d kB)\n", c.word(), c.word(), c.random.IntN(30), c.random.IntN(900))
		default:
			text = fmt.Appendf(text, "[Pipeline] sh\n+ make -C %s %s\n", c.word(), c.word())
		}
	}
	return text
}

func (c content) xml(size int) []byte {
	text := []byte("<?xml version='1.1' encoding='UTF-8'?>\n<Tag>\n")
	for len(text) < size {
		text = fmt.Appendf(text, `  <node class="org.jenkinsci.plugins.workflow.cps.nodes.StepAtomNode" plugin="workflow-cps">
    <parentIds><string>%d</string></parentIds>
    <descriptorId>org.jenkinsci.plugins.workflow.steps.%sStep</descriptorId>
    <actions><org.jenkinsci.plugins.workflow.actions.TimingAction><startTime>%d</startTime></org.jenkinsci.plugins.workflow.actions.TimingAction></actions>
  </node>
`, c.random.IntN(99), c.word(), 1_700_000_000_000+c.random.IntN(1e6))
	}
	return append(text, "</Tag>\n"...)
}
