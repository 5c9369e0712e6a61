package project

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pillion/engines/langserver"
	"pillion/engines/shell"
	"pillion/workspace"
	"pillion/workspace/proposal"
	"pillion/workspace/shadow"
)

// LanguageServers returns the project's language servers, with this job's settings.
func (e *Env) LanguageServers() *langserver.Client {
	whole, views := e.wholeProject()
	return &langserver.Client{
		Pool: e.languageServers, Workspace: whole, Settings: e.Config.Languages,
		Subfolder: strings.Trim(filepath.ToSlash(strings.TrimPrefix(e.Workspace.Root(), whole.Root())), "/"),
		Open:      langserver.InShadow(views, shadow.Options{Env: shell.Unattended()}), Trusted: e.Trusts, Trust: e.trustServer,
		Busy: func() { e.Progress("Compiling") },
	}
}

// serversFor is LanguageServers with the packages that the job's shell has installed for a draft.
func (e *Env) serversFor(d *workspace.Draft) *langserver.Client {
	servers := e.LanguageServers()
	servers.Unmet = e.Shell.Unmet(d)
	if !e.Shell.InstalledFor(d) {
		return servers
	}
	servers.OpenInstalled = func(ctx context.Context, programs []string) (langserver.Place, error) {
		options, err := e.Shell.Lend(ctx, d, shadow.Options{Env: shell.Unattended()})
		if err != nil {
			return nil, err
		}
		if !e.Shell.InstalledFor(d) {
			return nil, errors.New("the packages that were installed for it are no longer in the cache")
		}
		_, views := e.wholeProject()
		return langserver.InShadow(views, options)(ctx, programs)
	}
	return servers
}

// WithShellOf returns e with the shell that holds a proposal's packages, unless it has a shell. Call release when done with it.
func (e *Env) WithShellOf(p *proposal.Proposal) (_ *Env, release func()) {
	if e.Shell != nil {
		return e, func() {}
	}
	installed, release := e.ShellOf(p)
	return e.WithShell(installed), release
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
	started time.Time
	found   *proposal.Diagnostics
}

// Diagnose returns the errors that a draft adds. It is nil for prose, and with diagnostics
// off. Asking again about a draft that has not changed gives the same value, and costs nothing.
func (e *Env) Diagnose(ctx context.Context, d *workspace.Draft) *proposal.Diagnostics {
	if !e.Config.Languages.Diagnostics {
		return nil
	}
	if !e.IsDiagnosed(d) {
		e.diagnosed = diagnosis{draft: d, changes: d.Changes(), started: time.Now()}
		e.diagnosed.found = e.serversFor(d).Diagnose(ctx, d)
	}
	return e.diagnosed.found
}

// IsDiagnosed reports whether the job's last diagnostics were of a draft and its packages as they are now.
func (e *Env) IsDiagnosed(d *workspace.Draft) bool {
	return e.diagnosed.draft == d && slices.Equal(e.diagnosed.changes, d.Changes()) && !e.Shell.InstalledSince(e.diagnosed.started)
}

// Rediagnose stores the diagnostics of what p gives if some hunks join those that
// are accepted, over the files as they are now.
func (e *Env) Rediagnose(ctx context.Context, p *proposal.Proposal, hunks []int) (*proposal.Proposal, error) {
	d, err := p.Effect(e.Workspace, hunks)
	if err != nil {
		return nil, err
	}
	e, release := e.WithShellOf(p)
	defer release()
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
