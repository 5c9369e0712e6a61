package conversation

import (
	"errors"

	"pillion/commands"
	"pillion/commands/chat"
)

// remedies returns the options that may mend an error, besides its outcome's own.
func (s *screen) remedies(j *running, r result, unsent bool) []option {
	settings := option{label: "Edit the settings", do: s.editSettings}
	switch {
	case r.err == nil || j.stopped || errors.Is(r.err, chat.ErrWentOn):
		return nil
	case r.badSettings:
		return []option{settings}
	case r.NeedsSetup:
		return s.setUpOptions()
	case unsent || len(r.Next) > 0 || commands.RefOf(r.action.Args) != nil:
		return nil // the message is back in the composer, or the proposal's menu is shown
	}
	r.action.Title = "Try again"
	return []option{s.optionFor(r.action), settings}
}

// offer shows what could be done next: the remedies, the actions, and a decision on the proposal.
func (s *screen) offer(next []commands.Action, remedies ...option) {
	m := &menu{options: remedies}
	var checks []commands.Action // which come last
	for _, action := range next {
		if _, isCheck := action.Args.(*commands.CheckArgs); isCheck {
			checks = append(checks, action)
		} else {
			m.options = append(m.options, s.optionFor(action))
		}
	}
	if s.planning {
		m.lead = []string{s.Bold("Run this plan? A message asks for another.")}
	}
	if s.proposals.pending() {
		m.lead = append(m.lead, s.proposalLead()...)
		m.options = append(m.options, s.proposalOptions()...)
		if len(checks) == 0 {
			checks = commands.CheckActions(s.Env, s.proposals.current)
		}
	}
	for _, action := range checks {
		m.options = append(m.options, s.optionFor(action))
	}
	s.offers = nil
	if len(m.options) > 0 {
		s.offers = m
	}
}

func (s *screen) optionFor(action commands.Action) option {
	return option{label: action.Title, do: func() { s.run(action) }}
}
