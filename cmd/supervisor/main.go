// Command supervisor is PID 1 of a Jenkins container.
package main

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"majordomo/internal/supervisor"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		slog.Error("supervisor: " + err.Error())
		os.Exit(1)
	}
}

func run(args []string) error {
	switch {
	case len(args) == 2 && args[0] == "install":
		return supervisor.Install(args[1])
	case len(args) >= 2 && args[0] == "run":
		ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
		defer stop()
		return supervisor.Run(ctx, args[1:])
	default:
		return errors.New("usage: supervisor install DIR | supervisor run COMMAND [ARG...]")
	}
}
