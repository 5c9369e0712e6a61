package proposal

import (
	"context"

	"pillion/workspace"
)

// DiagnosticsState is what language servers found in a proposal.
type DiagnosticsState string

// The states of Diagnostics.
const (
	Clean      DiagnosticsState = "clean"     // every changed file of code or data was checked, and none gains an error
	HasErrors  DiagnosticsState = "errors"    // the proposal adds errors
	NotChecked DiagnosticsState = "unchecked" // no error is known, but some file was not checked
)

// Diagnostics is what language servers and parsers say of a proposal. A
// proposal of prose alone has none.
type Diagnostics struct {
	State     DiagnosticsState `json:"state"`
	By        []string         `json:"by"`        // the names of the checkers
	Errors    []Problem        `json:"errors"`    // only those that the proposal adds
	Unchecked []Unchecked      `json:"unchecked"` // changed files that nothing checked
	// Stale says that accepting would no longer give the text that was checked.
	// It is never stored: read Status.Diagnostics for its value now.
	Stale bool `json:"stale"`
}

// Problem is one error, in the text that accepting the proposal would give.
type Problem struct {
	Path    string `json:"path"` // relative to the root
	Line    int    `json:"line"` // from 1
	Message string `json:"message"`
}

// Unchecked is a changed file that nothing checked.
type Unchecked struct {
	Path string `json:"path"` // relative to the root
	Why  string `json:"why"`
}

// SetDiagnostics records what was found in d, which came from Proposal.Draft of that revision.
func (s *Store) SetDiagnostics(ctx context.Context, d *workspace.Draft, id string, revision int, found *Diagnostics) (*Proposal, error) {
	return s.update(ctx, d.Workspace(), s.named(d.Workspace(), id), revision, func(p *Proposal) error {
		p.setDiagnostics(found, d)
		return s.save(p)
	})
}

// setDiagnostics notes what each file held in the draft that was checked.
func (p *Proposal) setDiagnostics(found *Diagnostics, d *workspace.Draft) {
	p.Diagnostics = found.withStale(false)
	if found == nil {
		return
	}
	for i := range p.Files {
		p.Files[i].diagnosed = p.fingerprintIn(d, &p.Files[i])
	}
}

// withStale returns a copy whose lists are empty rather than null in JSON.
func (d *Diagnostics) withStale(stale bool) *Diagnostics {
	if d == nil {
		return nil
	}
	return &Diagnostics{
		State:     d.State,
		By:        append([]string{}, d.By...),
		Errors:    append([]Problem{}, d.Errors...),
		Unchecked: append([]Unchecked{}, d.Unchecked...),
		Stale:     stale,
	}
}
