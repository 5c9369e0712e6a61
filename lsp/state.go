package lsp

import (
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"pillion/commands/job"
	"pillion/engines/lspwire"
	"pillion/engines/secret"
	"pillion/lsp/client"
	"pillion/lsp/label"
	"pillion/lsp/marker"
	"pillion/lsp/review"
	"pillion/lsp/task"
	"pillion/workspace/proposal"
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

var toneNames = map[proposal.Tone]string{
	proposal.Detail: "detail", proposal.Good: "good", proposal.Doubtful: "doubtful", proposal.Bad: "bad",
}

// addVerdict fills in what is known of the proposal's effect.
func (p *proposalState) addVerdict(o proposal.Overview) {
	p.Incomplete, p.Verdict, p.Notes = o.Incomplete, o.Verdict(), []noteState{}
	outputLines := label.OutputLines
	if c := o.Check; c != nil {
		p.Check = &checkState{c.Command, c.Outcome, c.Outcome == proposal.Passed, o.CheckStale, c.Output, c.Before, c.Hidden}
		if p.Check.Passed {
			outputLines = 0
		}
	}
	for _, note := range o.Notes(outputLines) {
		p.Notes = append(p.Notes, noteState{label.EscapeInvisible(note.Text), toneNames[note.Tone]})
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
	Number int              `json:"number"`
	State  review.HunkState `json:"state"`
	Range  protocol.Range   `json:"range"`
	Old    []string         `json:"old"`
	New    []string         `json:"new"`
}

// state returns the parameters of pillion/state.
func (s *server) state() protocol.LSPAny {
	scene := s.scene()
	now := state{[]jobState{}, []questionState{}, []proposalState{}}
	for _, t := range scene.Tasks {
		now.Jobs = append(now.Jobs, jobStateOf(t, scene))
		for _, q := range t.Status().Questions {
			now.Questions = append(now.Questions, questionState{
				ID: q.ID, Job: t.ID, Call: q.Call, Title: q.Title, Text: task.QuestionText(q),
				Detail: label.EscapeInvisible(q.Detail), Always: label.EscapeInvisible(q.Always),
			})
		}
	}
	for _, r := range scene.Reviews {
		now.Proposals = append(now.Proposals, proposalStateOf(r, scene))
	}
	return client.Marshal(now)
}
func jobStateOf(t *task.Task, scene *marker.Scene) jobState {
	status := t.Status()
	j := jobState{ID: t.ID, Kind: t.Verb.Kind, Title: t.Title, State: status.State, Session: t.Session}
	j.Actions = append([]protocol.Command{}, scene.TaskActions(t)...)
	if at := t.At.Place(); at.Path != "" {
		j.URI, j.Line = scene.Documents.URI(at.Path), new(at.Line)
	}
	if !t.Concluded {
		j.Progress = label.Message(t.Activity())
		return j
	}
	j.Message, j.Proposal, j.Plan, j.NeedsSetup = t.Message, t.Proposal, t.Plan, t.NeedsSetup
	if t.DocumentPath != "" {
		j.Document = scene.Documents.URI(t.DocumentPath)
	}
	if status.Err != nil {
		j.Error = secret.Hide(status.Err.Error())
	}
	return j
}

func proposalStateOf(r *review.Review, scene *marker.Scene) proposalState {
	p := proposalState{
		ID: r.ID, Revision: r.Revision, Root: uri.File(r.Workspace.Abs(".")), State: r.Status.State,
		Summary: r.Summary, Sources: append([]string{}, r.Sources...), Files: []fileState{},
	}
	p.Session, p.Pictures = r.Session, r.Pictures
	p.addVerdict(r.Overview(r.Status))
	p.Actions = scene.ProposalActions(r)
	for _, f := range r.Files {
		if len(f.Hunks) == 0 {
			continue
		}
		path := r.Located[f.Hunks[0].Number-1].AbsPath
		file := fileState{Path: f.Path, Kind: f.Kind}
		file.URI = scene.Documents.URI(path)
		if f.Kind == proposal.Move {
			file.Path, file.NewPath = f.From, f.Path
		}
		file.Version = r.VersionOf(path)
		for _, h := range r.ByPath[path] {
			file.Hunks = append(file.Hunks, hunkState{h.Number, h.Shown(), lspwire.WholeLines(h.Line, h.End), h.Old, h.New})
		}
		p.Files = append(p.Files, file)
	}
	return p
}
