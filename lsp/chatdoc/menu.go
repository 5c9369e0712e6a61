package chatdoc

import (
	"go.lsp.dev/protocol"

	"pillion/lsp/command"
	"pillion/lsp/label"
	"pillion/lsp/marker"
)

// SendArgs are the arguments of pillion.send.
type SendArgs struct {
	// Text is sent in place of the draft.
	Text string `json:"text,omitempty"`
}

// Actions returns the chat's code actions, the likeliest first.
func (c *Chat) Actions(scene *marker.Scene) (actions []protocol.Command) {
	here := command.Where{URI: string(scene.Documents.URI(c.Path))}
	typed := func(title, text string) { actions = append(actions, command.New(title, "send", SendArgs{text}, here)) }
	draft, session := c.Draft(), c.State().Session
	c.mu.Lock()
	options, asked, folded := c.options, c.title != "", c.firstTurn > 1
	c.mu.Unlock()

	if draft != "" {
		typed("Send: "+label.Title(draft), "")
	}
	for _, o := range options {
		typed(o.title(), o.Command)
	}
	running := scene.Running(session)
	for _, t := range running {
		for _, q := range t.Status().Questions {
			actions = append(actions, marker.QuestionActions(q)...)
			if draft != "" {
				denial := command.AnswerArgs{Question: q.ID, Reason: draft}
				actions = append(actions, command.New("Deny, and say why: "+label.Title(draft), "deny", denial, here))
			}
		}
	}
	if len(running) > 0 {
		actions = append(actions, command.New("Stop, and keep the work", "cancel", here))
	}
	actions = append(actions, scene.ConversationActions(session)...)

	if asked && len(running) == 0 {
		typed("Ask the last message again", "/retry")
		typed("Edit the last message", "/edit")
		typed("Rewind to an earlier turn…", "/rewind")
	}
	if folded {
		typed("Show the earlier turns", "/all")
	}
	if asked {
		typed("New conversation", "/new")
	}
	typed("Past conversations…", "/sessions")
	typed("Model or agent…", "/model")
	typed("Role…", "/role")
	return actions
}
