package langserver

import (
	"context"
	"io"

	"pillion/workspace"
)

// A Place is where programs run on a draft's real files.
type Place interface {
	// Root returns the folder in which programs find the workspace.
	Root() string
	// Sealed reports whether code that nobody approved may run here.
	Sealed() bool
	// Sync makes the files those of the disk, with the unsaved buffers and d over
	// them. A file whose content changes gets a new modification time.
	Sync(ctx context.Context, d *workspace.Draft) error
	// Run runs a program until it exits or ctx ends, and then ends its descendants.
	// The error says why it did not run, or did not run to its end.
	Run(ctx context.Context, c Command) (exitCode int, err error)
	Close()
}

// An Opener makes a place in which the given programs can run. Their paths are absolute.
type Opener func(ctx context.Context, programs []string) (Place, error)

// Command is a program to run in a Place.
type Command struct {
	Argv []string
	Dir  string   // relative to the root
	Env  []string // added to the place's own

	Stdin          io.Reader
	Stdout, Stderr io.Writer
}
