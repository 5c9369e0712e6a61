package conversation

import (
	"context"

	"pillion/commands/job"
	"pillion/commands/project"
	"pillion/engines/agent/event"
	"pillion/workspace/proposal"
)

// host is the job.Host, job.Asker and job.Reviewer of one job. Its methods run on the job's goroutines.
type host struct {
	screen *screen
	job    *running
	env    *project.Env
}

func (h *host) Emit(e event.Event) {
	h.job.markBegun()
	if proposed, ok := e.Data.(event.Proposed); ok {
		if v, err := h.env.Show(project.HunkRef{ID: proposed.Proposal}); err == nil {
			h.screen.mailbox.post(func() { h.screen.showProposal(v) })
			return
		}
	}
	h.screen.mailbox.post(func() { h.screen.handle(h.job, e) })
}

func (h *host) Ask(ctx context.Context, q job.Question) (job.Reply, error) {
	return await(ctx, h.screen, func(m *menu, reply func(job.Reply)) { h.screen.showQuestion(m, q, reply) })
}

func (h *host) Review(ctx context.Context, p *proposal.Proposal) error {
	v := h.env.View(p)
	_, err := await(ctx, h.screen, func(m *menu, reply func(struct{})) { h.screen.reviewInMidTurn(m, v, func() { reply(struct{}{}) }) })
	return err
}

// await has show fill in a menu, and waits for its reply. The menu goes when the job is cancelled.
func await[T any](ctx context.Context, s *screen, show func(m *menu, reply func(T))) (T, error) {
	m := &menu{waits: true}
	replies := make(chan T, 1)
	s.mailbox.post(func() { show(m, func(reply T) { replies <- reply }) })
	select {
	case reply := <-replies:
		return reply, nil
	case <-ctx.Done():
		s.mailbox.post(func() { s.dropQuestion(m) })
		var none T
		return none, context.Cause(ctx)
	}
}
