package cli

import "testing"

func TestAnOutsideAgentInAConversation(t *testing.T) {
	u := newAgentUser(t, "steers")
	s := u.converse("pillion")
	s.Await(`^  fake +Enter sends`)
	s.Paste(steps("ponder Think", "sh sed -i s/top/TOP/ a.txt", "wait", "say done"))
	s.Press("Enter")
	s.Await(`waiting`)
	s.Type("hurry\r")
	s.Await(`^> hurry$[\s\S]*\+TOP[\s\S]*fake.* · \$0\.25` + idle)
	choose(s, "Accept all")
	s.Await(`Accepted hunk 1`)
	u.wantTree(edited(1))
}
