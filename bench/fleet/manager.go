//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	metricsAddress = "127.0.0.1:8383" // the Jenkins Operator takes no other port
	profileAddress = "127.0.0.1:8384"
)

type subject struct {
	name, program string
	flags         []string
	// millis is its CPU limit, in thousandths of a core.
	millis int
}

// manager is a subject's process.
type manager struct {
	subject
	dir     string
	process *exec.Cmd
	started time.Time
	lift    func()
}

// start replaces the process, if there is one.
func (m *manager) start() error {
	m.stop()
	log, err := os.Create(filepath.Join(m.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	m.process = exec.Command(m.program, append(m.flags, "--leader-elect=false", "--health-probe-bind-address=0")...)
	m.process.Env = []string{"WATCH_NAMESPACE=" + namespace, "KUBECONFIG=" + filepath.Join(m.dir, "kubeconfig")}
	m.process.Stderr, m.started = log, time.Now()
	if err := m.process.Start(); err != nil {
		return err
	}
	m.lift, err = limitCPU(m.process.Process.Pid, m.millis)
	return err
}

func (m *manager) stop() {
	if m.process != nil && m.process.Process != nil {
		_ = m.process.Process.Kill()
		_ = m.process.Wait()
		m.lift()
	}
}

func (m *manager) lastWords() []byte {
	log, _ := os.ReadFile(filepath.Join(m.dir, "log"))
	return log[max(0, len(log)-3000):]
}

// usage is what a manager has used since its start.
type usage struct {
	seconds, cpu     float64
	peak, anonymous  uint64
	requests, writes float64
	// cpuOnceRead counts from the start, and includes the cost of this reading.
	cpuOnceRead float64
}

func (u usage) String() string {
	return fmt.Sprintf("%.1f s, CPU %.2f s, peak %d MiB, %d MiB not of files, %.0f requests, %.0f writes", u.seconds, u.cpu, u.peak>>20, u.anonymous>>20, u.requests, u.writes)
}

// usage gives the counts since an earlier reading, and the memory as it is.
func (m *manager) usage(since usage) (usage, error) {
	process, err := procfs.NewProc(m.process.Process.Pid)
	if err != nil {
		return usage{}, err
	}
	seconds := time.Since(m.started).Seconds()
	before, err := process.Stat()
	if err != nil {
		return usage{}, err
	}
	metrics, err := get(metricsAddress + "/metrics")
	if err != nil {
		return usage{}, err
	}
	after, err := process.Stat()
	if err != nil {
		return usage{}, err
	}
	status, err := process.NewStatus()
	requests := sum(metrics, "rest_client_requests_total", "")
	return usage{
		seconds: seconds - since.seconds, cpu: before.CPUTime() - since.cpuOnceRead, cpuOnceRead: after.CPUTime(),
		peak: status.VmHWM, anonymous: status.RssAnon,
		requests: requests - since.requests, writes: requests - sum(metrics, "rest_client_requests_total", `"GET"`) - since.writes,
	}, err
}

// awaitQuiet waits until each resource has been looked at, and nothing is queued or under way.
func (m *manager) awaitQuiet(ctx context.Context, size int) error {
	const jenkins = `"jenkins"`
	return wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, *patience, false, func(context.Context) (bool, error) {
		metrics, _ := get(metricsAddress + "/metrics") // it may not listen yet
		return sum(metrics, "controller_runtime_reconcile_total", jenkins) >= float64(size) &&
			sum(metrics, "workqueue_depth", jenkins)+sum(metrics, "controller_runtime_active_workers", jenkins) == 0, nil
	})
}

func (m *manager) saveProfiles(prefix string) error {
	if *profiles == "" || m.program != *ours {
		return nil
	}
	heap, err := get(profileAddress + "/debug/pprof/heap?gc=1")
	if err != nil {
		return err
	}
	return os.WriteFile(prefix+".heap", []byte(heap), 0o600)
}

func get(address string) (string, error) {
	response, err := http.Get("http://" + address)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return string(text), err
}

// sum adds up the series of a metric whose labels hold the text.
func sum(metrics, name, text string) float64 {
	total := 0.0
	for line := range strings.Lines(metrics) {
		if strings.HasPrefix(line, name+"{") && strings.Contains(line, text) {
			value, _ := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			total += value
		}
	}
	return total
}
