//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"
)

const (
	buildsPerJob  = 25
	filesPerBuild = 20
)

// home is a synthetic Jenkins home. A build has a log, an artifact of random bytes, and small XML.
type home struct {
	dir  string
	jobs int
	// scale multiplies the sizes of logs and artifacts.
	scale  float64
	builds int
	random *rand.Rand
	noise  *rand.ChaCha8
}

func newHome(dir string, files int, scale float64) (*home, error) {
	noise := rand.NewChaCha8([32]byte{})
	h := &home{dir: dir, jobs: max(1, files/filesPerBuild/buildsPerJob), scale: scale, noise: noise, random: rand.New(noise)}
	_, err := h.addBuilds(files / filesPerBuild)
	return h, err
}

// addBuilds returns the new builds' directories.
func (h *home) addBuilds(count int) (dirs []string, err error) {
	for range count {
		job, number := fmt.Sprintf("jobs/job-%d", h.builds%h.jobs), h.builds/h.jobs+1
		dir := fmt.Sprintf("%s/builds/%d", job, number)
		h.builds++
		if err := os.MkdirAll(filepath.Join(h.dir, dir, "workflow"), 0o755); err != nil {
			return nil, err
		}
		artifact := make([]byte, h.size(57_000*h.scale))
		_, _ = h.noise.Read(artifact)
		files := map[string][]byte{
			job + "/nextBuildNumber": fmt.Appendln(nil, number+1),
			dir + "/log":             h.log(h.size(100_000 * h.scale)),
			dir + "/artifact.jar":    artifact,
			dir + "/build.xml":       h.xml(h.size(6000 * h.scale)),
		}
		for node := range filesPerBuild - 3 {
			files[fmt.Sprintf("%s/workflow/%d.xml", dir, node+2)] = h.xml(h.size(1900 * h.scale))
		}
		if number == 1 {
			files[job+"/config.xml"] = h.xml(2000)
		}
		for name, content := range files {
			if err := h.write(name, content); err != nil {
				return nil, err
			}
		}
		dirs = append(dirs, dir)
	}
	return dirs, nil
}

// write dates files a minute back, as those of a finished build are by the next backup.
func (h *home) write(name string, content []byte) error {
	path := filepath.Join(h.dir, name)
	if err := os.WriteFile(path, content, 0o644); err != nil {
		return err
	}
	return os.Chtimes(path, time.Time{}, time.Now().Add(-time.Minute))
}

func (h *home) size(mean float64) int { return int(mean * (0.2 + 0.8*h.random.ExpFloat64())) }

func (h *home) word() string {
	words := [...]string{"core", "api", "client", "server", "model", "parser", "cache", "auth", "queue", "report", "billing", "search", "index", "storage", "metrics", "config"}
	return words[h.random.IntN(len(words))]
}

func (h *home) log(size int) (text []byte) {
	for at := time.Unix(1_700_000_000+h.random.Int64N(1e7), 0).UTC(); len(text) < size; at = at.Add(time.Duration(h.random.IntN(300)) * time.Millisecond) {
		text = at.AppendFormat(text, "[2006-01-02T15:04:05.000Z] ")
		switch h.random.IntN(4) {
		case 0:
			text = fmt.Appendf(text, "[INFO] Compiling %d source files to /home/jenkins/agent/workspace/%s/%s/target/classes\n", h.random.IntN(400), h.word(), h.word())
		case 1:
			text = fmt.Appendf(text, "[INFO] Tests run: %d, Failures: 0, Errors: 0, Time elapsed: %.3f s - in org.example.%s.%sTest\n", h.random.IntN(60), h.random.Float64(), h.word(), h.word())
		case 2:
			text = fmt.Appendf(text, "Downloaded from central: org/example/%s/%s/1.%d/%[2]s-1.%[3]d.jar (%d kB)\n", h.word(), h.word(), h.random.IntN(30), h.random.IntN(900))
		default:
			text = fmt.Appendf(text, "[Pipeline] sh\n+ make -C %s %s\n", h.word(), h.word())
		}
	}
	return text
}

func (h *home) xml(size int) []byte {
	text := []byte("<?xml version='1.1' encoding='UTF-8'?>\n<Tag>\n")
	for len(text) < size {
		text = fmt.Appendf(text, `  <node class="org.jenkinsci.plugins.workflow.cps.nodes.StepAtomNode" plugin="workflow-cps">
    <parentIds><string>%d</string></parentIds>
    <descriptorId>org.jenkinsci.plugins.workflow.steps.%sStep</descriptorId>
    <actions><org.jenkinsci.plugins.workflow.actions.TimingAction><startTime>%d</startTime></org.jenkinsci.plugins.workflow.actions.TimingAction></actions>
  </node>
`, h.random.IntN(99), h.word(), 1_700_000_000_000+h.random.IntN(1e6))
	}
	return append(text, "</Tag>\n"...)
}
