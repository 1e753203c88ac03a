// Command hookonce is the operator's command.
package main

import (
	"os"

	"hookonce/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
