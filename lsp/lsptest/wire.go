package lsptest

import "encoding/json"

// Position is an LSP position.
type Position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

// Range is an LSP range.
type Range struct {
	Start Position `json:"start"`
	End   Position `json:"end"`
}

// TextEdit is an LSP text edit.
type TextEdit struct {
	Range   Range  `json:"range"`
	NewText string `json:"newText"`
}

// Diagnostic is an LSP diagnostic.
type Diagnostic struct {
	Range    Range  `json:"range"`
	Severity int    `json:"severity,omitempty"`
	Source   string `json:"source,omitempty"`
	Message  string `json:"message"`
}

// Command is an LSP command.
type Command struct {
	Title     string `json:"title"`
	Command   string `json:"command"`
	Arguments []any  `json:"arguments"`
}

// Action is a code action or a code lens.
type Action struct {
	Title   string
	Kind    string
	Range   Range // of a lens
	Command Command
}

// Change is one entry of a WorkspaceEdit's documentChanges.
type Change struct {
	Kind                string // "" for a text edit
	URI, OldURI, NewURI string
	Options             struct{ IgnoreIfExists, IgnoreIfNotExists bool }
	TextDocument        struct {
		URI     string
		Version json.RawMessage
	}
	Edits []TextEdit
}

// Shown is a document that the server asked to have opened.
type Shown struct {
	Path string
	Line int
}

// State is the result of pillion.status, and the payload of pillion/state.
type State struct {
	Jobs      []Job
	Questions []Question
	Proposals []Proposal
}

// Job is a job of the state.
type Job struct {
	ID, Kind, Title, State, Progress, URI       string
	Message, Error, Document, Proposal, Session string
	Line                                        int
	Plan                                        bool
	Actions                                     []Command
}

// Question is a question of the state.
type Question struct{ ID, Job, Title, Detail, Text, Always string }

// Proposal is a proposal of the state.
type Proposal struct {
	ID, Root, State, Summary     string
	Revision                     int
	Sources                      []string
	Session, Incomplete, Verdict string
	Notes                        []struct{ Text, Tone string }
	Actions                      []Command
	Diagnostics                  *struct {
		State  string
		Stale  bool
		Errors []struct {
			Path, Message string
			Line, Hunk    int
		}
	}
	Check *struct {
		Command, Outcome, Output string
		Passed, Stale            bool
	}
	Files []struct {
		URI, Path, Kind, NewPath string
		Version                  *int
		Hunks                    []Hunk
	}
}

// Hunk is a hunk of a proposal.
type Hunk struct {
	Number   int
	State    string
	Range    Range
	Old, New []string
}

// HunkStates returns the state of each hunk, in order.
func (p Proposal) HunkStates() []string {
	var states []string
	for _, f := range p.Files {
		for _, h := range f.Hunks {
			states = append(states, h.State)
		}
	}
	return states
}
