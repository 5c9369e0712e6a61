package marker

import (
	"fmt"

	"go.lsp.dev/protocol"

	"pillion/commands/job"
	"pillion/engines/prose"
	"pillion/engines/secret"
	"pillion/lsp/command"
	"pillion/lsp/label"
	"pillion/lsp/task"
)

func (s *Scene) taskMarkers(t *task.Task, line int) (markers []marker) {
	status := t.Status()
	for _, q := range status.Questions {
		m := markerAt(line)
		m.severity, m.message, m.lenses, m.key = protocol.DiagnosticSeverityWarning, task.QuestionText(q), 3, q.ID
		m.actions = func() []protocol.Command { return QuestionActions(q) }
		markers = append(markers, m)
	}

	m := markerAt(line)
	m.actions, m.lenses, m.key = func() []protocol.Command { return s.TaskActions(t) }, 3, fmt.Sprint(t.ID, t.Concluded)
	switch {
	case !t.Concluded && t.Quick():
		return markers
	case len(markers) > 0: // the question says it all
	case !t.Concluded:
		m.message = "Working: " + t.Title
		if status.State == job.Waiting {
			m.severity, m.message = protocol.DiagnosticSeverityWarning, "Waiting: "+t.Title
		}
		if status.Progress != "" {
			m.message += " (" + label.Message(status.Progress) + ")"
		}
	case status.Err != nil:
		cause := label.ClipLines(label.EscapeInvisible(secret.Hide(status.Err.Error())), label.OutputLines)
		// The fault is not in the user's code, so the marker is not red.
		m.message = prose.Capitalize(t.Verb.Kind + " failed: " + cause)
	default:
		m.message = prose.Capitalize(t.Message)
		if len(t.Warnings) > 0 {
			m.severity = protocol.DiagnosticSeverityWarning
		}
	}
	return append(markers, m)
}

// QuestionActions returns the answers to a question.
func QuestionActions(q job.OpenQuestion) []protocol.Command {
	once := command.AnswerArgs{Question: q.ID}
	actions := []protocol.Command{command.New("Approve: "+label.Title(label.EscapeInvisible(q.Detail)), "approve", once)}
	if q.Always != "" {
		always := command.AnswerArgs{Question: q.ID, Always: true}
		actions = append(actions, command.New("Always approve "+label.Title(label.EscapeInvisible(q.Always)), "approve", always))
	}
	return append(actions, command.New("Deny", "deny", once))
}

// TaskActions returns what can be done about a task.
func (s *Scene) TaskActions(t *task.Task) []protocol.Command {
	args := command.JobArgs{Job: t.ID}
	if !t.Concluded {
		return []protocol.Command{command.New("Cancel: "+t.Title, "cancel", args)}
	}
	var actions []protocol.Command
	if t.DocumentPath != "" {
		actions = append(actions, command.New("Open the "+t.Document.Noun+": "+t.Title, "open", args))
	}
	actions = append(actions, t.Actions...)
	if t.Verb.Converses && t.DocumentPath != "" && t.Session != "" && !s.Client.Extension {
		actions = append(actions, goOnInChat(t.Session))
	}
	if !t.Dismissed {
		actions = append(actions, command.New("Dismiss", "dismiss", args))
	}
	return actions
}

func goOnInChat(session string) protocol.Command {
	return command.New("Go on in the chat", "chat", command.Where{Session: session})
}
