package project

import (
	"context"
	"errors"
	"slices"

	"pillion/engines/langserver"
	"pillion/engines/shell"
	"pillion/workspace"
	"pillion/workspace/proposal"
)

// LanguageServers returns the project's language servers, with this job's settings.
func (e *Env) LanguageServers() *langserver.Client {
	return &langserver.Client{
		Pool: e.languageServers, Workspace: e.Workspace, Settings: e.Config.Languages,
		Open: langserver.InShadow(e.NewShadow(), shell.Unattended()), Trusted: e.Trusts, Trust: e.trustServer,
		Busy: func() { e.Progress("Compiling") },
	}
}

func (e *Env) trustServer(ctx context.Context, command string) error {
	err := e.trust(ctx, "Compile with this program, which can run the repository's code", command)
	if errors.Is(err, ErrUntrusted) {
		return errors.New("you have not trusted it; do so from a terminal or an editor")
	}
	return err
}

// diagnosis is what a job last found in a draft.
type diagnosis struct {
	draft   *workspace.Draft
	changes []workspace.Change
	found   *proposal.Diagnostics
}

// Diagnose returns the errors that a draft adds. It is nil for prose, and with diagnostics
// off. Asking again about a draft that has not changed gives the same value, and costs nothing.
func (e *Env) Diagnose(ctx context.Context, d *workspace.Draft) *proposal.Diagnostics {
	if !e.Config.Languages.Diagnostics {
		return nil
	}
	if !e.IsDiagnosed(d) {
		e.diagnosed = diagnosis{d, d.Changes(), e.LanguageServers().Diagnose(ctx, d)}
	}
	return e.diagnosed.found
}

// IsDiagnosed reports whether the job's last diagnostics were of a draft as it is now.
func (e *Env) IsDiagnosed(d *workspace.Draft) bool {
	return e.diagnosed.draft == d && slices.Equal(e.diagnosed.changes, d.Changes())
}

// Rediagnose stores the diagnostics of what p gives if some hunks join those that
// are accepted, over the files as they are now.
func (e *Env) Rediagnose(ctx context.Context, p *proposal.Proposal, hunks []int) (*proposal.Proposal, error) {
	d, err := p.Effect(e.Workspace, hunks)
	if err != nil {
		return nil, err
	}
	found := e.Diagnose(ctx, d)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case found == nil && p.Diagnostics == nil:
		return p, nil
	}
	return e.Proposals.SetDiagnostics(ctx, d, p.ID, p.Revision, found)
}

// followTyping renews the diagnostics of a new proposal if the user has typed in its
// files since d edited them, so that they are about what accepting would give.
func (e *Env) followTyping(ctx context.Context, d *workspace.Draft, p *proposal.Proposal) *proposal.Proposal {
	typedIn := func(c workspace.Change) bool {
		path := c.Path
		if c.From != "" {
			path = c.From
		}
		now, err := e.Workspace.NewDraft().Lookup(path)
		return err == nil && now.Text != c.Before.Text
	}
	if p.Diagnostics == nil || !slices.ContainsFunc(d.Changes(), typedIn) {
		return p
	}
	renewed, err := e.Rediagnose(ctx, p, e.View(p).Numbers(proposal.Pending))
	if err != nil {
		return p // whose diagnostics show as stale
	}
	return renewed
}
