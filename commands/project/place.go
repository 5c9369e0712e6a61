package project

import (
	"fmt"
	"os"
	"path/filepath"

	"pillion/engines/vision"
	"pillion/workspace/proposal"
)

// Place is where the user made a request. An editor fills it in from memory; on the
// command line it is empty.
type Place struct {
	// Path is the file that the request is about. It may be absolute.
	Path     string `json:"path,omitempty"`
	Language string `json:"language,omitempty"`
	// Lines are those of the selection in Path, or the cursor's.
	Lines *Lines `json:"lines,omitempty"`
	// Selects tells a selection from a cursor.
	Selects     bool         `json:"selects,omitempty"`
	Diagnostics []Diagnostic `json:"diagnostics,omitempty"`
	// Comment is set if the request is written in the file.
	Comment *PromptComment `json:"comment,omitempty"`
	// Reading is text of pillion's own, such as a page, that the request is about.
	Reading string `json:"reading,omitempty"`

	InEditor bool `json:"-"`
	// Selection is the selected text, if the editor has it.
	Selection string `json:"-"`
	// Cursor is in the open file where the user was last seen, whatever the request is about.
	Cursor Cursor `json:"-"`
	// Session is the conversation that the request was made in, and InPlan says that
	// it was made in that conversation's plan.
	Session string `json:"-"`
	InPlan  bool   `json:"-"`
	// Proposal is set if the request was made on a pending hunk, or in a diff.
	Proposal *ProposalPlace `json:"-"`
}

// Cursor is a position in a file.
type Cursor struct {
	Path   string
	Line   int // from 1
	Column int // in bytes from 0
}

// Lines is a range of lines, counted from 1 and including Last.
type Lines struct {
	First int `json:"first"`
	Last  int `json:"last"`
}

func (l Lines) String() string {
	if l.Last <= l.First {
		return fmt.Sprint("line ", l.First)
	}
	return fmt.Sprintf("lines %d-%d", l.First, l.Last)
}

// Diagnostic is another tool's complaint about a line, counted from 1.
type Diagnostic struct {
	Line    int    `json:"line"`
	Message string `json:"message"`
	Source  string `json:"source,omitempty"`
}

// PromptComment is a request that is written as a comment: "// pillion web: …".
type PromptComment struct {
	// Source is the comment itself, which accepting removes. It is nil in pillion's own documents.
	Source *proposal.Comment `json:"source,omitempty"`
	Lines  Lines             `json:"lines"`
	Prompt string            `json:"prompt"`
	Web    bool              `json:"web,omitempty"`
	Plan   bool              `json:"plan,omitempty"`
}

// ProposalPlace is the proposal that the user is looking at.
type ProposalPlace struct {
	HunkRef
	Summary   string
	Conflicts []int // its hunks that overlap later typing
	// InDiff tells a request in the proposal's diff from one in a file that it changes.
	InDiff bool
}

// HunkRef names hunks of a proposal.
type HunkRef struct {
	// ID may be a prefix. Empty means the workspace's only pending proposal,
	// or for an undo its last accept.
	ID       string `json:"proposal,omitempty"`
	Revision int    `json:"revision,omitempty"` // refused unless current; zero means any
	Hunks    []int  `json:"hunks,omitempty"`    // from 1; none means all that fit
}

// Ref returns r itself, so that a front can find it in any arguments that embed it.
func (r *HunkRef) Ref() *HunkRef { return r }

// Choice is r as the store takes it.
func (r HunkRef) Choice() proposal.Choice {
	return proposal.Choice{Revision: r.Revision, Hunks: r.Hunks}
}

// FindImage returns the source of an image that is named in a file, or with no file
// in the workspace's root, and whether there is such an image as far as the disk can tell.
func (e *Env) FindImage(file, name string) (source string, found bool) {
	root := e.Workspace.Abs(".")
	if file == "" {
		file = filepath.Join(root, "prompt")
	}
	source = e.ImageNear(file, name)
	path := vision.LocalPath(source, root)
	if path == "" {
		return source, true
	}
	_, err := os.Stat(path)
	return source, err == nil
}
