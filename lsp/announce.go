package lsp

import (
	"go.lsp.dev/protocol"

	"pillion/commands/job"
	"pillion/lsp/client"
	"pillion/lsp/marker"
	"pillion/lsp/review"
	"pillion/lsp/task"
)

// announce tells the user, in one line each, of what needs them or has ended.
// It comes after progress has ended, which would erase the line in Helix.
func (p *publisher) announce(scene *marker.Scene, ended []*task.Task, arrived review.List) {
	c := p.s.client
	for _, t := range ended {
		if t.Open && t.DocumentPath != "" {
			t = p.s.tasks.Update(t.ID, func(t *task.Task) { t.Dismissed = true })
			p.s.showResult(t)
		}
		if c.Extension {
			c.Notify(methodDone, client.Marshal(jobStateOf(t, scene)))
		}
		announceEnd(scene, t)
	}
	if c.Extension {
		return
	}
	for _, r := range arrived {
		c.ShowQuietly(protocol.MessageTypeInfo, r.Ready()+"; pillion.review opens it")
	}
	asked := map[string]bool{}
	for _, t := range scene.Tasks {
		open := t.Status().Questions
		if len(open) == 0 {
			continue
		}
		asked[open[0].ID] = true
		if !p.asked[open[0].ID] {
			c.ShowQuietly(protocol.MessageTypeWarning, "approve or deny in the code actions: "+task.QuestionText(open[0]))
		}
	}
	p.asked = asked
}

// announceEnd says how a task ended, to an editor that has no other way of knowing.
func announceEnd(scene *marker.Scene, t *task.Task) {
	if !scene.Client.Extension {
		scene.Client.ShowQuietly(messageType(t), t.Message+hint(t, scene.Reviews.Get(t.Proposal)))
	}
}

// hint tells a user with no plugin where to go on.
func hint(t *task.Task, r *review.Review) string {
	switch {
	case t.Quick() || t.Open || t.Status().State != job.Done:
		return ""
	case r != nil && r.Pending():
		return "; review it from the code actions"
	case t.DocumentPath != "" && !t.Dismissed:
		return "; open it from the code actions, or with pillion.open"
	}
	return ""
}

func messageType(t *task.Task) protocol.MessageType {
	switch {
	case t.Status().Err != nil:
		return protocol.MessageTypeError
	case len(t.Warnings) > 0:
		return protocol.MessageTypeWarning
	}
	return protocol.MessageTypeInfo
}
