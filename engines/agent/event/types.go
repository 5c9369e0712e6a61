package event

import (
	"pillion/engines/llm"
	"pillion/workspace/proposal"
)

// TurnStarted opens a turn with what the user asked.
type TurnStarted struct {
	Turn     int          `json:"turn"` // from 1
	Prompt   string       `json:"prompt"`
	Model    string       `json:"model,omitempty"` // or the agent that answers
	Attached []Attachment `json:"attached,omitempty"`
}

// Queued is a message that was sent during a turn, and waits for the next round.
type Queued struct {
	Prompt string `json:"prompt"`
}

// Steered is a queued message that has now joined the turn.
type Steered struct {
	Prompt   string       `json:"prompt"`
	Attached []Attachment `json:"attached,omitempty"`
}

// Text is the next piece of the answer, in Markdown.
type Text struct {
	Text string `json:"text"`
}

// Reasoning is the next piece of the model's thinking.
type Reasoning struct {
	Text string `json:"text"`
}

// Retracted withdraws the text of a reply that broke off, and is asked for again.
type Retracted struct {
	Text string `json:"text"` // the end of the answer so far
}

// ToolStarted opens a tool call.
type ToolStarted struct {
	ID      string   `json:"id"` // unique in the conversation
	Name    string   `json:"name"`
	Kind    ToolKind `json:"kind"`
	Subject string   `json:"subject,omitempty"` // a path, a query, a command
}

// ToolOutput is the next piece of what a running call prints.
type ToolOutput struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// ToolEnded closes a tool call.
type ToolEnded struct {
	ID       string  `json:"id"`
	Name     string  `json:"name"`
	Subject  string  `json:"subject,omitempty"`
	Note     string  `json:"note,omitempty"` // a few words on the result
	Failed   bool    `json:"failed,omitempty"`
	ExitCode *int    `json:"exitCode,omitempty"`
	Output   string  `json:"output,omitempty"` // its start and end; takes the place of the ToolOutput
	Seconds  float64 `json:"seconds"`
}

// Answered is a question with the user's answer.
type Answered struct {
	Call    string `json:"call,omitempty"` // the tool call that asked
	Title   string `json:"title"`
	Detail  string `json:"detail"`
	Allowed bool   `json:"allowed"`
	Reason  string `json:"reason,omitempty"` // given with a denial
}

// Todos is the agent's plan for a long task. It replaces the one before.
type Todos struct {
	Items []Todo `json:"items"`
}

// Usage is what one reply cost.
type Usage struct {
	Model string    `json:"model"`
	Usage llm.Usage `json:"usage"`
	// Window is the model's context in tokens, of which Usage.Input is taken. It is zero if unknown.
	Window  int     `json:"window,omitempty"`
	Seconds float64 `json:"seconds"`
	// Rewound says that the reply's turn was taken back. It was paid for, but fills no window.
	Rewound bool `json:"rewound,omitempty"`
}

// Checked is a verdict on a draft. A failure that the agent then repairs has one too.
type Checked struct {
	Check       *proposal.Check       `json:"check,omitempty"`
	Diagnostics *proposal.Diagnostics `json:"diagnostics,omitempty"`
}

// Proposed is a proposal, or its next revision, that has been stored.
type Proposed struct {
	Proposal    string                `json:"proposal"`
	Revision    int                   `json:"revision"`
	Summary     string                `json:"summary"`
	Hunks       int                   `json:"hunks"`
	Paths       []string              `json:"paths"`
	Check       *proposal.Check       `json:"check,omitempty"`
	Diagnostics *proposal.Diagnostics `json:"diagnostics,omitempty"`
	Incomplete  string                `json:"incomplete,omitempty"`
}

// Decided is what became of some hunks.
type Decided struct {
	Proposal string   `json:"proposal"`
	Action   Action   `json:"action"`
	Hunks    []int    `json:"hunks"`
	Paths    []string `json:"paths"`
}

// Found is a search, a page or a picture that the user looked up. Their next message carries it.
type Found struct {
	Kind     string `json:"kind"` // the verb
	Title    string `json:"title"`
	Markdown string `json:"markdown"`
	Links    []Link `json:"links,omitempty"`
}

// Status says what the job is doing now.
type Status struct {
	Text string `json:"text"`
}

// Warning is something that went wrong without ending the job.
type Warning struct {
	Text string `json:"text"`
}

// Debug traces a request or a call, when the settings ask for that.
type Debug struct {
	Text string `json:"text"`
}

// TurnEnded closes a turn.
type TurnEnded struct {
	End     TurnEnd `json:"end"`
	Error   string  `json:"error,omitempty"`
	Plan    bool    `json:"plan,omitempty"` // the answer is a plan that awaits approval
	Seconds float64 `json:"seconds"`
}

// Rewound says that a turn and all after it were taken back.
type Rewound struct {
	Turn int `json:"turn"`
}

// The names of the types in JSON.

func (TurnStarted) Type() string { return "turnStarted" }
func (Queued) Type() string      { return "queued" }
func (Steered) Type() string     { return "steered" }
func (Text) Type() string        { return "text" }
func (Reasoning) Type() string   { return "reasoning" }
func (Retracted) Type() string   { return "retracted" }
func (ToolStarted) Type() string { return "toolStarted" }
func (ToolOutput) Type() string  { return "toolOutput" }
func (ToolEnded) Type() string   { return "toolEnded" }
func (Answered) Type() string    { return "answered" }
func (Todos) Type() string       { return "todos" }
func (Usage) Type() string       { return "usage" }
func (Checked) Type() string     { return "checked" }
func (Proposed) Type() string    { return "proposed" }
func (Decided) Type() string     { return "decided" }
func (Found) Type() string       { return "found" }
func (Status) Type() string      { return "status" }
func (Warning) Type() string     { return "warning" }
func (Debug) Type() string       { return "debug" }
func (TurnEnded) Type() string   { return "turnEnded" }
func (Rewound) Type() string     { return "rewound" }

func init() {
	declare[TurnStarted]()
	declare[Queued]()
	declare[Steered]()
	declare[Text]()
	declare[Reasoning]()
	declare[Retracted]()
	declare[ToolStarted]()
	declare[ToolOutput]()
	declare[ToolEnded]()
	declare[Answered]()
	declare[Todos]()
	declare[Usage]()
	declare[Checked]()
	declare[Proposed]()
	declare[Decided]()
	declare[Found]()
	declare[Status]()
	declare[Warning]()
	declare[Debug]()
	declare[TurnEnded]()
	declare[Rewound]()
}

// Lasts reports whether a conversation stores an event. The others matter only
// as they happen, or a later event repeats them.
func Lasts(data Data) bool {
	switch data.(type) {
	case Queued, ToolOutput, Status, Debug, Rewound:
		return false
	}
	return true
}
