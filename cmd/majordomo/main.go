// Command majordomo validates, inspects and operates what Majordomo manages.
package main

import (
	"os"

	"majordomo/internal/cli"
)

func main() { os.Exit(cli.Main()) }
