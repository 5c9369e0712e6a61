package config

import (
	"errors"
	"fmt"
	"strings"

	"pillion/commands/config/yamledit"
)

// A Layer is one of the places that a value can come from.
type Layer string

// The layers, from the weakest to the strongest. Flags beat them all.
const (
	FromDefault Layer = "default"
	FromFile    Layer = "file"
	FromProject Layer = "project"
	FromEnv     Layer = "env"
)

// A Position is a place in a file. For a value from the environment, File is
// the variable's name.
type Position = yamledit.Position

// A Source says where a value was set.
type Source struct {
	Layer Layer `json:"layer"`
	Position
}

// A Problem is something wrong with the settings. After a warning the rest
// still load; after any other problem none do. Its text never holds an API key.
type Problem struct {
	Position
	Message string `json:"message"`
	Warning bool   `json:"warning,omitempty"`
}

func (p Problem) String() string {
	if p.File == "" {
		return p.Message
	}
	return p.Position.String() + ": " + p.Message
}

// Error is the error of settings that cannot be used. It lists every mistake.
type Error struct{ Problems []Problem }

func (e *Error) Error() string {
	lines := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

func errorAt(at Position, format string, args ...any) *Error {
	return &Error{[]Problem{{Position: at, Message: fmt.Sprintf(format, args...)}}}
}

func problemsOf(err error) []Problem {
	if mistakes, ok := errors.AsType[*Error](err); ok {
		return mistakes.Problems
	}
	if syntax, ok := errors.AsType[*yamledit.Error](err); ok {
		return []Problem{{Position: syntax.At, Message: syntax.Message}}
	}
	return []Problem{{Message: err.Error()}}
}
