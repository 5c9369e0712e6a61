// Package tools holds what the agent can do. File tools read and write a
// draft, never the user's files.
package tools

import (
	"context"
	"encoding/json"
	"io"

	"pillion/engines/llm"
)

// Tool is one function offered to the model.
type Tool struct {
	llm.Tool
	// ReadOnly tools change nothing, so they run side by side and are offered
	// while planning.
	ReadOnly bool
	// Asks is set when Run puts every call to the gate itself. Other tools are
	// put to it by the loop, which matters only under review-mode always.
	Asks bool
	// Subject names what a call acts on, for status lines and questions: a
	// path, a query, a command. It tolerates malformed arguments.
	Subject func(args json.RawMessage) string
	// Paths, if set, returns the files that a call names. It tolerates malformed arguments.
	Paths func(args json.RawMessage) []string
	// Polls is set for a tool that is rightly called again and again until its result changes.
	Polls bool
	// Run carries out one call. The model reads an error and may try again,
	// unless the error is policy.ErrCancelled or ctx is done.
	Run func(ctx context.Context, args json.RawMessage) (Result, error)
}

// Result is what a call produced.
type Result struct {
	Text   string      // for the model
	Images []llm.Image // for the model
	Note   string      // a few words for the user, such as "exit 0"
	// Failed marks bad news that is no error of the call, such as a test that
	// fails. The model must see it before a Final can end the turn.
	Failed bool
	// Changed holds the files that the call changed, where its arguments do not name them.
	Changed []string
	// ExitCode is that of the command, if the call ran one to its end.
	ExitCode *int
	// Final is the model's summary of its work. When every call of a reply
	// succeeds and one has a Final, the turn ends without another request.
	Final string
}

type callKey struct{}

// call is what a context knows of the call that it belongs to.
type call struct {
	id     string
	output io.Writer
}

// WithCall returns the context in which one call runs.
func WithCall(ctx context.Context, id string, output io.Writer) context.Context {
	return context.WithValue(ctx, callKey{}, call{id, output})
}

// CallID returns the id that the running call has in events, or "" outside a call.
func CallID(ctx context.Context) string {
	c, _ := ctx.Value(callKey{}).(call)
	return c.id
}

// Output returns the writer on which the running call shows the user its output, as it comes.
func Output(ctx context.Context) io.Writer {
	if c, ok := ctx.Value(callKey{}).(call); ok {
		return c.output
	}
	return io.Discard
}
