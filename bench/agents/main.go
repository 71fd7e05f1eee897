//go:build linux

// Command agents times pools beside the Kubernetes plugin and the Control Plane plugin, all serving
// one real Jenkins in the local cluster, and prints Markdown tables. It needs root, JENKINS_WAR and
// JENKINS_PLUGINS; with -plan-only it needs nothing.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"time"

	"majordomo/test/cluster"
	"majordomo/test/images"
)

var (
	majordomo   = flag.String("majordomo", "majordomo", "the majordomo program")
	cplnPlugin  = flag.String("cpln-plugin", "", "the Control Plane plugin's .hpi; without it, that row is left out")
	samples     = flag.Int("samples", 9, "builds timed for each figure; slow figures get a third of them")
	burstWindow = flag.Duration("burst-window", 25*time.Second, "how long a burst may take")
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
	inside, goals := os.Getenv("MAJORDOMO_INSIDE") != "", &targets{}
	if inside || *planOnly {
		defer goals.print()
		if timePlanner(goals); *planOnly {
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
	if inside {
		return compare(ctx, parts, folder, goals)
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
	again := local.Command(ctx, self, os.Args[1:]...)
	again.Stdout, again.Stderr = os.Stdout, os.Stderr
	return again.Run()
}
