//go:build linux

// Command fleet measures managers with many Jenkins resources, on a real API server with stand-in
// pods, and prints a Markdown table. The Jenkins Operator listens on port 8383 of every interface, so
// run it in a network namespace, as docs/performance/fleet.md shows.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

var (
	ours     = flag.String("manager", "bin/manager", "our manager, or nothing to leave it out")
	upstream = flag.String("upstream", "", "the Jenkins Operator's manager")
	sizes    = flag.String("resources", "500", "fleet sizes, with commas between")
	secrets  = flag.Int("secrets", 0, "unrelated Secrets to add before a last restart")
	idle     = flag.Duration("idle", time.Minute, "how long to watch a settled fleet")
	patience = flag.Duration("patience", 20*time.Minute, "how long to wait for a fleet to settle")
	profiles = flag.String("profiles", "", "folder for the profiles of our manager")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	ctrllog.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := compare(ctx); err != nil {
		log.Fatal(err)
	}
}

func compare(ctx context.Context) error {
	jenkins := httptest.NewServer(http.HandlerFunc(answerAsJenkins))
	defer jenkins.Close()
	address, err := url.Parse(jenkins.URL)
	if err != nil {
		return err
	}
	fmt.Println("| Manager | Resources | Phase | Time | CPU | Peak RSS | RSS, not of files | Requests | Writes |\n|---|--:|---|--:|--:|--:|--:|--:|--:|")
	for text := range strings.SplitSeq(*sizes, ",") {
		size, err := strconv.Atoi(text)
		if err != nil {
			return fmt.Errorf("-resources: %w", err)
		}
		for _, subject := range []subject{
			{"Majordomo", *ours, []string{"--supervisor-image=manager", "--metrics-bind-address=" + metricsAddress, "--pprof-bind-address=" + profileAddress}},
			{"Jenkins Operator", *upstream, []string{"--zap-devel=false", "--jenkins-api-hostname=" + address.Hostname(), "--jenkins-api-port=" + address.Port()}},
		} {
			if subject.program == "" {
				continue
			}
			if err := measure(ctx, subject, size); err != nil {
				return fmt.Errorf("%s with %d resources: %w", subject.name, size, err)
			}
		}
	}
	return nil
}

// answerAsJenkins takes no time, so that the Jenkins Operator, which configures over HTTP, waits for nothing either.
func answerAsJenkins(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Jenkins", "0.0-stand-in")
	switch {
	case strings.Contains(r.URL.Path, "scriptText"):
		script := r.FormValue("script")
		fmt.Fprint(w, script[strings.LastIndex(script, "\n")+1:]) // it looks for a word that its last line prints
	case strings.Contains(r.URL.Path, "generateNewToken"):
		fmt.Fprint(w, `{"status": "ok", "data": {"tokenValue": "token"}}`)
	default:
		fmt.Fprint(w, "{}")
	}
}

func measure(ctx context.Context, subject subject, size int) error {
	f, err := startFleet(ctx, size)
	if err != nil {
		return err
	}
	defer f.stop()
	m := &manager{subject: subject, dir: f.dir}
	defer m.stop()
	row := func(phase string, from usage) error {
		used, err := m.usage(from)
		if err == nil {
			fmt.Printf("| %s | %d | %s | %s |\n", subject.name, size, phase, used)
		}
		return err
	}

	if err := m.start(); err != nil {
		return err
	}
	settled, err := f.awaitSettled(ctx)
	if err != nil {
		return err
	} else if settled < size {
		return row(fmt.Sprintf("settle: given up at %d", settled), usage{})
	}
	if err := row("settle", usage{}); err != nil {
		return err
	}
	if err := m.saveProfiles(filepath.Join(*profiles, fmt.Sprint(size))); err != nil {
		return err
	}

	if err := m.awaitQuiet(ctx, size); err != nil {
		return err
	}
	before, err := m.usage(usage{})
	if err != nil {
		return err
	}
	time.Sleep(*idle)
	if err := row("idle", before); err != nil {
		return err
	}

	restart := func(phase string) error {
		m.stop()
		if err := m.start(); err != nil {
			return err
		}
		if err := m.awaitQuiet(ctx, size); err != nil {
			return err
		}
		return row(phase, usage{})
	}
	if err := restart("restart"); err != nil || *secrets == 0 {
		return err
	}
	if err := f.addSecrets(ctx, *secrets); err != nil {
		return err
	}
	return restart(fmt.Sprintf("restart among %d Secrets", *secrets))
}
