package acp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"pillion/engines/agent"
	"pillion/engines/agent/event"
	"pillion/engines/proc"
	"pillion/engines/prose"
	"pillion/engines/secret"
	"pillion/engines/shell"
)

// maxShown is how many bytes of a call's input or output the user sees.
const maxShown = 4 << 10

// unnamed is the Name of a call whose agent gives only a title.
const unnamed = "tool"

// Call is what an agent has said of a tool call.
type Call struct {
	// Kind is read or edit only for work on files.
	Kind    event.ToolKind
	Name    string
	Title   string
	Command string   // if it runs one
	Paths   []string // relative to the workspace, or absolute if outside it
	Input   string   // its arguments, as JSON
}

// Subject names what the call acts on.
func (c Call) Subject() string {
	if c.Command == "" && len(c.Paths) > 0 && c.Name != string(sdk.ToolKindSearch) {
		return strings.Join(c.Paths, ", ")
	}
	return cmp.Or(c.Command, c.Title)
}

// call gathers a tool call's updates, each of which has only what has changed.
type call struct {
	id      string // in events
	theirs  sdk.ToolCallId
	name    string
	title   string
	kind    sdk.ToolKind
	status  sdk.ToolCallStatus
	paths   []string
	input   json.RawMessage
	text    string          // its output, as content
	result  json.RawMessage // and in the tool's own form
	stream  *proc.Capture   // or in pieces
	exit    *int
	refusal error // why it was not permitted

	began   time.Time
	started *event.ToolStarted
	output  *event.OutputWriter
	shown   string // the part of text that output has had
	ended   bool
}

func asUpdate(u *sdk.SessionUpdateToolCall) sdk.ToolCallUpdate {
	return sdk.ToolCallUpdate{
		ToolCallId: u.ToolCallId, Name: sdk.PatchFromPtr(u.Name), Title: sdk.PatchSet(u.Title), Kind: sdk.PatchSet(u.Kind),
		Status: sdk.PatchSet(u.Status), Content: sdk.PatchSet(u.Content), Locations: sdk.PatchSet(u.Locations),
		RawInput: sdk.PatchSet(u.RawInput), RawOutput: sdk.PatchSet(u.RawOutput), Meta: sdk.PatchSet(u.Meta),
	}
}

func withoutTag(u *sdk.SessionToolCallUpdate) sdk.ToolCallUpdate {
	return sdk.ToolCallUpdate{
		ToolCallId: u.ToolCallId, Name: u.Name, Title: u.Title, Kind: u.Kind, Status: u.Status,
		Content: u.Content, Locations: u.Locations, RawInput: u.RawInput, RawOutput: u.RawOutput, Meta: u.Meta,
	}
}

// merge adds an update to its call. The caller holds r.mu, as for all that follows.
func (r *run) merge(u sdk.ToolCallUpdate) *call {
	i := slices.IndexFunc(r.calls, func(c *call) bool { return c.theirs == u.ToolCallId })
	if i < 0 {
		r.halted.Store(false)
		i = len(r.calls)
		r.calls = append(r.calls, &call{id: fmt.Sprintf("%s.%d", r.ID, i+1), theirs: u.ToolCallId, began: time.Now()})
	}
	c := r.calls[i]
	patch(&c.name, u.Name)
	patch(&c.title, u.Title)
	patch(&c.kind, u.Kind)
	patch(&c.status, u.Status)
	patch(&c.input, u.RawInput)
	patch(&c.result, u.RawOutput)
	for _, location := range valueOf(u.Locations.Ptr()) {
		c.addPath(location.Path)
	}
	var texts []string
	for _, content := range valueOf(u.Content.Ptr()) {
		if content.Diff != nil {
			c.addPath(content.Diff.Path)
		} else if content.Content != nil {
			texts = append(texts, textOf(content.Content.Content))
		}
	}
	c.text = cmp.Or(strings.Join(texts, "\n"), c.text)

	var terminal struct { // how Codex's adapter reports on a command
		Output struct{ Data string } `json:"terminal_output_delta"`
		Exit   struct {
			Code *int `json:"exit_code"`
		} `json:"terminal_exit"`
	}
	readMeta(u.Meta, &terminal)
	c.printed(terminal.Output.Data)
	c.exit = cmp.Or(terminal.Exit.Code, c.exit)
	return c
}

// printed adds a piece to a call's output, of which a flood keeps both ends.
func (c *call) printed(piece string) {
	if piece == "" || c.ended {
		return
	}
	if c.stream == nil {
		c.stream = proc.NewCapture(maxShown)
	}
	piece = secret.Hide(piece)
	_, _ = c.stream.Write([]byte(piece))
	if c.output != nil {
		_, _ = c.output.Write([]byte(piece))
	}
}

// readMeta decodes an agent's extensions. One in another shape is one that it lacks.
func readMeta(meta any, into any) {
	data, _ := json.Marshal(meta)
	_ = json.Unmarshal(data, into)
}

func patch[T any](field *T, p sdk.Patch[T]) {
	if value, set := p.Value(); set {
		*field = value
	}
}

func (c *call) addPath(path string) {
	if path != "" && !slices.Contains(c.paths, path) {
		c.paths = append(c.paths, path)
	}
}

func (c *call) describe(dir string) Call {
	d := Call{Kind: event.Runs, Name: cmp.Or(c.name, unnamed), Title: c.title, Input: string(c.input)}
	switch c.kind {
	case sdk.ToolKindRead, sdk.ToolKindSearch:
		d.Kind, d.Name = event.Reads, string(c.kind)
	case sdk.ToolKindEdit, sdk.ToolKindDelete, sdk.ToolKindMove:
		d.Kind, d.Name = event.Edits, string(c.kind)
	case sdk.ToolKindFetch:
		d.Name = string(c.kind)
	}
	if d.Kind != event.Runs || c.kind == sdk.ToolKindExecute { // an MCP tool may have an argument of that name
		d.Command = commandIn(c.input)
	}
	if d.Command != "" && d.Kind == event.Runs {
		d.Name = "run"
	}
	for _, path := range c.paths {
		if rel, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(rel) {
			path = filepath.ToSlash(rel)
		}
		if d.Kind != event.Runs && !slices.Contains(d.Paths, path) {
			d.Paths = append(d.Paths, path)
		}
	}
	return d
}

// commandIn returns the command among a call's arguments, where agents have it as text or as words.
func commandIn(input json.RawMessage) string {
	var text struct{ Command string }
	if json.Unmarshal(input, &text) == nil {
		return text.Command
	}
	var words struct{ Command []string }
	_ = json.Unmarshal(input, &words) // without one, there is no command
	if argv := words.Command; len(argv) == 3 && strings.HasSuffix(argv[0], "sh") && (argv[1] == "-c" || argv[1] == "-lc") {
		return argv[2]
	}
	return shell.Spell(words.Command)
}

// report emits the events that a call's latest update calls for. An agent
// announces a call while the model is still writing its arguments, so its start waits for those.
func (r *run) report(c *call) {
	r.release()
	r.newMessage = true
	switch {
	case c.ended:
	case c.status == sdk.ToolCallStatusCompleted || c.status == sdk.ToolCallStatusFailed:
		r.end(c)
		if !r.inCall() {
			r.rest()
		}
	case c.started != nil:
		if more, grew := strings.CutPrefix(c.text, c.shown); grew && c.started.Kind == event.Runs && c.status == sdk.ToolCallStatusInProgress {
			_, _ = c.output.Write([]byte(secret.Hide(more)))
		}
		c.shown = c.text
	default:
		if d := c.describe(r.Dir); c.status == sdk.ToolCallStatusInProgress || d.Command != "" || len(d.Paths) > 0 {
			r.announce(c)
		}
	}
}

func (r *run) announce(c *call) {
	if c.started != nil {
		return
	}
	d := c.describe(r.Dir)
	c.started = &event.ToolStarted{ID: c.id, Name: d.Name, Kind: d.Kind, Subject: abridge(d.Subject())}
	c.output, c.shown = event.NewOutputWriter(r.Emit, c.id), c.text
	r.Emit(*c.started)
	r.Emit.Progress(prose.Line(d.Name+" "+c.started.Subject, 200))
}

func (r *run) end(c *call) {
	if c.ended {
		return
	}
	r.announce(c)
	c.ended = true
	c.output.Close()

	output, exitCode := c.outcome()
	ended := event.ToolEnded{
		ID: c.id, Name: c.started.Name, Subject: c.started.Subject, ExitCode: exitCode, Seconds: event.SecondsSince(c.began),
		Failed: c.status != sdk.ToolCallStatusCompleted || valueOf(exitCode) != 0,
	}
	switch {
	case c.refusal != nil:
		ended.Note, ended.Failed = prose.Line(c.refusal.Error(), 200), true
	case exitCode != nil:
		ended.Note = fmt.Sprint("exit ", *exitCode)
	case c.status == sdk.ToolCallStatusFailed:
		ended.Note = prose.Line(secret.Hide(output), 200)
	case ended.Failed:
		ended.Note = "cut off"
	}
	if c.started.Kind == event.Runs || ended.Failed {
		ended.Output = abridge(output)
	}
	r.Emit(ended)
	record := agent.ToolRecord{Name: ended.Name, Subject: ended.Subject, Note: ended.Note, Failed: ended.Failed}
	r.Result.Calls = append(r.Result.Calls, record)

	if ended.Failed {
		r.sandbox = cmp.Or(sandboxFailure(output), r.sandbox)
	} else if command := c.describe(r.Dir).Command; command != "" {
		r.sandbox = ""
		r.commands = append(r.commands, command)
	}
	if c.started.Kind == event.Edits && !ended.Failed { // at once, since another call, such as a subagent, may stay open for long
		r.Worked(Work{Edited: c.describe(r.Dir).Paths})
	} else if c.started.Kind != event.Reads {
		r.worked = true
	}
	c.text, c.shown, c.input, c.result, c.stream = "", "", nil, nil, nil
}

// outcome returns a call's output and exit code. The protocol leaves their form to the agent.
func (c *call) outcome() (output string, exitCode *int) {
	if c.stream != nil {
		return string(c.stream.Bytes()), c.exit
	}
	var plain string
	var fields struct{ Metadata struct{ Exit *int } }
	_ = json.Unmarshal(c.result, &plain)
	_ = json.Unmarshal(c.result, &fields)
	return cmp.Or(plain, c.text), cmp.Or(c.exit, fields.Metadata.Exit)
}

// rest marks the moment between two rounds of calls.
func (r *run) rest() {
	if r.worked || len(r.commands) > 0 {
		r.Worked(Work{Commands: r.commands})
		r.worked, r.commands = false, nil
	}
	signal(r.rests)
}

func (r *run) inCall() bool {
	return slices.ContainsFunc(r.calls, func(c *call) bool { return !c.ended })
}

func abridge(text string) string {
	ends := proc.NewCapture(maxShown)
	_, _ = ends.Write([]byte(secret.Hide(text)))
	return string(ends.Bytes())
}
