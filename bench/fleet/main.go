//go:build linux

// Command fleet measures managers with many Jenkins resources, on a real API server with stand-in
// pods. The Jenkins Operator listens on port 8383 of every interface, so bench/run.sh runs this in a
// network namespace.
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
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"majordomo/bench/peer"
)

var (
	ours     = flag.String("manager", "bin/manager", "our manager")
	upstream = flag.String("upstream", "", "the Jenkins Operator's manager")
	size     = flag.Int("resources", 500, "the size of the fleet")
	larger   = flag.Int("larger", 5000, "the size of a second fleet, for our manager alone; 0 for none")
	secrets  = flag.Int("secrets", 50_000, "unrelated Secrets to add before a last restart; 0 for none")
	millis   = flag.Int("cpu", 200, "our manager's CPU limit, in thousandths of a core; the peer has none")
	idle     = flag.Duration("idle", 30*time.Second, "how long to watch a settled fleet")
	patience = flag.Duration("patience", time.Hour, "how long to wait for a fleet to settle")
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
	majordomo := subject{"Majordomo", *ours, []string{"--supervisor-image=manager", "--metrics-bind-address=" + metricsAddress, "--pprof-bind-address=" + profileAddress}, *millis}
	usual, err := measure(ctx, majordomo, *size, *idle, *secrets)
	if err != nil {
		return err
	}
	reportOurs(usual)
	if *upstream != "" {
		operator := subject{peerName, *upstream, []string{"--zap-devel=false", "--jenkins-api-hostname=" + address.Hostname(), "--jenkins-api-port=" + address.Port()}, 1000 * runtime.NumCPU()}
		theirs, err := measure(ctx, operator, *size, *idle, 0)
		if err != nil {
			return err
		}
		reportBeside(usual, theirs)
	}
	if *larger > 0 {
		large, err := measure(ctx, majordomo, *larger, 0, 0)
		if err != nil {
			return err
		}
		reportGrowth(usual, large)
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

// phases is what a manager used for one fleet.
type phases struct{ settle, idle, restart, amongSecrets, asItIs usage }

func measure(ctx context.Context, subject subject, size int, idle time.Duration, secrets int) (used phases, err error) {
	f, err := startFleet(ctx, size)
	if err != nil {
		return used, err
	}
	defer f.stop()
	if subject.name == peerName {
		if err := peer.LetSettle(ctx, f.client); err != nil {
			return used, err
		}
	}
	m := &manager{subject: subject, dir: f.dir}
	defer m.stop()
	var quiet usage
	note := func(phase string, into, since *usage) func() error {
		return func() (err error) {
			*into, err = m.usage(*since)
			fmt.Printf("%s, %d resources, %s: %s\n", subject.name, size, phase, *into)
			return err
		}
	}
	awaitQuiet := func() error { return m.awaitQuiet(ctx, size) }
	rest := func() error { time.Sleep(idle); return nil }
	steps := []func() error{
		m.start, func() error { return f.awaitSettled(ctx) }, note("settle", &used.settle, &usage{}),
		func() error { return m.saveProfiles(filepath.Join(*profiles, fmt.Sprint(size))) },
		awaitQuiet, note("quiet", &quiet, &usage{}),
		rest, note("idle", &used.idle, &quiet),
	}
	if subject.name == peerName {
		steps = append(steps, func() error { return peer.LeaveAsItIs(ctx, f.client) },
			m.start, rest, note("restart", &quiet, &usage{}), rest, note("idle, as it is", &used.asItIs, &quiet))
	} else {
		steps = append(steps, m.start, awaitQuiet, note("restart", &used.restart, &usage{}))
	}
	if secrets > 0 {
		steps = append(steps, func() error { return f.addSecrets(ctx, secrets) },
			m.start, awaitQuiet, note("restart among Secrets", &used.amongSecrets, &usage{}))
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return used, fmt.Errorf("%s with %d resources: %w\nIts log ends:\n%s", subject.name, size, err, m.lastWords())
		}
	}
	return used, nil
}
