// Pillion runs web searches, image analysis and reviewed AI edits, as a
// language server beside an editor or from the command line.
package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"pillion/cmd/internal/cli"
)

func main() {
	isServer := len(os.Args) > 1 && (os.Args[1] == "lsp" || os.Args[1] == "mcp")
	if !isServer {
		collectLate()
	}
	os.Exit(cli.Run(os.Args))
}

// collectLate moves the first garbage collection from a heap of 4 MiB to one of 48, which most
// commands end before. A server would only idle larger for it.
func collectLate() {
	usual := debug.SetGCPercent(1200)
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
