package lsp

import (
	"context"
	"fmt"
	"slices"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"pillion/commands/job"
	"pillion/engines/lspwire"
	"pillion/engines/prose"
	"pillion/engines/secret"
	"pillion/workspace/proposal"
)

// The pillion/… extension. docs/lsp.md is its contract.
const (
	methodState = "pillion/state"
	methodText  = "pillion/text"
	methodEvent = "pillion/event"
	methodDone  = "pillion/done"
	methodDiff  = "pillion/diff"
)

type state struct {
	Jobs      []jobState      `json:"jobs"`
	Questions []questionState `json:"questions"`
	Proposals []proposalState `json:"proposals"`
}

type jobState struct {
	ID         string             `json:"id"`
	Kind       string             `json:"kind"`
	Title      string             `json:"title"`
	State      job.State          `json:"state"`
	Progress   string             `json:"progress"`
	URI        uri.URI            `json:"uri,omitempty"`
	Line       *int               `json:"line,omitempty"`
	Message    string             `json:"message,omitempty"`
	Error      string             `json:"error,omitempty"`
	Document   uri.URI            `json:"document,omitempty"`
	Proposal   string             `json:"proposal,omitempty"`
	Session    string             `json:"session,omitempty"`
	Plan       bool               `json:"plan,omitempty"`
	NeedsSetup bool               `json:"needsSetup,omitempty"`
	Actions    []protocol.Command `json:"actions"`
}

type questionState struct {
	ID     string `json:"id"`
	Job    string `json:"job"`
	Call   string `json:"call,omitempty"`
	Title  string `json:"title"`
	Detail string `json:"detail"`
	Text   string `json:"text"`
	Always string `json:"always,omitempty"`
}

type proposalState struct {
	ID       string         `json:"id"`
	Revision int            `json:"revision"`
	Root     uri.URI        `json:"root"`
	State    proposal.State `json:"state"`
	Summary  string         `json:"summary"`
	Sources  []string       `json:"sources"`
	Check    *checkState    `json:"check,omitempty"`
	Files    []fileState    `json:"files"`

	Session     string             `json:"session,omitempty"`
	Incomplete  string             `json:"incomplete,omitempty"`
	Diagnostics *diagnosticsState  `json:"diagnostics,omitempty"`
	Pictures    []proposal.Picture `json:"pictures"`
	Verdict     string             `json:"verdict"`
	Notes       []noteState        `json:"notes"`
	Actions     []protocol.Command `json:"actions"`
}

type diagnosticsState struct {
	State     proposal.DiagnosticsState `json:"state"`
	By        []string                  `json:"by"`
	Errors    []problemState            `json:"errors"`
	Unchecked []proposal.Unchecked      `json:"unchecked"`
	Stale     bool                      `json:"stale"`
}

type problemState struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Message string `json:"message"`
	Hunk    int    `json:"hunk"`
}

type noteState struct {
	Text string `json:"text"`
	Tone string `json:"tone"`
}

var toneNames = map[proposal.Tone]string{proposal.Detail: "detail", proposal.Good: "good", proposal.Doubtful: "doubtful", proposal.Bad: "bad"}

// addVerdict fills in what is known of the proposal's effect.
func (p *proposalState) addVerdict(o proposal.Overview) {
	p.Incomplete, p.Verdict, p.Notes = o.Incomplete, o.Verdict(), []noteState{}
	outputLines := checkTail
	if c := o.Check; c != nil {
		p.Check = &checkState{c.Command, c.Outcome, c.Outcome == proposal.Passed, o.CheckStale, c.Output, c.Before, c.Hidden}
		if p.Check.Passed {
			outputLines = 0
		}
	}
	for _, note := range o.Notes(outputLines) {
		p.Notes = append(p.Notes, noteState{exactly(note.Text), toneNames[note.Tone]})
	}
	if d := o.Diagnostics; d != nil {
		p.Diagnostics = &diagnosticsState{State: d.State, By: d.By, Unchecked: d.Unchecked, Stale: d.Stale}
		for _, e := range d.Errors {
			p.Diagnostics.Errors = append(p.Diagnostics.Errors, problemState(e))
		}
	}
}

type checkState struct {
	Command string           `json:"command"`
	Outcome proposal.Outcome `json:"outcome"`
	Passed  bool             `json:"passed"`
	Stale   bool             `json:"stale"`
	Output  string           `json:"output"`
	Before  proposal.Outcome `json:"before,omitempty"`
	Hidden  []string         `json:"hidden,omitempty"`
}

type fileState struct {
	URI     uri.URI       `json:"uri"`
	Path    string        `json:"path"`
	Kind    proposal.Kind `json:"kind"`
	NewPath string        `json:"newPath,omitempty"`
	Version *int32        `json:"version,omitempty"`
	Hunks   []hunkState   `json:"hunks"`
}

type hunkState struct {
	Number int            `json:"number"`
	State  string         `json:"state"`
	Range  protocol.Range `json:"range"`
	Old    []string       `json:"old"`
	New    []string       `json:"new"`
}

type textParams struct {
	Job  string `json:"job"`
	Text string `json:"text"`
}

type diffParams struct {
	Proposal string `json:"proposal"`
	Path     string `json:"path"`
}

type diffResult struct {
	Before string `json:"before"`
	After  string `json:"after"`
}

// marshal encodes the server's own types, which hold nothing that JSON cannot.
func marshal(v any) protocol.LSPAny {
	data, _ := protocol.Marshal(v)
	return data
}

// snapshot returns the state.
func (s *server) snapshot() protocol.LSPAny {
	now := state{[]jobState{}, []questionState{}, []proposalState{}}
	s.mu.Lock()
	for _, t := range s.tasks {
		now.Jobs = append(now.Jobs, s.jobState(t))
		for _, q := range t.status().Questions {
			now.Questions = append(now.Questions, questionState{q.ID, t.ID, q.Call, q.Title, exactly(q.Detail), questionText(q), exactly(q.Always)})
		}
	}
	reviews := s.reviews
	s.mu.Unlock()
	for _, r := range reviews {
		now.Proposals = append(now.Proposals, s.proposalState(r))
	}
	return marshal(now)
}

// jobState describes a task. The caller holds s.mu.
func (s *server) jobState(t *task) jobState {
	status := t.status()
	j := jobState{ID: t.ID, Kind: t.verb.Kind, Title: t.title, State: status.State, Session: t.Session}
	j.Actions = append([]protocol.Command{}, s.taskActions(t)...)
	if t.at.path != "" {
		j.URI, j.Line = s.uriOf(t.at.path), new(t.at.line)
	}
	if !t.concluded {
		j.Progress = prose.Line(t.activity(), messageWidth)
		return j
	}
	j.Message, j.Proposal, j.Plan, j.NeedsSetup = t.Message, t.Proposal, t.Plan, t.NeedsSetup
	if t.document != "" {
		j.Document = s.uriOf(t.document)
	}
	if status.Err != nil {
		j.Error = secret.Hide(status.Err.Error())
	}
	return j
}

func (s *server) proposalState(r *review) proposalState {
	p := proposalState{
		ID: r.ID, Revision: r.Revision, Root: uri.File(r.ws.Abs(".")), State: r.status.State,
		Summary: r.Summary, Sources: append([]string{}, r.Sources...), Files: []fileState{},
	}
	p.Session, p.Pictures = r.Session, r.Pictures
	p.addVerdict(r.Overview(r.status))
	s.mu.Lock()
	p.Actions = s.wholeActions(r)
	s.mu.Unlock()
	for _, f := range r.Files {
		if len(f.Hunks) == 0 {
			continue
		}
		path := r.hunks[f.Hunks[0].Number-1].path
		file := fileState{Path: f.Path, Kind: f.Kind}
		s.mu.Lock()
		file.URI = s.uriOf(path)
		s.mu.Unlock()
		if f.Kind == proposal.Move {
			file.Path, file.NewPath = f.From, f.Path
		}
		if stamp := r.stamps[path]; stamp.mapper != nil {
			file.Version = &stamp.version
		}
		for _, h := range r.byPath[path] {
			lines := r.lines[h.Number-1]
			file.Hunks = append(file.Hunks, hunkState{h.Number, h.state(), lspwire.WholeLines(h.Line, h.End), lines.old, lines.new})
		}
		p.Files = append(p.Files, file)
	}
	return p
}

// diff returns a file's text as it is, and with its pending hunks accepted.
func (s *server) diff(ctx context.Context, p *diffParams) (*diffResult, error) {
	jsonrpc2.Async(ctx) // it reads files
	if err := s.publisher.settle(ctx); err != nil {
		return nil, err
	}
	s.mu.Lock()
	r := s.reviewOf(p.Proposal)
	s.mu.Unlock()
	if r == nil {
		return nil, jsonrpc2.Errorf(jsonrpc2.InvalidParams, "there is no proposal %q", p.Proposal)
	}
	i := slices.IndexFunc(r.Files, func(f proposal.File) bool { return len(f.Hunks) > 0 && (f.Path == p.Path || f.From == p.Path) })
	if i < 0 || p.Path == "" {
		return nil, jsonrpc2.Errorf(jsonrpc2.InvalidParams, "proposal %s does not change %q", r.ID, p.Path)
	}
	first := r.hunks[r.Files[i].Hunks[0].Number-1]
	before, err := r.ws.Lookup(first.Path)
	after := before
	if pending := numbers(r.byPath[first.path], "pending"); pending != nil && err == nil {
		target := first.Path
		if first.kind == proposal.Move && first.state() == "pending" {
			target = r.Files[i].Path
		}
		draft, _, draftErr := r.Draft(r.ws, pending...)
		if err = draftErr; err == nil {
			after, err = draft.Lookup(target)
		}
	}
	if err != nil {
		return nil, jsonrpc2.NewError(requestFailed, err.Error())
	}
	result := &diffResult{before.Text, after.Text}
	if before.Binary() {
		result.Before = fmt.Sprintf("(%d bytes of binary data)\n", len(before.Text))
	}
	if after.Binary() {
		result.After = fmt.Sprintf("(%d bytes of binary data)\n", len(after.Text))
	}
	return result, nil
}
