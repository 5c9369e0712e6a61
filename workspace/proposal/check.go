package proposal

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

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
}

// SetCheck records the result of a check that ran on d, which came from
// Proposal.Draft of that revision.
func (s *Store) SetCheck(ctx context.Context, d *workspace.Draft, id string, revision int, check *Check) (*Proposal, error) {
	return s.update(ctx, d.Workspace(), s.named(d.Workspace(), id), revision, func(p *Proposal) error {
		p.setCheck(check, d)
		return s.save(p)
	})
}

// setCheck notes what each file held in the checked draft.
func (p *Proposal) setCheck(check *Check, d *workspace.Draft) {
	if p.Check = check; check == nil {
		return
	}
	for i := range p.Files {
		p.Files[i].checked = p.fingerprintIn(d, &p.Files[i])
	}
}

// fingerprintIn returns the fingerprint of what d holds for f.
func (p *Proposal) fingerprintIn(d *workspace.Draft, f *File) string {
	checked, _ := d.Lookup(f.Path) // what cannot be read counts as missing, here and later
	if !checked.Exists && f.From != "" {
		checked, _ = d.Lookup(f.From)
	}
	return p.fingerprint(checked.Path, checked.Content)
}

// fingerprint overlooks the comment and what sameText does.
func (p *Proposal) fingerprint(path string, c workspace.Content) string {
	if !c.Binary() {
		c.Text = strings.TrimSuffix(text.LF(c.Text), "\n")
		if p.Comment != nil {
			c.Text = text.Join(p.Comment.without(text.Split(c.Text)))
		}
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %t %t %s", path, c.Exists, c.Mode&0o100 != 0, c.Text))
	return hex.EncodeToString(sum[:8])
}

func (p *Proposal) isStale(views []*view, noted func(*File) string) bool {
	for _, v := range views {
		if len(v.hunks) == 0 {
			continue
		}
		if v.unsaved { // its text is in another editor, and may be any
			return true
		}
		first := v.hunks[0].Number
		r := v.merge(func(n int) bool { return v.hunks[n-first].State == Pending }, true, false)
		if p.fingerprint(r.path, r.content) != noted(v.file) {
			return true
		}
	}
	return false
}
