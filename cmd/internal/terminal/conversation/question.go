package conversation

import (
	"slices"
	"strings"

	"pillion/cmd/internal/terminal"
	"pillion/cmd/internal/terminal/markdown"
	"pillion/commands/job"
	"pillion/engines/agent/policy"
)

// showQuestion makes m the menu of a question, with exactly what is to be approved.
func (s *screen) showQuestion(m *menu, q job.Question, reply func(job.Reply)) {
	title := s.Yellow(s.Bold("? " + terminal.Visible(q.Title)))
	detail := indented(markdown.CutLines(expandTabs(terminal.Visible(strings.TrimRight(q.Detail, "\n"))), s.width-3))
	if len(detail) > s.height/4 { // the frame would cut it
		s.transcript.print(paragraph, append([]string{title}, detail...)...)
		detail = []string{s.Dim("  (shown in full above)")}
	}
	m.lead = append([]string{title}, detail...)

	answer := func(answer policy.Answer, reason string) {
		s.dropQuestion(m)
		reply(job.Reply{Answer: answer, Reason: reason})
	}
	with := func(a policy.Answer) func() { return func() { answer(a, "") } }
	m.options = []option{{"Allow once", []string{"y", "yes"}, with(policy.AllowOnce)}}
	if q.Always != "" {
		m.options = append(m.options, option{"Always: " + q.Always, []string{"always"}, with(policy.AllowAlways)})
	}
	giveReason := func() {
		ask := s.askLine("Why not, or what should it do instead?", func(reason string) { answer(policy.Deny, reason) }, s.closeDialog)
		ask.above = func(int) []string { return m.lead }
	}
	m.options = append(m.options,
		option{"Deny", []string{"n", "no"}, with(policy.Deny)},
		option{label: "Deny with a reason", do: giveReason},
		option{label: "Stop", do: s.stop})
	s.questions = append(s.questions, m)
}

func (s *screen) dropQuestion(m *menu) {
	s.questions = slices.DeleteFunc(s.questions, func(other *menu) bool { return other == m })
}
