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
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"majordomo/bench/figure"
	"majordomo/test/ansible/rig"
	"majordomo/test/machine"
)

var (
	peers       = flag.String("peers", machine.Setting("ANSIBLE_PEERS"), "folder with upstream's program, its Ansible and the public operators; without it only ours runs")
	only        = flag.String("only", "one,ten,prometheus,converge,soak", "what to measure; kiali adds a large public operator")
	oursOnly    = flag.Bool("ours-only", false, "leave out upstream's program")
	runs        = flag.Int("runs", 10, "reconciles to time for upstream; ours gets five times as many")
	resources   = flag.Int("resources", 200, "resources to converge")
	soakRuns    = flag.Int("soak", 2000, "reconciles over which to follow memory and disk")
	concurrency = flag.Int("concurrency", 2, "runs at once")
)

const (
	peer = "Ansible Operator"

	ownRoleTarget, publicTarget  = 10.0, 5.0
	convergeTarget, memoryTarget = 8.0, 1.0
	// flatTarget is the most that a figure may grow from the soak's first sample to its last.
	flatTarget = 1.1
)

// A workload is a project and one of its resources.
type workload struct {
	name, title, project, watches string
	sample                        *unstructured.Unstructured
	target                        float64
}

func main() {
	flag.Parse()
	logf.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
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
	wanted, known := strings.Split(*only, ","), []string{"converge", "soak"}
	for _, w := range workloads {
		known = append(known, w.name)
	}
	if *peers == "" {
		wanted = slices.DeleteFunc(wanted, func(name string) bool { return name == "prometheus" })
	}
	for _, name := range wanted {
		if !slices.Contains(known, name) {
			return fmt.Errorf("-only: nothing is called %q; choose from %s", name, strings.Join(known, ", "))
		}
	}
	bench, err := startBench(workloads)
	if err != nil {
		return err
	}
	defer bench.stop()
	fmt.Println(figure.Header)
	for _, w := range workloads {
		if slices.Contains(wanted, w.name) {
			title := "Ansible reconcile, " + w.title
			if err := compare(ctx, bench.steady, w, row{title + ": CPU", "ms", w.target}, row{title + ": wall time", "ms", 0}); err != nil {
				return err
			}
		}
	}
	if slices.Contains(wanted, "converge") {
		title := fmt.Sprintf("Ansible, %d new resources, %d at once", *resources, *concurrency)
		rows := []row{{title + ": time to converge", "s", convergeTarget}, {title + ": CPU", "s", 0}, {title + ": peak memory", "MiB", memoryTarget}}
		if err := compare(ctx, bench.converge, workloads[0], rows...); err != nil {
			return err
		}
	}
	if slices.Contains(wanted, "soak") {
		return bench.soak(ctx, workloads[0])
	}
	return nil
}

// A row is one measure. Its target is the least ratio of upstream's figure to ours, or 0 for none.
type row struct {
	title, unit string
	target      float64
}

func compare(ctx context.Context, measure func(context.Context, workload, bool) ([]float64, error), w workload, rows ...row) error {
	ours, err := measure(ctx, w, false)
	if err != nil {
		return fmt.Errorf("%s: %w", rows[0].title, err)
	}
	if *peers == "" || *oursOnly {
		for i, row := range rows {
			fmt.Println(figure.Figure{Measure: row.title, Unit: row.unit, Ours: ours[i]}.Row())
		}
		return nil
	}
	theirs, err := measure(ctx, w, true)
	if err != nil {
		return fmt.Errorf("%s, upstream: %w", rows[0].title, err)
	}
	for i, row := range rows {
		if row.target > 0 {
			figure.Beside(row.title, row.unit, ours[i], peer, theirs[i], row.target)
		} else {
			fmt.Println(figure.Figure{Measure: row.title, Unit: row.unit, Ours: ours[i], Peer: peer, Theirs: theirs[i]}.Row())
		}
	}
	return nil
}

func loadWorkloads() ([]workload, error) {
	own := func(name, title, kind string) workload {
		return workload{name, title, machine.Repository("bench", "ansible", "testdata"), "watches.yaml", &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "bench.example.com/v1", "kind": kind, "spec": map[string]any{"size": int64(3)},
		}}, ownRoleTarget}
	}
	workloads := []workload{own("one", "one task", "One"), own("ten", "ten tasks", "Ten")}
	if *peers == "" {
		return workloads, nil
	}
	for _, public := range rig.PublicOperators {
		project, sample, err := rig.Peers(*peers).Open(public)
		if err != nil {
			return nil, err
		}
		name, _, _ := strings.Cut(public.Name, "-")
		if public.OldDialect || strings.Contains(name, " ") { // these need what only the comparison test sets up
			continue
		}
		workloads = append(workloads, workload{name, public.Name, project, public.Watches, sample, publicTarget})
	}
	return workloads, nil
}
