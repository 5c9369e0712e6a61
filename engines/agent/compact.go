package agent

import (
	"context"
	"maps"

	"pillion/engines/agent/session"
	"pillion/engines/llm"
)

// leastToReplace is the size below which old messages take less room than a memo would.
const leastToReplace = 2000

// compact gives up the least useful text until what the model is sent fits in budget
// characters, and reports whether that got any smaller. First old tool output goes. Then old
// messages give way to a memo. Last, the newest results are cut. The user's current request is
// never touched.
//
// The choice is stored, so that the start of every later request is the same until the next
// compaction, in this process or another. Caches, and thinking that is bound to it, then hold.
func (a *Agent) compact(ctx context.Context, budget int, why string) (shorter bool, err error) {
	s := a.Session
	c := s.Compaction
	before := size(window(s, c)...)
	excess := func() int { return size(window(s, c)...) - budget }
	request := 0
	if len(s.Turns) > 0 {
		request = s.Turns[len(s.Turns)-1].At
	}
	if c.Request >= c.From {
		c.Request = request
	}

	lost := "older tool output was left out"
	c.Emptied = emptiedTo(s, c, excess())
	if from := keptFrom(s, c, request, budget); excess() > 0 && from > c.From {
		c.Memo = a.memo(ctx, c, from, budget)
		c.From, c.Request = from, request
		lost = "its older part was summed up"
	}
	if over := excess(); over > 0 {
		c.Cut = cutNewest(s, c, over)
	}
	if size(window(s, c)...) >= before || ctx.Err() != nil {
		return false, context.Cause(ctx)
	}

	a.Emit.Warn(why + ", so " + lost)
	a.tally.forgetResults()
	if a.Forgot != nil {
		a.Forgot()
	}
	return true, s.Compact(c)
}

// emptiedTo returns the index before which output must be emptied to save excess
// characters. The newest message keeps its own.
func emptiedTo(s *session.Session, c session.Compaction, excess int) int {
	i := max(c.Emptied, c.From)
	for ; i < len(s.Messages)-1 && excess > 0; i++ {
		m := s.Messages[i]
		if limit, ok := c.Cut[i]; ok {
			m = withResultsCut(m, limit)
		}
		if i != c.Request {
			excess -= size(m) - size(withoutOutput(m))
		}
	}
	return i
}

// keptFrom returns the first message to keep after a memo: the start of a turn or of a round,
// such that the rest takes a third of the budget. The newest round always stays.
func keptFrom(s *session.Session, c session.Compaction, request, budget int) int {
	from, kept := c.From, 0
	for i := len(s.Messages) - 1; i > c.From; i-- {
		m := s.Messages[i]
		if i != request {
			kept += size(withoutOutput(m))
		}
		if kept > budget/3 && from > c.From {
			break
		}
		if len(m.Results) == 0 && (m.Role == llm.Assistant && i > request || m.Role == llm.User && i <= request) {
			from = i
		}
	}
	replaced := 0
	for i := c.From; i < from; i++ {
		if i != request {
			replaced += size(withoutOutput(s.Messages[i]))
		}
	}
	if replaced < leastToReplace {
		return c.From
	}
	return from
}

// cutNewest returns the limits that shorten the results which the model has yet to read.
func cutNewest(s *session.Session, c session.Compaction, excess int) map[int]int {
	sent := window(s, c)
	newest := sent[len(sent)-1]
	if len(newest.Results) == 0 {
		return c.Cut
	}
	total := size(llm.Message{Results: newest.Results})
	limits := map[int]int{}
	maps.Copy(limits, c.Cut)
	maps.DeleteFunc(limits, func(i, _ int) bool { return i < c.Emptied })
	limits[len(s.Messages)-1] = max((total-excess)/len(newest.Results), leastResult)
	return limits
}
