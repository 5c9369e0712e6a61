package proposal

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"pillion/workspace"
	"pillion/workspace/text"
)

// Outcome is how a check ended.
type Outcome string

// The outcomes.
const (
	Passed   Outcome = "passed"
	Failed   Outcome = "failed"
	TimedOut Outcome = "timed out"
	NotRun   Outcome = "not run" // Output says why
)

// Check is the result of the user's check command on a proposal.
type Check struct {
	Command  string  `json:"command"`
	Outcome  Outcome `json:"outcome"`
	ExitCode int     `json:"exitCode"`
	Seconds  float64 `json:"seconds"`
	Output   string  `json:"output,omitempty"`
	// Before is the outcome without the proposal. It is set only when the check fails with it.
	Before Outcome `json:"before,omitempty"`
	// Hidden names the secret files that were absent when the check ran.
	Hidden []string `json:"hidden,omitempty"`
	// Started is when the check began, if known. A file that was saved later makes it stale from the start.
	Started time.Time `json:"-"`
}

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
	// Stale says that accepting would no longer give the files that were checked.
	// It is never stored: read Status.Diagnostics for its value now.
	Stale bool `json:"stale"`
	// Started is as in Check.
	Started time.Time `json:"-"`
}

// Problem is one error, in the text that accepting the proposal would give.
type Problem struct {
	Path    string `json:"path"` // relative to the root
	Line    int    `json:"line"` // from 1
	Message string `json:"message"`
	// Hunk is the number of the hunk that wrote the line, or 0 if none did, as
	// with a caller in another file. The Store sets it.
	Hunk int `json:"-"`
}

// Unchecked is a changed file that nothing checked.
type Unchecked struct {
	Path string `json:"path"` // relative to the root
	Why  string `json:"why"`
}

// clone returns a copy whose lists are empty rather than null in JSON.
func (d *Diagnostics) clone() *Diagnostics {
	return &Diagnostics{
		State:     d.State,
		By:        append([]string{}, d.By...),
		Errors:    append([]Problem{}, d.Errors...),
		Unchecked: append([]Unchecked{}, d.Unchecked...),
	}
}

// In returns the errors on the lines of a hunk. d may be nil.
func (d *Diagnostics) In(hunk int) []Problem {
	if d == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(d.Errors), func(p Problem) bool { return p.Hunk != hunk })
}

// SetCheck records the result of a check that ran on d, which came from
// Proposal.Draft of that revision.
func (s *Store) SetCheck(ctx context.Context, d *workspace.Draft, id string, revision int, check *Check) (*Proposal, error) {
	return s.update(ctx, d.Workspace(), s.named(d.Workspace(), id), revision, func(p *Proposal) error {
		p.Check = nil
		s.noteVerdict(p, d, check, nil)
		return s.save(p)
	})
}

// SetDiagnostics records what was found in d, which came from Proposal.Draft of that revision.
func (s *Store) SetDiagnostics(ctx context.Context, d *workspace.Draft, id string, revision int, found *Diagnostics) (*Proposal, error) {
	return s.update(ctx, d.Workspace(), s.named(d.Workspace(), id), revision, func(p *Proposal) error {
		p.Diagnostics = nil
		s.noteVerdict(p, d, nil, found)
		return s.save(p)
	})
}

// noteVerdict gives p each of a check and diagnostics that is not nil, with
// fingerprints of what they were about: the files of d, and the tree around them.
func (s *Store) noteVerdict(p *Proposal, d *workspace.Draft, check *Check, found *Diagnostics) {
	if check == nil && found == nil {
		return
	}
	tree := s.scanTree(treeRoot(p.home()))
	if check != nil {
		p.Check = check
		p.checkTree = tree.stamp(p, d.Workspace().Buffers(), check.Started)
	}
	if found != nil {
		p.Diagnostics = found.clone()
		p.diagnosticsTree = tree.stamp(p, d.Workspace().Buffers(), found.Started)
	}
	for i := range p.Files {
		f := &p.Files[i]
		drafted, _ := d.Lookup(f.Path) // what cannot be read counts as missing, here and later
		if !drafted.Exists && f.From != "" {
			drafted, _ = d.Lookup(f.From)
		}
		fingerprint := p.fingerprint(drafted.Path, drafted.Content)
		if check != nil {
			f.checked = fingerprint
		}
		if found != nil {
			f.diagnosed = fingerprint
			f.attribute(p.Diagnostics.Errors, drafted)
		}
	}
}

// attribute sets the Hunk of the problems that are in f, whose lines count in the text of drafted.
func (f *File) attribute(problems []Problem, drafted workspace.File) {
	if !slices.ContainsFunc(problems, func(p Problem) bool { return p.Path == drafted.Path }) {
		return
	}
	hunks := f.layOver(drafted).hunks
	for i, problem := range problems {
		if problem.Path != drafted.Path {
			continue
		}
		line := problem.Line - 1
		for k, h := range hunks {
			// A hunk that only removes lines gets the one that has taken their place.
			covers := f.Hunks[k].Kind == Edit && h.Line <= line && line < max(h.End, h.Line+1)
			whole := f.Hunks[k].Kind == Create || f.Hunks[k].Kind == Replace
			if covers || whole {
				problems[i].Hunk = h.Number
			}
		}
	}
}

// fingerprint returns a hash of a file's path and content. It leaves out the
// Comment, and what an editor changes by itself: line endings and the final newline.
func (p *Proposal) fingerprint(path string, c workspace.Content) string {
	if !c.Binary() {
		c.Text = text.Canonical(c.Text)
		if p.Comment != nil {
			c.Text = text.Join(p.Comment.without(text.Split(c.Text)))
		}
	}
	executable := c.Mode&0o100 != 0
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %t %t %s", p.rebase(path, p.home()), c.Exists, executable, c.Text))
	return hex.EncodeToString(sum[:8])
}

// compareFiles reports whether accepting the chosen hunks would give the
// proposal's files other text than the check saw, and than the diagnostics did.
func (p *Proposal) compareFiles(files []*locatedFile, chosen hunkSet) (checkDiffers, diagnosticsDiffer bool) {
	for _, l := range files {
		if len(l.hunks) == 0 {
			continue
		}
		if l.unsaved { // its text is in another editor, and may be any
			return true, true
		}
		m := l.merge(l.toAccept(chosen), true, false)
		fingerprint := p.fingerprint(m.path, m.content)
		checkDiffers = checkDiffers || fingerprint != l.file.checked
		diagnosticsDiffer = diagnosticsDiffer || fingerprint != l.file.diagnosed
	}
	return checkDiffers, diagnosticsDiffer
}
