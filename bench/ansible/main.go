// Command ansible measures ansible-operator beside upstream's program, on a real API server and one
// installation of Ansible, and prints a Markdown table. It needs Linux.
//
//	go run ./bench/ansible -peers DIR
//
// docs/performance/ansible.md says what DIR holds.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"majordomo/test/ansible/rig"
	"majordomo/test/machine"
)

var (
	peers       = flag.String("peers", machine.Setting("ANSIBLE_PEERS"), "folder with upstream's program, its Ansible and the public operators; without it only ours runs")
	only        = flag.String("only", "one,ten,prometheus,kiali,converge,soak", "what to measure")
	oursOnly    = flag.Bool("ours-only", false, "leave out upstream's program")
	runs        = flag.Int("runs", 10, "reconciles to time for upstream; ours gets five times as many")
	resources   = flag.Int("resources", 200, "resources to converge")
	soakRuns    = flag.Int("soak", 2000, "reconciles over which to follow memory and disk")
	concurrency = flag.Int("concurrency", 2, "runs at once")
)

// A workload is a project and one of its resources.
type workload struct {
	name, title, project, watches string
	sample                        *unstructured.Unstructured
}

func main() {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := run(ctx); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	workloads, err := loadWorkloads()
	if err != nil {
		return err
	}
	bench, err := startBench(workloads)
	if err != nil {
		return err
	}
	defer bench.stop()
	wanted := strings.Split(*only, ",")
	fmt.Println("| Measure | Upstream | Majordomo | Ratio |\n|---|---|---|---|")
	for _, w := range workloads {
		if slices.Contains(wanted, w.name) {
			if err := compare(ctx, bench.steady, w, w.title+": CPU ms for each reconcile", w.title+": wall ms for each reconcile"); err != nil {
				return err
			}
		}
	}
	if slices.Contains(wanted, "converge") {
		title := fmt.Sprintf("%d new resources, %d at once", *resources, *concurrency)
		if err := compare(ctx, bench.converge, workloads[0], title+": seconds", title+": CPU seconds", title+": peak MiB"); err != nil {
			return err
		}
	}
	if slices.Contains(wanted, "soak") {
		return bench.soak(ctx, workloads[0])
	}
	return nil
}

func compare(ctx context.Context, measure func(context.Context, workload, bool) ([]float64, error), w workload, titles ...string) error {
	ours, err := measure(ctx, w, false)
	if err != nil {
		return err
	}
	var theirs []float64
	if *peers != "" && !*oursOnly {
		if theirs, err = measure(ctx, w, true); err != nil {
			return err
		}
	}
	for i, title := range titles {
		if theirs == nil {
			fmt.Printf("| %s | | %.1f | |\n", title, ours[i])
		} else {
			fmt.Printf("| %s | %.1f | %.1f | %.1f |\n", title, theirs[i], ours[i], theirs[i]/ours[i])
		}
	}
	return nil
}

func loadWorkloads() ([]workload, error) {
	own := func(name, title, kind string) workload {
		return workload{name, title, machine.Repository("bench", "ansible", "testdata"), "watches.yaml", &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "bench.example.com/v1", "kind": kind, "spec": map[string]any{"size": int64(3)},
		}}}
	}
	workloads := []workload{own("one", "One task", "One"), own("ten", "Ten tasks", "Ten")}
	if *peers == "" {
		return workloads, nil
	}
	for _, public := range rig.PublicOperators {
		project, sample, err := rig.Peers(*peers).Open(public)
		if err != nil {
			return nil, err
		}
		name, _, _ := strings.Cut(public.Name, "-")
		workloads = append(workloads, workload{name, public.Name, project, public.Watches, sample})
	}
	return workloads, nil
}
