package lsp

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
	"go.lsp.dev/protocol"

	"pillion/commands/job"
	"pillion/engines/prose"
)

// announce tells the user, in one line each, of what needs them or has ended.
// It comes after progress has ended, which would erase the line in Helix.
func (p *publisher) announce(ended []*task, arrived []*review) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, t := range ended {
		if t.open && t.document != "" {
			t.dismissed = true
			p.showLater(func() (place, error) { return place{path: t.document}, nil })
			p.wake()
		}
		if t.announced = true; p.client.extension {
			p.notify(methodDone, marshal(p.jobState(t)))
		}
		p.announceEnd(t)
	}
	if p.client.extension {
		return
	}
	for _, r := range arrived {
		p.mention(protocol.MessageTypeInfo, r.ready()+"; pillion.review opens it")
	}
	for _, t := range p.tasks {
		if open := t.Status().Questions; len(open) > 0 && t.asked != open[0].ID {
			t.asked = open[0].ID
			p.mention(protocol.MessageTypeWarning, "approve or deny in the code actions: "+questionText(open[0]))
		}
	}
}

// announceEnd says how a task ended, to an editor that has no other way of
// knowing. The caller holds s.mu.
func (s *server) announceEnd(t *task) {
	if !s.client.extension {
		s.mention(t.messageType(), t.Message+t.hint(s.reviewOf(t.Proposal)))
	}
}

// hint tells a user with no plugin where to go on. The caller holds s.mu.
func (t *task) hint(r *review) string {
	switch {
	case t.quick() || t.open || t.Status().State != job.Done:
		return ""
	case r != nil && r.pending():
		return "; review it from the code actions"
	case t.document != "":
		return "; open it from the code actions, or with pillion.open"
	}
	return ""
}

func (t *task) messageType() protocol.MessageType {
	switch {
	case t.Status().Err != nil:
		return protocol.MessageTypeError
	case len(t.warned()) > 0:
		return protocol.MessageTypeWarning
	}
	return protocol.MessageTypeInfo
}

// say shows a message, on one line.
func (s *server) say(kind protocol.MessageType, message string) {
	s.notify(protocol.MethodWindowShowMessage, &protocol.ShowMessageParams{Type: kind, Message: "pillion: " + prose.Line(message, messageWidth)})
}

// neovimWidth is the room for a message in an 80-column Neovim, after its own
// prefix. A longer one raises a prompt, which swallows a key and holds up edits.
const neovimWidth = 48

// mention is say for what a marker also tells, and so must not interrupt.
func (s *server) mention(kind protocol.MessageType, message string) {
	if !s.client.neovim {
		s.say(kind, message)
		return
	}
	head, unsaved := strings.CutSuffix(prose.Line(message, 2*messageWidth), writeAll)
	if message = ansi.Truncate(head, neovimWidth, "…"); unsaved {
		message = ansi.Truncate(head, neovimWidth-len(writeAll), "…") + writeAll
	}
	s.notify(protocol.MethodWindowShowMessage, &protocol.ShowMessageParams{Type: kind, Message: message})
}

const writeAll = "; :wa saves"

func (r *review) ready() string {
	return "proposal ready: " + prose.Line(r.Summary, titleWidth) + " (" + r.tally() + ")"
}

// saveHint says how to save, if there is anything to. An accept changes
// buffers, some of them hidden.
func (s *server) saveHint() string {
	switch s.compareWithDisk(); {
	case len(s.buffers.Dirty()) == 0:
		return ""
	case s.client.helix || s.client.neovim:
		return writeAll
	}
	return "; not saved yet"
}
