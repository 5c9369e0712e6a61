package lsp

import (
	"context"

	"go.lsp.dev/protocol"

	"pillion/commands"
	"pillion/commands/job"
	"pillion/engines/agent/event"
)

// followUp runs what an outcome has left for afterwards, in place of any earlier
// such work. It is no task: it shows nothing unless it has a warning. The caller holds s.mu.
func (s *server) followUp(root string, out commands.Outcome) {
	if s.stopFollowUp != nil {
		s.stopFollowUp()
	}
	ctx, cancel := context.WithCancel(s.ctx)
	s.stopFollowUp = cancel
	s.background(func() {
		defer cancel()
		env, err := s.env(root, job.HostFunc(func(event.Event) {}))
		var warning string
		if err == nil {
			warning, err = out.FollowUp(ctx, env)
		}
		if err != nil { // the verdict then shows as stale
			s.Log.Warn("a follow-up failed", "error", err)
			return
		}
		s.publisher.reload(out.Proposal)
		if warning != "" {
			s.say(protocol.MessageTypeWarning, warning)
		}
	})
}
