package chat

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"pillion/engines/prose"
	"pillion/workspace"
)

// What the model is told of the project, in bytes. With the check, that is under 1,500.
const (
	maxTopLevel = 550
	maxStatus   = 450
	maxCheck    = 200
	// statusWait keeps a huge repository from delaying the first request.
	statusWait = 300 * time.Millisecond
)

// orientation tells a model with tools where it is, so that it need not spend rounds on that.
func (t *turn) orientation(ctx context.Context) (parts []string) {
	tools := t.Config.BuiltinTools
	if tools.Filesystem {
		// Made once, since a system prompt that changes is not cached.
		if t.state.Survey == "" {
			t.state.Survey = t.survey(ctx)
		}
		parts = append(parts, t.state.Survey)
	}
	if check := strings.TrimSpace(t.Config.Check); check != "" && !t.readOnly() {
		parts = append(parts, "The project's check is "+prose.Code(prose.Line(check, maxCheck))+
			". It runs by itself when you finish with edits, and you are told if it fails.")
	}
	if tools.Shell {
		const limits = "A command gets no input, and is stopped after %.0f s unless you give a timeout."
		parts = append(parts, fmt.Sprintf(limits, tools.ShellTimeout.Seconds()))
	}
	return parts
}

// survey describes the workspace as the conversation finds it.
func (t *turn) survey(ctx context.Context) string {
	names, _ := t.Workspace.NewDraft().List(".") // the tools will report a folder that cannot be read
	names = slices.DeleteFunc(names, func(name string) bool { return t.Workspace.SecretName(name) })
	if len(names) == 0 {
		return "When this conversation began, the workspace was empty."
	}
	survey := "When this conversation began, the workspace held: " + joinWithin(names, " ", maxTopLevel)
	if workspace.FindRoot(t.Root) == "" {
		return survey
	}

	ctx, cancel := context.WithTimeout(ctx, statusWait)
	defer cancel()
	status, err := t.git(ctx, "-c", "color.status=false", "status", "--short", "--branch", "--ignore-submodules", "--", ".")
	if err != nil {
		return survey
	}
	lines := slices.DeleteFunc(strings.Split(strings.TrimRight(status, "\n"), "\n"), func(line string) bool {
		return t.Workspace.SecretName(line[min(len("XY "), len(line)):])
	})
	return survey + "\ngit status:\n" + joinWithin(lines, "\n", maxStatus)
}

// joinWithin joins as many items as fit in room bytes, and counts the rest.
func joinWithin(items []string, separator string, room int) string {
	for i, item := range items {
		room -= len(item) + len(separator)
		if room < 0 {
			return strings.Join(append(items[:i:i], fmt.Sprintf("(and %d more)", len(items)-i)), separator)
		}
	}
	return strings.Join(items, separator)
}
