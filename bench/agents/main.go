//go:build linux

// Command agents times pools beside the Kubernetes plugin and the Control Plane plugin, all serving
// one real Jenkins in the local cluster, and prints Markdown tables. It needs root, JENKINS_WAR and
// JENKINS_PLUGINS; with -plan-only it needs nothing.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"time"

	"majordomo/test/cluster"
	"majordomo/test/images"
)

var (
	majordomo   = flag.String("majordomo", "majordomo", "the majordomo program")
	cplnPlugin  = flag.String("cpln-plugin", "", "the Control Plane plugin's .hpi; without it, that row is left out")
	samples     = flag.Int("samples", 9, "builds timed for each figure; slow figures get a third of them")
	burstWindow = flag.Duration("burst-window", time.Minute, "how long a burst may take")
	starts      = flag.Bool("starts", true, "also time builds on real agents, which takes longest")
	planOnly    = flag.Bool("plan-only", false, "time only the planner")
)

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	if os.Getenv("MAJORDOMO_INSIDE") == "" {
		if timePlanner(); *planOnly {
			return nil
		}
	}
	parts, err := images.FindParts()
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "majordomo-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	if os.Getenv("MAJORDOMO_INSIDE") != "" {
		return compare(ctx, parts, folder)
	}
	local := cluster.Cluster(folder)
	if err := local.UpWhileAlive(ctx); err != nil {
		return err
	}
	defer local.Down(context.WithoutCancel(ctx)) //nolint:errcheck // it also goes down with this process
	self, err := os.Executable()
	if err == nil {
		err = parts.Install(ctx, local)
	}
	if err != nil {
		return err
	}
	inside := local.Command(ctx, self, os.Args[1:]...)
	inside.Stdout, inside.Stderr = os.Stdout, os.Stderr
	return inside.Run()
}

// spread gives the median and the range of some times.
func spread(times []time.Duration) string {
	slices.Sort(times)
	return fmt.Sprintf("%s | %s to %s | %d", millis(times[len(times)/2]), millis(times[0]), millis(times[len(times)-1]), len(times))
}

func millis(d time.Duration) string {
	if d < 10*time.Millisecond {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%d ms", d.Milliseconds())
}
