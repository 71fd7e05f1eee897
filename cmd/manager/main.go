// Command manager reconciles Jenkins and AgentPool resources.
package main

import (
	"fmt"
	"os"

	"majordomo/internal/controller"
)

func main() {
	if err := controller.Run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}
