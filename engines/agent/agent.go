// Package agent runs the loop between a model and its tools. It draws
// nothing: what it can do, where it keeps its history and whom it tells are handed to it.
package agent

import (
	"context"
	"errors"

	"pillion/engines/agent/event"
	"pillion/engines/agent/policy"
	"pillion/engines/agent/session"
	"pillion/engines/agent/tools"
	"pillion/engines/llm"
)

// The ways in which a turn ends badly without the model's service failing.
var (
	ErrTruncated  = errors.New("the answer was cut off by the model's output limit; raise max-tokens or ask for less at once")
	ErrEmpty      = errors.New("the model sent an empty answer; try again or pick another model")
	ErrStuck      = errors.New("the model's tool calls keep failing")
	ErrRoundLimit = errors.New("continue the session, or raise max-tool-rounds")
	ErrLooping    = errors.New("the model keeps making the same call with the same result")
	ErrSkipped    = errors.New("the model gave up on an edit")
)

// DefaultRounds bounds the rounds of tool calls in one turn. A loop is caught long before, by its repetition.
const DefaultRounds = 200

// Model answers requests. It retries and fails over by itself.
type Model interface {
	Stream(context.Context, llm.Request, llm.Events) (llm.Reply, error)
	// Model describes the model that answered last.
	Model() llm.Info
}

// Agent is a model with its instructions and tools, in one conversation.
type Agent struct {
	Model     Model
	System    string
	Tools     []tools.Tool
	JSON      bool // the answer must be a JSON object
	Window    int  // the model's context in characters; zero if unknown
	MaxRounds int  // zero means DefaultRounds
	Gate      *policy.Gate
	Session   *session.Session
	Emit      event.Sink
	// Guide, if set, helps a model without tool calling.
	Guide *Guide
	// Inbox, if set, is asked between rounds for what the user has sent meanwhile.
	Inbox func(context.Context) (message llm.Message, ok bool)
	// BeforeRequest, if set, is called before each wait for the model.
	BeforeRequest func()
	// Forgot, if set, is called when tool output is left out of the history.
	Forgot func()
	// Hid, if set, is called when the model is shown a stand-in for a key. Calls may overlap.
	Hid func()
	// Changed, if set, returns the files that the draft changes, for the memo of a compaction.
	Changed func() []string
	// Touched, if set, is told which files a round's calls named, and returns what the model should know of them.
	Touched func(paths []string) string

	// Result accumulates over turns, failed ones too.
	Result Result

	tally tally // of the running Turn
}

// Result is what the turns so far have produced.
type Result struct {
	Text     string // everything that the model said
	Last     string // its last message alone
	Final    string // its one-line summary of an edit
	Calls    []ToolRecord
	Usage    llm.Usage
	Requests int
}
