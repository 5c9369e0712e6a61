// Pillion runs web searches, image analysis and reviewed AI edits, as a
// language server beside an editor or from the command line.
package main

import (
	"os"

	"pillion/cmd/internal/cli"
)

func main() {
	os.Exit(cli.Run(os.Args))
}
