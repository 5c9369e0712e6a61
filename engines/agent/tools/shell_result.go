package tools

import (
	"context"
	"fmt"
	"io"
	"strings"

	"pillion/engines/shell"
	"pillion/workspace/shadow"
)

// notes tells the model where a command fared otherwise than it would have on the
// real files, and how to ask for what it lacked.
func (s *shellTool) notes(o shell.Result, c shadow.Command) (notes []string) {
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	note(len(o.Changed) > 0, "now among your edits: %s", shell.List(o.Changed, ", "))
	note(len(o.Lost) > 0, "NOT kept: %s", shell.List(o.Lost, "; "))
	note(len(o.Discarded) > 0, "only in the copy, not among your edits, as ignored, secret or git's own: %s", shell.List(o.Discarded, ", "))
	note(o.TimedOut, "give a longer timeout, or use background")
	note(o.TimedOut && c.Harvest || s.ReadOnly, "any changes to files were thrown away")
	note(o.LeftRunning, "what it left running has been ended; to keep a server up, start it with background: true and no &")
	note(o.Refused(c.Script), "the copy cannot change .git or files outside the workspace. "+
		"Plain mv and rm work, and your edits need no git add. Use live if that must really happen")
	note(o.Offline && o.MissedNetwork(),
		"the copy reaches no host, and no server but those started in it. If it must, run it again with network: true")
	note(o.Sealed && shell.WritesHome(c.Script), "the copy has a home folder of its own. Use live to change the user's")
	note(o.MissedDaemon(), "no daemon of the user's serves the copy. Use live if it must")
	note(o.MovedFolder(), "in the copy, only mv can rename a folder")
	if missed := o.Missed(c.Script); len(missed) > 0 {
		note(true, "withheld as secret: %s", shell.List(missed, ", "))
	}
	if missed := o.MissedPaths(s.draft.Workspace()); o.Sealed && len(missed) > 0 {
		note(true, "the copy has nothing outside the repository but toolchains. If it must, run it again with read: %q", missed[0])
	}
	return notes
}

func shellResult(o shell.Result, notes []string) Result {
	res := Result{Text: shellText(o.Output, o.Status(), notes), Note: o.Status(), Failed: !o.Succeeded() || len(o.Lost) > 0}
	if !o.TimedOut {
		res.ExitCode = &o.ExitCode
	}
	if len(o.Changed) > 0 {
		res.Note += ", changed " + shell.List(o.Changed, ", ")
	}
	if len(o.Lost) > 0 {
		res.Note += ", but " + shell.List(o.Lost, "; ")
	}
	return res
}

// progressResult is shellResult for a command in the background.
func (s *shellTool) progressResult(ctx context.Context, p shell.Progress, c shadow.Command) Result {
	_, _ = io.WriteString(Output(ctx), p.Output)
	notes := s.notes(p.Result, c)
	if !p.Running {
		return shellResult(p.Result, notes)
	}
	status := fmt.Sprintf("running in the background, id %d", p.ID)
	return Result{Text: shellText(p.Output, status, notes), Note: status}
}

func shellText(output, status string, notes []string) string {
	var b strings.Builder
	if output := strings.TrimRight(strings.ToValidUTF8(output, "\uFFFD"), "\n"); output != "" {
		b.WriteString(output + "\n")
	}
	b.WriteString("[" + status + "]")
	for _, note := range notes {
		b.WriteString("\n[" + note + "]")
	}
	return b.String()
}
