// Command demo is `make demo` and `make demo-down`.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"majordomo/test/machine"
)

const (
	// namespace holds all that the demo installs, the manager included.
	namespace = "majordomo-demo"
	// stateVariable lets tests keep away from a demo that the user has running.
	stateVariable = "MAJORDOMO_DEMO_STATE"
	// patience is long because a first run downloads images.
	patience = 20 * time.Minute
)

var started = time.Now()

func main() {
	kubeContext := flag.String("context", "", "use this context of your kubeconfig, in place of a private cluster")
	registry := flag.String("registry", "", "push the manager's image here, for a cluster that is neither kind nor minikube")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	var err error
	switch flag.Arg(0) {
	case "up":
		err = up(ctx, *kubeContext, *registry)
	case "down":
		err = down(ctx)
	case "forward":
		err = serveForward(flag.Arg(1))
	default:
		err = errors.New("run `make demo` or `make demo-down`")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "\ndemo:", err)
		os.Exit(1)
	}
}

// statePath names a file in the folder that remembers the running demo.
func statePath(name string) string {
	return filepath.Join(cmp.Or(os.Getenv(stateVariable), machine.Cache()), "demo", name)
}

func say(format string, args ...any) {
	fmt.Printf("%4.0fs  %s\n", time.Since(started).Seconds(), fmt.Sprintf(format, args...))
}

// run makes what a failed program printed its error.
func run(ctx context.Context, input string, program string, args ...string) error {
	path, err := machine.FindTool(program)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Stdin = machine.Repository(), strings.NewReader(input)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, output)
	}
	return nil
}
