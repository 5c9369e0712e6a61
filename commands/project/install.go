package project

import (
	"context"
	"os"
	"slices"
	"strings"

	"pillion/engines/agent/policy"
	"pillion/engines/proc"
	"pillion/engines/shell"
	"pillion/workspace"
	"pillion/workspace/proposal"
	"pillion/workspace/shadow"
)

// OfferInstall offers to install the packages that a proposal needs, once none of its
// hunks is pending. It returns the command that is still due afterwards, or "".
func (e *Env) OfferInstall(ctx context.Context, p *proposal.Proposal) (due string) {
	var accepted []workspace.Change
	for _, f := range p.Files {
		if slices.ContainsFunc(f.Hunks, func(h proposal.Hunk) bool { return h.Recorded == proposal.Pending }) {
			return ""
		}
		if slices.ContainsFunc(f.Hunks, func(h proposal.Hunk) bool { return h.Recorded == proposal.Accepted }) {
			accepted = append(accepted, workspace.Change{Path: f.Path, Before: f.Before, After: f.After})
		}
	}
	if len(accepted) == 0 {
		return ""
	}
	sh, release := e.ShellOf(p)
	defer release()
	due = sh.Due(e.Workspace.Root(), accepted)
	if due == "" || e.Config.ReviewMode == policy.Never || e.hasUnsavedManifest(accepted) {
		return due
	}
	answer, err := e.Ask(ctx, policy.Question{Title: "Install on your real files what you have accepted", Detail: due})
	if err != nil || answer != policy.AllowOnce {
		return due
	}

	e.Progress("Installing: " + due)
	env, _ := shell.Environ(due) // it is the user's own command now, with their logins
	limits := shell.Limits{Timeout: e.Config.CheckTimeout, MaxOutput: checkOutput}
	o, err := shell.Live(ctx, e.NewShadow(), shadow.Command{Script: due, Env: env}, limits)
	switch {
	case err != nil:
		e.Warn("the install did not run: " + err.Error())
	case !o.Succeeded():
		e.Warn("the install failed (" + o.Status() + "): " + strings.TrimSpace(proc.Tail(o.Output, 500)))
	default:
		if sh != nil {
			sh.Installed()
		}
		_ = os.Remove(e.shellRecordFile(p))
		return ""
	}
	return due
}

// hasUnsavedManifest reports whether an install would read an older list of packages than the editor has.
func (e *Env) hasUnsavedManifest(accepted []workspace.Change) bool {
	return slices.ContainsFunc(accepted, func(c workspace.Change) bool {
		now, _ := e.Workspace.Lookup(c.Path)
		saved, _ := e.Workspace.OnDisk(c.Path)
		return shell.Dependencies(c.Path, now.Text) != shell.Dependencies(c.Path, saved.Text)
	})
}
