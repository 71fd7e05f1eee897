//go:build linux

// Command plugins times `majordomo plugins lock` beside jenkins-plugin-cli, on one local update
// centre.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"majordomo/bench/figure"
	"majordomo/internal/plugins"
)

var (
	majordomo = flag.String("majordomo", "majordomo", "the majordomo program")
	peerJar   = flag.String("jenkins-plugin-cli", "", "the peer's jar")
	java      = flag.String("java", "java", "the java program")
	metadata  = flag.String("metadata", "", "a published update-center.json, gzipped")
	releases  = flag.Int("releases", 100_000, "releases in the full index")
	latency   = flag.Duration("latency", 0, "delay of each answer")
	runs      = flag.Int("runs", 3, "runs of each case, of which the median counts")
	writeOnly = flag.String("write-centre", "", "only write the update centre into this folder")
	embedded  = flag.String("resolve", "", "only resolve this list, with the library alone, as the supervisor does")
)

func main() {
	flag.Parse()
	run := compare
	if *writeOnly != "" {
		run = func() error { return writeCentre(*metadata, *writeOnly, *releases) }
	}
	if *embedded != "" {
		run = func() error { return resolve(*embedded, flag.Arg(0)) }
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func compare() error {
	if *peerJar == "" || *metadata == "" {
		return errors.New("-jenkins-plugin-cli and -metadata are required")
	}
	dir, err := os.MkdirTemp("", "bench-plugins")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	// A child's peak memory starts from its parent's, so the large work gets its own process.
	if output, err := exec.Command("/proc/self/exe", append(os.Args[1:], "-write-centre", dir)...).CombinedOutput(); err != nil {
		return fmt.Errorf("write the update centre: %w: %s", err, output)
	}
	core, err := os.ReadFile(filepath.Join(dir, "core.txt"))
	if err != nil {
		return err
	}
	files := http.FileServer(http.Dir(dir))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(*latency)
		files.ServeHTTP(w, r)
	}))
	defer server.Close()

	b := bench{dir, server.URL, string(core)}
	for _, size := range []string{"70", "300"} {
		for _, download := range []bool{false, true} {
			if err := errors.Join(b.row(size, "newest", download), b.row(size+"-pinned", "an older pin", download)); err != nil {
				return err
			}
		}
	}
	alone, err := b.measure([]string{"/proc/self/exe", "-resolve", filepath.Join(dir, "300-pinned.txt"), b.core}, false)
	if err == nil {
		figure.Within(fmt.Sprintf("The resolver's peak memory, %d releases", *releases), "MiB", float64(alone.peakMiB), 64)
	}
	return err
}

func resolve(list, core string) error {
	text, err := os.ReadFile(list)
	if err != nil {
		return err
	}
	wants, err := plugins.ParseWants(bytes.NewReader(text))
	if err != nil {
		return err
	}
	installer, err := plugins.New(plugins.Options{Getenv: os.Getenv, Core: core, CacheDir: os.Getenv("CACHE_DIR")})
	if err == nil {
		_, err = installer.Resolve(context.Background(), plugins.Request{Wants: wants, Latest: true})
	}
	return err
}

type bench struct{ dir, url, core string }

func (b bench) row(request, kind string, download bool) error {
	list, out := filepath.Join(b.dir, request+".txt"), filepath.Join(b.dir, "scratch", "out")
	ours := []string{*majordomo, "plugins", "lock", "--core", b.core, "-f", list}
	peer := []string{*java, "-jar", *peerJar, "--jenkins-version", b.core, "-f", list, "-d", out, "--list"}
	work, times := "Resolve", 10.0
	if download {
		ours, work, times = append(ours, "--download", out), "Resolve and download", 3
	} else {
		peer = append(peer, "--no-download")
	}
	var ourRuns, peerRuns []measurement
	for range *runs {
		ourRun, ourErr := b.measure(ours, download)
		peerRun, peerErr := b.measure(peer, download)
		if err := errors.Join(ourErr, peerErr); err != nil {
			return err
		}
		if !slices.Equal(ourRun.set, peerRun.set) {
			return fmt.Errorf("%s: the sets differ:\n%v\n%v", request, ourRun.set, peerRun.set)
		}
		ourRuns, peerRuns = append(ourRuns, ourRun), append(peerRuns, peerRun)
	}
	our, their := median(ourRuns), median(peerRuns)
	figure.Beside(fmt.Sprintf("%s %d plugins, %s", work, len(our.set), kind), "s", our.wall.Seconds(), "jenkins-plugin-cli", their.wall.Seconds(), times)
	fmt.Printf("  ours %s, theirs %s\n", our, their)
	return nil
}

type measurement struct {
	wall, cpu time.Duration
	peakMiB   int64
	set       []string
}

func (m measurement) String() string {
	return fmt.Sprintf("%.2f s (CPU %.2f s, %d MiB)", m.wall.Seconds(), m.cpu.Seconds(), m.peakMiB)
}

func median(all []measurement) measurement {
	slices.SortFunc(all, func(a, b measurement) int { return int(a.wall - b.wall) })
	return all[len(all)/2]
}

var releaseLine = regexp.MustCompile(`(?m)^([\w.-]+)[: ](\d\S*)$`)

// measure runs a tool with empty caches, and checks that it downloaded what it listed.
func (b bench) measure(args []string, download bool) (measurement, error) {
	scratch := filepath.Join(b.dir, "scratch")
	defer os.RemoveAll(scratch)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env = []string{
		"JENKINS_UC=" + b.url, "JENKINS_PLUGIN_INFO=" + b.url + "/plugin-versions.json", "JENKINS_UC_EXPERIMENTAL=" + b.url + "/experimental",
		"JENKINS_UC_DOWNLOAD=" + b.url + "/download", "JENKINS_UC_ROOT_CA=" + filepath.Join(b.dir, "root.pem"), "CACHE_DIR=" + filepath.Join(scratch, "cache"),
	}
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := os.MkdirAll(filepath.Join(scratch, "cache"), 0o755); err != nil {
		return measurement{}, err
	}
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return measurement{}, fmt.Errorf("%s: %w: %s", strings.Join(args, " "), err, &output)
	}
	state := cmd.ProcessState
	m := measurement{wall: time.Since(start), cpu: state.UserTime() + state.SystemTime(), peakMiB: state.SysUsage().(*syscall.Rusage).Maxrss >> 10}
	for _, match := range releaseLine.FindAllStringSubmatch(output.String(), -1) {
		m.set = append(m.set, match[1]+":"+match[2])
		if _, err := os.Stat(filepath.Join(scratch, "out", match[1]+".jpi")); download && err != nil {
			return m, err
		}
	}
	slices.Sort(m.set)
	m.set = slices.Compact(m.set)
	return m, nil
}
